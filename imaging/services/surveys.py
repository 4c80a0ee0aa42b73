"""Add, correct and remove surveys."""

import datetime as dt
from dataclasses import asdict

from imaging.models import Survey
from imaging.selectors.surveys import jobs_of
from imaging.services.days import move_assessments
from trials.access import require
from trials.errors import InputError
from trials.models import Trial, User
from trials.services.changes import changing, saved


def add_survey(
    *, user: User, trial: Trial, date: dt.date, name: str = "", growth_stage: str = ""
) -> Survey:
    """Asking again for the same day and name gives the same survey."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        return trial.surveys.filter(date=date, name=name).first() or saved(
            Survey(
                trial=trial,
                application=trial.applications.earliest("name"),
                date=date,
                name=name,
                growth_stage=growth_stage,
            )
        )


def update_survey(
    *,
    user: User,
    survey: Survey,
    date: dt.date,
    name: str = "",
    growth_stage: str = "",
    reason: str = "",
) -> Survey:
    """The digital assessment that it has given moves with it."""
    require(user, survey.trial, "manage")
    with changing(survey.trial_id, by=user, reason=reason):
        survey.refresh_from_db()
        move_assessments(survey, date, growth_stage, reason)
        survey.date, survey.name, survey.growth_stage = date, name, growth_stage
        return saved(survey)


def set_rig(*, user: User, survey: Survey, rig: object | None) -> Survey:
    """`rig` is what rig.json holds. A preset camera is stored in full, in case it is revised."""
    from imaging.photogrammetry.planning import rig_from_json

    require(user, survey.trial, "manage")
    if rig is None:
        return _changed(user, survey, rig=None)
    read = rig_from_json(rig)
    if len(read.camera.name) > 100 or not read.camera.name.isprintable():
        raise InputError("The camera's name is one line of at most 100 characters.")
    return _changed(user, survey, rig=asdict(read) | {"origin_m": list(read.origin_m)})


def set_target_side(*, user: User, survey: Survey, target_side_m: float | None) -> Survey:
    require(user, survey.trial, "manage")
    if target_side_m is not None and not 0.005 <= target_side_m <= 10:
        raise InputError("A target's side is from 5 mm to 10 m.")
    return _changed(user, survey, target_side_m=target_side_m)


def remove_survey(*, user: User, survey: Survey) -> None:
    require(user, survey.trial, "manage")
    with changing(survey.trial_id, by=user):
        if survey.files.exists() or jobs_of(survey).exists():
            raise InputError("Files have been uploaded for this survey, so it stays on record.")
        survey.distances.all().delete()
        survey.targets.all().delete()
        survey.delete()


def _changed(user: User, survey: Survey, **fields: object) -> Survey:
    with changing(survey.trial_id, by=user):
        survey.refresh_from_db()
        for name, value in fields.items():
            setattr(survey, name, value)
        return saved(survey)
