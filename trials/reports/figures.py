"""How numbers and letters are printed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from trials.stats.analysis import Analysis, Mean
from trials.stats.letters import group_number
from trials.stats.transforms import INVERTIBLE

ABSENT = "–"


def decimals(analysis: Analysis) -> int:
    """Enough to show the smallest standard error, or else the largest mean, to two digits."""
    errors = [mean.se for mean in analysis.means if mean.se]
    scale = min(errors, default=max(abs(mean.mean) for mean in analysis.means)) or 1
    return max(1, 1 - math.floor(math.log10(scale)))


def as_scored(analysis: Analysis) -> Analysis:
    """The means in the scores' own unit, for a chart or a summary.

    Transformed means and intervals are taken back. Ranks give way to the plain means. Under
    Dunnett's test, a star for differing from the control stands in for the letters.
    """
    starred = {name for _, name in analysis.different_pairs} if analysis.test == "dunnett" else ()

    def shown(mean: Mean) -> Mean:
        if mean.treatment in starred:
            mean = replace(mean, letters="*")
        if analysis.transform == "rank":
            return replace(mean, mean=mean.raw_mean, se=None, lower=None, upper=None)
        if mean.back_transformed is None:
            return mean
        if mean.lower is None or mean.upper is None:
            return replace(mean, mean=mean.back_transformed)
        lower, upper = map(INVERTIBLE[analysis.transform].back, (mean.lower, mean.upper))
        return replace(mean, mean=mean.back_transformed, se=None, lower=lower, upper=upper)

    return replace(analysis, means=tuple(map(shown, analysis.means)))


def fixed(value: float | None, places: int) -> str:
    if value is None:
        return ABSENT
    return f"{value:.6g}" if places > 8 or abs(value) >= 1e10 else f"{value:z.{places}f}"


def significant(value: float | None, digits: int = 4) -> str:
    """At least so many significant digits, without trailing zeros."""
    if not value:
        return fixed(value, 0)
    text = fixed(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))))
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def aligned(values: Sequence[float | None]) -> list[str]:
    """A column with one number of decimals: the fewest that keep five digits of the largest."""
    present = [value for value in values if value]
    most = max(0, 4 - math.floor(math.log10(max(map(abs, present), default=1))))
    places = next(
        places
        for places in range(most + 1)
        if all(round(value, places) == round(value, most) for value in present)
    )
    return [fixed(value, places) for value in values]


def probability(p: float | None) -> str:
    return "<0.0001" if p is not None and p < 0.0001 else fixed(p, 4)


def short_letters(letters: str | None) -> str:
    """Six or more consecutive letters become a range: cdefgh is c–h.

    Groups past Z are printed as numbers, since nobody knows the order of accented letters.
    """
    letters = letters or ""
    if len(letters) < 6 and letters.isascii():
        return letters
    parts = []
    for _, run in groupby(enumerate(letters), lambda at: group_number(at[1]) - at[0]):
        names = [letter if letter.isascii() else str(group_number(letter)) for _, letter in run]
        parts += [f"{names[0]}–{names[-1]}"] if len(names) > 5 else names
    return ("" if letters.isascii() else " ").join(parts)


def days_after(days: int, application: str) -> str:
    """7 DAA after the first application, and 7 DA-B after the second."""
    return f"{days} DAA" if application == "A" else f"{days} DA-{application}"
