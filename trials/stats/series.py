"""The terms that join several trials in one model."""

from dataclasses import dataclass

import numpy as np

from trials.errors import InputError
from trials.stats.columns import Plots
from trials.stats.linear_model import Factor, Floats

MAX_CELLS = 2000


@dataclass(frozen=True)
class Series:
    trial: Factor
    interaction: Factor


def series_of(trial: Factor, treatment: Factor) -> Series:
    counts = trial.cross_counts(treatment)
    if counts.size > MAX_CELLS:
        raise InputError(f"Trials × treatments is {counts.size:,}. The limit is {MAX_CELLS:,}.")
    for i, j in np.argwhere(counts == 0)[:1]:
        raise InputError(
            f"Treatment {treatment.levels[j]!r} has no value in trial {trial.levels[i]!r}. "
            "A series needs every treatment in every trial."
        )
    interaction = Factor(
        f"{trial.name}:{treatment.name}",
        tuple(map(str, range(counts.size))),
        trial.codes * len(treatment.levels) + treatment.codes,
        np.asarray(np.kron(_sum_to_zero(trial.df), _sum_to_zero(treatment.df)), dtype=float),
    )
    return Series(trial, interaction)


def nested_blocks(plots: Plots, trial: Factor, block_name: str) -> Factor:
    """Block 1 of one trial is not block 1 of the next. Effects sum to 0 within each trial."""
    blocks = Factor.from_labels("", map(repr, zip(plots.trial, plots.block, strict=True)))
    if len(blocks.levels) > MAX_CELLS:
        raise InputError(f"There are {len(blocks.levels):,} blocks. The limit is {MAX_CELLS:,}.")
    parts = []
    for name, counts in zip(trial.levels, trial.cross_counts(blocks), strict=True):
        own = np.flatnonzero(counts)
        if len(own) < 2:
            raise InputError(f"Only one block of trial {name!r} has values. Each needs two.")
        parts.append(np.zeros((len(blocks.levels), len(own) - 1)))
        parts[-1][own] = _sum_to_zero(len(own) - 1)
    return Factor(f"{trial.name}:{block_name}", blocks.levels, blocks.codes, np.hstack(parts))


def _sum_to_zero(df: int) -> Floats:
    return np.vstack([np.eye(df), -np.ones(df)])
