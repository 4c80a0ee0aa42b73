"""Add, correct and remove assessments."""

import datetime as dt
from dataclasses import asdict
from typing import Any

from trials.access import require
from trials.errors import InputError
from trials.models import Assessment, Trial, User, Variable
from trials.models.scores import QUALIFIERS
from trials.services.changes import changing, saved
from trials.variables import COMMON, Scale


def add_assessment(
    *,
    user: User,
    trial: Trial,
    variable: str | int | Scale,
    date: dt.date,
    growth_stage: str = "",
    subsamples: int = 1,
    method: str = Assessment.Method.VISUAL,
    application: str = "",
    **details: Any,
) -> Assessment:
    """`variable` is a `Scale`, a key of `COMMON`, the id of one of the trial's, or "other".

    `details` are `QUALIFIERS`, and for "other" the fields of its `Scale`. DAA are counted from
    the `application` of that name, or from the last one by that date.
    """
    require(user, trial, "manage")
    qualifiers = {name: details.pop(name, "") for name in QUALIFIERS}
    if method == Assessment.Method.DIGITAL:
        raise InputError("A digital assessment is made by accepting photos.")
    with changing(trial.pk, by=user):
        named = trial.applications.filter(name=application) if application else trial.applications
        before = named.filter(date__lte=date).order_by("date", "name")
        if not (counted_from := before.last() or named.order_by("name").first()):
            raise InputError(f"The trial has no application “{application or 'A'}”.")
        assessment = Assessment(
            trial=trial,
            variable=variable_of(trial, _scale(trial, variable, details)),
            application=counted_from,
            method=method,
            subsamples=subsamples,
            **qualifiers,
        )
        return dated(assessment, date, growth_stage)


def _scale(trial: Trial, variable: str | int | Scale, fields: dict[str, Any]) -> Scale:
    if isinstance(variable, Scale):
        return variable
    if isinstance(variable, str):
        return COMMON.get(variable) or Scale(fields.pop("name", ""), **fields)
    if known := trial.variables.filter(pk=variable).first():
        return known.scale
    raise InputError(f"The trial has no variable {variable}.")


def update_assessment(
    *, user: User, assessment: Assessment, date: dt.date, growth_stage: str = "", reason: str = ""
) -> Assessment:
    require(user, assessment.trial, "manage")
    if assessment.method == Assessment.Method.DIGITAL:
        raise InputError("A digital assessment takes its date from its photos. Change it there.")
    with changing(assessment.trial_id, by=user, reason=reason):
        assessment.refresh_from_db()
        if not reason and assessment.scores.exists():
            raise InputError("The assessment has scores, so give a reason for the change.")
        return dated(assessment, date, growth_stage)


def remove_assessment(*, user: User, assessment: Assessment) -> None:
    require(user, assessment.trial, "manage")
    with changing(assessment.trial_id, by=user):
        if assessment.scores.exists():
            raise InputError("The assessment has scores, and scores are never deleted.")
        if assessment.photos.exists():
            raise InputError("The assessment has a rater's photos, which are never deleted.")
        assessment.delete()


def variable_of(trial: Trial, scale: Scale) -> Variable:
    """The trial's variable with just this scale, made if need be. Call within `changing`."""
    scale.check()
    fields = asdict(scale) | {"values": [*map(float, scale.values)], "labels": [*scale.labels]}
    return trial.variables.filter(**fields).first() or saved(Variable(trial=trial, **fields))


def dated(assessment: Assessment, date: dt.date, growth_stage: str) -> Assessment:
    qualifiers = {name: getattr(assessment, name) for name in QUALIFIERS}
    same = assessment.variable.assessments.filter(date=date, method=assessment.method, **qualifiers)
    if same.exclude(pk=assessment.pk).exists():
        raise InputError(f"{assessment.title} is already assessed on {date}.")
    assessment.date, assessment.growth_stage = date, growth_stage
    return saved(assessment)
