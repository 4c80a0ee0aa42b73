"""What a plant looks like, and which plants look like the few that a person marked."""

import numpy as np

from imaging.pixels import Array, resized

VIEW_PX = 96
FEATURES = 64


def square_view(pixels: Array, box: Array) -> Array:
    """A square around the box, since stretching would change the shape of the leaves."""
    side = max(round(1.1 * max(box[2] - box[0], box[3] - box[1])), 2)
    extent = np.array(pixels.shape[1::-1])
    low = np.round((box[:2] + box[2:] - side) / 2).astype(int).clip(1 - side, extent - 1)
    (x0, y0), (x1, y1) = low.clip(0), np.minimum(low + side, extent)
    scale = VIEW_PX / side
    width, height = (max(round(length * scale), 1) for length in (x1 - x0, y1 - y0))
    left = min(round((x0 - low[0]) * scale), VIEW_PX - width)
    top = min(round((y0 - low[1]) * scale), VIEW_PX - height)
    view = np.full((VIEW_PX, VIEW_PX, 3), 114, np.uint8)
    view[top : top + height, left : left + width] = resized(pixels[y0:y1, x0:x1], width, height)
    return view


def describe(pixels: Array, boxes: Array) -> Array:
    """A row of `FEATURES` numbers for each box."""
    views = [square_view(pixels, np.asarray(box, float)) for box in boxes]
    return np.array(
        [resized(v, 4, 4).reshape(-1, 3)[:, [0, 1, 2, 1]].ravel() / 255 for v in views], np.float32
    ).reshape(-1, FEATURES)


def crop_chances(features: Array, is_crop: Array, marked: Array) -> Array:
    """Each plant's chance of being the crop. `is_crop` is sure only where `marked`."""
    if not marked.any():
        return is_crop.astype(float)
    known = features[marked].astype(float)
    nearest = ((known**2).sum(axis=1) - 2 * features @ known.T).argmin(axis=1)
    return np.where(marked, is_crop, is_crop[marked][nearest]).astype(float)
