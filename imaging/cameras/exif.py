"""What a photo's EXIF tags say of its camera. A tag that is absent or nonsense gives None."""

import math
import struct
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from imaging.cameras import survey3

Tags = dict[int, Any]
MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1, 5: 0.001}
FILM_DIAGONAL_MM = math.hypot(36, 24)
UNREADABLE = (OSError, ValueError, SyntaxError, TypeError, LookupError, OverflowError, struct.error)
"""What Pillow lets out of a damaged file."""


def read_tags(image: Image.Image) -> tuple[Tags, Tags]:
    """The camera's tags and the GPS's. Damaged ones do not cost the photo."""
    try:
        # A PNG's own getexif() decodes every pixel, in search of tags after them.
        exif = Image.Image.getexif(image)
        return {**exif, **exif.get_ifd(IFD.Exif)}, dict(exif.get_ifd(IFD.GPSInfo))
    except UNREADABLE:
        return {}, {}


def orientation(image: Image.Image) -> int:
    """Read by itself, so that another tag's damage does not leave the photo on its side."""
    try:
        tag = Image.Image.getexif(image).get(Base.Orientation, 1)
    except UNREADABLE:
        return 1
    return _orientation(tag)


def stored_orientation(image: Image.Image) -> int:
    """As the file has it. A HEIC opens upright, and with its tag reset."""
    return _orientation(image.info.get("original_orientation") or orientation(image))


def _orientation(tag: Any) -> int:
    return int(tag) if tag and tag in range(1, 9) else 1


def camera_name(tags: Tags) -> str:
    make, model = _text(tags.get(Base.Make)), _text(tags.get(Base.Model))
    repeated = make and model.casefold().startswith(make.split()[0].casefold())
    return model if repeated else f"{make} {model}".strip()


def focal_px(tags: Tags, width: int, height: int) -> float | None:
    short, long = sorted((width, height))
    focal_mm = _positive(tags.get(Base.FocalLength))
    camera = camera_name(tags)
    estimates = []
    if "survey3w" in camera.casefold():
        focal_mm = focal_mm or survey3.WIDE_FOCAL_MM
    if focal_mm and survey3.is_survey3(camera):
        estimates.append(1000 * focal_mm / survey3.PIXEL_UM * long / survey3.SIZE_PX[0])
    elif focal_mm and (density := _positive(tags.get(Base.FocalPlaneXResolution))):
        unit_mm = MM_PER_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, 2), 25.4)
        # The density is that of the size in the tags, which a resized photo may no longer have.
        sizes = [_positive(tags.get(tag)) for tag in (Base.ExifImageWidth, Base.ExifImageHeight)]
        tagged = max(filter(None, sizes), default=long)
        estimates.append(focal_mm * density / unit_mm * long / tagged)
    if equivalent_mm := _positive(tags.get(Base.FocalLengthIn35mmFilm)):
        # A 16:9 photo is nearly always cut from a 4:3 sensor, whose diagonal the tag refers to.
        diagonal = math.hypot(long, short if long < 1.6 * short else 0.75 * long)
        estimates.append(equivalent_mm / FILM_DIAGONAL_MM * diagonal)
    estimates = [estimate for estimate in estimates if 0.15 < estimate / long < 30]
    if not estimates:
        return None
    # The first is the finer, but editors that resize often leave it stale.
    return estimates[0] if math.isclose(estimates[0], estimates[-1], rel_tol=0.1) else estimates[-1]


def exposure(tags: Tags) -> float | None:
    """A manual lens reports no f-number, and is taken to keep one throughout."""
    seconds, iso = (_positive(tags.get(tag)) for tag in (Base.ExposureTime, Base.ISOSpeedRatings))
    f_number = _positive(tags.get(Base.FNumber)) or 1
    return seconds * iso / f_number**2 if seconds and iso else None


def position(gps: Tags) -> tuple[float, float, float] | None:
    longitude = _degrees(gps.get(GPS.GPSLongitude), _text(gps.get(GPS.GPSLongitudeRef)))
    latitude = _degrees(gps.get(GPS.GPSLatitude), _text(gps.get(GPS.GPSLatitudeRef)))
    if not (abs(longitude) <= 180 and abs(latitude) <= 90) or longitude == latitude == 0:
        return None
    below_sea = gps.get(GPS.GPSAltitudeRef) in (1, b"\x01")
    return longitude, latitude, _number(gps.get(GPS.GPSAltitude)) * (-1 if below_sea else 1)


def _degrees(parts: Any, side: str) -> float:
    parts = parts if isinstance(parts, tuple) and parts else (parts,)
    degrees = sum(_number(part) / 60**place for place, part in enumerate(parts[:3]))
    return -abs(degrees) if side[:1].upper() in ("S", "W") else degrees


def _text(value: Any) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    return " ".join(text.partition("\0")[0].split())[:100]


def _number(value: Any) -> float:
    try:
        return float(value[0] if isinstance(value, tuple) else value)
    except (TypeError, ValueError, IndexError, ZeroDivisionError):
        return math.nan


def _positive(value: Any) -> float | None:
    """Within what a rational tag can hold, so that no product of tags overflows."""
    return number if 2**-32 < (number := _number(value)) < 2**32 else None
