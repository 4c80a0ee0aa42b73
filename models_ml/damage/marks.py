"""Pictures of where the model saw damage, and of which leaves it took for the plant's own."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from imaging.pixels import Array
from models_ml.damage.estimator import Readings
from models_ml.damage.views import window

# Magenta is in no leaf or soil, and is told from green by colour-blind readers too.
DAMAGE, OWN_LEAF = (255, 0, 200), (255, 255, 255)


def mark_plants(
    picture: Array, boxes: Sequence[Sequence[float]], readings: Readings, scale: float = 1
) -> None:
    """In place, on a copy of the photo at this scale. `readings` are those of the boxes."""
    for box, tissue in zip(boxes, _counted_tissue(readings), strict=True):
        _mark(picture[window(picture, np.array(box) * scale)], tissue)


def _counted_tissue(readings: Readings) -> Iterator[Array]:
    """Each plant's map. On one that scored 0, the doubtful spots are healthy leaf."""
    for tissue, damage in zip(readings.maps, readings.damage, strict=True):
        yield tissue if damage else np.dstack([tissue.sum(axis=2), np.zeros_like(tissue[..., 0])])


def _mark(picture: Array, tissue: Array) -> None:
    """Outline the plant's own leaves and tint their damage, in place, on a plant's window."""
    height, width = picture.shape[:2]
    smooth = cv2.resize(tissue, (width, height), interpolation=cv2.INTER_CUBIC)
    tint = np.clip(2.5 * smooth[..., 1:] - 0.35, 0, 0.6)
    marked = (picture + (np.array(DAMAGE) - picture) * tint).astype(np.uint8)
    own = (smooth.sum(axis=2) > 0.5).astype(np.uint8)
    outlines, _ = cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    stroke = max(1, round(max(height, width) / 250))
    picture[:] = cv2.drawContours(marked, outlines, -1, OWN_LEAF, stroke, cv2.LINE_AA)
