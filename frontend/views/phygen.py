"""A trial's phytotoxicity models, and the review of the scores that they propose."""

import datetime as dt
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.fit_report import agreement_chart, metrics_grid, stability_grid
from frontend.views.base import trial_context, user_of
from models_ml.models import FittedModel, Proposal
from models_ml.selectors import fitted as models
from models_ml.selectors.pot_days import changes_under, measured_days
from models_ml.selectors.proposed import Pot, galleries_of, phygen_job
from models_ml.services.pot_proposals import RECIPES
from trials.access import find, require
from trials.errors import InputError
from trials.models import Trial


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    rights = require(user, trial, "see_treatments")
    # The job is read first, or one that ends meanwhile would show as done, with no results.
    job, days = phygen_job(trial), measured_days(trial)
    galleries = galleries_of(trial, days)
    proposed = {gallery.proposal_set.date for gallery in galleries}
    in_use = {gallery.proposal_set.fitted_id for gallery in galleries}
    seen = models.fitted_dates(trial)

    def open_to(frozen: Any) -> list[Any]:
        fitted_on = seen.get(frozen.file.sha256, ())
        return [day for day in days if day.kind == frozen.kind and day.date not in fitted_on]

    kinds = dict.fromkeys(day.kind for day in days)
    context = {
        **trial_context(trial, rights),
        "job": job,
        "galleries": galleries,
        "waiting": next((each for each in galleries if each.waiting and not each.changes), None),
        "unscored": [day for day in days if day.date not in proposed],
        "proposed": proposed,
        "kinds": {kind: [day for day in days if day.kind == kind] for kind in kinds},
        "rated": any(day.rated for day in days),
        "recipes": RECIPES,
        "fits": [
            (fitted, fitted.pk in in_use, changes_under(fitted.basis, days))
            for fitted in models.fitted_models(trial)
        ],
        "frozen": [(each, open_to(each)) for each in models.frozen_at_hand(user, trial)],
    }
    return render(request, "frontend/phygen.html", context)


def fit_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    fitted = find(user, FittedModel, pk)
    trial = fitted.trial
    rights = require(user, trial, "see_treatments")
    try:
        model = models.model_in(fitted.file)
    except InputError as error:
        raise Http404 from error
    points, sets = models.points_of(fitted), list(fitted.proposal_sets.all())
    doubted = models.disagreements(points)
    context = {
        **trial_context(trial, rights),
        "fitted": fitted,
        "model": model,
        "sets": sets,
        "in_use": models.is_in_use(fitted),
        "changes": changes_under(fitted.basis, measured_days(trial)),
        "rival": models.rival_of(fitted),
        "frozen": trial.frozen_models.filter(file=fitted.file).first(),
        "metrics": metrics_grid(model.validation),
        "stability": stability_grid(model.validation),
        "chart": agreement_chart(points, doubted, request.path),
        "doubted": doubted,
    }
    return render(request, "frontend/fit.html", context)


def gallery_page(request: HttpRequest, pk: int, date: str) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    rights = require(user, trial, "see_photos")
    job = phygen_job(trial)
    galleries = {each.proposal_set.date: each for each in galleries_of(trial, measured_days(trial))}
    try:
        gallery = galleries[dt.date.fromisoformat(date)]
    except (KeyError, ValueError) as error:
        raise Http404 from error
    context = {
        **trial_context(trial, rights),
        "job": job,
        "gallery": gallery,
        "galleries": galleries.values(),
        "following": next((g for g in galleries.values() if g.waiting and g is not gallery), None),
    }
    return render(request, "frontend/pot_gallery.html", context)


def proposal_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The picture and the mask that a score rests on, whatever has become of the mask since."""
    user = user_of(request)
    proposal = find(user, Proposal.objects.filter(prediction__isnull=False), pk)
    context = {
        "trial": proposal.trial,
        "rights": require(user, proposal.trial, "see_photos"),
        "proposal": proposal,
        "measurement": proposal.measurement,
        "pot": Pot(proposal, None, proposal.measurement),
    }
    return render(request, "frontend/proposal.html", context)
