"""The rows of a control file, with each cell under the name of what it holds."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from imaging.cameras.limits import SUFFIXES
from imaging.photogrammetry.crs import METRES_IN, crs_named_in
from trials.errors import InputError
from trials.sheets.formulas import unescape
from trials.sheets.numbers import MISSING
from trials.sheets.table import Cell, text_of

MAX_BYTES = 2_000_000
MAX_LINES = 20_000
HEADINGS = {
    "label": "label name id point pointname pointid pointno marker target gcp gcpname gcplabel no",
    "x": "x e east easting xeast xeasting geox est rechtswert",
    "y": "y n north northing ynorth ynorthing geoy nord hochwert",
    "longitude": "lon long lng longitude xlongitude",
    "latitude": "lat latitude ylatitude",
    "z": "z h height alt altitude elev elevation zaltitude geoz ellipsoidalheight quota höhe",
    "accuracy": "accuracy acc sd sigma precision accuracyxyz",
    "horizontal accuracy": "accuracyxy xyaccuracy horizontalaccuracy accuracyhorizontal "
    "accuracyhorz accuracyh hacc accuracyx xaccuracy sdxy sigmaxy sdx sigmax",
    "vertical accuracy": "accuracyz zaccuracy verticalaccuracy accuracyvertical accuracyvert "
    "accuracyv vacc sdz sigmaz",
    "role": "role type use",
    "check": "check checkpoint ischeck",
    "enable": "enable enabled",
    "image": "image imagename photo file filename",
    "pixel x": "imx px pixelx imagex u",
    "pixel y": "imy py pixely imagey v",
    "from": "from start label1 point1 target1",
    "to": "to end label2 point2 target2",
    "distance": "distance length dist",
}
COLUMN_OF = {word: column for column, words in HEADINGS.items() for word in words.split()}
UNIT = re.compile(r"[\s_(\[]+(m|cm|mm|ft|us[ -]?ft|feet|met(?:re|er)s|px|deg(?:rees)?|°)[)\]]?$")
UNIT_SPELLINGS = {"feet": "ft", "metres": "m", "meters": "m"}
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?(?<![,\s])")
OBSERVATION = ("x", "y", "z", "pixel x", "pixel y", "image", "label")
LAYOUTS = (
    "A line is label, x, y, z, or x y z pixel_x pixel_y image label. "
    "Distances need the header from,to,distance."
)

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Cell]
    units_m: dict[str, float]
    """For the columns whose heading names a unit."""

    def text(self, column: str) -> str:
        return self.cells[column].text if column in self.cells else ""


@dataclass
class Tables:
    rows: list[Row] = field(default_factory=list)
    crs: str | None = None
    notes: list[str] = field(default_factory=list)


def read_tables(data: bytes) -> Tables:
    tables = Tables()
    lines = []
    for number, text in _lines(data):
        if not (crs := crs_named_in(text)):
            lines.append((number, text))
        elif tables.crs in (None, crs):
            tables.crs = crs
        else:
            raise InputError(f"Line {number} names a second coordinate system.")
    separator = max("\t;|, ", key=lambda separator: _rows_under(separator, lines))
    for header, body in _sections(lines, separator, tables.notes):
        if header:
            tables.rows += [_headed(line, header, separator) for line in body]
        else:
            tables.rows += _headless(body, separator)
    if not tables.rows:
        raise InputError(f"It holds no control points or distances. {LAYOUTS}")
    return tables


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    if len(data) > MAX_BYTES:
        raise InputError(f"It is larger than the limit of {MAX_BYTES // 10**6} MB.")
    # A sheet's NULs are dropped. Here that could join two halves of a damaged number.
    if b"\0" in data:
        raise InputError("It is not UTF-8 text. Save it as CSV UTF-8.")
    lines = re.split(r"\r\r\n|\r\n|\r|\n", text_of(data))
    if len(lines) > MAX_LINES:
        raise InputError(f"It has more than the limit of {MAX_LINES:,} lines.")
    for number, line in enumerate(lines, 1):
        if len(line) > 5000:
            raise InputError(f"Line {number} is not a row of a table. Save the file as CSV UTF-8.")
        if line.strip(',;|\t \xa0"\x1a') and not line.startswith("sep="):
            yield number, line.replace("\xa0", " ")


def _split(text: str, separator: str) -> list[str]:
    text = " ".join(text.split()) if separator == " " else text
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    cells = [unescape(cell.strip()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows_under(separator: str, lines: list[tuple[int, str]]) -> int:
    """How many lines a separator makes into a header, or into cells with a number among them."""
    count = 0
    for _, text in lines[:200]:
        cells = _split(text, separator)
        cut_decimals = separator == "," and any(
            re.fullmatch(r"\d+\s+-?\d+", cell) for cell in cells
        )
        # Between real separators, a label's own spaces and numbers must not count.
        held = separator == " " and any(mark in text for mark in ";|")
        numeric = len(cells) > 2 and any(map(_is_number, cells)) and not (cut_decimals or held)
        count += 3 * bool(_header(cells, separator)) + (numeric and text[0] != "#")
    return count


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))


Header = list[tuple[str | None, float | None]]
"""Each column's meaning and unit, where they are known."""


