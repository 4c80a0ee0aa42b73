"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from zipfile import ZipFile

from trials.bounded import TOO_LARGE, run_bounded
from trials.errors import InputError
from trials.sheets import package
from trials.zips import open_zip

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNZIPPED_BYTES = 200_000_000
MAX_PARTS = 10_000
MAX_SECONDS = 60
DAMAGED = "The file is damaged, or is not a workbook. Save it again as XLSX or CSV UTF-8."

Record = tuple[int, list[str]]


class Exact(str):
    """A number that the workbook stores as one, so that its point is certainly a decimal point."""

    __slots__ = ()


@dataclass(frozen=True)
class Merge:
    lines: range
    columns: range


@dataclass(frozen=True)
class Sheet:
    """`records` are the rows that hold anything, each with its number."""

    name: str
    records: list[Record]
    merges: tuple[Merge, ...]


def is_workbook(data: bytes) -> bool:
    return data.startswith(SIGNATURES)


def hides_percent(data: bytes) -> bool:
    """Of a workbook that has been read: whether it gives a shown 15% as 0.15, as XLSB does."""
    if not data.startswith(b"PK"):
        return False
    return {package.WORKBOOK, package.ODS_CONTENT}.isdisjoint(ZipFile(io.BytesIO(data)).namelist())


def doubt_of_percent(name: str, values: Iterable[float | None]) -> list[str]:
    """For a variable in a workbook that `hides_percent`. Efficacy can pass 100 %, but not far."""
    numbers = list(filter(None, values))
    if not any(number % 1 for number in numbers) or max(map(abs, numbers)) > 2:
        return []
    return [
        f"{name} is read as {min(numbers):g} to {max(numbers):g}. If its cells show percentages, "
        "that is a hundredth of them: save the file as XLSX, and use that."
    ]


def read_sheets(data: bytes) -> list[Sheet]:
    """A formula gives its stored result, and a date its ISO text."""
    if data.startswith(b"PK"):
        _check_unzipped_size(data)
    return [
        Sheet(
            sheet["name"],
            [
                (line, [cell if type(cell) is str else Exact(cell) for cell in cells])
                for line, cells in sheet["records"]
            ],
            tuple(
                Merge(range(top + 1, bottom + 2), range(left, right + 1))
                for (top, left), (bottom, right) in sorted(sheet["merged"])
                if top <= bottom and left <= right
            ),
        )
        for sheet in json.loads(_unpacked(data))
    ]


def _check_unzipped_size(data: bytes) -> None:
    archive = open_zip(io.BytesIO(data), "The workbook", max_files=MAX_PARTS, damaged=DAMAGED)
    if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
        limit = MAX_UNZIPPED_BYTES // 10**6
        raise InputError(f"The workbook unpacks to more than {limit} MB, which is the limit.")


def _unpacked(data: bytes) -> bytes:
    from trials.sheets import unpacking

    done = run_bounded(
        unpacking.__name__, data=data, memory_bytes=unpacking.MEMORY_BYTES, seconds=MAX_SECONDS
    )
    if done.returncode == TOO_LARGE or b"Cell limit" in done.stderr:
        raise InputError(
            f"The workbook is past the limit of {unpacking.MAX_CELLS:,} cells or "
            f"{unpacking.MAX_TEXT // 10**6} MB of text. Empty cells up to the last used one count."
        )
    if done.returncode == unpacking.PROTECTED:
        raise InputError("The workbook has a password. Save a copy without one.")
    if done.returncode:
        raise InputError(DAMAGED)
    return done.stdout
