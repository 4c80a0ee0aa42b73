"""Coordinate systems as files name them, and the nearest whose units are true metres."""

import re

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.warp import transform

from imaging.pixels import Array
from trials.errors import InputError

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "usft": 1200 / 3937}
MAX_SCALE_ERROR = 0.003
WGS84 = CRS.from_epsg(4326)
CAPTION = re.compile(r"(?i)(?:coordinate ?system|crs|srs|projection)\s*[:=,;\t]\s*")
NAME = re.compile(r"(?i)epsg\W|\+(?:proj|init)=|wgs ?84\b|utm\b|local$|[a-z_]+(?:cs|crs)\[")


def crs_named_in(line: str) -> str | None:
    """The name on a line, without the quotes and empty cells that a spreadsheet adds."""
    text = line.rstrip(",;| \t").lstrip('#" \t')
    text = text.replace('""', '"').removesuffix('"')
    if caption := CAPTION.match(text):
        return text[caption.end() :].lstrip('"') or None
    return text if NAME.match(text) else None


def parse_crs(name: str) -> tuple[CRS | None, float]:
    """The system, or None for a local one, and the metres in its unit of length.

    GDAL's own reader of names would also open the files and addresses that a name points to.
    """
    text = " ".join(name.split())
    if text.casefold().startswith(("local", "engcrs")):
        unit = re.search(r'UNIT\["[^"]*", ?(\d+(?:\.\d+)?)', text)
        return None, float(unit[1]) if unit else 1
    try:
        with rasterio.Env():
            # Its truth is that of its WKT, which GDAL cannot write for all that it reads.
            crs = _named(text) or None
    except (CRSError, ValueError, OverflowError):
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(
            f"{text[:60]!r} is not a known map projection or geographic system. "
            "Name one as in EPSG:32632, or write local."
        )
    return crs, crs.linear_units_factor[1] if crs.is_projected else 1


def _named(text: str) -> CRS | None:
    if zone := re.fullmatch(r"(?i)(?:wgs ?84\W*)?utm\W(?:zone )?(\d\d?) ?([ns])", text):
        first = 32600 if zone[2] in "nN" else 32700
        return CRS.from_epsg(first + int(zone[1])) if 1 <= int(zone[1]) <= 60 else None
    if re.fullmatch(r"(?i)wgs ?84", text):
        return WGS84
    if code := re.fullmatch(r"(?i)(?:(?:\+init=)?epsg\W+)?(\d{4,6}(?:\+\d{4,6})?)", text):
        return CRS.from_user_input(f"EPSG:{code[1]}")
    # Metashape's WKT has spellings of its own, so the code that ends it is the safer guide.
    if code := re.fullmatch(r'(?:PROJ|GEOG)CS.*AUTHORITY\["EPSG", ?"(\d+)"\]\]', text):
        return CRS.from_epsg(int(code[1]))
    if text.startswith("+"):
        return None if re.search(r"[/\\]", text) else CRS.from_proj4(text)
    return CRS.from_wkt(text) if "[" in text else None


def height_unit_m(crs: CRS | None, unit_m: float) -> float:
    """Heights share the map's unit, unless the system has a vertical part."""
    named = crs.to_dict().get("vunits", "") if crs else ""
    return METRES_IN.get(named.replace("-", ""), unit_m)


def crs_name(crs: CRS) -> str:
    code = crs.to_epsg(confidence_threshold=70)
    return f"EPSG:{code}" if code else crs.to_wkt()


def utm_at(longitude: float, latitude: float) -> CRS:
    return CRS.from_epsg((32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60)


def moved(xy: Array, source: CRS, target: CRS) -> Array:
    try:
        with rasterio.Env():
            result = np.column_stack(transform(source, target, *xy.T))
        if np.isfinite(result).all():
            return result
    except CPLE_BaseError:
        pass
    raise InputError(f"The coordinates are not those of a place in {crs_name(source)[:60]}.")


def true_to_scale(xy: Array, crs: CRS, tolerance: float) -> CRS:
    """The system itself if its units are true metres at this place, or else its UTM zone."""
    utm = utm_at(*moved(xy[None], crs, WGS84)[0])
    if crs.is_geographic:
        return utm
    start, *steps = moved(xy + np.array([[0, 0], [1, 0], [0, 1]]), crs, utm)
    return crs if np.abs(np.linalg.norm(steps - start, axis=1) - 1).max() < tolerance else utm


def metric_crs(xy: Array, crs: CRS) -> CRS:
    """For control points, whose heights must be metres too."""
    middle = xy[np.argsort(xy[:, 0])[len(xy) // 2]]
    return true_to_scale(middle, crs, MAX_SCALE_ERROR if height_unit_m(crs, 1) == 1 else 0)
