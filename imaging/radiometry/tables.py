"""The files in which users describe a panel or a camera."""

import io
import json
from collections.abc import Sequence
from typing import Any

from imaging.cameras import survey3
from imaging.radiometry.patches import Patch
from imaging.radiometry.profiles import Profile
from trials.errors import InputError, check_size
from trials.sheets.numbers import read_numbers
from trials.sheets.table import read_table

MAX_BYTES = 2**20
BOX = "x0", "y0", "x1", "y1"
BANDS = tuple(
    dict.fromkeys(
        [band for bands in survey3.BANDS.values() for band in bands]
        + [f"band_{number}" for number in range(1, 17)]
    )
)


def read_panel(data: bytes, name: str) -> list[Patch]:
    """A table of rectangles, or GeoJSON polygons. Each has a name and a value for each band."""
    check_size(name, len(data), MAX_BYTES)
    if name.lower().endswith("json"):
        return _polygons(_json(data, name), name)
    try:
        return _rectangles(data)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_profile(data: bytes, name: str) -> Profile:
    check_size(name, len(data), MAX_BYTES)
    return Profile.from_json(_json(data, name))


def _json(data: bytes, name: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.") from None


def _rectangles(data: bytes) -> list[Patch]:
    table = read_table(io.BytesIO(data), ["name", *BOX], BANDS)
    columns = [column for column in table.rows[0] if column != "name"]
    cells = [row[column] for row in table.rows for column in columns]
    numbers = dict(zip(cells, read_numbers(cells, table.separator), strict=True))
    patches = []
    for row in table.rows:
        if blank := [row[column] for column in BOX if numbers[row[column]] is None]:
            raise blank[0].error("a coordinate is missing.")
        x0, y0, x1, y1 = (numbers[row[column]] for column in BOX)
        values = {band: numbers[row[band]] for band in columns}
        patches.append(_patch(row["name"].text, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)], values))
    return patches


def _polygons(collection: Any, name: str) -> list[Patch]:
    patches = []
    try:
        for number, feature in enumerate(collection["features"], 1):
            values = {key.lower(): value for key, value in feature["properties"].items()}
            shape = feature["geometry"]
            (rings,) = {"Polygon": [shape["coordinates"]], "MultiPolygon": shape["coordinates"]}[
                shape["type"]
            ]
            (ring,) = rings
            patches.append(_patch(values.get("name") or f"patch {number}", ring, values))
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError):
        patches.clear()
    if not patches:
        raise InputError(f"{name} must hold one polygon for each patch, with no holes.")
    return patches


def _patch(name: str, outline: Sequence[Any], values: dict[str, Any]) -> Patch:
    reflectance = {band: values[band] for band in BANDS if values.get(band) is not None}
    return Patch.from_json({"name": name, "outline": outline, "reflectance": reflectance})
