"""What tests.fuzzing.parsers has found in photos' tags."""

import struct

import numpy as np
import pytest
from PIL.ExifTags import Base

from imaging.cameras import exif
from imaging.cameras.frames import read_frame
from imaging.cameras.photos import read_photo
from tests.pictures import on_its_side, saved_as
from trials.errors import InputError

ASCII, SHORT, LONG = 2, 3, 4


def block(*entries):
    """EXIF that says to turn the photo, with more entries: tag, type, count and value."""
    entries = [(Base.Orientation, SHORT, 1, 6), *entries]
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + packed + bytes(4)


@pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin")
@pytest.mark.parametrize("format", ["PNG", "WEBP", "JPEG"])
@pytest.mark.parametrize(
    "entry",
    [
        (Base.XResolution, ASCII, 2, ord("a")),
        (Base.ImageWidth, ASCII, 2, ord("a")),
        (Base.Make, 18, 1, 0),
        (Base.ExifOffset, LONG, 1000, 8),
    ],
)
def test_one_damaged_tag_costs_neither_the_photo_nor_its_turn(tmp_path, format, entry):
    path = tmp_path / "a.jpg"
    path.write_bytes(saved_as(np.zeros((16, 32, 3), np.uint8), format, exif=block(entry)))
    assert read_photo(path).shape == (32, 16, 3)
    assert read_frame(path).linear().shape == (16, 32, 3)


@pytest.mark.parametrize("f_number", [1e-200, 1e200])
def test_an_absurd_f_number_is_taken_as_none(f_number):
    tags = {Base.ExposureTime: 0.01, Base.ISOSpeedRatings: 100, Base.FNumber: f_number}
    assert exif.exposure(tags) == 1


def test_a_heic_that_is_cropped_outside_itself_is_refused(tmp_path):
    data = on_its_side(np.zeros((16, 16, 3), np.uint8), "HEIF")
    offset = data.index(b"clap") + 28
    (path := tmp_path / "a.heic").write_bytes(data[:offset] + b"\xff\xff`\xd0" + data[offset + 4 :])
    with pytest.raises(InputError, match="not of the size"):
        read_frame(path).linear()
