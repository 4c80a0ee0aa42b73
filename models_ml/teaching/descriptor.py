"""What a plant looks like, as numbers that are close for plants of one species."""

import threading
from functools import cache

import cv2
import numpy as np

from imaging.pixels import Array, resized
from models_ml.cards import SHIPPED, weights_hash
from models_ml.runtime import OpenVino

FOLDER = SHIPPED / "descriptor"
VIEW_PX = 96
SHAPE_FEATURES = 64
FEATURES = SHAPE_FEATURES + 3
BATCH = 16
_busy = threading.Lock()


@cache
def descriptor_hash() -> str:
    return weights_hash(FOLDER)


@cache
def _network() -> OpenVino:
    return OpenVino(FOLDER)


def describe(pixels: Array, boxes: Array) -> Array:
    """A row for each box: its shape and texture, which any light leaves alone, then its colour."""
    rows = [np.empty((0, FEATURES))]
    for start in range(0, len(boxes), BATCH):
        views = np.stack([square_view(pixels, box) for box in boxes[start : start + BATCH]])
        with _busy:
            shapes = _network()(views)[0] + _network()(np.rot90(views, axes=(1, 2)).copy())[0]
        shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-9
        rows.append(np.hstack([shapes, [_leaf_colour(view) for view in views]]))
    return np.concatenate(rows).astype(np.float32)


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


def _leaf_colour(view: Array) -> Array:
    """Of the greenest tenth: the logarithms of green, and of red and blue against it."""
    greenness = -cv2.cvtColor(view, cv2.COLOR_RGB2LAB)[..., 1].astype(int)
    red, green, blue = np.log(view[greenness >= np.quantile(greenness, 0.9)].mean(axis=0) + 8)
    return np.array([green - 5, red - green, blue - green])
