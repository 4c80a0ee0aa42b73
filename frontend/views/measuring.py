"""A day's measured pots, and the mask of one. The blind may see both pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from frontend.api.measurements import strokes_json
from frontend.views.base import trial_context, user_of
from imaging.models import Measurement, PhotoSet, Reconstruction, Survey
from imaging.selectors.channels import usual_bands
from imaging.selectors.measured import (
    Measured,
    all_sets,
    changes_to,
    latest_of,
    measured_in,
    set_in_use,
)
from imaging.selectors.standing import standing_of
from imaging.selectors.surveys import MEASURING, jobs_of
from trials.access import find, require
from trials.errors import InputError

MOST_TELLING = ("area", "cover", "count")


def measuring_steps(day: Survey | PhotoSet) -> dict[str, Any]:
    """The context of `parts/measure_step.html`."""
    from imaging.vegetation.masks import METHODS

    way = "survey" if isinstance(day, Survey) else "photos"
    start = reverse(f"api:measure-{way}", args=[day.pk])
    return {
        "standing": standing_of(day),
        "masks": METHODS,
        "start_measuring": start,
        "bands": isinstance(day, Survey) and bands_to_confirm(day.reconstructions.last()),
    }


def bands_to_confirm(result: Reconstruction | None) -> str:
    """For `parts/bands.html`. Only another program's file can be wrong about its channels."""
    imported = result and result.source == Reconstruction.Source.IMPORT
    try:
        return ", ".join(usual_bands(result)) if result and imported else ""
    except InputError:
        return ""


def set_page(request: HttpRequest, pk: int) -> HttpResponse:
    """It shows the day's latest set, so that it can renew itself when a job ends."""
    user = user_of(request)
    asked = find(user, all_sets(), pk)
    rights = require(user, asked.trial, "see_photos")
    among = set_in_use(asked.day) or asked
    pots = measured_in([among])
    valued = {pot.unit.label for pot in pots}
    notes = [note for note in pots[0].measurement.notes if _on_all(note, pots)]
    context = {
        **trial_context(asked.trial, rights),
        "among": among,
        "pots": [(pot, [n for n in pot.measurement.notes if n not in notes]) for pot in pots],
        "notes": notes,
        "changes": changes_to(among, pots),
        "absent": [unit.label for unit in asked.trial.units.all() if unit.label not in valued],
        "job": jobs_of(among.day, MEASURING).last(),
    }
    return render(request, "frontend/measurement_set.html", context)


def _on_all(note: str, pots: list[Measured]) -> bool:
    return all(note in pot.measurement.notes for pot in pots)


def mask_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The pot as it was last measured. `?next=` is where *Done* leads."""
    from imaging.vegetation.labels import describe

    user = user_of(request)
    asked = find(user, Measurement, pk)
    page = trial_context(asked.trial, require(user, asked.trial, "see_photos"))
    try:
        latest, current = latest_of(asked), True
    except InputError:
        latest, current = asked, False
    among = latest.measurement_set
    pots = measured_in([among])
    place = [pot.unit for pot in pots].index(asked.unit)
    pot = pots[place]
    values, has_mask = pot.predictors, not pot.missing_reason and among.mask != "none"
    names = sorted(values, key=lambda name: name not in MOST_TELLING)
    done = request.GET.get("next", "")
    if not (done.startswith("/") and url_has_allowed_host_and_scheme(done, None)):
        done = ""
    context = {
        **page,
        "among": among,
        "asked": asked,
        "pot": pot,
        "state": strokes_json(pot.measurement),
        "figures": [(*describe(name), values[name]) for name in names],
        "editable": page["rights"].review and current and has_mask,
        "others_stale": any(other.changes for other in pots if other != pot),
        "place": place + 1,
        "total": len(pots),
        "previous": pots[place - 1] if place else None,
        "following": next(iter(pots[place + 1 :]), None),
        "next": done,
    }
    return render(request, "frontend/mask.html", context)
