"""A response's plots as columns, which is how they are analysed."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import repeat
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from trials.stats.plots import Observation, average_to_plots


@dataclass(frozen=True, eq=False)
class Plots:
    """One `Observation` of each plot, as columns. `before` is NaN where there is none."""

    treatment: NDArray[np.object_]
    value: NDArray[np.float64]
    block: NDArray[np.object_]
    unit: NDArray[np.object_]
    row: NDArray[np.object_]
    column: NDArray[np.object_]
    levels: NDArray[np.object_]
    before: NDArray[np.float64]
    trial: NDArray[np.object_]

    @classmethod
    def of(cls, observations: Iterable[Observation]) -> "Plots":
        plots = average_to_plots(observations)
        names = (each.name for each in fields(cls))
        return cls.from_columns(len(plots), **{n: map(attrgetter(n), plots) for n in names})

    @classmethod
    def from_columns(cls, count: int, **given: Iterable[object]) -> "Plots":
        """A column that is not given holds None."""
        columns = {
            each.name: np.fromiter(given.get(each.name, repeat(None)), object, count)
            for each in fields(cls)
        }
        return cls(**columns | {name: columns[name].astype(float) for name in ("value", "before")})

    def __len__(self) -> int:
        return len(self.value)

    def where(self, chosen: NDArray[np.bool_]) -> "Plots":
        if chosen.all():
            return self
        return Plots(**{name: column[chosen] for name, column in vars(self).items()})
