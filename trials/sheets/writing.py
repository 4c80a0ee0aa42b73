"""CSV and XLSX that a spreadsheet opens with accents intact and no formula run."""

import csv
import datetime as dt
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from trials.sheets.formulas import escape

WIDEST = 40

Table = tuple[Sequence[str], Iterable[Sequence[object]]]


def csv_text(rows: Iterable[Sequence[object]], line_end: str = "\n") -> str:
    """None is an empty cell, and numbers keep every digit."""
    text = io.StringIO()
    # Quoted text stays one cell where the spreadsheet splits on semicolons as well.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator=line_end)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def csv_bytes(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, for_excel: bool = True
) -> bytes:
    # Excel takes a file with no byte-order mark for the machine's legacy encoding.
    return csv_text((header, *rows), "\r\n").encode("utf-8-sig" if for_excel else "utf-8")


def xlsx_bytes(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    return workbook_bytes({name: (header, rows)})


def workbook_bytes(sheets: Mapping[str, Table], made: dt.date | None = None) -> bytes:
    """Text is stored and formatted as text, so that 001 and =A1 survive editing too.

    With the day on which it was `made`, the same tables give the same bytes.
    """
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        if made:
            workbook.set_properties({"created": dt.datetime.combine(made, dt.time())})
        for name, table in sheets.items():
            _fill(workbook, name, *table)
    return file.getvalue()


def _fill(
    workbook: Any, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    sheet = workbook.add_worksheet(name)
    heading = workbook.add_format({"num_format": "@", "bold": True, "text_wrap": True})
    text, day = (workbook.add_format({"num_format": code}) for code in ("@", "yyyy-mm-dd"))
    widths = [min(len(name), WIDEST // 2) for name in header]
    for line, row in enumerate((header, *rows)):
        for at, value in enumerate(map(_word, row)):
            if isinstance(value, int | float):
                sheet.write_number(line, at, value)
            elif isinstance(value, dt.date):
                sheet.write_datetime(line, at, value, day)
            elif isinstance(value, str) and value.startswith("<r>"):
                # XlsxWriter would take this for its own markup, unless it is given in pieces.
                sheet.write_rich_string(line, at, value[0], value[1], value[2:], text)
            elif value:
                sheet.write_string(line, at, value, text if line else heading)
            if value and 0 < line < 100:
                widths[at] = max(widths[at], min(len(str(value)), WIDEST))
    for at, width in enumerate(widths):
        sheet.set_column(at, at, width + 2)
    sheet.freeze_panes(1, 1)


def _word(value: object) -> object:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _cell(value: object) -> object:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return escape(value) if isinstance(value, str) else _word(value)
