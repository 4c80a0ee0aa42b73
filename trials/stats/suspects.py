"""Plots that lie further from the model than chance explains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from trials.stats.columns import Plots
from trials.stats.linear_model import Fit
from trials.stats.settings import ALPHA


@dataclass(frozen=True)
class Suspect:
    """`plot` is its place among the residuals, and `value` is untransformed."""

    plot: int
    unit: str | None
    treatment: str
    block: str | None
    value: float
    p: float


def suspects(model: Fit, plots: Plots) -> tuple[Suspect, ...]:
    """The t test of each plot against a fit without it, with Bonferroni's correction."""
    df = model.residual_df - 1
    if df < 2:
        return ()
    freedom = 1 - model.leverages()
    own = np.where(freedom > 1e-9, model.residuals**2 / np.maximum(freedom, 1e-9), 0)
    rest = np.maximum(model.residual_ss - own, 1e-12 * model.residual_ss) / df
    t, tests = np.sqrt(own / rest), 2 * len(plots)
    far = np.flatnonzero(t > -stdtrit(df, ALPHA / tests))
    columns = far, plots.unit[far], plots.treatment[far], plots.block[far], plots.value[far]
    p = tests * stdtr(df, -t[far])
    return tuple(map(Suspect, *(column.tolist() for column in (*columns, p))))