def _header(cells: list[str], separator: str) -> Header | None:
    if separator == " ":
        joined = re.sub(r"(?i) (?=[(\[])|(?<=point) (?=name|id|no)", "_", " ".join(cells))
        cells = joined.lstrip("# ").split()
    header: Header = []
    for cell in cells:
        heading = cell.casefold()
        unit = re.sub(r"\W", "", match[1]) if (match := UNIT.search(heading)) else ""
        column = COLUMN_OF.get(re.sub(r"[\W_]", "", UNIT.sub("", heading)))
        header.append((column, METRES_IN.get(UNIT_SPELLINGS.get(unit, unit))))
    columns = {column for column, _ in header}
    needed = ({"x", "y"}, {"longitude", "latitude"}, {"pixel x", "pixel y"}, {"distance"})
    known = any(group <= columns for group in needed) and len(columns - {None}) > 1
    return header if known and not any(map(_is_number, cells)) else None


def _sections(
    lines: list[tuple[int, str]], separator: str, notes: list[str]
) -> list[tuple[Header | None, list[Line]]]:
    sections: list[tuple[Header | None, list[Line]]] = [(None, [])]
    split = [_split(text, separator) for _, text in lines]
    headers = [_header(cells, separator) for cells in split]
    for (number, text), cells, header, next_header in zip(
        lines, split, headers, [*headers[1:], None], strict=False
    ):
        numbers = sum(map(_is_number, cells))
        if header:
            sections.append((_checked(header, cells, number), []))
        elif not cells or cells[0].startswith("#"):
            if numbers > 1 and not cells[0].startswith("#Total"):
                notes.append(f"Line {number} starts with #, and is left out.")
        elif cells[0].casefold() == "total":
            notes.append(f"Line {number} is a total, and is left out.")
        elif text.count('"') % 2 and text.lstrip().startswith('"'):
            raise InputError(f"Line {number} opens a quote that it does not close.")
        elif (next_header and not numbers and len(cells) < 3) or (
            sections == [(None, [])] and _is_prose(cells, separator)
        ):
            notes.append(f"Line {number} is taken as a title: {text.strip()[:60]!r}.")
        else:
            sections[-1][1].append((number, cells))
    return sections


def _is_prose(cells: list[str], separator: str) -> bool:
    numbers = sum(map(_is_number, cells))
    wordy = separator == " " and numbers == 2 and len(cells) > 3
    return (numbers < 2 or wordy) and not _has_image(cells)


def _checked(header: Header, cells: list[str], number: int) -> Header:
    columns = [column for column, _ in header]
    for column in ("x", "y", "z", "longitude", "latitude", "distance"):
        if columns.count(column) > 1:
            raise InputError(f"Line {number} has two columns for {column}. Remove one.")
    if "label" not in columns and columns[0] is None and "from" not in columns:
        header[0] = ("label", None)
    if {"x", "y"} <= set(columns) and "z" not in columns:
        unknown = [cell for cell, (column, _) in zip(cells, header, strict=False) if not column]
        if unknown and "image" not in columns and columns.index("y") == len(columns) - 2:
            raise InputError(f"Line {number}: if {unknown[-1][:40]!r} is the height, call it z.")
    return header


def _headed(line: Line, header: Header, separator: str) -> Row:
    number, cells = line
    columns = [column for column, _ in header]
    extra = len(cells) - len(header)
    if extra > 0 and separator == " " and "label" in columns:
        at = columns.index("label")
        cells = [*cells[:at], " ".join(cells[at : at + extra + 1]), *cells[at + extra + 1 :]]
    elif extra > 0:
        raise InputError(
            f"Line {number} has {len(cells)} cells, but its header has {len(header)}. "
            f"Put quotes around any value that holds {separator!r}."
        )
    # Of two columns with one meaning the first is read, except that a name is better than an id.
    named = list(zip(columns, cells + [""] * -extra, strict=True))[::-1]
    named.sort(key=lambda pair: pair[0] == "label" and pair[1] != "" and not pair[1].isdigit())
    row = {column: Cell(number, column, text) for column, text in named if column}
    return Row(number, row, {column: unit for column, unit in header if column and unit})


