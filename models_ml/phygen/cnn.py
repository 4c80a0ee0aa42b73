"""The small-data CNN: a frozen backbone, and a logistic output trained by MAE on augmented views.

With the backbone frozen, each picture goes through it once, and a fold takes a second to fit.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from imaging.progress import Progress
from models_ml.phygen.features import FEATURES, PLAIN_VIEWS, backbone_hash, features_of
from models_ml.phygen.folds import folds_of
from models_ml.phygen.formula import Floats, Formula, Indexes, Logistic, Scaling
from models_ml.phygen.inputs import Input, control_means, dates_without_controls
from models_ml.phygen.model import Model
from models_ml.phygen.rows import Pictures, Row
from models_ml.phygen.traits import PICTURE
from models_ml.phygen.validation import Candidate, Split
from trials.errors import InputError

OUTPUT = Logistic(floor=-20, ceiling=120, rate=4 / 140, midpoint=50)
DECAYS = np.geomspace(10, 0.01, 7)
INNER_FOLDS = 4
ROUNDED_WITHIN = 0.1
"""Of the scores' standard deviation. The loss needs a slope at an error of 0."""


def cnn_candidate(
    rows: Sequence[Row], split: Split, pictures: Pictures, seed: int, progress: Progress
) -> Candidate:
    relative = not dates_without_controls(rows)
    views = _compared(rows, features_of(rows, pictures, progress, seed), relative)

    def learn(at: Indexes) -> Formula:
        return _trained(views[at], split.scores[at], split.pots[at], seed)

    inputs = [Input(PICTURE, relative)] * FEATURES
    return Candidate("cnn", inputs, _averaged(views), learn, backbone_hash())


def inputs_for(
    model: Model, rows: Sequence[Row], pictures: Pictures | None, progress: Progress
) -> Floats:
    if pictures is None:
        raise InputError("This model is a CNN, and needs each pot's picture.")
    if model.backbone != backbone_hash() or len(model.terms) != FEATURES:
        raise InputError("This CNN was fitted on another backbone than this release has. Refit it.")
    return _averaged(_compared(rows, features_of(rows, pictures, progress), model.needs_controls))


def _averaged(views: Floats) -> Floats:
    return views[:, :PLAIN_VIEWS].mean(axis=1)


def _compared(rows: Sequence[Row], views: Floats, relative: bool) -> Floats:
    return views - control_means(rows, _averaged(views))[:, None] if relative else views


def _trained(views: Floats, scores: Floats, pots: Indexes, seed: int) -> Formula:
    """Weight decay is chosen by cross-validation among these pots."""
    folds, errors = folds_of(pots, scores, INNER_FOLDS, seed), np.zeros(len(DECAYS))
    for fold in np.unique(folds):
        train = folds != fold
        for at, formula in enumerate(_descended(views[train], scores[train], DECAYS)):
            errors[at] += np.abs(formula(_averaged(views[~train])) - scores[~train]).sum()
    return _descended(views, scores, DECAYS[: errors.argmin() + 1])[-1]


def _descended(views: Floats, scores: Floats, decays: Floats) -> list[Formula]:
    """The output layer at each decay, each starting from the one before."""
    scaling, unit = Scaling.of(_averaged(views)), max(float(scores.std()), 1)
    z = scaling(views).reshape(-1, views.shape[-1]).astype(np.float32)
    target, span = np.repeat(scores, views.shape[1]), OUTPUT.ceiling - OUTPUT.floor

    def loss(weights: Floats, decay: float) -> tuple[float, Floats]:
        bias, rest = weights[0], weights[1:]
        output = OUTPUT.uncut(unit * (bias + z @ rest.astype(np.float32)))
        errors = (output - target) / unit
        absolute = np.hypot(errors, ROUNDED_WITHIN)
        steepness = OUTPUT.rate * (output - OUTPUT.floor) * (OUTPUT.ceiling - output) / span
        slopes = errors / absolute * steepness / len(target)
        gradient = np.r_[slopes.sum(), slopes.astype(np.float32) @ z + 2 * decay * rest]
        return float(absolute.mean() + decay * rest @ rest), gradient

    weights, formulas = np.r_[np.median(scores) / unit, np.zeros(z.shape[1])], []
    for decay in decays.tolist():
        options = {"maxiter": 60, "ftol": 1e-5}
        weights = minimize(loss, weights, (decay,), "L-BFGS-B", jac=True, options=options).x
        formulas.append(
            Formula(scaling, unit * float(weights[0]), unit * weights[1:], OUTPUT, decay)
        )
    return formulas
