"""Sign a trial, and amend it."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from frontend.signing_forms import ReasonForm, SignatureForm
from frontend.views.base import manager_page, user_of
from imaging.models import PhotoSet, Survey
from models_ml.models import ProposalSet
from models_ml.selectors.checklist import checklist, gaps_in
from models_ml.services.signing import sign
from trials.access import find, require
from trials.errors import InputError
from trials.models import (
    Application,
    Assessment,
    Conditions,
    Deviation,
    Signature,
    Treatment,
    Trial,
    User,
)
from trials.selectors.audit import chain_head
from trials.selectors.exclusions import exclusions_of
from trials.selectors.signing import meanings_open_to, signed_version, versions_of
from trials.services.amendments import amend

PAGES_OF_TRIAL = {Trial: "edit-trial", Conditions: "conditions", Treatment: "treatments"}
PAGES = {
    Application: "application",
    Assessment: "edit-assessment",
    Deviation: "deviation",
    PhotoSet: "photo-set",
    Survey: "survey",
}


def signing(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    rights = require(user, trial, "see_signing")
    if not rights.see_treatments:
        context = {"trial": trial, "signed": signed_version(trial)}
        return render(request, "frontend/signing_blind.html", context)
    form = SignatureForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            signature = sign(user=user, trial=trial, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"You have signed {signature.version}.")
            return redirect("signing", pk)
    page = _shown(user, trial, form.cleaned_data.get("shown") if form.is_bound else None)
    return render(request, "frontend/signing.html", {**page, "rights": rights, "form": form})


def _shown(user: User, trial: Trial, before: str | None) -> dict[str, Any]:
    """The head is read first, so a change while the page is made also stops the signature."""
    shown = chain_head(trial)
    trial.refresh_from_db()
    signed = signed_version(trial)
    checks = [] if signed else checklist(user, trial)
    gaps = gaps_in(checks)
    seen = trial.audit.filter(hash=before).first() if before and before != shown else None
    return {
        "trial": trial,
        "shown": shown,
        "changed_after": seen and seen.number,
        "signed": signed,
        "has_signed": signed and signed.signatures.filter(signer=user).exists(),
        "versions": versions_of(trial).reverse(),
        "open": [
            (check.topic, [(gap, _mending_page(trial, gap.about)) for gap in check.gaps])
            for check in checks
            if check.gaps
        ],
        "complete": [check.topic for check in checks if not check.gaps],
        "blocked": any(gap.blocks for gap in gaps),
        "meanings": [
            (meaning, Signature.Meaning(meaning).label, Signature.STATEMENTS[meaning])
            for meaning in meanings_open_to(user, trial)
        ],
        "exclusions": exclusions_of(trial),
        "scores": trial.scores.count(),
        "corrections": trial.scores.exclude(supersedes=None).count(),
        "assessments": trial.assessments.count(),
    }


def _mending_page(trial: Trial, about: Model | None) -> str:
    if about is None:
        return ""
    if isinstance(about, ProposalSet):
        return reverse("pot-gallery", args=[trial.pk, str(about.date)])
    if isinstance(about, Assessment) and about.method == Assessment.Method.DIGITAL:
        return _page_of_day(trial, about)
    if page := PAGES_OF_TRIAL.get(type(about)):
        return reverse(page, args=[trial.pk])
    return reverse(PAGES[type(about)], args=[about.pk])


def _page_of_day(trial: Trial, digital: Assessment) -> str:
    """A digital assessment has no form. It takes its growth stage from its survey or photos."""
    for model in (Survey, PhotoSet):
        if day := model.objects.filter(trial=trial, date=digital.date).first():
            page = PAGES[model] if digital.growth_stage else f"edit-{PAGES[model]}"
            return reverse(page, args=[day.pk])
    return reverse("trial", args=[trial.pk])


def amendment(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    return manager_page(
        request,
        trial,
        ReasonForm,
        partial(amend, trial=trial),
        then=reverse("trial", args=[pk]),
        heading="Amend the trial",
        note="This unlocks the scores and records. The signed version stays, with its files. "
        "Exports say DRAFT until the next version is signed.",
        button="Reopen",
    )


urlpatterns = [
    path("trials/<int:pk>/signing/", signing, name="signing"),
    path("trials/<int:pk>/amend/", amendment, name="amend"),
]
