"""Workbooks for tests, written by another library than the one that the product writes with."""

import io
import zipfile

from openpyxl import Workbook, load_workbook

SHELL_PLOTS = [(1, 101), (2, 102), (3, 103), (3, 201), (1, 202), (2, 203)]


def workbook(edit=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book, edit)


def ods(rows_xml):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as parts:
        parts.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        parts.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        parts.writestr("content.xml", f'<table:table table:name="Data">{rows_xml}</table:table>')
    return file.getvalue()


def edited(data, edit):
    return saved(load_workbook(io.BytesIO(data)), edit)


def saved(book, edit):
    if edit:
        edit(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def shell(edit=None, plots=SHELL_PLOTS):
    """Columns 4 and 9 are one rating on one day, and column 12 has two subsamples."""
    columns = [
        ["001EID", "Id", 4, 9, 12],
        ["009EED", "Date", "2026-05-08", "2026-05-08", "2026-05-15"],
        ["014EDT", "Type", "PHYGEN", "PHYGEN", "COUPLA"],
        ["015ERU", "Unit", "%", "%", "NUMBER"],
        ["036ETI", "Interval", "7 DA-A", "7 DA-A", "14 DA-A"],
        ["040ENS", "Subsamples", 1, 1, 2],
        ["041TRT", "Plot (Sub)"],
    ]
    sheets = {
        "Plot Data": [["T#", "Trial", "H26"], ["CRA1", "Crop", "ZEAMX"], *columns, *plots],
        "Subsample Plot Data": [*columns, *([t, f"{p} {n}"] for t, p in plots for n in (1, 2))],
        "Treatments": [
            ["Trt", None, "Treatment", None, "Rate"],
            ["No.", "Type", "Name", "Rate", "Unit"],
            [1, "CHK"],
            [2, "HERB", "Secretox", 1.5, "l/ha"],
            [3, "HERB", "Secretox", 1, "pt/a"],
            [None, "ADJ", "Oil", 0.5, "% v/v"],
        ],
    }
    return workbook(edit, **sheets)
