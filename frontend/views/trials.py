"""A trial's own pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from frontend.layout_map import layout_map
from frontend.next_step import next_step, signed_step
from frontend.plan_forms import EditTrialForm, NewTrialForm, new_trial_from
from frontend.pot_steps import pot_steps
from frontend.views.base import form_page, trial_context, user_of
from imaging.models import PhotoSet
from imaging.selectors.measured import sets_in_use
from imaging.selectors.standing import standings_of
from imaging.selectors.surveys import surveys_of
from models_ml.selectors.photos import photo_sets_with_progress
from models_ml.selectors.pot_days import measured_days
from models_ml.selectors.proposed import galleries_of
from models_ml.selectors.specimens import annotated_photos
from trials.access import find, require, rights_of
from trials.models import Trial
from trials.selectors.layout import design_summary, layout_origin, with_treatments
from trials.selectors.scores import assessments_with_progress
from trials.services.planning import create_trial, update_trial


def new_trial(request: HttpRequest) -> HttpResponse:
    def save(**values: Any) -> str:
        trial = create_trial(user=user_of(request), **new_trial_from(values))
        return reverse("trial", args=[trial.pk])

    page: dict[str, Any] = {
        "heading": "New trial",
        "button": "Create and randomise",
        "back": reverse("home"),
    }
    page["other_ways"] = [
        ("From a protocol", reverse("protocols")),
        ("Import a layout", reverse("import-trial")),
    ]
    return form_page(request, NewTrialForm, save, **page)


def edit_trial(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    require(user, trial, "manage")
    treatments = list(trial.treatments.all())
    initial = vars(trial) | {
        "treatments": "\n".join(treatment.name for treatment in treatments),
        "control": next((t.number for t in treatments if t.is_control), None),
        "application_date": trial.applications.earliest("name").date,
    }

    back = reverse("trial", args=[pk])

    def save(unit_kind: str, **values: Any) -> str:
        update_trial(user=user, trial=trial, unit_kind=unit_kind or trial.unit_kind, **values)
        return back

    note = "Keep the treatments in their order: each line stays with its plots."
    page: dict[str, Any] = {"trial": trial, "heading": "Edit", "note": note, "back": back}
    return form_page(request, EditTrialForm, save, initial=initial, **page)


def trial_home(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    roles = rights_of(user, trial)
    page = trial_context(trial, roles)
    rights, signed = page["rights"], page["signed"]
    units = with_treatments([trial])
    assessments = list(assessments_with_progress(user, trial))
    photo_sets = list(photo_sets_with_progress(trial)) if rights.see_photos else []
    surveys = surveys_of(trial) if rights.see_surveys else []
    pot_days: list[Any] = [*surveys, *(day for day in photo_sets if day.kind == PhotoSet.Kind.POTS)]
    sets = sets_in_use(trial) if rights.see_photos else []
    standings = standings_of(pot_days, sets)
    for day in pot_days:
        day.standing = standings[day]
    measured = [standings[each.day] for each in sets]
    days = measured_days(trial, (pot for each in measured for pot in each.measurements))
    galleries = galleries_of(trial, days) if sets else []
    scoring = pot_steps(trial, rights, days, galleries)
    context = {
        **page,
        "manages": roles.manage,
        "galleries": galleries,
        "measured": measured,
        "kinds": sorted({each.values for each in sets}),
        "plots": len(units),
        "application": trial.applications.earliest("name"),
        "map": layout_map(units, unblinded=rights.see_treatments),
        "assessments": assessments,
        "photo_sets": photo_sets,
        "has_plants": annotated_photos(trial).exists(),
        "surveys": surveys,
        "step": signed_step(user, signed, roles)
        if signed
        else next_step(trial, rights, len(units), assessments, photo_sets, surveys, scoring),
    }
    if rights.see_treatments:
        treatments = trial.treatments.prefetch_related("components")
        context |= {
            "treatments": [{"number": t.number, **vars(t.as_plan())} for t in treatments],
            "design": design_summary(trial, units),
            "origin": layout_origin(trial),
        }
    return render(request, "frontend/trial.html", context)
