"""Store a trial's treatments, and correct them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from trials.access import require
from trials.design.factors import checked_factors, grouped
from trials.design.kinds import KINDS
from trials.design.recognition import recognise
from trials.design.treatments import TreatmentPlan, checked_treatments, units_in
from trials.errors import InputError
from trials.models import Component, Treatment, Trial, User
from trials.selectors.layout import placed_units
from trials.services.changes import changing, require_reason, validated

FIELDS = ("name", "is_control", "is_reference", "levels")


def set_treatments(
    *,
    user: User,
    trial: Trial,
    treatments: Sequence[TreatmentPlan | Mapping[str, Any]],
    factors: Sequence[str] | None = None,
    reason: str = "",
) -> None:
    """One for each of the trial's, in the order of their numbers. Each stays with its plots."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user, reason=reason):
        trial.refresh_from_db()
        require_reason(trial, reason)
        numbers = list(trial.treatments.values_list("number", flat=True))
        if len(treatments) != len(numbers):
            raise InputError(f"The layout has {len(numbers)} treatments, so give {len(numbers)}.")
        plans = dict(zip(numbers, map(TreatmentPlan.of, treatments), strict=True))
        rewrite_treatments(trial, plans, trial.factors if factors is None else factors)
        trial.save()


def add_treatments(trial: Trial, plans: Mapping[int, TreatmentPlan]) -> dict[int, Treatment]:
    """`plans` are checked already. Call within `changing`."""
    rows = {n: _filled(Treatment(trial=trial, number=n), plan) for n, plan in plans.items()}
    Treatment.objects.bulk_create(rows.values())
    _add_components([(rows[number], plan) for number, plan in plans.items()])
    return rows


def rewrite_treatments(
    trial: Trial, plans: Mapping[int, TreatmentPlan], factors: Sequence[str]
) -> None:
    """Sets the trial's `factors` and `design` too, and leaves saving it to the caller."""
    rows = {row.number: row for row in trial.treatments.prefetch_related("components")}
    before = {number: row.as_plan() for number, row in rows.items()}
    units = units_in(before.values())
    plans = checked_treatments(plans, [each.name for each in trial.applications.all()], units)
    numbers = {row.name: number for number, row in rows.items()}
    for number, plan in plans.items():
        if numbers.get(plan.name, number) != number:
            raise InputError(
                f"“{plan.name}” is treatment {numbers[plan.name]}. "
                "Keep it in its place, or it would get another treatment's plots."
            )
    _set_factors(trial, plans, factors, was=before)
    Treatment.objects.bulk_update([_filled(rows[n], plan) for n, plan in plans.items()], FIELDS)
    changed = [(rows[n], plan) for n, plan in plans.items() if plan.products != before[n].products]
    trial.components.filter(treatment__in=[row for row, _ in changed]).delete()
    _add_components(changed)


def _set_factors(
    trial: Trial,
    plans: Mapping[int, TreatmentPlan],
    factors: Sequence[str],
    was: Mapping[int, TreatmentPlan],
) -> None:
    """Factors can be named afterwards, which is how a given layout becomes a split-plot."""
    levels = {number: plan.levels for number, plan in plans.items()}
    trial.factors = checked_factors("", factors, levels.values())
    # Respelling a level must not decide the design anew.
    if grouped([*levels.values()]) == grouped([was[number].levels for number in levels]):
        return
    given = trial.seed is None and trial.design != "latin"
    design = recognise(placed_units(trial), levels, "" if given else trial.design)
    if trial.design == "split-plot" != design and not given:
        raise InputError(
            f"With those levels the whole plots would fall apart, and the trial would become "
            f"{KINDS[design].name.lower()}."
        )
    trial.design, trial.planned_design = design, trial.planned_design and design


def _filled(row: Treatment, plan: TreatmentPlan) -> Treatment:
    row.name, row.levels = plan.name, list(plan.levels)
    row.is_control, row.is_reference = plan.is_control, plan.is_reference
    return validated(row, of=f"Treatment {row.number}")


def _add_components(treatments: Sequence[tuple[Treatment, TreatmentPlan]]) -> None:
    Component.objects.bulk_create(
        validated(
            Component(
                trial_id=row.trial_id,
                treatment=row,
                **asdict(dose) | {"ingredients": [asdict(each) for each in dose.ingredients]},
            ),
            of=f"Treatment {row.number}",
        )
        for row, plan in treatments
        for dose in plan.products
    )
