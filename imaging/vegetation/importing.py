"""Outlines from GeoJSON or a shapefile, moved into a raster's coordinates."""

import io
import json
import logging
import re
import struct
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import shapefile
from rasterio.crs import CRS

from imaging.photogrammetry.crs import WGS84, crs_name, parse_crs
from imaging.pixels import Array
from imaging.vegetation.outlines import (
    MAX_CORNERS,
    MAX_OUTLINES,
    Outline,
    check_outlines,
    points_of,
    signed_area,
)
from imaging.vegetation.rasters import Raster, open_raster
from trials.errors import InputError, check_json
from trials.wording import listed
from trials.zips import member_bytes, open_zip

MAX_BYTES = 20 * 2**20
MAX_FILES = 10_000
SHAPEFILE = (".shp", ".dbf", ".prj", ".cpg")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
NAME_FIELDS = (
    "pot",
    "potid",
    "unit",
    "unitid",
    "plotid",
    "plot",
    "plotname",
    "label",
    "name",
    "id",
)

# It reads a ring that runs the wrong way round, but first warns of it at length.
logging.getLogger("shapefile").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Layer:
    features: list[tuple[Mapping[str, Any], Any]]
    """Each one's properties and GeoJSON geometry."""
    crs: str | None


def files_beside(path: Path) -> dict[str, bytes]:
    """A file for `read_outlines`, with the other parts of a shapefile."""
    paths = [path]
    if path.suffix.lower() == ".shp":
        parts = (part for part in path.parent.iterdir() if part.stem == path.stem)
        paths = [part for part in parts if part.suffix.lower() in SHAPEFILE]
    files = {}
    for part in paths:
        with part.open("rb") as file:
            files[part.name] = file.read(MAX_BYTES + 1)
    return files


def read_outlines(
    files: Mapping[str, bytes], raster: Path, *, field: str | None = None
) -> list[Outline]:
    """`files` are one GeoJSON, a shapefile's parts, or a ZIP of either, by name.

    `field` is the property that names the pots. By default it is the first usual one whose values
    all differ, and failing that the pots are numbered.
    """
    layer = _layer(files)
    if not 0 < len(layer.features) <= MAX_OUTLINES:
        raise InputError(f"The file has {len(layer.features)} polygons. Give 1 to {MAX_OUTLINES}.")
    names = _names([properties for properties, _ in layer.features], field)
    if "" in names:
        raise InputError(f"Polygon {names.index('') + 1} of the file has no name.")
    rings = [_ring(name, shape) for name, (_, shape) in zip(names, layer.features, strict=True)]
    with open_raster(raster, placed=False) as opened:
        xy = _placed(np.vstack(rings), layer.crs, opened)
    parts = np.split(xy, np.cumsum([len(ring) for ring in rings])[:-1])
    outlines = [Outline.of(name, part) for name, part in zip(names, parts, strict=True)]
    check_outlines(outlines)
    return outlines


def _layer(files: Mapping[str, bytes]) -> Layer:
    _check_size(sum(map(len, files.values())))
    if len(files) == 1 and (data := next(iter(files.values()))).startswith(b"PK"):
        files = _unzipped(data)
    paths = {PurePosixPath(name.lower()): data for name, data in files.items()}
    shapes = [path for path in paths if path.suffix == ".shp"]
    if len(shapes) == 1:
        return _shapefile({kind: paths.get(shapes[0].with_suffix(kind)) for kind in SHAPEFILE})
    if len(files) == 1:
        return _geojson(*next(iter(files.items())))
    raise InputError("Give one GeoJSON file, or one shapefile with its .shp, .dbf and .prj.")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The outlines are larger than the limit of {MAX_BYTES >> 20} MB.")


def _unzipped(data: bytes) -> dict[str, bytes]:
    damaged = "The ZIP file is damaged."
    archive = open_zip(io.BytesIO(data), "The ZIP file", max_files=MAX_FILES, damaged=damaged)
    wanted = [
        entry
        for entry in archive.infolist()
        if entry.filename.lower().endswith((*SHAPEFILE, "json"))
        and not PurePosixPath(entry.filename).name.startswith(".")
    ]
    _check_size(sum(entry.file_size for entry in wanted))
    return {entry.filename: member_bytes(archive, entry, damaged) for entry in wanted}


