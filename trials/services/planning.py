"""Create a trial, and correct its details."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from trials.access import require
from trials.crops import canonical, code_of
from trials.design.factors import checked_factors
from trials.design.layout import MAX_TREATMENTS, new_seed
from trials.design.plan import Plan
from trials.design.recognition import Placed, recognise, settled
from trials.design.treatments import TreatmentPlan, checked_treatments, units_in, with_control
from trials.eppo import TARGETS, code_named, search
from trials.errors import InputError
from trials.models import Application, Membership, Role, Timing, Trial, Unit, User
from trials.models.plan import eppo_code
from trials.services.applications import days_later, update_application
from trials.services.assessments import add_assessment
from trials.services.changes import changing, require_reason, saved, validated
from trials.services.treatments import add_treatments, rewrite_treatments

UNSAID: Any = object()


def create_trial(
    *,
    user: User,
    application_date: dt.date,
    control: int | None = UNSAID,
    seed: int | None = None,
    **details: Any,
) -> Trial:
    """`details` are fields of `Plan` and of `Trial`. A treatment may be just its name.

    `control` is the untreated control's number; of plain names, it is the first unless said.
    The creator can manage, rate and review the trial, so that one person can run it alone.
    """
    given = {each.name: details.pop(each.name) for each in fields(Plan) if each.name in details}
    plan = Plan.of(given)
    if control is UNSAID and given["treatments"] and isinstance(given["treatments"][0], str):
        control = 1
    if control is not UNSAID:
        marked = with_control(dict(enumerate(plan.treatments, 1)), control)
        plan = replace(plan, treatments=tuple(marked.values()))
    plan = plan.checked()
    seed = new_seed() if seed is None else seed
    units = [
        Placed(plot.label, plot.treatment_number, plot.row, plot.column, str(plot.block or ""))
        for plot in plan.layout(seed)
    ]
    details |= {"seed": seed, "design": plan.design, "factors": list(plan.factors)}
    with changing(None, by=user):
        trial = _stored(user, details, dict(enumerate(plan.treatments, 1)), units)
        _schedule(user, trial, plan, application_date)
    return trial


def create_trial_from_layout(
    *,
    user: User,
    units: Sequence[Placed],
    treatments: Mapping[int, TreatmentPlan],
    application_date: dt.date,
    factors: Sequence[str] = (),
    planned: str = "",
    **details: Any,
) -> Trial:
    """For a layout made elsewhere, whose design is worked out. `treatments` are by number.

    Units may come without positions, and rates in units that are not known here. `planned`
    is the design that the source names, and counts only if the layout bears it out.
    """
    units = settled(units, planned)
    used = {unit.treatment_number for unit in units}
    if unknown := used - treatments.keys():
        raise InputError(f"The layout has treatment {min(unknown)}, which is not in the list.")
    if len(used) > MAX_TREATMENTS:
        raise InputError(f"There are {len(used)} treatments; the limit is {MAX_TREATMENTS}.")
    own_units = units_in(treatments.values())
    checked = checked_treatments({n: treatments[n] for n in sorted(used)}, "A", own_units)
    levels = {number: treatment.levels for number, treatment in checked.items()}
    details["factors"] = checked_factors("", factors, levels.values())
    details["design"] = recognise(units, levels, planned)
    with changing(None, by=user):
        trial = _stored(user, details, checked, units)
        saved(Application(trial=trial, name="A", date=application_date))
    return trial


def update_trial(*, user: User, trial: Trial, reason: str = "", **changes: Any) -> Trial:
    """Takes the fields of `Trial`, `application_date`, `control` and the `treatments`' names."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user, reason=reason):
        trial.refresh_from_db()
        require_reason(trial, reason)
        if date := changes.pop("application_date", None):
            first = trial.applications.earliest("name")
            update_application(user=user, application=first, date=date, reason=reason)
        if changes.keys() & {"treatments", "control"}:
            _rename(trial, changes.pop("treatments", None), changes.pop("control", UNSAID))
        other_crop = canonical(changes.get("crop", trial.crop)) != canonical(trial.crop)
        if other_crop and trial.scores.filter(rater=None).exists():
            raise InputError("The crop cannot change: photos have been accepted for this one.")
        return saved(described(trial, changes))


def described(trial: Trial, details: Mapping[str, Any]) -> Trial:
    for field, value in details.items():
        if field in ("crop", "target") and value != getattr(trial, field):
            value = _code(field, value)
        setattr(trial, field, value)
    return trial


def _code(field: str, text: str) -> str:
    code = code_named(code_of(text) if field == "crop" else text)
    if code and not re.match(eppo_code.regex, code):
        kinds = ("crop",) if field == "crop" else TARGETS
        near = [f"{each.name} ({each.code})" for each in search(text) if each.kind in kinds]
        advice = f"Did you mean {' or '.join(near[:3])}?" if near else "It has 5 or 6 letters."
        raise InputError(f"Choose the {field} from the list, or give its EPPO code. {advice}")
    return code


def _stored(
    user: User,
    details: Mapping[str, Any],
    treatments: Mapping[int, TreatmentPlan],
    units: Iterable[Placed],
) -> Trial:
    trial = saved(described(Trial(organisation=user.organisation), details))
    roles = (Role.MANAGER, Role.RATER, Role.REVIEWER)
    Membership.objects.bulk_create(Membership(trial=trial, user=user, role=r) for r in roles)
    rows = add_treatments(trial, treatments)
    Unit.objects.bulk_create(
        validated(
            Unit(
                trial=trial,
                label=unit.label,
                external_id=unit.external_id,
                block=unit.block,
                incomplete_block=unit.incomplete_block,
                row=unit.position[0],
                column=unit.position[1],
                treatment=rows[unit.treatment_number],
            ),
            of=f"Plot {unit.label[:50]}",
        )
        for unit in units
    )
    return trial


def _schedule(user: User, trial: Trial, plan: Plan, first_date: dt.date) -> None:
    dates = {}
    for name, application in zip(plan.letters, plan.applications, strict=True):
        dates[name] = days_later(first_date, application.days_after_first)
        saved(Application(trial=trial, name=name, date=dates[name], **vars(application)))
    for each in plan.assessments:
        for days in each.days_after:
            assessment = add_assessment(
                user=user,
                trial=trial,
                variable=each.as_scale(),
                date=days_later(dates[each.application], days),
                application=each.application,
                subsamples=each.subsamples,
                method=each.method,
                target=each.target,
                part=each.part,
            )
            Timing.objects.create(trial=trial, assessment=assessment, days_after=days)


def _rename(trial: Trial, names: Sequence[str] | None, control: int | None) -> None:
    plans = {row.number: row.as_plan() for row in trial.treatments.prefetch_related("components")}
    if names is not None:
        if len(names) != len(plans):
            raise InputError(f"The layout has {len(plans)} treatments, so give {len(plans)} names.")
        plans = {n: replace(plans[n], name=name) for n, name in zip(plans, names, strict=True)}
    # A trial can have several controls, and naming the first again must not unmark the rest.
    if control not in (UNSAID, next((n for n in plans if plans[n].is_control), None)):
        plans = with_control(plans, control)
    rewrite_treatments(trial, plans, trial.factors)
