"""Photos made for tests."""

import io
import struct
import zlib
from functools import cache

import numpy as np
from PIL import Image

from imaging.cameras.photos import decode_photo, encode_jpeg
from imaging.simulate.field import render_plot
from models_ml.scoring import shipped_scorer


def plain_jpeg(seed=0):
    return encode_jpeg(np.random.default_rng(seed).integers(0, 255, (90, 120, 3), np.uint8))


@cache
def rendered(seed=0, width=1500, plants=12, damage=20):
    rng = np.random.default_rng(seed)
    size = {"width": width, "height": width * 2 // 3}
    return render_plot(rng, **size, crop_plants=plants, mean_damage=damage)


def counted(data, crop="BRSNN"):
    """What the scorer makes of a file, for tests of the paths that carry its result."""
    return shipped_scorer().score(decode_photo(data, "photo"), crop).as_json("photo")["count"]


def saved_as(pixels, format, **options):
    buffer = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(buffer, format, **options)
    return buffer.getvalue()


def on_its_side(pixels, format, **options):
    """As a phone held upright stores it: turned, with a tag that says to turn it back."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved_as(np.rot90(pixels).copy(), format, exif=exif.tobytes(), **options)


@cache
def turned_heic():
    """`rendered()` from a phone. Encoding it takes seconds."""
    return on_its_side(rendered().pixels, "HEIF")


def png_claiming(width, height):
    """A header with no pixels behind it."""
    return png_of(width, height, b"")


def png_of(width, height, packed):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + packed) + chunk(b"IEND")
