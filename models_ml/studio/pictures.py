"""The pictures of a dataset's page and of a model's worst cases."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from imaging.cameras.photos import encode_jpeg, read_photo
from imaging.pixels import scaled

PHOTO_PX, PLANT_PX = 1100, 320
# Okabe-Ito's orange and sky blue, which also stand out from soil and leaves.
COLOURS = {"right": (255, 255, 255), "missed": (255, 159, 0), "false": (86, 180, 233)}


def plant_picture(path: Path) -> bytes:
    return encode_jpeg(read_photo(path), longest_px=PLANT_PX)


def boxed_picture(path: Path, boxes: Mapping[str, Any], *, as_shares: bool = False) -> bytes:
    """`boxes` are by the keys of `COLOURS`. Missed ones are bold, and false ones struck through."""
    pixels = read_photo(path)
    scale = PHOTO_PX / max(pixels.shape[:2])
    picture = scaled(pixels, scale).copy()
    factor = np.tile(picture.shape[1::-1], 2) if as_shares else scale
    for outcome, colour in COLOURS.items():
        for box in boxes.get(outcome, ()):
            x0, y0, x1, y1 = (np.array(box) * factor).round().astype(int).tolist()
            stroke = 3 if outcome == "right" else 6
            cv2.rectangle(picture, (x0, y0), (x1, y1), (0, 0, 0), stroke + 3)
            cv2.rectangle(picture, (x0, y0), (x1, y1), colour, stroke)
            if outcome == "false":
                cv2.line(picture, (x0, y1), (x1, y0), colour, 4, cv2.LINE_AA)
    return encode_jpeg(picture)
