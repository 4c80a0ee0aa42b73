"""Refit the damage output to a trial's raters, from a few dozen of their scores.

So few scores settle few numbers. A gain alone is tried first, then a curve, then the network's
features as well, and the simplest wins unless a richer one is clearly better on plants left out.
"""

from dataclasses import dataclass, replace

import numpy as np

from imaging.pixels import Array
from models_ml.phygen.folds import folds_of
from models_ml.teaching.choosing import GRADES, grades_of
from trials.errors import InputError

MIN_PLANTS = 10
MIN_PLOTS = 3
FOLDS = 10
COMPONENTS = 16
OFF = 1e9
PENALTIES = ((OFF, OFF), (0.05, OFF), (0.05, 20.0), (0.05, 2.0), (0.05, 0.2))
"""On the curve's offset and bend, and on the features, from the simplest fit to the richest."""
GAIN_PENALTY = 1e-3
HUBER = 1.345
LEAST_NOISE = 2.5
"""Half of a rater's step, in points."""
GATE_MENDS = 3
"""Another threshold must mend so many more plants than it spoils. One may be a rater's slip."""
LEAST_SLOPE = 0.9
MAX_STRETCH = 1.5


@dataclass(frozen=True)
class Outputs:
    """What the damage network gives for some plants, a row for each."""

    amount: Array
    chance: Array
    features: Array

    def __getitem__(self, rows: Array) -> "Outputs":
        return Outputs(self.amount[rows], self.chance[rows], self.features[rows])


@dataclass(frozen=True)
class Formula:
    """By default it leaves the model's score as it is."""

    threshold: float
    gain: float = 1.0
    offset: float = 0.0
    bend: float = 0.0
    weights: tuple[float, ...] = ()

    def damage(self, outputs: Outputs) -> Array:
        amount = _terms(outputs.amount) @ np.array([self.gain, self.offset / 10, self.bend])
        if len(self.weights):
            amount = amount + outputs.features @ np.array(self.weights)
        return np.where(outputs.chance < self.threshold, 0, amount.clip(0, 100))


@dataclass(frozen=True)
class Agreement:
    """With the raters, in points. R² is about the 1:1 line, the slope of model on raters."""

    mae: float
    rmse: float
    r2: float | None
    slope: float | None

    @classmethod
    def of(cls, predicted: Array, scores: Array) -> "Agreement":
        from models_ml.phygen.validation import metrics

        found, rmse = metrics(predicted, scores), np.sqrt(np.mean((predicted - scores) ** 2))
        return cls(found.mae, float(rmse), found.r2, found.slope)


@dataclass(frozen=True)
class Refit:
    formula: Formula
    folds: int
    before: Array
    after: Array
    """Each plant's score by a formula that saw no score from its plot."""


def refit(
    outputs: Outputs, scores: Array, plots: Array, threshold: float, population: Outputs
) -> Refit:
    """`population` is a fair sample of the trial's crop plants, scored or not."""
    plot_count = len(np.unique(plots))
    if len(scores) < MIN_PLANTS or plot_count < MIN_PLOTS:
        raise InputError(
            f"Score at least {MIN_PLANTS} plants from {MIN_PLOTS} plots first. "
            f"So far there are {len(scores)} from {plot_count}."
        )
    if not np.ptp(scores):
        raise InputError(f"Every plant has a score of {scores[0]:g}, which gives no slope.")
    axes, model = _Axes.of(population.features), Formula(threshold)
    before = model.damage(outputs)
    worth = _worth(grades_of(before), grades_of(model.damage(population)))
    count = min(FOLDS, plot_count)
    folds, after = folds_of(plots, scores, count, seed=0), np.empty(len(scores))
    for fold in range(count):
        out = folds == fold
        formula = _fitted(outputs[~out], scores[~out], worth[~out], threshold, axes)
        after[out] = formula.damage(outputs[out])
    return Refit(_fitted(outputs, scores, worth, threshold, axes), count, before, after)


def _worth(scored: Array, population: Array) -> Array:
    """The gallery shows as many plants of a rare grade as of a common one, and in a lightly eaten
    trial the highest grades are the model's blunders. So a plant counts no more than its share.
    """
    ours, all_ = (np.bincount(g, minlength=len(GRADES) + 1) / len(g) for g in (scored, population))
    return (all_[scored] / ours[scored]).clip(0.01, 1)


@dataclass(frozen=True)
class _Axes:
    """The main directions in which the trial's plants differ. No score has a part in them."""

    centre: Array
    loadings: Array

    @classmethod
    def of(cls, features: Array) -> "_Axes":
        features = features.astype(float)
        centre = features.mean(axis=0)
        variances, vectors = np.linalg.eigh((features - centre).T @ (features - centre))
        spread = np.sqrt(variances.sum() / len(features))
        return cls(centre, vectors[:, ::-1][:, :COMPONENTS] * 100 / max(spread, 1e-6))


