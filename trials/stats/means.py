"""Adjusted means, with their intervals and letters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trials.stats.comparisons import (
    Comparison,
    Error,
    against_control,
    critical_t,
    separate,
    standard_errors,
)
from trials.stats.letters import compact_letters
from trials.stats.linear_model import NOISE, Floats
from trials.stats.ranks import tie_classes
from trials.stats.settings import ALPHA


@dataclass(frozen=True)
class Mean:
    """`mean` is adjusted for blocks; `lower` and `upper` bound its confidence interval.

    These three and `se` are on the scale analysed, and `raw_mean` on that of the scores.
    """

    treatment: str
    n: int
    mean: float
    raw_mean: float
    se: float | None = None
    lower: float | None = None
    upper: float | None = None
    letters: str | None = None
    back_transformed: float | None = None
    efficacy: float | None = None


@dataclass(frozen=True, kw_only=True)
class Compared:
    """`lsd` is Fisher's whatever the test, and `hsd` is Tukey's if that is the test."""

    means: tuple[Mean, ...]
    lsd: float | None = None
    hsd: float | None = None
    critical_ranges: tuple[float, ...] | None = None
    comparisons: tuple[Comparison, ...] | None = None
    different_pairs: tuple[tuple[str, str], ...] = ()


def compared(
    names: Sequence[str],
    adjusted: Floats,
    totals: Floats,
    counts: NDArray[np.intp],
    values: Floats,
    errors: Sequence[Error],
    test: str,
    control: str | None,
) -> Compared:
    """With no `errors`, the means are only described. `totals` are of the raw values."""
    shown = without_noise(adjusted, values)
    columns = [counts.astype(int), shown, totals / counts]
    if errors:
        se, df = standard_errors(errors)
        half = se * critical_t(df)
        columns += [se, shown - half, shown + half]
    means = tuple(map(Mean, names, *(column.tolist() for column in columns)))
    if not errors:
        return Compared(means=means)
    fisher = separate(adjusted, errors, "lsd")
    if test == "dunnett":
        if control is None:
            return Compared(means=means, lsd=fisher.critical_difference)
        rows = against_control(names, adjusted, errors, control)
        return Compared(
            means=means,
            lsd=fisher.critical_difference,
            comparisons=rows,
            different_pairs=tuple((control, row.treatment) for row in rows if row.p < ALPHA),
        )
    chosen = fisher if test == "lsd" else separate(adjusted, errors, test)
    described = Compared(
        means=means,
        lsd=fisher.critical_difference,
        hsd=chosen.critical_difference if test == "tukey" else None,
        critical_ranges=chosen.critical_ranges,
    )
    return _lettered(described, adjusted, chosen.different)


def told_apart(described: Compared, test: str, control: str | None) -> Compared:
    """For ranks on which all replicates agree. Their error is 0, so every difference counts."""
    names = [mean.treatment for mean in described.means]
    adjusted = np.array([mean.mean for mean in described.means])
    places = tie_classes(adjusted)
    different = places[:, None] != places
    if test == "dunnett" and control is not None:
        apart = np.flatnonzero(different[names.index(control)])
        return replace(described, different_pairs=tuple((control, names[i]) for i in apart))
    return _lettered(described, adjusted, different)


def _lettered(described: Compared, adjusted: Floats, different: NDArray[np.bool_]) -> Compared:
    means, letters = described.means, compact_letters(adjusted, different)
    names = np.array([mean.treatment for mean in means], object)
    first, second = (names[side].tolist() for side in np.nonzero(np.triu(different)))
    return replace(
        described,
        means=tuple(replace(row, letters=own) for row, own in zip(means, letters, strict=True)),
        different_pairs=tuple(zip(first, second, strict=True)),
    )


def without_noise(means: Floats, values: Floats) -> Floats:
    """An undamaged treatment has a mean of exactly 0, not -4e-16."""
    return np.where(np.abs(means) <= NOISE * np.abs(values).max(), 0.0, means)
