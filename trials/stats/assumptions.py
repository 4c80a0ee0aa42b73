"""Checks that the residuals are normal and equally spread."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from trials.stats.linear_model import Factor, Floats, fit

# The approximation of p is not valid for more residuals than this.
MAX_SHAPIRO_N = 5000


@dataclass(frozen=True)
class Check:
    statistic: float
    p: float


@dataclass(frozen=True)
class Assumptions:
    """A check is None where the data cannot support it."""

    shapiro: Check | None
    levene: Check | None


def levene(residuals: Floats, groups: Factor) -> Check | None:
    """Levene's test about the median. Groups of two have no spread of deviations to test."""
    ordered, counts = residuals[np.lexsort((residuals, groups.codes))], groups.counts()
    starts = np.cumsum(counts) - counts
    medians = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    model = fit(np.abs(residuals - medians[groups.codes]), [groups])
    if not model.has_variance:
        return None
    return Check(*model.f_test(model.sum_of_squares(groups), groups.df))


def shapiro(residuals: Floats) -> Check | None:
    """Shapiro-Wilk by Royston's approximation (algorithm AS R94).

    SciPy has it too, but importing scipy.stats takes longer than all the rest of an analysis.
    """
    n = len(residuals)
    if not 3 <= n <= MAX_SHAPIRO_N:
        return None
    ordered = np.sort(residuals - residuals.mean())
    w = min(float((_shapiro_weights(n) @ ordered) ** 2 / (ordered @ ordered)), 1.0)
    return Check(w, _shapiro_p(w, n))


def _shapiro_weights(n: int) -> Floats:
    if n == 3:
        return np.array([-1, 0, 1]) / math.sqrt(2)
    scores = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights = scores / np.linalg.norm(scores)
    corrections = [
        [-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0],
        [-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0],
    ][: 2 if n > 5 else 1]
    for i, polynomial in enumerate(corrections):
        weights[-1 - i] += np.polyval(polynomial, n**-0.5)
        weights[i] = -weights[-1 - i]
    ends = len(corrections)
    inner = weights[ends:-ends]
    inner *= math.sqrt((1 - 2 * weights[:ends] @ weights[:ends]) / (inner @ inner))
    return weights


def _shapiro_p(w: float, n: int) -> float:
    if w == 1:
        return 1.0
    if n == 3:
        return max(6 / math.pi * math.asin(math.sqrt(w)) - 2, 0.0)
    z = math.log1p(-w)
    if n <= 11:
        z = -math.log(0.459 * n - 2.273 - z)
        mean = np.polyval([-0.0006714, 0.025054, -0.39978, 0.5440], n)
        log_sd = np.polyval([-0.0020322, 0.062767, -0.77857, 1.3822], n)
    else:
        mean = np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], math.log(n))
        log_sd = np.polyval([0.0030302, -0.082676, -0.4803], math.log(n))
    return float(ndtr((mean - z) / math.exp(log_sd)))
