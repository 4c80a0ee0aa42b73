"""Efficacy against the untreated control, from treatment means and not block by block."""

import numpy as np

from trials.stats.columns import Plots
from trials.stats.linear_model import Factor


def efficacies(plots: Plots, control: str, method: str) -> dict[str, float]:
    """In percent. A treatment is absent where its formula would divide by 0."""
    before = np.ones(len(plots)) if method == "abbott" else plots.before
    known = ~np.isnan(before)
    treatment = Factor.from_labels("", plots.treatment[known].tolist())
    ends, starts = (treatment.totals(each[known]).tolist() for each in (plots.value, before))
    levels = {
        name: end / start
        for name, end, start in zip(treatment.levels, ends, starts, strict=True)
        if start
    }
    if not levels.get(control):
        return {}
    return {name: 100 * (1 - level / levels[control]) for name, level in levels.items()}
