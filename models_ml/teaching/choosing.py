"""Which plants to ask a person about."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from imaging.pixels import Array

# Scoring a photo needs `grades_of`, and must not load scikit-learn for it.
if TYPE_CHECKING:
    from models_ml.teaching.marks import Marked

GRADES = (0.01, 5, 10, 20, 35, 50, 75)
"""Bounds of the model's score. They are closer where most of a trial's plants are."""
DOUBT = 0.4
POOL = 3000
"""The most plants to choose among."""


def grades_of(damage: Array) -> Array:
    return np.digitize(damage, GRADES)


def most_telling(
    kinds: Array, looks: Array, plots: Array, known: Array, count: int, rng: Generator
) -> Array:
    """Rows that are not `known` yet, in a random order, which tells nothing of their kinds.

    Each comes from the kind that has been seen least, and within it from a plot that has been seen
    least. The less a plant looks like those seen, the likelier it is: always taking the least
    alike would give only freaks.
    """
    looks = looks.astype(np.float32)
    looks = (looks - looks.mean(axis=0)) / (looks.std(axis=0) + 1e-6) if len(looks) else looks
    kinds, plots = (np.unique(each, return_inverse=True)[1] for each in (kinds, plots))
    seen, nearest, chosen = known.copy(), np.full(len(kinds), 1e9), []

    lengths = np.square(looks).sum(axis=1)

    def see(rows: Array) -> None:
        seen[rows] = True
        squares = lengths[rows, None] - 2 * looks[rows] @ looks.T
        apart = np.sqrt((squares.min(axis=0, initial=np.inf) + lengths).clip(0))
        np.minimum(nearest, apart, out=nearest)

    see(rng.permutation(np.flatnonzero(known))[:200])
    for _ in range(min(count, int((~known).sum()))):
        rows = np.flatnonzero(~seen)
        of_kind = np.bincount(kinds, seen) + rng.random(kinds.max() + 1)
        for times in (of_kind[kinds], np.bincount(plots, seen)[plots]):
            rows = rows[times[rows] == times[rows].min()]
        odds = nearest[rows] + 1e-6
        chosen.append(rng.choice(rows, p=odds / odds.sum()))
        see(np.array(chosen[-1:]))
    return rng.permutation(np.array(chosen, int))


def worth_marking(
    plants: "Marked", plots: Array, offered: Array, count: int, rng: Generator
) -> Array:
    """Unmarked rows among the `offered`: the doubtful first, then some of every look.

    A weed that the model takes for the crop with no doubt at all turns up only among the latter.
    """
    known, rows = plants.known, rng.permutation(np.flatnonzero(offered & ~plants.known))
    doubtful = 0
    if known.any() and len(rows):
        sureness = np.abs(plants.chances()[rows] - 0.5)
        doubtful = min(count // 2, int((sureness < DOUBT).sum()))
        first = np.argsort(sureness)[:doubtful]
        rows = np.concatenate([rows[first], np.delete(rows, first)])
    if len(rows) <= count:
        return rows
    pool = np.concatenate([rows[:POOL], np.flatnonzero(known)[:POOL]])
    looks, seen = plants.looks[pool], known[pool] | (np.arange(len(pool)) < doubtful)
    kinds = 2 * _clusters(looks, count, rng) + plants.is_crop[pool]
    others = most_telling(kinds, looks, plots[pool], seen, count - doubtful, rng)
    return np.concatenate([rows[:doubtful], pool[others]])


def _clusters(looks: Array, count: int, rng: Generator) -> Array:
    from scipy.cluster.vq import kmeans2

    count = min(count // 2 + 1, len({row.tobytes() for row in looks}))
    with warnings.catch_warnings(action="ignore"):
        # It warns of an empty cluster, which does no harm here.
        return kmeans2(looks.astype(float), count, minit="++", rng=rng)[1]
