"""What a design will be able to show, before it is sown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from trials.design.kinds import ADVISED_RESIDUAL_DF, TWO_FACTORS
from trials.design.layout import randomised, replicates
from trials.errors import InputError
from trials.stats.settings import ALPHA

POWER = 0.8
USUAL_CV_PERCENT = 15


@dataclass(frozen=True)
class Comparison:
    """Two means of `plots` plots each, tested with an error of `df` degrees of freedom."""

    between: str
    plots: int
    df: int
    difference_percent: float
    """The smallest true difference that is found with `POWER`, as a share of the trial's mean."""


@dataclass(frozen=True)
class Outlook:
    plots: int
    rows: int
    columns: int
    residual_df: int
    comparisons: tuple[Comparison, ...]
    advice: tuple[str, ...]


def outlook(
    *,
    design: str,
    treatments: int,
    blocks: int = 4,
    first_levels: int = 0,
    second_levels: int = 0,
    columns: int | None = None,
    cv_percent: float = USUAL_CV_PERCENT,
) -> Outlook:
    """`treatments` counts the combinations of the levels, and any others."""
    combinations = first_levels * second_levels
    if (design in TWO_FACTORS or combinations) and min(first_levels, second_levels) < 2:
        raise InputError("Each factor needs at least two levels.")
    if combinations > max(treatments, 0) or (design == "split-plot" and combinations != treatments):
        raise InputError(
            f"The levels give {combinations} combinations, and each needs one treatment."
        )
    blocks = replicates(design, treatments, blocks)
    pairs = product(map(str, range(first_levels)), map(str, range(second_levels)))
    levels = [*pairs, *[()] * (treatments - combinations)]
    plots = randomised(design, levels, blocks=blocks, seed=0, columns=columns)
    df = _residual_df(design, treatments, blocks, first_levels)

    def comparison(between: str, count: int, df: int) -> Comparison:
        return Comparison(between, count, df, detectable_percent(cv_percent, count, df))

    split = design == "split-plot"
    whole_df = (blocks - 1) * (first_levels - 1) if split else df
    comparisons = [comparison("sub-plots of one whole plot" if split else "treatments", blocks, df)]
    if combinations:
        comparisons += [
            comparison("levels of the first factor", blocks * second_levels, whole_df),
            comparison("levels of the second factor", blocks * first_levels, df),
        ]
    return Outlook(
        plots=len(plots),
        rows=max(plot.row for plot in plots),
        columns=max(plot.column for plot in plots),
        residual_df=df,
        comparisons=tuple(comparisons),
        advice=tuple(_advice(design, treatments, blocks, first_levels, whole_df)),
    )


def detectable_percent(cv_percent: float, plots: int, df: int) -> float:
    """For a two-sided t test, from the noncentral t distribution."""
    from scipy.special import nctdtrinc, stdtrit

    shift = nctdtrinc(df, 1 - POWER, stdtrit(df, 1 - ALPHA / 2))
    return float(shift) * cv_percent * math.sqrt(2 / plots)


def _residual_df(design: str, treatments: int, blocks: int, first_levels: int) -> int:
    if design == "latin":
        return (treatments - 1) * (treatments - 2)
    # Each replicate after the first adds its plots, less what its blocks or whole plots take.
    taken = {"crd": 0, "split-plot": first_levels}.get(design, 1)
    return (blocks - 1) * (treatments - taken)


def _advice(
    design: str, treatments: int, blocks: int, first_levels: int, whole_df: int
) -> Iterator[str]:
    df = _residual_df(design, treatments, blocks, first_levels)
    if df < ADVISED_RESIDUAL_DF:
        enough = 1 + math.ceil(ADVISED_RESIDUAL_DF * (blocks - 1) / df)
        remedy = {"latin": "A square of 5 treatments has", "crd": f"{enough} replicates give"}
        yield (
            f"EPPO advises at least {ADVISED_RESIDUAL_DF} residual degrees of freedom. "
            f"{remedy.get(design, f'{enough} blocks give')} that many."
        )
    if design == "split-plot":
        yield (
            f"The first factor is tested between whole plots, with {whole_df} degree"
            f"{'s' * (whole_df > 1)} of freedom. They usually vary more than sub-plots, so its "
            "figure is a best case."
        )
