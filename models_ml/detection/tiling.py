"""Overlapping tiles, and one box per plant from what they saw."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from imaging.pixels import Array
from models_ml.detection.boxes import areas, intersections

TILE_PX = 1600
OVERLAP_PX = 256
"""Twice the largest typical plant at the working scale, so each is whole in some tile."""
TANGLED_TRUST = 0.4
"""A box in, around or well across a surer one is usually a leaf, a clump or the same plant less
another leaf, but may be a plant of its own."""


@dataclass(frozen=True)
class Tile:
    window: tuple[int, int, int, int]
    own: tuple[float, float, float, float]
    """Where this tile answers for plants, by their centres. It reaches a little past the seam, so
    that a plant which two tiles place slightly apart is not dropped by both."""

    def owns(self, boxes: Array) -> Array:
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        return np.asarray(((centres >= self.own[:2]) & (centres < self.own[2:])).all(axis=1))


def tiles(width: int, height: int) -> list[Tile]:
    return [
        Tile((x[0], y[0], x[1], y[1]), (x[2], y[2], x[3], y[3]))
        for y, x in product(_spans(height), _spans(width))
    ]


def _spans(length: int) -> list[tuple[int, int, float, float]]:
    count = max(1, -(-(length - OVERLAP_PX) // (TILE_PX - OVERLAP_PX)))
    side = -(-(length + (count - 1) * OVERLAP_PX) // count)
    starts = np.linspace(0, length - side, count).round().astype(int).tolist()
    margin = OVERLAP_PX / 2 - 12
    return [
        (
            start,
            start + side,
            start + margin if n else -np.inf,
            start + side - margin if n < count - 1 else np.inf,
        )
        for n, start in enumerate(starts)
    ]


def merged(boxes: Array, scores: Array, views: Array) -> tuple[Array, Array]:
    """One box per plant, whatever its species: the mean of those that agree with the surest.

    `scores` has a column per class. A plant gets the sum of its best from each of the `views`.
    """
    sureness = scores.sum(axis=1)
    sizes = areas(boxes)
    by_left = np.argsort(boxes[:, 0])
    lefts = boxes[by_left, 0]
    widest = (boxes[:, 2] - boxes[:, 0]).max(initial=0)
    free, trust = np.ones(len(boxes), bool), np.ones(len(boxes))
    totals, means = [], []
    for best in np.argsort(-sureness, kind="stable"):
        if not free[best]:
            continue
        first, last = np.searchsorted(lefts, (boxes[best, 0] - widest, boxes[best, 2]))
        near = by_left[first:last]
        near = near[free[near]]
        shared = intersections(boxes[best, None], boxes[near])[0]
        overlap = shared / (sizes[best] + sizes[near] - shared)
        free[near[overlap > 0.5]] = False
        if trust[best] == 1:
            nested = shared > 0.85 * np.minimum(sizes[near], sizes[best])
            trust[near[(overlap > np.where(nested, 0.2, 0.3)) & free[near]]] = TANGLED_TRUST
        agreeing = near[overlap > 0.6]
        agreeing = agreeing[np.argsort(-sureness[agreeing], kind="stable")]
        one_each = agreeing[np.unique(views[agreeing], return_index=True)[1]]
        totals.append(scores[one_each].sum(axis=0) * trust[best])
        means.append(np.average(boxes[agreeing], axis=0, weights=sureness[agreeing]))
    return np.array(means).reshape(-1, 4), np.array(totals).reshape(-1, scores.shape[1])
