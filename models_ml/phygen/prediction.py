"""Scores from a frozen model, each with its interval, its drivers and its flags."""

from collections.abc import Iterator, Sequence

import numpy as np

from imaging.progress import Progress, silent
from models_ml.phygen.formula import Floats, Formula
from models_ml.phygen.inputs import (
    Input,
    check_rows,
    dates_lacking,
    dates_without_controls,
    values_of,
)
from models_ml.phygen.intervals import Spread
from models_ml.phygen.model import Model
from models_ml.phygen.results import Driver, Prediction
from models_ml.phygen.rows import Pictures, Row
from models_ml.phygen.traits import PICTURE, label_of
from trials.errors import InputError

MARGIN = 0.25
"""How far past the range that was seen a pot may go unflagged, as a share of that range."""
ODD_FEATURES = 0.05
"""Of a CNN's hundreds of features, some are always out of range."""
EMPTY = "No plants were found in this pot."
TOO_EARLY = "No control has plants on this date either, so it is scored as undamaged."


def predict(
    model: Model,
    rows: Sequence[Row],
    pictures: Pictures | None = None,
    progress: Progress = silent,
) -> list[Prediction | None]:
    """A prediction for each row, or None if it was not measured. Scores in the rows are unused."""
    check_rows(rows)
    measured = [row for row in rows if row.measured]
    if not measured:
        raise InputError("No pot has any measurement to score.")
    if model.needs_controls and (dates := dates_without_controls(measured)):
        raise InputError(
            f"This model compares pots with untreated controls, and at {dates[0]:g} DAA no "
            "measured pot with plants is a control."
        )
    if model.needs_pictures:
        from models_ml.phygen.cnn import inputs_for

        values = inputs_for(model, measured, pictures, progress)
    else:
        for name in model.predictors:
            if dates := dates_lacking(measured, name):
                raise InputError(
                    f"This model needs {name}, which no pot has at {dates[0]:g} DAA. "
                    "Measure the pots as those were that it was fitted on."
                )
        values = values_of(measured, model.inputs)
    fixed = fixed_scores(model.recipe, measured)
    found = explained(model.formula, model.inputs, model.spread, measured, values, fixed)
    return [next(found) if row.measured else None for row in rows]


def fixed_scores(recipe: str, rows: Sequence[Row]) -> Floats:
    """The score of each empty pot, and NaN where the formula is to say.

    With no plant left the damage is complete, unless the controls have not come up either.
    """
    if recipe == "published":
        return np.full(len(rows), np.nan)
    controls = [row for row in rows if row.control]
    too_early = {row.daa for row in controls} - {row.daa for row in controls if not row.empty}
    return np.array([100.0 * (row.daa not in too_early) if row.empty else np.nan for row in rows])


def scores_of(formula: Formula, values: Floats, fixed: Floats) -> Floats:
    return np.where(np.isnan(fixed), formula(values), fixed)


def explained(
    formula: Formula,
    inputs: Sequence[Input],
    spread: Spread,
    rows: Sequence[Row],
    values: Floats,
    fixed: Floats,
) -> Iterator[Prediction]:
    scores = scores_of(formula, values, fixed)
    low, high = spread.around(scores)
    seen = formula.scaling
    untreated = np.where([each.relative for each in inputs], 0, seen.centre)
    baseline = float(formula(untreated))

    names = list(dict.fromkeys(each.name for each in inputs))
    labels = [label_of(name) for name in names]
    belongs = np.array([[each.name == name for name in names] for each in inputs])
    pushes = (formula.pushes(values) - formula.pushes(untreated)) @ belongs
    # The logistic function stretches all of a pot's pushes alike, so that they add up.
    total = pushes.sum(axis=1)
    stretch = np.divide(scores - baseline, total, np.zeros_like(total), where=np.abs(total) > 1e-9)
    points = (pushes * stretch[:, None]).tolist()

    margin = MARGIN * (seen.high - seen.low) + 1e-9 * seen.scale
    faults = {
        "{} is lower than in any pot that the model has seen.": values < seen.low - margin,
        "{} is higher than in any pot that the model has seen.": values > seen.high + margin,
        "{} is missing, and was estimated from the rest.": np.isnan(values)
        & (formula.coefficients != 0),
    }
    flags: tuple[str, ...]
    for at, row in enumerate(rows):
        if np.isnan(fixed[at]):
            drivers = [Driver(*d) for d in zip(names, labels, points[at], strict=True) if d[2]]
        else:
            drivers = [Driver("area", label_of("area"), float(fixed[at]) - baseline)]
        if row.empty:
            flags = (EMPTY, TOO_EARLY) if fixed[at] == 0 else (EMPTY,)
        else:
            flags = _flags(inputs, {text: on[at] for text, on in faults.items()})
        yield Prediction(
            float(scores[at]),
            float(low[at]),
            float(high[at]),
            baseline,
            tuple(sorted(drivers, key=lambda driver: -abs(driver.points))),
            flags,
        )


def _flags(inputs: Sequence[Input], faults: dict[str, np.ndarray]) -> tuple[str, ...]:
    if inputs[0].name == PICTURE:
        odd = np.any(list(faults.values()), axis=0).mean() > ODD_FEATURES
        return ("The picture is unlike any that the model has seen.",) * bool(odd)
    flags = (
        text.format(label_of(inputs[at].name))
        for text, found in faults.items()
        for at in np.flatnonzero(found).tolist()
    )
    return tuple(dict.fromkeys(flags))
