"""Correct a score, exclude a plot, and take it back in."""

import uuid
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from frontend.signing_forms import CorrectionForm, ExclusionForm, ReasonForm
from frontend.views.base import manager_page, user_of
from trials.access import find
from trials.models import Exclusion, Score, Trial
from trials.services.corrections import correct_score
from trials.services.exclusions import exclude_plot, undo_exclusion


def correction(request: HttpRequest, pk: uuid.UUID) -> HttpResponse:
    score = find(user_of(request), Score, pk)
    return manager_page(
        request,
        score.trial,
        CorrectionForm,
        partial(correct_score, score=score),
        then=reverse("results", args=[score.assessment_id]) + f"#plot-{score.unit}",
        initial={"kind": score.assessment.variable.kind},
        heading=f"Correct {score.trial.unit_kind} {score.unit}",
        note=f"{score.assessment}: “{score}”, by {score.rater_name or score.reviewer}. "
        "That score stays on record, struck through, and the new one names you.",
    )


def new_exclusion(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    return manager_page(
        request,
        trial,
        ExclusionForm,
        partial(exclude_plot, trial=trial),
        then=_page_of,
        initial=request.GET.dict() | {"trial": trial},
        heading=f"Exclude a {trial.unit_kind}",
        note="Its scores stay on record, and no analysis or model fit uses them.",
        button="Exclude",
    )


def end_exclusion(request: HttpRequest, pk: int) -> HttpResponse:
    exclusion = find(user_of(request), Exclusion, pk)
    return manager_page(
        request,
        exclusion.trial,
        ReasonForm,
        partial(undo_exclusion, exclusion=exclusion),
        then=_page_of,
        heading=f"Take {exclusion.trial.unit_kind} {exclusion.unit} back in",
        note=f"Excluded from {exclusion.assessment or 'the whole trial'}: {exclusion.reason}",
    )


def _page_of(exclusion: Exclusion) -> str:
    if exclusion.assessment_id:
        return reverse("results", args=[exclusion.assessment_id])
    return reverse("signing", args=[exclusion.trial_id])


urlpatterns = [
    path("scores/<uuid:pk>/correct/", correction, name="correct-score"),
    path("trials/<int:pk>/exclusions/new/", new_exclusion, name="new-exclusion"),
    path("exclusions/<int:pk>/undo/", end_exclusion, name="undo-exclusion"),
]
