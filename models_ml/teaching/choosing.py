"""Which plants to ask a person about."""

import numpy as np
from numpy.random import Generator

from imaging.pixels import Array

GRADES = (0.01, 5, 10, 20, 35, 50, 75)
"""Bounds of the model's score. They are closer where most of a trial's plants are."""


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

    def see(row: int) -> None:
        seen[row] = True
        np.minimum(nearest, np.linalg.norm(looks - looks[row], axis=1), out=nearest)

    for row in rng.permutation(np.flatnonzero(known))[:200]:
        see(row)
    for _ in range(min(count, int((~known).sum()))):
        rows = np.flatnonzero(~seen)
        of_kind = np.bincount(kinds, seen) + rng.random(kinds.max() + 1)
        for times in (of_kind[kinds], np.bincount(plots, seen)[plots]):
            rows = rows[times[rows] == times[rows].min()]
        odds = nearest[rows] + 1e-6
        chosen.append(rng.choice(rows, p=odds / odds.sum()))
        see(chosen[-1])
    return rng.permutation(np.array(chosen, int))
