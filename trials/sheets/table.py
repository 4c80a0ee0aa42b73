"""Delimited text or a workbook as rows of text, found by the names of the columns wanted."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, BinaryIO

from trials.errors import InputError
from trials.sheets.formulas import unescape
from trials.sheets.workbook import Merge, Record, hides_percent, is_workbook, read_sheets

MAX_BYTES = 20_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 16_384
MAX_TEXT_CELLS = 20_000_000
MAX_LINE = 2_000_000
LONG_LINE = re.compile(rf"^[^\r\n]{{{MAX_LINE + 1}}}", re.MULTILINE)
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"
MAX_ACCENTS = 30
SYMBOLS = re.compile(rf"[^\w\x00-\x7f]{{{MAX_ACCENTS + 1},}}")


@dataclass(frozen=True, slots=True)
class Cell:
    line: int
    column: str
    text: str

    def error(self, problem: str) -> InputError:
        return InputError(f"Line {self.line}, column {self.column!r}: {problem}")


@dataclass(frozen=True)
class Table:
    """Each row maps the names asked for to their cells."""

    separator: str
    rows: tuple[dict[str, Cell], ...]
    hides_percent: bool = False


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or text split at a separator."""

    records: Callable[[], Iterable[Record]]
    separator: str = ""
    sheet: str = ""
    merges: tuple[Merge, ...] = ()


def read_table(file: BinaryIO, columns: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the rows under the first one that names all of `columns`."""
    data = read_bytes(file)
    grid, header_line, header = _find_header(grids_of(data), columns)
    present = [*columns, *(name for name in optional if _positions(header, name))]
    positions = {name: _position(header, name, header_line) for name in present}
    rows = tuple(
        {name: Cell(line, name, cells[at]) for name, at in positions.items()}
        for line, cells in rows_under(grid, header_line, header)
    )
    return Table(grid.separator, rows, hides_percent(data))


def read_bytes(file: IO[bytes]) -> bytes:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"The file is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
    return data


def grids_of(data: bytes) -> list[Grid]:
    if is_workbook(data):
        return [Grid(s.records.__iter__, "", s.name, s.merges) for s in read_sheets(data)]
    if LONG_LINE.search(text := text_of(data)):
        raise InputError(f"A line has more than {MAX_LINE:,} characters, which is the limit.")
    return [Grid(partial(_records, text, separator), separator) for separator in SEPARATORS]


def rows_under(grid: Grid, header_line: int, header: list[str]) -> list[Record]:
    """Each is at least as wide as the header. Repeats of the header are left out."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"The file has more than {MAX_COLUMNS:,} columns, which is the limit.")
    most = min(MAX_ROWS, MAX_TEXT_CELLS // len(header))
    rows: list[Record] = []
    for line, cells in grid.records():
        if line <= header_line or cells == header:
            continue
        if len(rows) == most:
            raise InputError(f"The file has more than {most:,} rows, which is the limit.")
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any value that holds {grid.separator!r}."
            )
        cells += [""] * (len(header) - len(cells))
        rows.append((line, cells))
    if not rows:
        raise InputError(f"There are no rows under the header on line {header_line}.")
    return rows


def text_of(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig").replace("\0", "")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line} is not UTF-8 text. Save the table as CSV UTF-8.") from None
    # Normalising takes the square of the number of accents on one letter.
    for run in () if text.isascii() else SYMBOLS.finditer(text):
        if sum(unicodedata.category(sign) == "Mn" for sign in run[0]) > MAX_ACCENTS:
            line = text.count("\n", 0, run.start()) + 1
            raise InputError(f"Line {line} has more than {MAX_ACCENTS} accents on one letter.")
    return unicodedata.normalize("NFC", text)


def _records(text: str, separator: str) -> Iterator[Record]:
    """The rows that hold anything, each with the line that it starts on."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line, escaped = 1, "'" in text
    try:
        for record in reader:
            cells = list(map(str.strip, record))
            if escaped:
                cells = list(map(unescape, cells))
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} cannot be read ({error}). Check its quotes.") from None


def _find_header(grids: Sequence[Grid], columns: Sequence[str]) -> tuple[Grid, int, list[str]]:
    candidates = []
    unreadable = None
    for grid in grids:
        try:
            for line, cells in islice(grid.records(), HEADER_WITHIN_ROWS):
                absent = [name for name in columns if not _positions(cells, name)]
                if not absent:
                    return grid, line, cells
                candidates.append((absent, list(filter(None, cells))))
        except InputError as error:
            # Quotes look misplaced when the separator is the wrong one.
            unreadable = unreadable or error
    if not candidates:
        raise unreadable or InputError("The file is empty.")
    absent, names = min(candidates, key=lambda candidate: (len(candidate[0]), -len(candidate[1])))
    if unreadable and len(absent) == len(columns) and len(names) == 1:
        raise unreadable
    found = ", ".join(repr(name[:40]) for name in names[:30])
    raise InputError(f"There is no column {absent[0]!r}. The header seems to be: {found}.")


def _positions(header: list[str], name: str) -> list[int]:
    """An exact match wins, so that columns called N and n can both be used."""
    exact = [at for at, heading in enumerate(header) if heading == name]
    key = _key(name)
    return exact or [at for at, heading in enumerate(header) if _key(heading) == key]


def _key(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()


def _position(header: list[str], name: str, line: int) -> int:
    first, *others = _positions(header, name)
    if others:
        raise InputError(
            f"Line {line}: columns {first + 1} and {others[0] + 1} are both called {name!r}. "
            "Rename one."
        )
    return first
