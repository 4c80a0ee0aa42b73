"""What the damage model is shown. Training and scoring must cut plants out alike."""

import cv2
import numpy as np

from imaging.pixels import Array, resized

VIEW_PX = 160
MARGIN = 0.08
MAP_STRIDE = 4
SYMMETRIES = 8
"""The first variants, which only turn and mirror."""
# Quarter turns, whether mirrored, and gamma. Any first few differ as much as they can.
VARIANTS = (
    (0, False, 1.0),
    (1, True, 1.0),
    (2, False, 1.0),
    (3, True, 1.0),
    (1, False, 1.0),
    (0, True, 1.0),
    (3, False, 1.0),
    (2, True, 1.0),
    (0, False, 0.85),
    (2, False, 1.18),
)


def window(pixels: Array, box: Array) -> tuple[slice, slice]:
    """The rows and columns of the box with a margin."""
    pad = MARGIN * max(box[2] - box[0], box[3] - box[1])
    extent = np.array(pixels.shape[1::-1])
    x0, y0 = np.clip(np.floor(box[:2] - pad), 0, extent - 1).astype(int)
    x1, y1 = np.clip(np.ceil(box[2:] + pad), (x0 + 1, y0 + 1), extent).astype(int)
    return slice(y0, y1), slice(x0, x1)


def plant_view(pixels: Array, box: Array, side_px: int = VIEW_PX) -> Array:
    """The box with a margin, stretched to a square, which leaves shares of area as they are."""
    return whole_view(pixels[window(pixels, box)], side_px)


def whole_view(pixels: Array, side_px: int = VIEW_PX) -> Array:
    return resized(pixels, side_px, side_px)


def varied(view: Array, variant: int) -> Array:
    turns, mirrored, gamma = VARIANTS[variant]
    if gamma != 1:
        view = cv2.LUT(view, (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8))
    if turns:
        codes = cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE
        view = cv2.rotate(view, codes[turns - 1])
    return cv2.flip(view, 0) if mirrored else view


def turned_back(maps: Array, variant: int) -> Array:
    """Undo `varied` on a batch of maps whose last two axes are rows and columns."""
    turns, mirrored, _ = VARIANTS[variant]
    return np.rot90(maps[..., ::-1, :] if mirrored else maps, -turns, axes=(-2, -1))
