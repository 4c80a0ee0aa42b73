"""A way of fitting, put through the folds and the held-out part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from imaging.progress import Progress
from models_ml.phygen.folds import folds_of
from models_ml.phygen.formula import Floats, Formula, Indexes
from models_ml.phygen.inputs import Input
from models_ml.phygen.intervals import Spread
from models_ml.phygen.model import Model
from models_ml.phygen.prediction import explained, fixed_scores, scores_of
from models_ml.phygen.results import Fit, Metrics, Prediction, Stability, Validation
from models_ml.phygen.rows import Row

FOLDS = 10
TEST_PARTS = 5
NO_FOLD = -1


@dataclass(frozen=True)
class Split:
    """An entry for each row. A pot with no score on any date is in no fold."""

    pots: Indexes
    scores: Floats
    folds: Indexes
    held_out: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Row], seed: int) -> "Split":
        names, pots = np.unique([row.pot for row in rows], return_inverse=True)
        scores = np.array([row.score for row in rows], float)
        scored = np.isfinite(scores)
        parts = np.full((2, len(names)), NO_FOLD)
        for part, count in zip(parts, (FOLDS, TEST_PARTS), strict=True):
            part[pots[scored]] = folds_of(pots[scored], scores[scored], count, seed)
        return cls(pots, scores, parts[0, pots], parts[1, pots] == 0)


@dataclass(frozen=True)
class Candidate:
    recipe: str
    inputs: Sequence[Input]
    values: Floats
    learn: Callable[[Indexes], Formula]
    """Fits on the rows of these indexes, and sees no other scores."""
    backbone: str | None = None


def validated(candidate: Candidate, rows: Sequence[Row], split: Split, progress: Progress) -> Fit:
    values, scores, scored = candidate.values, split.scores, np.isfinite(split.scores)
    fixed = fixed_scores(candidate.recipe, rows)
    parts = [split.folds == fold for fold in np.unique(split.folds[scored])]
    parts += [split.folds == NO_FOLD, split.held_out]
    formulas = []
    for done, part in enumerate(parts):
        progress("fitting", done / len(parts))
        formulas.append(candidate.learn(np.flatnonzero(scored & ~part & np.isnan(fixed))))
    *by_fold, final, without_test = formulas

    predicted, constant = np.empty((2, len(rows)))
    for formula, part in zip([*by_fold, final], parts, strict=False):
        predicted[part] = scores_of(formula, values[part], fixed[part])
        constant[part] = np.median(scores[scored & ~part])
    test = scored & split.held_out
    tested = scores_of(without_test, values[test], fixed[test])
    validation = Validation(
        pots=len(np.unique(split.pots[scored])),
        folds=len(by_fold),
        cv=metrics(predicted[scored], scores[scored], final.kept),
        test=metrics(tested, scores[test], without_test.kept),
        constant_mae=float(np.abs(constant - scores)[scored].mean()),
        test_constant_mae=float(np.abs(np.median(scores[scored & ~test]) - scores[test]).mean()),
        stability=() if candidate.backbone else tuple(_stability(candidate.inputs, by_fold)),
    )

    spread = Spread.of(predicted[scored], scores[scored])
    predictions: dict[int, Prediction] = {}
    for formula, part in zip([*by_fold, final], parts, strict=False):
        at = np.flatnonzero(part).tolist()
        own = [rows[index] for index in at]
        found = explained(formula, candidate.inputs, spread, own, values[part], fixed[part])
        predictions.update(zip(at, found, strict=True))
    return Fit(
        Model.of(candidate.recipe, candidate.inputs, final, spread, validation, candidate.backbone),
        tuple(predictions[index] for index in range(len(rows))),
        frozenset(rows[index].pot for index in np.flatnonzero(split.held_out).tolist()),
    )


def metrics(predicted: Floats, observed: Floats, coefficients: int = 0) -> Metrics:
    """As in the paper, adjusted R² gives up a degree of freedom for each non-zero coefficient."""
    n, errors = len(observed), predicted - observed
    mae = float(np.abs(errors).mean())
    if np.ptp(observed) < 1e-9:
        return Metrics(n, mae, None, None, None)
    centred = observed - observed.mean()
    unexplained, free = float(errors @ errors / (centred @ centred)), n - coefficients - 1
    adjusted = 1 - unexplained * (n - 1) / free if free > 0 else None
    slope = float(centred @ predicted / (centred @ centred))
    return Metrics(n, mae, 1 - unexplained, adjusted, slope)


def _stability(inputs: Sequence[Input], formulas: Sequence[Formula]) -> Iterator[Stability]:
    """The paper's table 6."""
    coefficients = np.array([formula.coefficients for formula in formulas]).T
    series = [
        (each.name + "_relative" * each.relative, each.label, column)
        for each, column in sorted(
            zip(inputs, coefficients, strict=True), key=lambda pair: -abs(pair[1].mean())
        )
        if column.any()
    ]
    others = np.array(
        [(f.penalty, f.logistic.ceiling, f.logistic.rate, f.logistic.midpoint) for f in formulas]
    )
    names = "penalty", "ceiling", "rate", "midpoint"
    labels = "Penalty", "Logistic ceiling (L)", "Logistic rate (k)", "Logistic midpoint (y0)"
    for name, label, column in [*series, *zip(names, labels, others.T, strict=True)]:
        mean, sd = float(column.mean()), float(column.std(ddof=1))
        cv = sd / abs(mean) if abs(mean) > 1e-12 else None
        yield Stability(name, label, mean, sd, cv, int(np.count_nonzero(column)))
