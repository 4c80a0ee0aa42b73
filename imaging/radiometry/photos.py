"""One photo, upright and linear."""

from dataclasses import replace
from pathlib import Path

from imaging.cameras import survey3
from imaging.cameras.exif import stored_orientation
from imaging.cameras.frames import Frame, name_order, read_frame
from imaging.cameras.photos import file_bytes, opened, upright
from imaging.cameras.tones import Curve
from imaging.pixels import Array
from trials.errors import InputError


def linear_photo(path: Path, curve: Curve | None = None) -> tuple[Frame, Array]:
    """`curve` overrules the file's own. A Survey3's RAW needs its JPG beside it."""
    if path.suffix.lower() == survey3.RAW_SUFFIX:
        frame = replace(read_frame(_jpg_of(path)), raw=path, curve="linear")
    else:
        frame = read_frame(path)
        frame = replace(frame, curve=curve or frame.curve)
    with opened(file_bytes(frame.path, frame.name), frame.name) as image:
        orientation = stored_orientation(image)
    return frame, upright(frame.linear(), orientation)


def _jpg_of(raw: Path) -> Path:
    jpgs = [path for path in raw.parent.iterdir() if path.suffix.lower() in (".jpg", ".jpeg")]
    later = [path for path in jpgs if name_order(path) >= name_order(raw)]
    jpg = min(later, key=name_order, default=None)
    if not jpg or not survey3.may_follow(raw, jpg):
        raise InputError(f"{raw.name} lacks the Survey3 JPG that was taken with it.")
    return jpg
