"""Least squares on factors with sum-to-zero contrasts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

Floats = NDArray[np.float64]

# A residual sum of squares up to this share of Σy² is rounding noise.
NOISE = 1e-12


@dataclass(frozen=True, eq=False)
class Factor:
    """A term of the model. `codes` gives each plot's index into `levels`.

    Without `contrasts`, its contrast matrix C is the identity over a row of -1.
    """

    name: str
    levels: tuple[str, ...]
    codes: NDArray[np.intp]
    contrasts: Floats | None = None

    @classmethod
    def from_labels(cls, name: str, labels: Iterable[str]) -> "Factor":
        labels = list(labels)
        index = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        return cls(name, tuple(index), np.fromiter(map(index.get, labels), np.intp, len(labels)))

    @property
    def df(self) -> int:
        return len(self.levels) - 1 if self.contrasts is None else self.contrasts.shape[1]

    def contrast(self, by_level: NDArray) -> NDArray:
        """Cᵀx."""
        return (
            by_level[:-1] - by_level[-1] if self.contrasts is None else self.contrasts.T @ by_level
        )

    def expand(self, by_coefficient: Floats) -> Floats:
        """Cx."""
        if self.contrasts is not None:
            return self.contrasts @ by_coefficient
        return np.concatenate([by_coefficient, -by_coefficient.sum(axis=0, keepdims=True)])

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes)

    def totals(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values), dtype=np.float64)

    def cross_counts(self, other: "Factor") -> Floats:
        """The number of plots at each level of this factor (rows) and the other (columns)."""
        rows, columns = len(self.levels), len(other.levels)
        counts = np.bincount(self.codes * columns + other.codes, minlength=rows * columns)
        return counts.reshape(rows, columns).astype(float)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. Coefficient 0 is the intercept; `columns` locates each factor's."""

    columns: dict[Factor, slice]
    coefficients: Floats
    unscaled_covariance: Floats
    residuals: Floats
    residual_df: int
    residual_ss: float
    has_variance: bool

    @property
    def residual_ms(self) -> float:
        return self.residual_ss / self.residual_df

    def sum_of_squares(self, factor: Factor) -> float:
        """Type III: what the factor explains after every other term."""
        span = self.columns[factor]
        return explained(self.coefficients[span], self.unscaled_covariance[span, span])

    def f_test(self, ss: float, df: int) -> tuple[float, float]:
        """F against the residual, and its p."""
        return f_test(ss / df, df, self.residual_ms, self.residual_df)

    def adjusted_means(self, factor: Factor) -> tuple[Floats, Floats]:
        """Means with equal weight on the other factors' levels, and their unscaled covariance."""
        span = self.columns[factor]

        def at_levels(by_coefficient: Floats) -> Floats:
            return by_coefficient[0] + factor.expand(by_coefficient[span])

        covariance = at_levels(at_levels(self.unscaled_covariance).T)
        return at_levels(self.coefficients), covariance

    def leverages(self) -> Floats:
        """The diagonal of the hat matrix."""
        covariance = self.unscaled_covariance
        total = np.full(len(self.residuals), covariance[0, 0])
        for factor, span in self.columns.items():
            by_level = factor.expand(covariance[span])
            total += 2 * by_level[factor.codes, 0]
            for other, other_span in self.columns.items():
                total += other.expand(by_level[:, other_span].T)[other.codes, factor.codes]
        return total


def explained(effects: Floats, unscaled_covariance: Floats) -> float:
    """The sum of squares for the hypothesis that all these effects are 0."""
    return float(effects @ np.linalg.solve(unscaled_covariance, effects))


def f_test(ms: float, df: int, error_ms: float, error_df: int) -> tuple[float, float]:
    return ms / error_ms, float(fdtrc(df, error_df, ms / error_ms))


def has_full_rank(factors: Sequence[Factor]) -> bool:
    normal = _normal_matrix(_columns(factors))
    return bool(np.linalg.matrix_rank(normal, hermitian=True) == len(normal))


def residual_df(n: int, factors: Sequence[Factor]) -> int:
    return n - 1 - sum(factor.df for factor in factors)


def fit(values: Floats, factors: Sequence[Factor]) -> Fit:
    """Fit a model of full rank."""
    columns = _columns(factors)
    centred = values - values.mean()
    right = np.concatenate([[0], *(factor.contrast(factor.totals(centred)) for factor in factors)])
    covariance = np.linalg.inv(_normal_matrix(columns)).astype(np.float64, copy=False)
    coefficients = covariance @ right
    residuals = centred - coefficients[0]
    for factor, span in columns.items():
        residuals -= factor.expand(coefficients[span])[factor.codes]
    coefficients[0] += values.mean()
    ss = float(residuals @ residuals)
    df = residual_df(len(values), factors)
    return Fit(columns, coefficients, covariance, residuals, df, ss, not is_noise(ss, values))


def is_noise(sum_of_squares: float, values: Floats) -> bool:
    return sum_of_squares <= NOISE * float(values @ values)


def _columns(factors: Sequence[Factor]) -> dict[Factor, slice]:
    ends = np.cumsum([1, *(factor.df for factor in factors)])
    return {factor: slice(ends[i], ends[i + 1]) for i, factor in enumerate(factors)}


def _normal_matrix(columns: dict[Factor, slice]) -> Floats:
    """XᵀX from counts, so that no plots × levels matrix is ever built."""
    size = 1 + sum(factor.df for factor in columns)
    normal = np.empty((size, size))
    for factor, span in columns.items():
        normal[0, 0] = len(factor.codes)
        normal[0, span] = normal[span, 0] = factor.contrast(factor.counts())
        for other, other_span in columns.items():
            normal[span, other_span] = factor.contrast(other.contrast(other.cross_counts(factor)).T)
    return normal
