"""Control points, marks and known distances, from the files of people and programs."""

import math
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
from rasterio.crs import CRS

from imaging.photogrammetry.control import Control, ControlPoint, Distance, Mark
from imaging.photogrammetry.control_merging import UNNAMED, combined, same_place
from imaging.photogrammetry.control_tables import Row, read_tables
from imaging.photogrammetry.crs import (
    WGS84,
    crs_name,
    height_unit_m,
    metric_crs,
    moved,
    parse_crs,
)
from imaging.pixels import Array
from trials.errors import InputError
from trials.sheets.numbers import read_numbers
from trials.sheets.table import Cell

TEXT_COLUMNS = {"label", "remark", "role", "check", "enable", "image", "from", "to"}
YES, NO = {"1", "yes", "y", "true", "x"}, {"0", "no", "n", "false"}
CHECK_ROLES = {"check", "checkpoint", "chk", "validation"}
CONTROL_ROLES = {"", "control", "controlpoint", "gcp", "3dgcp", "2dgcp"}
MAX_COORDINATE = 1e8
MAX_ACCURACY_M = 100

Values = dict[str, float]


def read_control(data: bytes, name: str, crs: str | None = None) -> Control:
    """`crs` is the coordinate system of a file that does not name its own."""
    try:
        tables = read_tables(data)
        notes = tables.notes
        rows = list(zip(tables.rows, _numbers(tables.rows), strict=True))
        distances = [_distance(*row) for row in rows if "distance" in row[0].cells]
        rows = _labelled([row for row in rows if "distance" not in row[0].cells], notes)
        marks = _marks(rows)
        points, system = _points([row for row in rows if "x" in row[1]], tables.crs, crs, notes)
        if not (points or marks or distances):
            raise InputError("None of its points has coordinates.")
        found = tuple(points), tuple(marks), tuple(distances), system
        return combined([Control(*found, notes=tuple(f"{name}: {note}" for note in notes))])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _numbers(rows: list[Row]) -> list[Values]:
    """A file has one decimal mark: the one that is last in most of its numbers."""
    places = [(at, cell) for at, row in enumerate(rows) for cell in _numeric_cells(row)]
    cells = [cell for _, cell in places]
    marks = [re.sub(r"[^.,]", "", cell.text) for cell in cells]
    last = Counter(mark[-1] for mark in marks if mark)
    decimal = "," if last[","] > last["."] else "."
    values: list[Values] = [{} for _ in rows]
    numbers = read_numbers(cells, "", decimal)
    for (at, cell), mark, number in zip(places, marks, numbers, strict=True):
        if number is None:
            continue
        if len(mark) == 1 and mark != decimal:
            raise cell.error(
                f"{cell.text!r} has {mark!r} where the other numbers have {decimal!r}."
            )
        if abs(number) > MAX_COORDINATE or "%" in cell.text:
            raise cell.error(f"{cell.text[:40]!r} is not a coordinate or a length.")
        values[at][cell.column] = number
    return values


def _numeric_cells(row: Row) -> Iterator[Cell]:
    for column, cell in row.cells.items():
        if column == "accuracy" and re.match(r"[\d.,]+/", cell.text):
            # Metashape writes x/y/z or xy/z.
            first, *_, last = cell.text.split("/")
            yield Cell(row.line, "horizontal accuracy", first)
            yield Cell(row.line, "vertical accuracy", last)
        elif column not in TEXT_COLUMNS:
            yield cell


def _needed(row: Row, values: Values, *columns: str) -> list[float]:
    if absent := [column for column in columns if column not in values]:
        raise InputError(f"Line {row.line} has no {absent[0]}.")
    return [values[column] for column in columns]


def _accuracy_m(row: Row, values: Values, column: str, unit_m: float) -> float | None:
    column = column if column in values else "accuracy"
    if column not in values:
        return None
    metres = values[column] * row.units_m.get(column, row.units_m.get("accuracy", unit_m))
    if not 0 < metres <= MAX_ACCURACY_M:
        raise InputError(
            f"Line {row.line}: an accuracy must be above 0 and at most {MAX_ACCURACY_M} m, not "
            f"{metres:g} m. Leave it empty to have it estimated."
        )
    return metres


def _distance(row: Row, values: Values) -> Distance:
    ends = [row.text("from"), row.text("to")]
    if "from" not in row.cells:
        # Metashape names a scale bar by its two markers, joined by an underscore.
        words = row.text("label").split("_")
        half = 0 if len(words) % 2 else len(words) // 2
        ends = ["_".join(words[:half]), "_".join(words[half:])]
    if not all(ends) or ends[0].casefold() == ends[1].casefold():
        raise InputError(f"Line {row.line}: a distance needs two different targets, from and to.")
    unit_m = row.units_m.get("distance", 1)
    metres = _needed(row, values, "distance")[0] * unit_m
    if metres <= 0:
        raise InputError(f"Line {row.line}: a distance must be above 0.")
    return Distance(ends[0], ends[1], metres, _accuracy_m(row, values, "accuracy", unit_m))


