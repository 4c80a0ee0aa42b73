"""Lost plants as boxes in a later photo. This needs no pixels."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from imaging.pixels import Array
from models_ml.plants import Annotated
from models_ml.tracking.geometry import Alignment, centres, supported
from models_ml.tracking.links import linked

Box = tuple[float, ...]


def as_rows(boxes: Iterable[Sequence[float]]) -> Array:
    return np.array(list(boxes), float).reshape(-1, 4)


def within(box: Sequence[float], width: int, height: int) -> Box | None:
    """Cut to the photo. None if its centre lies outside."""
    x0, y0, x1, y1 = box
    if not (0 < x0 + x1 < 2 * width and 0 < y0 + y1 < 2 * height):
        return None
    cut = np.clip(box, 0, (width, height) * 2).round(1)
    return tuple(cut.tolist()) if (cut[2:] > cut[:2]).all() else None


def taken(boxes: Iterable[Sequence[float]], others: Iterable[Sequence[float]]) -> set[int]:
    """The numbers of those boxes in whose place one of the others stands."""
    return set(linked(as_rows(boxes), as_rows(others)))


def taken_in_each(boxes: Sequence[Sequence[Box]], others: Sequence[Sequence[Box]]) -> set[int]:
    """`taken` for a list of photos, with the boxes numbered through all of them."""
    photos = [np.arange(len(side)).repeat([len(own) for own in side]) for side in (boxes, others)]
    return set(linked(as_rows(chain(*boxes)), as_rows(chain(*others)), photos))


def besides(boxes: Sequence[Box], others: Iterable[Sequence[float]]) -> list[Box]:
    same = taken(boxes, others)
    return [box for n, box in enumerate(boxes) if n not in same]


def still_lost(
    alignment: Alignment, earlier: Sequence[Annotated], living: Sequence[Box], photo_px: int
) -> list[Box]:
    """The places of the earlier photo's lost plants, unless a plant has come up there again."""
    boxes = as_rows(plant.box for plant in earlier)
    expected = alignment.boxes(boxes)
    alive, known = linked(expected, as_rows(living)), supported(alignment, centres(boxes), photo_px)
    return [
        tuple(expected[n].tolist())
        for n, plant in enumerate(earlier)
        if plant.lost and known[n] and n not in alive
    ]
