"""From observations to one value per plot, the level at which treatments were randomised."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean

from trials.errors import InputError

# Sums of squares of larger values could overflow.
MAX_VALUE = 1e100


@dataclass(frozen=True)
class Observation:
    """One measured value. Observations that share a unit are subsamples of one plot.

    `levels` are the treatment's levels of two factors; a treatment outside them has none. `before`
    is the value before treatment, and `trial` names the trial in a series.
    """

    treatment: str
    value: float
    block: str | None = None
    unit: str | None = None
    row: str | None = None
    column: str | None = None
    levels: tuple[str, ...] = ()
    before: float | None = None
    trial: str | None = None


def average_to_plots(observations: Iterable[Observation]) -> list[Observation]:
    units: dict[object, list[Observation]] = {}
    for position, observation in enumerate(observations):
        check_value(observation.treatment, observation.value)
        key = position if observation.unit is None else (observation.trial, observation.unit)
        units.setdefault(key, []).append(observation)
    return [_average(own) if own[1:] else own[0] for own in units.values()]


def check_value(treatment: str, value: float) -> None:
    if not abs(value) <= MAX_VALUE:
        raise InputError(
            f"Treatment {treatment!r} has the value {value}, which cannot be analysed."
        )


def _average(subsamples: list[Observation]) -> Observation:
    first = subsamples[0]
    for other in subsamples[1:]:
        for kind, one, two in (
            ("treatments", first.treatment, other.treatment),
            ("blocks", first.block, other.block),
            ("rows", first.row, other.row),
            ("columns", first.column, other.column),
        ):
            if one != two:
                raise InputError(
                    f"Unit {first.unit!r} is in two {kind}, {one!r} and {two!r}. "
                    "Give each plot a label of its own."
                )
    before = [subsample.before for subsample in subsamples if subsample.before is not None]
    value = fmean(subsample.value for subsample in subsamples)
    return replace(first, value=value, before=fmean(before) if before else None)
