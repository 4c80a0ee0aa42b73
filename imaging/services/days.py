"""A digital assessment takes its date from the photos that gave it."""

import datetime as dt

from imaging.models import PhotoSet, Survey
from imaging.selectors.measured import sets_in_use
from trials.errors import InputError
from trials.models import Assessment
from trials.services.assessments import dated
from trials.variables import COMMON

PHYGEN = COMMON["phytotoxicity"].code


def move_assessments(day: Survey | PhotoSet, date: dt.date, growth_stage: str, reason: str) -> None:
    """Call within `changing`, while `day` still has its old date."""
    if (date, growth_stage) == (day.date, day.growth_stage):
        return
    digital = day.trial.assessments.filter(date=day.date, method=Assessment.Method.DIGITAL)
    measured = [each.day for each in sets_in_use(day.trial) if each.day.date == day.date]
    if isinstance(day, PhotoSet) and day.kind == PhotoSet.Kind.PLOTS:
        given = digital.exclude(variable__code=PHYGEN)
    else:
        given = digital.filter(variable__code=PHYGEN) if day in measured else digital.none()
        if date != day.date and len(measured) > 1 and given.exists():
            raise InputError(
                f"The scores of {day.date} rest on other pictures of that day too, "
                "so this date cannot change."
            )
    for assessment in given:
        if not reason:
            raise InputError("These photos have given scores, so give a reason for the change.")
        dated(assessment, date, growth_stage)
