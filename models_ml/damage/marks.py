"""Pictures of where the model saw damage, and of which leaves it took for the plant's own."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from imaging.pixels import Array
from models_ml.damage.estimator import DamageEstimator, Readings
from models_ml.damage.views import window

# Magenta is in no leaf or soil, and is told from green by colour-blind readers too.
DAMAGE, OWN_LEAF = (255, 0, 200), (255, 255, 255)


def damage_seen(estimator: DamageEstimator, pixels: Array, box: Sequence[float]) -> Array:
    """The box with its margin, at the photo's resolution, with the marks drawn on it."""
    picture = pixels[window(pixels, np.asarray(box))].copy()
    (tissue,) = counted_tissue(estimator.read([picture]))
    mark(picture, tissue)
    return picture


def counted_tissue(readings: Readings) -> Iterator[Array]:
    """Each plant's map. On one that scored 0, the doubtful spots are healthy leaf."""
    for tissue, damage in zip(readings.maps, readings.damage, strict=True):
        yield tissue if damage else np.dstack([tissue.sum(axis=2), np.zeros_like(tissue[..., 0])])


def mark(picture: Array, tissue: Array) -> None:
    """Outline the plant's own leaves and tint their damage, in place, on a plant's window."""
    height, width = picture.shape[:2]
    smooth = cv2.resize(tissue, (width, height), interpolation=cv2.INTER_CUBIC)
    tint = np.clip(2.5 * smooth[..., 1:] - 0.35, 0, 0.6)
    marked = (picture + (np.array(DAMAGE) - picture) * tint).astype(np.uint8)
    own = (smooth.sum(axis=2) > 0.5).astype(np.uint8)
    outlines, _ = cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    stroke = max(1, round(max(height, width) / 250))
    picture[:] = cv2.drawContours(marked, outlines, -1, OWN_LEAF, stroke, cv2.LINE_AA)
