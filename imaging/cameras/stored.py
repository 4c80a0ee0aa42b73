"""A photo's pixels as the sensor stored them: not turned upright, and in 16 bits if it has them."""

import math
import warnings

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from imaging.cameras.exif import read_tags, stored_orientation
from imaging.cameras.photos import checked_jpeg, decode_photo, is_plain_jpeg, opened, upright
from imaging.pixels import Array


def stored_size(image: Image.Image) -> tuple[int, int]:
    turned = image.format in ("TIFF", "HEIF") and stored_orientation(image) in (5, 6, 7, 8)
    return (image.height, image.width) if turned else image.size


def is_deep(image: Image.Image, data: bytes) -> bool:
    if image.format == "TIFF":
        return 16 in np.atleast_1d(read_tags(image)[0].get(Base.BitsPerSample, 8))
    return image.format == "PNG" and data[24] == 16


def looks_whole(image: Image.Image, data: bytes) -> bool:
    """Whether the file ends as it should. One that does not may still decode."""
    if image.format == "TIFF":
        tags = read_tags(image)[0]
        starts = tags.get(Base.StripOffsets) or tags.get(Base.TileOffsets, 0)
        sizes = tags.get(Base.StripByteCounts) or tags.get(Base.TileByteCounts, math.inf)
        return bool(np.max(np.add(starts, sizes)) <= len(data))
    if image.format == "HEIF":
        end = 0
        while size := int.from_bytes(data[end : end + 4]):
            end += max(int.from_bytes(data[end + 8 : end + 16]) if size == 1 else size, 8)
        return end == len(data)
    return data.rstrip(b"\0").endswith((b"\xff\xd9", b"IEND\xaeB`\x82"))


def stored_pixels(data: bytes, name: str) -> Array:
    """Three channels."""
    with opened(data, name) as image:
        if is_plain_jpeg(image) and (pixels := checked_jpeg(data)) is not None:
            return pixels
        if is_deep(image, data):
            return _deep_pixels(data)
        if image.format == "PNG":
            image.load()  # Its tags may follow its pixels.
        turned = stored_orientation(image)
    return upright(decode_photo(data, name), {6: 8, 8: 6}.get(turned, turned))


def jpeg_grey(data: bytes, name: str, shrink: int) -> Array | None:
    """A JPEG's brightness, reduced while it is decoded. None for any other file."""
    with opened(data, name) as image:
        if not is_plain_jpeg(image):
            return None
        width, height = (-(-side // shrink) for side in image.size)
        grey = checked_jpeg(data, colorspace="GRAY", min_width=width, min_height=height)
        return None if grey is None else grey[: image.height // shrink, : image.width // shrink, 0]


def _deep_pixels(data: bytes) -> Array:
    """Pillow keeps only the high byte of 16-bit colour."""
    import rasterio

    quiet = warnings.catch_warnings(
        action="ignore", category=rasterio.errors.NotGeoreferencedWarning
    )
    with quiet, rasterio.MemoryFile(data) as file, file.open() as raster:
        return cv2.merge(list(raster.read((1, 2, 3) if raster.count >= 3 else (1, 1, 1))))
