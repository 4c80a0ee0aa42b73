"""Which plant of the later photo is which of the earlier."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from imaging.pixels import Array
from models_ml.tracking.geometry import centres, widths, xy

REACH = 0.45
"""In widths of the larger box."""
BETWEEN_PHOTOS_PX = 1e7


def linked(expected: Array, boxes: Array, photos: Sequence[Array] = ()) -> dict[int, int]:
    """Rows of `expected` to rows of `boxes`, one to one, the closest first.

    To link many photos at once, `photos` numbers the photo of each row of the two.
    """
    if not len(expected) or not len(boxes):
        return {}
    points = [xy(centres(expected)), xy(centres(boxes))]
    for side, numbers in enumerate(photos):
        points[side] = np.column_stack([points[side], BETWEEN_PHOTOS_PX * numbers])
    distance, near = KDTree(points[1]).query(points[0], [1, 2, 3])
    apart = distance / np.maximum(widths(expected)[:, None], widths(boxes).take(near, mode="clip"))
    links: dict[int, int] = {}
    taken = set()
    closest_first = np.argsort(apart[apart < REACH], kind="stable")
    for row, column in np.argwhere(apart < REACH)[closest_first].tolist():
        if row not in links and near[row, column] not in taken:
            links[row] = int(near[row, column])
            taken.add(links[row])
    return links
