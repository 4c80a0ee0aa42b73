"""The area under the progress curve."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from trials.errors import InputError
from trials.stats.plots import Observation, average_to_plots

K = TypeVar("K")


def areas(by_day: Mapping[float, Sequence[Observation]]) -> list[Observation]:
    """`areas_under` for plots, which may have subsamples."""
    plots = {day: average_to_plots(by_day[day]) for day in sorted(by_day)}
    found = areas_under({d: {(p.trial, p.unit): p.value for p in own} for d, own in plots.items()})
    whole = (plot for own in plots.values() for plot in own if (plot.trial, plot.unit) in found)
    # This refuses a unit whose treatment or block changes between days.
    average_to_plots(whole)
    first = (plot for plot in plots[min(plots)] if (plot.trial, plot.unit) in found)
    return [replace(plot, value=found[plot.trial, plot.unit]) for plot in first]


def areas_under(by_day: Mapping[float, Mapping[K, float]]) -> dict[K, float]:
    """Each unit's area by trapezoids, in the values' unit × days.

    A unit that lacks a day is left out, since its area would not be of the same curve.
    """
    days = sorted(by_day)
    if len(days) < 2:
        raise InputError("The area under the progress curve needs values from two days or more.")
    plots = [by_day[day] for day in days]
    complete = set(plots[0]).intersection(*plots[1:])
    if not (whole := [key for key in plots[0] if key in complete]):
        raise InputError("No plot has a value on every day.")
    values = np.array([[*map(of_day.get, whole)] for of_day in plots])
    return dict(zip(whole, np.trapezoid(values, days, axis=0).tolist(), strict=True))


def plots_lacking_a_day(
    by_day: Mapping[float, Sequence[Observation]], found: Sequence[Observation]
) -> Iterator[str]:
    """The note on those that `areas` has left out."""
    units = {(each.trial, each.unit) for of_day in by_day.values() for each in of_day}
    return left_out(len(units) - len(found))


def left_out(plots: int) -> Iterator[str]:
    if plots:
        yield f"Left out for lacking a day: {plots} plot{'s' * (plots > 1)}."
