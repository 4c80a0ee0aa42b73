"""Fit a trial's model, and validate it by pot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from imaging.progress import Progress, silent
from models_ml.phygen.formula import Formula, Indexes
from models_ml.phygen.inputs import (
    Input,
    check_rows,
    dates_lacking,
    dates_without_controls,
    predictors_in,
    values_of,
)
from models_ml.phygen.results import Fit
from models_ml.phygen.rows import Pictures, Row
from models_ml.phygen.traits import DAA, PUBLISHED
from models_ml.phygen.validation import FOLDS, Candidate, Split, validated
from trials.errors import InputError

MIN_POTS = FOLDS
SHORT_SCALE = 10
STAGES = ("fitting", "pictures", "cnn")
"""The last two only with pictures."""


def fit(
    rows: Sequence[Row],
    *,
    recipe: str = "default",
    use_daa: bool | None = None,
    penalty: float | None = None,
    pictures: Pictures | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Fit:
    """Give every measured pot of each date, scored or not, since controls set the reference.

    DAA is a predictor in the published recipe only, unless `use_daa` says otherwise. Without
    `penalty`, cross-validation inside each fold chooses one. With `pictures`, the CNN is put
    through the same folds.
    """
    if recipe not in ("default", "published"):
        raise InputError(f"There is no recipe {recipe!r}. Choose default or published.")
    if penalty is not None and not 0 <= penalty < np.inf:
        raise InputError(f"The penalty cannot be {penalty:g}.")
    check_rows(rows)
    measured = [row for row in rows if row.measured]
    _check_scores(measured)
    inputs, notes = _inputs(measured, recipe)
    doubts = list(_doubts(rows))
    if recipe == "published" if use_daa is None else use_daa:
        inputs.insert(0, Input(DAA))
    split = Split.of(measured, seed)
    candidate = _regression(recipe, inputs, measured, split, penalty, seed)
    result = _finished(validated(candidate, measured, split, progress), rows, notes + doubts)
    if pictures is None:
        return result

    from models_ml.phygen.cnn import cnn_candidate

    candidate = cnn_candidate(measured, split, pictures, seed, progress)
    cnn = validated(candidate, measured, split, lambda _, done: progress("cnn", done))
    cnn = _finished(cnn, rows, doubts)
    return replace(result, cnn=cnn, cnn_wins=_wins(cnn, result, rows))


def _check_scores(rows: Sequence[Row]) -> None:
    scored = [row for row in rows if row.score is not None and not row.empty]
    if (pots := len({row.pot for row in scored})) < MIN_POTS:
        raise InputError(
            f"Too few scores: a model needs those of at least {MIN_POTS} measured pots with "
            f"plants, and there {'is' if pots == 1 else 'are'} {pots}."
        )
    if len({row.score for row in scored}) == 1:
        raise InputError(
            f"All scores of pots with plants are equal ({scored[0].score:g}), so there is nothing "
            "to learn from. Score both damaged and undamaged pots."
        )


def _doubts(rows: Sequence[Row]) -> Iterator[str]:
    """What can be fitted, but is more likely a slip."""
    scores = [row.score for row in rows if row.score is not None]
    untreated = [row.score for row in rows if row.score is not None and row.control]
    if lost := sum(row.score is not None and not row.measured for row in rows):
        yield f"Scores left out because their pots were not measured: {lost} of {len(scores)}."
    if max(scores) <= SHORT_SCALE:
        yield (
            f"No score is above {max(scores):g}. Scores are read as per cent, and an empty pot "
            "gets 100, so convert any other scale."
        )
    if untreated and np.mean(untreated) > max(50, float(np.mean(scores))):
        yield (
            f"The controls' mean score is {np.mean(untreated):.0f}. Scores are read as damage, "
            "with 0 for none, so check that the scale is not reversed."
        )
    if len({row.daa for row in rows}) > 1 and len({row.pot for row in rows}) == len(rows):
        yield (
            "No pot's name is on two dates. If the same pots were measured again, give each one "
            "name, or the folds cannot keep it together and the validation is too good."
        )


def _inputs(rows: Sequence[Row], recipe: str) -> tuple[list[Input], list[str]]:
    names, notes = predictors_in(rows), []
    if recipe == "published":
        names = [name for name in PUBLISHED if name in names]
    if patchy := {name: dates for name in names if (dates := dates_lacking(rows, name))}:
        first = min(dates[0] for dates in patchy.values())
        notes.append(
            f"Left out for missing on a whole date, first at {first:g} DAA: {', '.join(patchy)}."
        )
    if not (names := [name for name in names if name not in patchy]):
        raise InputError(f"No predictor of the {recipe} recipe was measured on every date.")
    dates = dates_without_controls(rows)
    if dates and recipe == "default" and any(row.control for row in rows):
        notes.append(
            f"No measured pot with plants is a control at {dates[0]:g} DAA, so pots are not "
            "compared with controls on any date."
        )
    return [Input(name, recipe == "default" and not dates) for name in names], notes


def _regression(
    recipe: str,
    inputs: Sequence[Input],
    rows: Sequence[Row],
    split: Split,
    penalty: float | None,
    seed: int,
) -> Candidate:
    # scikit-learn takes a second to load, which the web process need not pay.
    from models_ml.phygen import recipes

    values = values_of(rows, inputs)
    method = recipes.published if recipe == "published" else recipes.default

    def learn(at: Indexes) -> Formula:
        return method(values[at], split.scores[at], split.pots[at], seed, penalty)

    return Candidate(recipe, inputs, values, learn)


def _finished(result: Fit, rows: Sequence[Row], notes: list[str]) -> Fit:
    found = result.model.validation
    if found.cv.mae >= 0.95 * found.constant_mae:
        notes = [
            *notes,
            "The model is little or no better than a constant, so its scores say little of damage.",
        ]
    measured = iter(result.predictions)
    predictions = tuple(next(measured) if row.measured else None for row in rows)
    return replace(result, predictions=predictions, notes=tuple(notes))


def _wins(cnn: Fit, other: Fit, rows: Sequence[Row]) -> bool:
    """By more than two standard errors over pots, lest luck cost a model that can be explained."""
    gains: dict[str, float] = {}
    for row, ours, theirs in zip(rows, cnn.predictions, other.predictions, strict=True):
        if ours and theirs and row.score is not None:
            gain = abs(theirs.score - row.score) - abs(ours.score - row.score)
            gains[row.pot] = gains.get(row.pot, 0) + gain
    by_pot, found = np.array(list(gains.values())), cnn.model.validation
    clear = by_pot.mean() > 2 * by_pot.std(ddof=1) / np.sqrt(len(by_pot))
    return bool(clear) and found.cv.mae < found.constant_mae
