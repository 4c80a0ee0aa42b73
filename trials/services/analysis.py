"""Choose how a trial is analysed. Once scores can be seen, a change needs a reason."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Model

from trials.access import require
from trials.errors import InputError
from trials.models import AnalysisChoice, AnalysisPlan, Assessment, Trial, User
from trials.selectors.scored import choice_of, plan_of, scored_around, subject_of
from trials.services.changes import changing, require_reason, saved
from trials.stats.settings import EFFICACIES, Settings
from trials.variables import Kind


def plan_analysis(*, user: User, trial: Trial, reason: str = "", **values: Any) -> AnalysisPlan:
    require(user, trial, "manage")
    with changing(trial.pk, by=user, reason=reason):
        plan = plan_of(trial)
        if _changed(plan, values):
            control = (
                trial.treatments.filter(is_control=True).values_list("name", flat=True).first()
            )
            Settings(test=plan.test, leave_out_control=plan.leave_out_control, control=control)
            if plan.leave_out_control and trial.design == "split-plot":
                raise InputError("A split-plot needs every combination, the control included.")
            require_reason(trial, reason)
            saved(plan)
        return plan


def choose_analysis(
    *, user: User, assessment: Assessment, every_date: bool = False, reason: str = "", **values: str
) -> AnalysisChoice:
    """With `every_date`, also for the other assessments of the same thing by the same method."""
    from trials.stats.transforms import INVERTIBLE, transformed

    require(user, assessment.trial, "manage")
    if assessment.variable.kind != Kind.NUMBER:
        raise InputError("Its scores are not numbers, so they are not analysed.")
    with changing(assessment.trial_id, by=user, reason=reason):
        scored, subject = scored_around(assessment), subject_of(assessment)
        if values.get("efficacy") in EFFICACIES:
            Settings(efficacy=values["efficacy"], control=scored.control())
        chosen = {
            each: choice_of(each)
            for each in scored.assessments
            if each == assessment or (every_date and subject_of(each) == subject)
        }
        for each, choice in chosen.items():
            if not _changed(choice, values):
                continue
            found = scored.values(each)
            if choice.transform in INVERTIBLE:
                transformed(scored.plots(found), choice.transform)
            if found:
                require_reason(assessment.trial, reason)
            saved(choice)
        return chosen[assessment]


def _changed(record: Model, values: Mapping[str, Any]) -> bool:
    """Sets the values, and says whether any is new."""
    new = {name: value for name, value in values.items() if getattr(record, name) != value}
    for name, value in new.items():
        setattr(record, name, value)
    return bool(new)