def _has_image(cells: list[str]) -> bool:
    return any(word.lower().endswith(SUFFIXES) for cell in cells for word in cell.split())


def _row(number: int, columns: tuple[str, ...], cells: list[str]) -> Row:
    pairs = zip(columns, cells, strict=False)
    return Row(number, {column: Cell(number, column, text) for column, text in pairs}, {})


def _headless(body: list[Line], separator: str) -> list[Row]:
    marks = [(number, cells) for number, cells in body if _has_image(cells)]
    points = [(number, cells) for number, cells in body if not _has_image(cells)]
    if marks and points and len(marks[0][1]) > 5 and len(points[0][1]) > 5:
        raise InputError(f"Line {points[0][0]} names no image file. {LAYOUTS}")
    rows = [_observation(*line) for line in marks] + _points(points, separator)
    return sorted(rows, key=lambda row: row.line)


def _observation(number: int, cells: list[str]) -> Row:
    if _has_image(cells[:1]) and len(cells) in (4, 5):
        return _row(number, ("image", "label", "pixel x", "pixel y"), cells)
    words = " ".join(cells).split() if len(cells) < 6 else cells
    end = next(at for at, word in enumerate(words, 1) if _has_image([word]))
    if end < 6 or (end > 6 and _is_number(words[5])):
        raise InputError(f"Line {number} has {end - 1} values before its image, not 5. {LAYOUTS}")
    return _row(number, OBSERVATION, [*words[:5], " ".join(words[5:end]), " ".join(words[end:])])


def _points(body: list[Line], separator: str) -> list[Row]:
    """A label, coordinates, perhaps accuracies, and perhaps a role or a remark."""
    parts = []
    for number, cells in body:
        words = len(list(takewhile(lambda cell: not _is_value(cell), cells[:0:-1])))
        end = len(cells) - words
        count = len(list(takewhile(_is_value, cells[end - 1 : 0 : -1])))
        if not 2 <= count <= 6 or (separator != " " and count != end - 1):
            raise InputError(f"Line {number} cannot be read. {LAYOUTS}")
        parts.append((number, cells[:end], " ".join(cells[end:]), count))
    counts = [count for *_, count in parts]
    if separator == " " and parts:
        counts = [_values_after_label(parts)] * len(parts)
    rows = []
    for (number, cells, remark, _), count in zip(parts, counts, strict=True):
        label, values = " ".join(cells[:-count]), cells[-count:]
        if count == 2 and _is_number(label) and not label.isdigit():
            raise InputError(f"Line {number} does not start with a label. {LAYOUTS}")
        if (count == 2 and (remark or max(counts) > 2)) or count > 5:
            raise InputError(f"Line {number} has {count} numbers after its label. {LAYOUTS}")
        accuracies = ("accuracy",) if count == 4 else ("horizontal accuracy", "vertical accuracy")
        columns = ("label", "remark", "x", "y", "z", *accuracies)
        rows.append(_row(number, columns, [label, remark, *values]))
    return rows


def _is_value(cell: str) -> bool:
    return _is_number(cell) or cell.casefold() in MISSING


def _values_after_label(parts: list[tuple[int, list[str], str, int]]) -> int:
    """Spaces part the cells, so a number may be the end of a label, as in `point 1`."""
    count = min(count for *_, count in parts)
    for number, cells, _, own in parts:
        if own > count + 1 or (own > count and (count == 2 or not cells[-own].isdigit())):
            short = next(number for number, *_, own in parts if own == count)
            raise InputError(f"Line {short} has fewer numbers than line {number}.")
    if count == 2 or not all(cells[-count].isdigit() for _, cells, *_ in parts):
        return count
    words = Counter(" ".join(cells[:-count]) for _, cells, *_ in parts)
    numbered = any(word[-1:].isdigit() for word in words)
    if max(words.values()) > 1 and not numbered:
        return count - 1
    if count in (4, 6) and not numbered:
        raise InputError(
            f"Line {parts[0][0]}: {parts[0][1][-count]} could be x or part of the label. "
            "Put commas between the columns."
        )
    return count
