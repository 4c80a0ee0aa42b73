"""Photos from phones and ordinary cameras, always upright and as 8-bit RGB."""

import io
import logging
import re
import struct
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
import simplejpeg
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base

from imaging.cameras import exif
from imaging.cameras.limits import MAX_BYTES, MAX_PIXELS, MAX_SIDE_PX, SUFFIXES
from imaging.pixels import Array, scaled
from trials.errors import InputError, check_size

FORMATS = ("JPEG", "PNG", "HEIF", "TIFF", "WEBP")
MAX_SCANS = 100
SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e][\x01-\x04]")
HEIF_EXTENT = re.compile(rb"(?s)\0\0\0.ispe\0...(.{8})")

pillow_heif.register_heif_opener(thumbnails=False)
# A file that is too large or damaged gets one message, which is ours.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")
logging.getLogger("PIL.TiffImagePlugin").setLevel(logging.CRITICAL)


def decode_photo(data: bytes, name: str) -> Array:
    with opened(data, name) as image:
        if not is_plain_jpeg(image) or (pixels := checked_jpeg(data)) is None:
            pixels = _colours(image, name)
        # Only now, since a PNG's tags may follow its pixels, and a TIFF turns itself as it loads.
        return upright(pixels, exif.orientation(image))


def _colours(image: Image.Image, name: str) -> Array:
    if image.mode.startswith("I;16"):
        return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
    if image.mode in ("I", "F"):
        raise InputError(f"{name} holds measurements, not colours: it is not a photo.")
    stated = image.size
    image.load()
    if image.format == "HEIF" and image.size != stated:
        raise InputError(f"{name} is damaged: it is not of the size that it states.")
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "grey")
        return np.asarray(Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def is_plain_jpeg(image: Image.Image) -> bool:
    return image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L")


def checked_jpeg(data: bytes, **options: Any) -> Array | None:
    """Pillow paints a gap in a JPEG grey and says nothing, which would give a false count.

    None for the harmless oddities that some phones write, which are left to Pillow.
    """
    try:
        return simplejpeg.decode_jpeg(data, strict=True, **options)
    except ValueError as error:
        if re.search(r"[Pp]remature|Huffman|instead of RST|\d{4} extraneous", str(error)):
            raise
        return None


def upright(pixels: Array, orientation: int | None) -> Array:
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation or 1)
    return pixels if flip is None else cv2.flip(pixels, flip)


def upright_size(data: bytes, name: str) -> tuple[tuple[int, int], int]:
    """From the header: the upright width and height, and the EXIF orientation."""
    with opened(data, name) as image:
        orientation = exif.stored_orientation(image)
        # These two open with their size turned already.
        swapped = orientation >= 5 and image.format not in ("TIFF", "HEIF")
        return (image.height, image.width) if swapped else image.size, orientation


def read_photo(path: Path) -> Array:
    return decode_photo(file_bytes(path, str(path)), str(path))


def file_bytes(path: Path, name: str) -> bytes:
    try:
        check_size(name, path.stat().st_size, MAX_BYTES)
        with path.open("rb") as file:
            return file.read(path.stat().st_size + 1)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None


def read_ahead(paths: Iterable[Path]) -> Iterator[tuple[Path, Future[Array]]]:
    """Decode the next photo while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        readings = ((path, pool.submit(read_photo, path)) for path in paths)
        for this, _ in pairwise(chain(readings, [None])):
            if this:
                yield this


def files_in(folder: Path) -> list[Path]:
    """The files in a folder and below it, by name, leaving out what is hidden."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(p for p in found if all(part[0] != "." for part in p.relative_to(folder).parts))


def photos_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if path.suffix.lower() in SUFFIXES]


def encode_jpeg(pixels: Array, *, longest_px: int | None = None, quality: int = 88) -> bytes:
    if longest_px and max(pixels.shape[:2]) > longest_px:
        pixels = scaled(pixels, longest_px / max(pixels.shape[:2]))
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def encode_png(pixels: Array) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


@contextmanager
def opened(data: bytes, name: str, max_pixels: int = MAX_PIXELS) -> Iterator[Image.Image]:
    """The header. A failure to decode, here or in the caller's block, becomes one message."""
    too_large = f"{name} has more than the limit of {max_pixels // 10**6} megapixels."
    check_size(name, len(data), MAX_BYTES)
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if max(image.width * image.height, _hidden_pixels(image, data)) > max_pixels:
                raise InputError(too_large)
            if max(image.size) > MAX_SIDE_PX:
                raise InputError(
                    f"{name} has more than the limit of {MAX_SIDE_PX:,} pixels a side."
                )
            # A scan of a few bytes costs a pass over all pixels. Cameras write about ten.
            if "progressive" in image.info and any(islice(SCAN.finditer(data), MAX_SCANS, None)):
                raise InputError(f"{name} has more than the limit of {MAX_SCANS} scans.")
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a JPEG, HEIC, PNG, TIFF or WebP photo.") from None
    except (*exif.UNREADABLE, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is truncated or damaged. Copy it again.") from error


def _hidden_pixels(image: Image.Image, data: bytes) -> int:
    """A TIFF's tile is unpacked whole, however small the picture is, and so is a cropped HEIC."""
    if image.format == "HEIF":
        sizes = (struct.unpack(">II", found[1]) for found in HEIF_EXTENT.finditer(data))
        return max((width * height for width, height in sizes), default=0)
    tags = getattr(image, "tag_v2", {})
    return int(tags.get(Base.TileWidth, 0)) * int(tags.get(Base.TileLength, 0))
