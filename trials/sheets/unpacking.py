"""A program that turns the workbook on standard input into JSON, within a memory limit.

A few kilobytes can ask for gigabytes, by one cell in a far corner or by a long text that a
million cells share. The library would end its whole process over that, so it gets its own.
"""

import contextlib
import datetime as dt
import io
import json
import re
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum

from trials.sheets import package

MEMORY_BYTES = 1200 * 2**20
MAX_CELLS = 4_000_000
MAX_TEXT = 100_000_000
PROTECTED = 4
UNCALCULATED = "#UNCALCULATED FORMULA"
NO_RESULT = re.compile(r"(?:</f>|<f\b[^>]*/>)(?:<v\s*/>|<v></v>)?(?:</c>|\Z)")
ODS_PERCENT_CELL = re.compile(r'<table:table-cell\b[^<>]*office:value-type="percentage"[^<>]*>')
ODS_VALUE = re.compile(r'(?<=office:value=")[^"]+')


def sheets_of(data: bytes) -> list[dict[str, Any]]:
    zipped = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if zipped and package.ODS_CONTENT in zipped.namelist():
        # Left to guess the format, the library calls one that is too large unknown.
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "workbook.ods")).write_bytes(_ods_as_shown(zipped))
            workbook = CalamineWorkbook.from_path(path)
    else:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    is_xlsx = zipped is not None and package.WORKBOOK in zipped.namelist()
    parts = package.sheet_parts(zipped) if zipped and is_xlsx else {}
    percent = package.percent_styles(zipped) if zipped and is_xlsx else set()
    xls = None if zipped else _xls_with_percent(data)
    tells_merges = is_xlsx or zipped is None
    sheets, cells = [], 0
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=tells_merges)
        last_row, last_column = sheet.end or (0, 0)
        if (cells := cells + (last_row + 1) * (last_column + 1)) > MAX_CELLS:
            raise MemoryError
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        if zipped and about.name in parts:
            _as_shown(rows, zipped.read(parts[about.name]).decode(), percent)
        elif xls:
            _xls_as_shown(rows, about.name, *xls)
        records = ((line, list(map(_plain, row))) for line, row in enumerate(rows, 1))
        sheets.append(
            {
                "name": about.name,
                "records": [record for record in records if any(record[1])],
                "merged": sheet.merged_cell_ranges if tells_merges else [],
            }
        )
    return sheets


def _as_shown(rows: list[list[Any]], xml: str, percent: set[str]) -> None:
    """A typed 15% is stored as 0.15, and a formula that no spreadsheet has opened as nothing."""
    if not percent and not ("<f" in xml and NO_RESULT.search(xml)):
        return
    for _, attributes, content in package.CELL.findall(xml):
        lacks_result = NO_RESULT.search(content) and package.attribute(attributes, "t") != "str"
        if lacks_result or (content and package.attribute(attributes, "s") in percent):
            line, column = package.place_of(package.attribute(attributes, "r"))
            with contextlib.suppress(IndexError):
                if lacks_result:
                    rows[line - 1][column] = UNCALCULATED
                elif type(value := rows[line - 1][column]) in (int, float):
                    rows[line - 1][column] = float(_percent(value))


def _xls_with_percent(data: bytes) -> tuple[Any, set[int]] | None:
    """The book and its styles that show percent, if it has any. Calamine tells no formats."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        logfile=sys.stderr,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    )
    percent = {
        style.xf_index
        for style in book.xf_list
        if not style.is_style
        and package.shows_percent(book.format_map[style.format_key].format_str or "")
    }
    return (book, percent) if percent else None


def _xls_as_shown(rows: list[list[Any]], name: str, book: Any, percent: set[int]) -> None:
    sheet = book.sheet_by_name(name)
    for line, row in enumerate(rows):
        for column, value in enumerate(row):
            if type(value) in (int, float) and sheet.cell_xf_index(line, column) in percent:
                row[column] = float(_percent(value))
    book.unload_sheet(name)


def _ods_as_shown(zipped: ZipFile) -> bytes:
    def scaled(cell: re.Match[str]) -> str:
        return ODS_VALUE.sub(lambda value: _percent(float(value[0])), cell[0])

    file = io.BytesIO()
    with ZipFile(file, "w") as copy:
        for name in zipped.namelist():
            part = zipped.read(name)
            # With a password, the part is no text.
            if name == package.ODS_CONTENT and b'"percentage"' in part:
                part = ODS_PERCENT_CELL.sub(scaled, part.decode()).encode()
            copy.writestr(name, part)
    return file.getvalue()


def _percent(fraction: float) -> str:
    return f"{fraction * 100:.15g}"


def _plain(value: Any) -> str | float:
    """Text, except for a number with a fraction."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.replace("\0", "").strip())
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else value
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return str(value).upper()


def main() -> int:
    try:
        text = json.dumps(sheets_of(sys.stdin.buffer.read()))
    except PasswordError:
        return PROTECTED
    if len(text) > MAX_TEXT:
        raise MemoryError
    sys.stdout.write(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
