"""What a model is fitted on and applied to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from numpy.typing import NDArray


@dataclass(frozen=True)
class Row:
    """One pot on one date."""

    pot: str
    daa: float
    predictors: Mapping[str, float | None]
    """An empty pot has an `area` of 0. A pot that could not be measured has no values at all."""
    score: float | None = None
    """The rater's, from 0 for undamaged to 100."""
    control: bool = False

    @property
    def name(self) -> str:
        return f"Pot {self.pot!r} at {self.daa:g} DAA"

    @property
    def measured(self) -> bool:
        return any(value is not None for value in self.predictors.values())

    @property
    def empty(self) -> bool:
        return self.predictors.get("area") == 0


Pictures = Callable[[Row], NDArray]
"""Gives a row's pot from above, as 8-bit RGB."""
