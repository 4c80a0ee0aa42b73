"""Write ratings into an ARM shell.

Only those cells' XML is replaced. A library that loads and saves the workbook would rewrite
its styles and comments, and ARM has to read the file back.
"""

import io
import re
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from zipfile import ZipFile

from trials.errors import InputError
from trials.sheets import package
from trials.sheets.arm import SUBSAMPLES, WHOLE, RatingSheet, rating_sheets
from trials.sheets.table import grids_of
from trials.sheets.workbook import DAMAGED
from trials.zips import member_bytes

Ratings = Mapping[str, Mapping[str, Mapping[int, float]]]
"""By column id, plot and subsample. A plot with no subsamples has its cells emptied."""
Cells = dict[int, dict[int, float | None]]

ROW = re.compile(r"<((?:\w+:)?)row\b([^<>]*?)(?<!/)>(.*?)(?:</\1row>|\Z)", re.DOTALL)


def filled_shell(shell: bytes, ratings: Ratings) -> bytes:
    is_xlsx = shell.startswith(b"PK") and package.WORKBOOK in ZipFile(io.BytesIO(shell)).namelist()
    if not is_xlsx or not (sheets := rating_sheets(grids_of(shell))):
        raise InputError("Only a shell in XLSX can be filled in. Save it so, and import it again.")
    source, filled = ZipFile(io.BytesIO(shell)), io.BytesIO()
    parts = package.sheet_parts(source)
    edits = {parts[name]: cells for name, cells in _edits(*sheets, ratings).items()}
    with ZipFile(filled, "w") as target:
        for entry in source.infolist():
            data = member_bytes(source, entry, DAMAGED)
            if entry.filename in edits:
                data = _with_cells(data.decode(), edits[entry.filename]).encode()
            elif entry.filename == package.WORKBOOK and edits:
                data = _recalculating(data)
            target.writestr(entry, data)
    return filled.getvalue()


def _edits(plots: RatingSheet, samples: RatingSheet | None, ratings: Ratings) -> dict[str, Cells]:
    edits: dict[str, Cells] = defaultdict(lambda: defaultdict(dict))
    places = {(row.plot, row.subsample) for row in samples.rows} if samples else set()
    for column_id, at in plots.columns().items():
        rated, count = ratings.get(column_id, {}), WHOLE.fullmatch(plots.cell(SUBSAMPLES, at))
        sample_at = samples.columns().get(column_id) if samples else None
        if not (samples and sample_at and count and int(count[1]) > 1):
            for row in (row for row in plots.rows if row.plot in rated):
                values = rated[row.plot].values()
                edits[plots.name][row.line][plots.left + at] = fmean(values) if values else None
            continue
        if extra := {(plot, number) for plot in rated for number in rated[plot]} - places:
            plot, number = min(extra)
            raise InputError(f"The shell has no row for subsample {number} of plot {plot}.")
        for row in (row for row in samples.rows if row.plot in rated):
            value = rated[row.plot].get(row.subsample)
            edits[samples.name][row.line][samples.left + sample_at] = value
    return edits


def _with_cells(xml: str, cells: Cells) -> str:
    def edited(row: re.Match[str]) -> str:
        prefix, attributes, inside = row.groups()
        line = package.attribute(attributes, "r")
        old = {package.attribute(cell[2], "r"): cell for cell in package.CELL.finditer(inside)}
        if not line or "" in old:
            raise InputError("The shell's cells have no addresses. Save it again from Excel.")
        if int(line) not in cells:
            return row[0]
        written = {package.place_of(reference)[1]: cell[0] for reference, cell in old.items()}
        for column, value in cells[int(line)].items():
            reference = f"{package.column_letters(column)}{line}"
            if reference in old and f"<{prefix}f" in old[reference][0]:
                raise InputError(f"Cell {reference} of the shell holds a formula, not a rating.")
            style = package.attribute(old[reference][2], "s") if reference in old else ""
            opening = f'<{prefix}c r="{reference}"' + (f' s="{style}"' if style else "")
            number = f"<{prefix}v>{repr(value).removesuffix('.0')}</{prefix}v>"
            written[column] = f"{opening}/>" if value is None else f"{opening}>{number}</{prefix}c>"
        # The span of a row's cells is only a hint, and may be wrong now.
        attributes = re.sub(r'\sspans="[^"]*"', "", attributes)
        inside = "".join(written[column] for column in sorted(written))
        return f"<{prefix}row{attributes}>{inside}</{prefix}row>"

    return ROW.sub(edited, xml)


def _recalculating(workbook: bytes) -> bytes:
    """Excel would otherwise go on showing the treatment means of the empty shell."""
    return re.sub(rb"(<(?:\w+:)?calcPr\b)(?![^<>]*fullCalc)", rb'\1 fullCalcOnLoad="1"', workbook)
