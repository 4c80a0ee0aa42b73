"""Find the plants in a photo, at a scale that follows their size."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from imaging.pixels import Array, scaled
from models_ml.detection.boxes import areas, typical_size
from models_ml.detection.tiling import merged, tiles
from models_ml.runtime import Network
from trials.crops import ALL_PLANTS, GRASSES, NAMES, WEED

FIRST_LOOK_PX = 1536
PLANT_PX = (32, 40, 110)
"""The typical plant's least, best and greatest size for the network."""
MAX_ENLARGEMENT = 2.0
MAX_WORKING_PIXELS = 50e6
FLOOR = 0.02
SURE = 0.3
SURER = 0.15
MIRRORED_PIXELS = 1.2e6
"""A working image this small is cheap enough to see four ways round, which steadies its boxes."""
MIRRORS = ((1, 1), (-1, -1), (-1, 1), (1, -1))
Seen = tuple[Array, Array]
"""Boxes in the photo's pixels, and their scores by class."""


@dataclass(frozen=True)
class Detections:
    boxes: Array
    species: list[str]
    confidence: Array


class Detector:
    def __init__(self, folder: Path) -> None:
        self.network = Network(folder)
        self.card = self.network.card

    def detect(self, pixels: Array, crop: str, min_confidence: float) -> Detections:
        """Each plant is either the crop or a weed. `crop` may be `ALL_PLANTS`."""
        self.card.require_crop(crop)
        is_crop = crop_classes(self.card.species, crop)
        boxes, scores = self._at_best_scale(pixels)
        confidence = scores.sum(axis=1).clip(0, 1)
        keep = confidence >= min_confidence
        scores = scores[keep]
        like_crop = scores[:, is_crop].sum(axis=1) >= scores[:, ~is_crop].sum(axis=1)
        species = [crop if flag else WEED for flag in like_crop]
        return Detections(boxes[keep], species, confidence[keep])

    def _at_best_scale(self, pixels: Array) -> Seen:
        least, best, greatest = PLANT_PX
        height, width = pixels.shape[:2]
        finest = min(MAX_ENLARGEMENT, np.sqrt(MAX_WORKING_PIXELS / (width * height)))
        scale = min(FIRST_LOOK_PX / max(width, height), 1)
        working = scaled(pixels, scale)

        seen = self._look(working, pixels)
        plants = _one_each([seen])
        sure, sureness = _sure(plants)
        # In a close-up the first look takes each leaf for a plant, so look from afar too. From
        # there a row of seedlings can pass for one plant, but less surely than they did.
        for step_back in (1 / 4, 1 / 10):
            afar = self._look(scaled(working, step_back), pixels)
            distant, distant_sureness = _sure(_one_each([afar]))
            close_up = len(distant) and typical_size(distant) * scale * step_back > least
            covers = areas(distant).sum() > 0.8 * areas(sure).sum()
            if close_up and covers and distant_sureness > sureness + SURER:
                sure, sureness = distant, distant_sureness

        for _ in range(2):
            size = typical_size(sure) * scale if len(sure) else best / 2
            if least <= size <= greatest:
                break
            wanted = min(scale * (best if size < least else greatest * 0.75) / size, finest)
            if 0.9 < wanted / scale < 1.1:
                break
            scale, working = wanted, scaled(pixels, wanted)
            seen = self._look(working, pixels)
            plants = _one_each([seen])
            if not len(sure := _sure(plants)[0]):
                break
        if working.shape[0] * working.shape[1] > MIRRORED_PIXELS:
            return plants
        return _one_each([seen, *(self._look(working, pixels, mirror) for mirror in MIRRORS[1:])])

    def _look(self, working: Array, photo: Array, mirror: tuple[int, int] = MIRRORS[0]) -> Seen:
        """From a scaled copy of the photo."""
        height, width = working.shape[:2]
        seen = []
        for tile in tiles(width, height):
            x0, y0, x1, y1 = tile.window
            boxes, scores = self._in_tile(working[y0:y1, x0:x1], mirror)
            boxes += np.array([x0, y0] * 2)
            keep = tile.owns(boxes) & (boxes[:, 2:] - boxes[:, :2] >= 2).all(axis=1)
            seen.append((boxes[keep], scores[keep]))
        boxes, scores = map(np.concatenate, zip(*seen, strict=True))
        return boxes * np.tile(np.divide(photo.shape[1::-1], (width, height)), 2), scores

    def _in_tile(self, pixels: Array, mirror: tuple[int, int]) -> tuple[Array, Array]:
        height, width = pixels.shape[:2]
        pad, grey = (0, -height % 32, 0, -width % 32), (114, 114, 114)
        turned = pixels[:: mirror[1], :: mirror[0]]
        image = cv2.copyMakeBorder(turned, *pad, cv2.BORDER_CONSTANT, value=grey)
        boxes, scores = (output[0] for output in self.network(image[None]))
        likely = scores.sum(axis=0) > FLOOR
        middle = np.array([width, height]) / 2
        corners = (boxes[:, likely].T.reshape(-1, 2, 2) - middle).clip(-middle, middle)
        return np.sort(corners * mirror + middle, axis=1).reshape(-1, 4), scores[:, likely].T


def _one_each(views: list[Seen]) -> Seen:
    boxes, scores = map(np.concatenate, zip(*views, strict=True))
    by_view = np.repeat(np.arange(len(views)), [len(view[0]) for view in views])
    return merged(boxes, scores / len(views), by_view)


def _sure(plants: Seen) -> tuple[Array, float]:
    """The confident boxes, and their confidence, weighted by area."""
    boxes, scores = plants
    confidence = scores.sum(axis=1)
    sure = confidence >= SURE
    weights = areas(boxes[sure])
    return boxes[sure], float(confidence[sure] @ weights / max(weights.sum(), 1))


def crop_classes(classes: list[str], crop: str) -> Array:
    """Which of a detector's classes count as the crop.

    A trial has one crop, so a seedling that looks like another broad-leaved crop is that one.
    A grass among broad-leaved plants, or the reverse, is a weed, as is any class that is no crop.
    """
    alike = {name for name in NAMES if (name in GRASSES) == (crop in GRASSES)}
    return np.array([crop in (name, ALL_PLANTS) or name in alike for name in classes])