def _geojson(name: str, data: bytes) -> Layer:
    check_json(name, data)
    try:
        content = json.loads(data)
        features = content["features"] if content["type"] == "FeatureCollection" else [content]
        named = content.get("crs")
        return Layer(
            [
                ({"id": f.get("id")} | (f.get("properties") or {}), f.get("geometry", f))
                for f in features
            ],
            str(named["properties"]["name"] or "") if named else None,
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{name} is neither GeoJSON nor a shapefile, or is damaged.") from None


def _shapefile(parts: Mapping[str, bytes | None]) -> Layer:
    if not parts[".dbf"]:
        raise InputError("The shapefile's .dbf, which names the pots, is missing. Give it too.")
    streams = {kind[1:]: io.BytesIO(parts[kind] or b"") for kind in (".shp", ".dbf")}
    # ArcGIS names an encoding by its number, as in 1252 or 88591.
    page = re.search(rb"(8859)\D?(\d\d?)|\d{3,5}", parts[".cpg"] or b"")
    encoding = (
        "utf-8" if not page else f"iso8859-{int(page[2])}" if page[1] else f"cp{int(page[0])}"
    )
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            shapefile.Reader(**streams, encoding=encoding, encodingErrors="replace") as reader,
        ):
            # A GIS may only mark a deleted polygon, which then has no record.
            kept = (item for item in reader.iterShapeRecords() if item.record is not None)
            features = [(item.record.as_dict(), _geometry(item.shape)) for item in kept]
    except InputError:
        raise
    except (shapefile.ShapefileException, struct.error, ValueError, LookupError) as error:
        raise InputError("The shapefile is damaged. Export it again.") from error
    return Layer(features, parts[".prj"].decode("latin-1") if parts[".prj"] else None)


def _geometry(shape: Any) -> Any:
    # Sorting rings into parts and holes takes the square of their number.
    if len(shape.points) > MAX_CORNERS:
        raise InputError(f"A polygon has more than the limit of {MAX_CORNERS} points.")
    return shape.__geo_interface__ if shape.points else None


def _names(properties: Sequence[Mapping[str, Any]], field: str | None) -> list[str]:
    fields = {re.sub(r"[\W_]", "", key.lower()): key for row in properties for key in row}
    if field:
        key = fields.get(re.sub(r"[\W_]", "", field.lower()))
        if key is None:
            raise InputError(f"The outlines have no {field}, but {listed([*fields.values()], 12)}.")
        return [_text(row.get(key)) for row in properties]
    columns = [
        [_text(row.get(fields[f])) for row in properties] for f in NAME_FIELDS if f in fields
    ]
    named = [names for names in columns if any(names)]
    if not named:
        return [str(number + 1) for number in range(len(properties))]
    # Numbering them instead would pass for the file's own names, so a fault is left to be named.
    return next((names for names in named if len(set(names) - {""}) == len(names)), named[0])


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else " ".join(UNSTORABLE.sub(" ", str(value)).split())


def _ring(name: str, geometry: Any) -> Array:
    """Holes and further parts are joined to the first ring by cuts of no width."""
    what = f"The outline of {name}"
    kind = geometry.get("type") if isinstance(geometry, Mapping) else None
    if kind not in ("Polygon", "MultiPolygon"):
        raise InputError(f"{what} is {f'a {_text(kind):.30}' if kind else 'empty'}, not a polygon.")
    try:
        polygons = [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]
        (first, _), *others = [
            (points_of(ring, what, MAX_CORNERS), number > 0)
            for polygon in polygons
            for number, ring in enumerate(polygon)
        ]
    except InputError:
        raise
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{what} has no corners.") from None
    pieces = [first, first[:1]] if others else [first]
    for ring, hole in others:
        alike = (signed_area(ring) > 0) == (signed_area(first) > 0)
        ring = ring[::-1] if alike == hole else ring
        pieces += [ring, ring[:1], first[:1]]
    return np.vstack(pieces)


def _placed(xy: Array, named: str | None, raster: Raster) -> Array:
    crs = _crs(named) if named else None
    degrees = (np.abs(xy) <= (180, 90)).all()
    if raster.crs is None:
        # A GIS stamps WGS 84 on a layer that has no system, such as one drawn over a bench.
        if crs and not crs.is_geographic and raster.window(xy) is None:
            raise InputError(
                f"The outlines are in {crs_name(crs)[:40]}, but the orthomosaic has local "
                "coordinates. Draw them over this orthomosaic."
            )
        return xy
    # GeoJSON that names no system is in WGS 84 by its standard, but is often in the map's own.
    if crs is None and degrees and (raster.crs.is_geographic or raster.window(xy) is None):
        crs = WGS84
    return raster.own(xy, crs)


def _crs(name: str) -> CRS | None:
    if re.search(r"(?i)crs:?84$", name):
        return WGS84
    code = re.fullmatch(r"(?i)(?:urn:|https?://www\.opengis).*epsg\b.*[:/](\d+)", name)
    return parse_crs(code[1] if code else name)[0]
