"""Importing a file, and the page of a trial's files."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path, reverse

from frontend.import_form import MAX_SHOWN, ImportForm
from frontend.layout_map import layout_map
from frontend.views.base import trial_context, user_of
from trials.access import find, require, rights_of
from trials.design.treatments import tidy
from trials.errors import InputError
from trials.models import Assessment, Trial
from trials.selectors.exclusions import exclusions_of
from trials.selectors.layout import design_summary
from trials.selectors.sheets import imports_of
from trials.services.sheet_import import DETAILS, Answers, Outcome, import_scores, import_trial
from trials.sheets.roles import ROLES, role_name
from trials.sheets.table import MAX_BYTES, read_bytes
from trials.sheets.telling import FORMATS, counts_of

PAGE = 60
FIRST_SCORES = 8


def import_page(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """The browser keeps the file and sends it with each answer, so that nothing waits here."""
    user = user_of(request)
    trial = None if pk is None else find(user, Trial, pk)
    if trial:
        require(user, trial, "manage")
    if request.method != "POST":
        return render(request, "frontend/import.html", {"trial": trial, "max_bytes": MAX_BYTES})
    form, store = ImportForm(request.POST), "store" in request.POST
    try:
        if "file" not in request.FILES:
            raise InputError("Choose a file.")
        file: Any = request.FILES["file"]
        answers = form.answers()
        given: Any = {"user": user, "name": file.name, "data": read_bytes(file), "store": store}
        if trial:
            outcome = import_scores(trial=trial, answers=answers, **given)
        else:
            outcome = import_trial(answers=answers, **given, **form.details())
    except InputError as error:
        return JsonResponse({"detail": str(error)}, status=400)
    if store and outcome.ready:
        messages.success(request, _done(file.name, outcome))
        return JsonResponse({"url": reverse("trial", args=[outcome.trial_id])})
    context = _preview(form, answers, outcome, trial)
    html = render_to_string("frontend/parts/import_preview.html", context, request)
    return JsonResponse({"html": html, "status": _status(outcome), "ready": outcome.ready})


def files_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    page = Paginator(imports_of(user, trial), PAGE).get_page(request.GET.get("page"))
    context = {**trial_context(trial, rights_of(user, trial)), "page": page}
    context["excluded"] = exclusions_of(trial).filter(undone_at=None)
    return render(request, "frontend/files.html", context)


def _changes(outcome: Outcome) -> str:
    counts = {
        "plot": len(outcome.new_plots),
        "new assessment": sum(len(placement.new) for placement in outcome.placements),
        "new variable": outcome.new_variables,
        "new score": outcome.added,
        "correction": outcome.corrected,
    }
    told = [f"{n:,} {thing}{'s' * (n > 1)}" for thing, n in counts.items() if n]
    return ", ".join(told) or "no new scores"


def _status(outcome: Outcome) -> str:
    if count := len(outcome.errors):
        return f"{count:,} error{'s' * (count > 1)}. Nothing is stored until all are mended."
    if outcome.questions:
        return next(iter(outcome.questions.values()))
    if not outcome.changes:
        return "The trial has all of this already."
    same = f" {outcome.unchanged:,} scores are there already." if outcome.unchanged else ""
    return f"Ready: {_changes(outcome)}.{same}"


def _done(name: str, outcome: Outcome) -> str:
    if outcome.stored:
        return f"Imported {name}: {_changes(outcome)}."
    return f"Nothing changed: the trial has all of {name} already."


def _preview(
    form: ImportForm, answers: Answers, outcome: Outcome, trial: Trial | None
) -> dict[str, Any]:
    reading, plots = outcome.reading, outcome.new_plots
    suggested = {name: outcome.details.get(name) for name in DETAILS if not form.data.get(name)}
    shown = ImportForm(initial=form.cleaned_data | {k: v for k, v in suggested.items() if v})
    for name in suggested.keys() - {"unit_kind", "time_zone"}:
        shown.fields[name].widget.attrs["data-suggested"] = ""
    for name in outcome.questions.keys() & shown.fields.keys():
        shown.fields[name].widget.attrs["aria-invalid"] = "true"
    undated = sum(bool(placement.question) for placement in outcome.placements)
    rated = trial.assessments.exclude(method=Assessment.Method.DIGITAL) if trial else None
    context = {
        "form": shown,
        "outcome": outcome,
        "reading": reading,
        "kind": FORMATS[reading.format],
        "counts": {thing: n for thing, n in counts_of(reading).items() if n},
        "roles": {role: role_name(role) for role in ROLES},
        "columns": [
            (column, tidy(column.heading), answers.columns.get(tidy(column.heading)))
            for column in reading.columns[:MAX_SHOWN]
        ],
        "placements": [
            (placement, answers.variables.get(placement.variable.key))
            for placement in outcome.placements[:MAX_SHOWN]
        ],
        "assessments": list(rated.select_related("variable")) if rated is not None else [],
        "asks_date": undated > 1 or answers.date,
        "first_scores": [s for s in reading.scores[:1000] if not s.is_empty][:FIRST_SCORES],
        "details": [shown[name] for name in (*DETAILS, "design")] if outcome.details else [],
    }
    if plots and outcome.trial:
        context["map"] = layout_map(plots, unblinded=True)
        context["design"] = design_summary(outcome.trial, plots)
        context["treatments"] = sorted({plot.treatment for plot in plots}, key=lambda t: t.number)
    return context


urlpatterns = [
    path("trials/import/", import_page, name="import-trial"),
    path("trials/<int:pk>/import/", import_page, name="import-scores"),
    path("trials/<int:pk>/files/", files_page, name="files"),
]