def _labelled(rows: list[tuple[Row, Values]], notes: list[str]) -> list[tuple[Row, Values]]:
    """Rows whose place is `x` and `y`. A mark with no label takes that of its coordinates."""
    kept = []
    for row, values in rows:
        plane = ("x", "y") if "x" in row.cells else ("longitude", "latitude")
        if "image" in row.cells and not {"z", "pixel x"} & row.cells.keys():
            values = dict(zip(("pixel x", "pixel y"), _needed(row, values, *plane), strict=True))
        elif values.keys() & {*plane}:
            values = values | dict(zip("xy", _needed(row, values, *plane), strict=True))
        elif not row.text("image"):
            notes.append(f"Line {row.line} has no coordinates, and is left out.")
            continue
        kept.append((row, values))

    def place(values: Values) -> tuple[float | None, ...]:
        return tuple(map(values.get, "xyz"))

    labels = {place(values): row.text("label") for row, values in kept if row.text("label")}
    named = len(labels)
    for row, values in kept:
        if row.text("label"):
            continue
        if "x" not in values or not row.text("image"):
            raise InputError(f"Line {row.line} has no label.")
        label = labels.setdefault(place(values), f"{UNNAMED}{len(labels) - named + 1}")
        row.cells["label"] = Cell(row.line, "label", label)
    return kept


def _marks(rows: list[tuple[Row, Values]]) -> list[Mark]:
    marks = []
    for row, values in rows:
        if image := re.split(r"[/\\]", row.text("image"))[-1]:
            x, y = _needed(row, values, "pixel x", "pixel y")
            marks.append(Mark(row.text("label"), image, x, y, row.line))
    return marks


def _points(
    rows: list[tuple[Row, Values]], own_crs: str | None, given_crs: str | None, notes: list[str]
) -> tuple[list[ControlPoint], str | None]:
    if not rows:
        return [], None
    crs, unit_m = parse_crs(own_crs or given_crs or "local")
    target = None
    if "x" not in rows[0][0].cells and not (own_crs and crs) and not (crs and crs.is_geographic):
        notes.append("Longitude and latitude are taken to be WGS 84.")
        crs, target, unit_m = WGS84, crs if unit_m == 1 else None, 1
    xy = np.array([(values["x"], values["y"]) for _, values in rows])
    if not (crs and crs.is_geographic):
        xy *= [[row.units_m.get(axis, unit_m) for axis in "xy"] for row, _ in rows]
    if crs:
        xy, system = _on_map(xy / unit_m, rows[0][0], crs, target, notes)
    else:
        system = None
        _check_local(xy, bool(own_crs or given_crs), notes)
    height_m = height_unit_m(crs, unit_m)
    if height_m != 1 and "z" not in rows[0][0].units_m:
        notes.append(f"Heights are taken to be in units of {height_m:.4g} m, and converted.")
    points = []
    for (row, values), (x, y) in zip(rows, xy.tolist(), strict=True):
        own_unit_m = row.units_m.get("x", unit_m)
        z = values.get("z", math.nan) * row.units_m.get("z", row.units_m.get("x", height_m))
        across = _accuracy_m(row, values, "horizontal accuracy", own_unit_m)
        up = _accuracy_m(row, values, "vertical accuracy", own_unit_m)
        either = across or up
        accuracy = (across or either, up or either) if either else None
        points.append(ControlPoint(row.text("label"), (x, y, z), accuracy, _is_check(row)))
    _check_repeats(points, [row.line for row, _ in rows])
    return points, system


def _on_map(
    xy: Array, first: Row, crs: CRS, target: CRS | None, notes: list[str]
) -> tuple[Array, str]:
    if crs.is_geographic:
        if "x" in first.cells:
            swapped = np.abs(xy[:, 1]).max() > 90
            xy = xy[:, ::-1] if swapped else xy
            notes.append(
                f"The first coordinate is taken as {'latitude' if swapped else 'longitude'}."
            )
        if (np.abs(xy) > (360, 90)).any():
            raise InputError("Its coordinates are not degrees. Name their map projection.")
    target = metric_crs(moved(xy, crs, target), target) if target else metric_crs(xy, crs)
    if target == crs:
        return xy, crs_name(crs)
    notes.append(f"Coordinates are converted from {crs_name(crs)[:40]} to {crs_name(target)[:40]}.")
    return moved(xy, crs, target), crs_name(target)


def _check_local(xy: Array, stated: bool, notes: list[str]) -> None:
    if stated:
        return
    if 0 < np.ptp(xy, axis=0).max() < 0.1 and 1 < np.abs(xy).max() <= 180:
        raise InputError(
            "Its coordinates look like degrees. Add the header label,longitude,latitude,z in the "
            "columns' order, or a first line with the word local."
        )
    if np.abs(xy).max() > 100_000:
        notes.append(
            "It names no coordinate system, so the products will have none. "
            "Name it on the first line, as in EPSG:32632."
        )


def _is_check(row: Row) -> bool:
    """In Metashape, a marker that is not enabled is a check point."""
    role, remark, check, enable = (
        re.sub(r"[.,]0+$|[\W_]", "", row.text(column).casefold())
        for column in ("role", "remark", "check", "enable")
    )
    if role not in CHECK_ROLES | CONTROL_ROLES:
        raise row.cells["role"].error(f"{row.text('role')[:40]!r} is neither control nor check.")
    for column, word in (("check", check), ("enable", enable)):
        if word and word not in YES | NO:
            raise row.cells[column].error(f"{row.text(column)[:40]!r} is neither yes nor no.")
    return role in CHECK_ROLES or remark in CHECK_ROLES or check in YES or enable in NO


def _check_repeats(points: list[ControlPoint], lines: list[int]) -> None:
    seen: dict[str, tuple[ControlPoint, int]] = {}
    for point, line in zip(points, lines, strict=True):
        first, first_line = seen.setdefault(point.label.casefold(), (point, line))
        if not same_place(first, point):
            raise InputError(
                f"Lines {first_line} and {line} put {point.label[:40]!r} at different coordinates."
            )