def _terms(amount: Array) -> Array:
    return np.column_stack([amount, np.full(len(amount), 10), amount * (1 - amount / 100)])


def _fitted(
    outputs: Outputs, scores: Array, worth: Array, threshold: float, axes: _Axes
) -> Formula:
    seems_damaged = (outputs.chance >= threshold) | (scores > 0)
    ungated = _amounts(outputs[seems_damaged], scores[seems_damaged], worth[seems_damaged], axes)
    threshold = _gate(outputs.chance, ungated.damage(outputs), scores, threshold)
    passes = outputs.chance >= threshold
    formula = _amounts(outputs[passes], scores[passes], worth[passes], axes)
    return _stretched(replace(formula, threshold=threshold), outputs, scores, worth)


def _amounts(outputs: Outputs, scores: Array, worth: Array, axes: _Axes) -> Formula:
    if len(scores) < 2:
        return Formula(0)
    design = np.hstack([_terms(outputs.amount), (outputs.features - axes.centre) @ axes.loadings])
    best, least = None, None
    for on_curve, on_features in PENALTIES:
        penalty = np.array(
            [GAIN_PENALTY, on_curve / 10, on_curve] + [on_features] * axes.loadings.shape[1]
        )
        coefficients, errors = _robust_ridge(design / 100, scores / 100, worth, penalty)
        if least is None or _clearly_less(errors, least):
            best, least = coefficients, errors
    assert best is not None
    gain, offset, bend = best[:3].tolist()
    weights = axes.loadings @ best[3:]
    offset = 10 * offset - float(axes.centre @ weights)
    return Formula(0, gain, offset, bend, tuple(weights.tolist()))


def _robust_ridge(
    design: Array, shares: Array, worth: Array, penalty: Array
) -> tuple[Array, Array]:
    """Huber's loss, drawn towards a gain of 1. Also each plant's error when it is left out."""
    prior, weights = np.eye(design.shape[1])[0], worth
    for _ in range(8):
        solver = np.linalg.solve((design.T * weights) @ design + np.diag(penalty), design.T)
        coefficients = prior + solver @ (weights * (shares - design @ prior))
        leverage = weights * np.einsum("ij,ji->i", design, solver)
        fitted = design @ coefficients
        errors = np.abs(fitted.clip(0, 1) - shares)
        limit = HUBER * max(np.median(errors) / 0.6745, LEAST_NOISE / 100)
        # A score of 100 says "100 or more", so a fit beyond it is right and must not be held back.
        beyond = ((shares == 1) & (fitted > 1)) | ((shares == 0) & (fitted < 0))
        weights = np.where(beyond, 0, worth * limit / np.maximum(errors, limit))
    left_out = shares + (fitted - shares) / np.maximum(1 - leverage, 1e-6)
    return coefficients, worth * np.abs(left_out.clip(0, 1) - shares)


def _clearly_less(errors: Array, than: Array) -> bool:
    saved = than - errors
    return bool(saved.mean() > 1.5 * saved.std(ddof=1) / np.sqrt(len(saved)) + 1e-4)


def _gate(chance: Array, amount: Array, scores: Array, threshold: float) -> float:
    """No choice is 0, so a plant that looks healthier than all the scored ones still gets 0."""
    order = np.argsort(chance)
    ranked = np.concatenate([[0], chance[order]])
    at_zero = np.concatenate([[0], (np.abs(amount - scores) - scores)[order]])
    saved, mended = np.cumsum(at_zero), np.cumsum(np.sign(at_zero))
    # A threshold cannot part equal chances.
    places = np.flatnonzero(np.diff(ranked) > 0)
    if not len(places):
        return threshold
    best = places[saved[places].argmax()]
    if mended[best] - mended[(chance < threshold).sum()] < GATE_MENDS:
        return threshold
    return float(ranked[best : best + 2].mean())


def _stretched(formula: Formula, outputs: Outputs, scores: Array, worth: Array) -> Formula:
    """A regression shrinks towards the mean, and treatment differences with it.

    Part of that is the raters' own error, so the scores are never spread wider than theirs.
    """
    fitted, passes = formula.damage(outputs), outputs.chance >= formula.threshold
    (ours, shared), (_, theirs) = np.cov(fitted, scores, ddof=0, aweights=worth)
    if shared < 0.01:
        return formula
    wanted = min(LEAST_SLOPE * theirs / shared, np.sqrt(theirs / ours))
    stretch = float(np.clip(wanted, 1, MAX_STRETCH))
    return Formula(
        formula.threshold,
        formula.gain * stretch,
        formula.offset * stretch
        + (1 - stretch) * float(np.average(fitted, weights=worth * passes)),
        formula.bend * stretch,
        tuple(weight * stretch for weight in formula.weights),
    )
