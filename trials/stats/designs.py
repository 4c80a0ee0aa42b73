"""The terms that each design puts in the model, and the data that cannot support them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trials.errors import InputError
from trials.stats.columns import Plots
from trials.stats.crossing import Crossing, crossing_of
from trials.stats.linear_model import Factor, has_full_rank, residual_df
from trials.stats.series import Series, nested_blocks, series_of
from trials.stats.settings import BLOCKINGS

# Memory grows with the square of this, and time with its cube.
MAX_LEVELS = 1000


@dataclass(frozen=True)
class Terms:
    blockings: tuple[Factor, ...]
    treatment: Factor
    crossing: Crossing | None = None
    whole_plots: Factor | None = None
    series: Series | None = None

    @property
    def fitted(self) -> list[Factor]:
        """Two factors are fitted as their combinations, and tested as contrasts of those."""
        if self.series:
            return [self.series.trial, *self.blockings, self.treatment, self.series.interaction]
        return [*self.blockings, *filter(None, [self.whole_plots]), self.treatment]


def model_terms(plots: Plots, design: str, names: dict[str, str], factors: Sequence[str]) -> Terms:
    """`names` has the name to print for "treatment", "block", "row", "column" and "trial"."""
    if design not in BLOCKINGS:
        raise InputError(
            f"The design {design!r} cannot be analysed. Choose crd or rcb, latin or split-plot."
        )
    if not plots:
        raise InputError("There are no values to analyse.")
    treatment = _factor(plots, "treatment", names)
    blockings = tuple(_factor(plots, kind, names) for kind in BLOCKINGS[design])
    series = None
    if set(plots.trial.tolist()) != {None}:
        if factors or design not in ("crd", "rcb"):
            raise InputError("A series of trials needs the design crd or rcb, and one factor.")
        series = series_of(_factor(plots, "trial", names), treatment)
        blockings = tuple(nested_blocks(plots, series.trial, each.name) for each in blockings)
    if "block" in BLOCKINGS[design]:
        _check_connected(treatment, blockings[0])
    crossing = crossing_of(plots, treatment, factors) if factors else None
    whole_plots = None
    if design == "split-plot":
        if crossing is None or len(crossing.others):
            raise InputError("In a split-plot, every treatment needs a level of two factors.")
        whole_plots = _whole_plots(plots, blockings[0], factors[0])
    terms = Terms(blockings, treatment, crossing, whole_plots, series)
    if residual_df(len(plots), terms.fitted) < 1:
        raise InputError(
            f"The {len(plots)} plots with values leave no residual degrees of freedom. "
            "More replicates are needed to estimate the error."
        )
    if len(terms.fitted) > 2 and not has_full_rank(terms.fitted):
        raise InputError(
            "With these plots, the treatments cannot be told apart from the places they lie in."
        )
    return terms


def _factor(plots: Plots, kind: str, names: dict[str, str]) -> Factor:
    labels = getattr(plots, kind).tolist()
    factor = Factor.from_labels(names[kind], labels)
    if None in factor.levels:
        lacking = plots.treatment[labels.index(None)]
        raise InputError(f"A plot of treatment {lacking!r} has no {kind}.")
    _check_levels(factor, kind)
    return factor


def _whole_plots(plots: Plots, block: Factor, first_factor: str) -> Factor:
    """Block × first factor: what is left of the whole plots' means after both main effects.

    With every whole plot present, this spans the usual sum-to-zero interaction.
    """
    first = Factor.from_labels(first_factor, (pair[0] for pair in plots.levels))
    cells = Factor.from_labels("", map(str, block.codes * len(first.levels) + first.codes))
    _check_levels(cells, "whole plot")
    additive = np.hstack([cells.cross_counts(block), cells.cross_counts(first)]) > 0
    rank = np.linalg.matrix_rank(additive.astype(float))
    if rank == len(cells.levels):
        raise InputError("Too few whole plots have values to estimate their error.")
    contrasts = np.linalg.svd(additive.astype(float))[0][:, rank:]
    return Factor(f"{block.name}:{first_factor}", cells.levels, cells.codes, contrasts)


def _check_levels(factor: Factor, kind: str) -> None:
    if len(factor.levels) < 2:
        raise InputError(
            f"Only {kind} {factor.levels[0]!r} has values. The analysis needs at least two {kind}s."
        )
    if len(factor.levels) > MAX_LEVELS:
        raise InputError(f"There are {len(factor.levels):,} {kind}s. The limit is {MAX_LEVELS:,}.")


def _check_connected(treatment: Factor, block: Factor) -> None:
    linked = treatment.codes == 0
    while not linked.all():
        in_linked_block = np.isin(block.codes, block.codes[linked])
        grown = np.isin(treatment.codes, treatment.codes[in_linked_block])
        if grown.sum() == linked.sum():
            apart = treatment.levels[treatment.codes[~linked][0]]
            raise InputError(
                f"Treatments {treatment.levels[0]!r} and {apart!r} cannot be compared: their "
                "values share no block, directly or through other treatments."
            )
        linked = grown
