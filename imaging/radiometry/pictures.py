"""A picture of where a panel was read."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from rasterio.windows import Window

from imaging.cameras.photos import encode_png
from imaging.cameras.tones import to_display
from imaging.pixels import Array, scaled
from imaging.radiometry.patches import Patch
from imaging.radiometry.sources import covering, open_source

LONGEST_PX, MIN_MARGIN_PX = 1000, 40
LINE, HALO, NO_VALUE = (255, 0, 200), (255, 255, 255), 225
FONT, FONT_SIZE = cv2.FONT_HERSHEY_SIMPLEX, 0.55


def panel_picture(raster: Path, patches: Sequence[Patch] = ()) -> bytes:
    """A PNG of the patches' outlines and what is around them, or else of the whole raster."""
    with open_source(raster) as source:
        rings = [source.pixels(patch.outline) for patch in patches]
        window = _around(rings, source.shape)
        piece = source.read(window, max(max(window.width, window.height) // LONGEST_PX, 1))
    light = piece.light[:3] if len(piece.light) >= 3 else piece.light[[0, 0, 0]]
    picture = to_display(cv2.merge(list(light)), float(np.percentile(light, 99.8)) or 1)
    picture[~piece.valid] = NO_VALUE
    picture = scaled(picture, LONGEST_PX / max(piece.valid.shape))
    zoom = np.divide(picture.shape[1::-1], (window.width, window.height))
    rings = [((ring - (window.col_off, window.row_off)) * zoom).clip(-1e6, 1e6) for ring in rings]
    for colour, thickness in ((HALO, 4), (LINE, 2)):
        paths = [ring.round().astype(np.int32) for ring in rings]
        cv2.polylines(picture, paths, True, colour, thickness, cv2.LINE_AA)
    for patch, ring in zip(patches, rings, strict=True):
        _label(picture, patch.name, ring)
    return encode_png(picture)


def _around(rings: Sequence[Array], shape: tuple[int, int]) -> Window:
    seen = [ring for ring in rings if ((ring >= 0) & (ring <= shape[::-1])).all(axis=1).any()]
    if not seen:
        return Window(0, 0, *shape[::-1])
    corners = np.concatenate(seen)
    margin = max(5 * max(np.ptp(ring, axis=0).max() for ring in seen), MIN_MARGIN_PX)
    reach = np.array([1, 0.5]) * margin
    return covering(np.array([corners.min(axis=0) - reach, corners.max(axis=0) + reach]), shape)


def _label(picture: Array, name: str, ring: Array) -> None:
    (width, height), _ = cv2.getTextSize(name, FONT, FONT_SIZE, 1)
    x, y = round(ring[:, 0].mean() - width / 2), round(ring[:, 1].min() - 10)
    cv2.rectangle(picture, (x - 3, y - height - 2), (x + width + 3, y + 5), HALO, cv2.FILLED)
    cv2.putText(picture, name, (x, y), FONT, FONT_SIZE, (0, 0, 0), 1, cv2.LINE_AA)
