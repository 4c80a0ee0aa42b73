"""Which plant of the later photo is which of the earlier."""

import numpy as np
from scipy.spatial import KDTree

from imaging.pixels import Array
from models_ml.tracking.geometry import centres, widths, xy

REACH = 0.45
"""In widths of the larger box."""


def linked(expected: Array, boxes: Array) -> dict[int, int]:
    """Rows of `expected` to rows of `boxes`, one to one, the closest first."""
    if not len(expected) or not len(boxes):
        return {}
    distance, near = KDTree(xy(centres(boxes))).query(xy(centres(expected)), [1, 2, 3])
    apart = distance / np.maximum(widths(expected)[:, None], widths(boxes).take(near, mode="clip"))
    links: dict[int, int] = {}
    taken = set()
    for row, column in np.argwhere(apart < REACH)[np.argsort(apart[apart < REACH])].tolist():
        if row not in links and near[row, column] not in taken:
            links[row] = int(near[row, column])
            taken.add(links[row])
    return links
