"""Two crossed factors, as averages and contrasts of the treatments' means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from trials.errors import InputError
from trials.stats.columns import Plots
from trials.stats.linear_model import Factor, Floats

OTHERS = "others"


class LostCombinationError(InputError):
    """The treatments can still be compared, but the factors cannot."""


@dataclass(frozen=True, eq=False)
class Crossing:
    """`cells` has the treatment's index at each pair of levels, and `others` those outside."""

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    cells: NDArray[np.intp]
    others: NDArray[np.intp]

    @property
    def _picks(self) -> Floats:
        """First levels × second levels × treatments."""
        return np.eye(self.cells.size + len(self.others))[self.cells]

    def averages(self, side: int) -> Floats:
        """A row of weights on the treatments for each level of one factor."""
        return np.asarray(self._picks.mean(axis=1 - side))

    def hypotheses(self) -> Iterator[tuple[str, Floats]]:
        """Each source of the ANOVA, with the contrasts that are 0 if it has no effect."""
        picks = self._picks
        count = picks.shape[-1]
        if len(self.others):
            yield OTHERS, np.eye(count)[self.others] - picks.mean(axis=(0, 1))
        for side, name in enumerate(self.names):
            yield name, np.diff(self.averages(side), axis=0)
        yield ":".join(self.names), np.diff(np.diff(picks, axis=0), axis=1).reshape(-1, count)


def crossing_of(plots: Plots, treatment: Factor, names: Sequence[str]) -> Crossing:
    index: dict[tuple[str, ...], int] = {}
    pairs: dict[int, tuple[str, ...]] = {}
    for own, code in dict.fromkeys(zip(plots.levels, treatment.codes.tolist(), strict=True)):
        if pairs.setdefault(code, own) != own or (own and index.setdefault(own, code) != code):
            name = treatment.levels[code]
            raise InputError(f"Treatment {name!r} is not one combination of its own.")
    levels = tuple(tuple(dict.fromkeys(pair[side] for pair in index)) for side in (0, 1))
    for name, side in zip(names, levels, strict=True):
        if len(side) < 2:
            raise LostCombinationError(f"Fewer than two levels of {name} have values.")
    for pair in product(*levels):
        if pair not in index:
            raise LostCombinationError(
                f"No plot of {names[0]} {pair[0]!r} with {names[1]} {pair[1]!r} has a value."
            )
    cells = np.array([[index[first, second] for second in levels[1]] for first in levels[0]])
    others = np.array([code for code, pair in pairs.items() if not pair], dtype=np.intp)
    return Crossing(tuple(names), levels, cells, others)
