"""Add an assessment, rate it, and read its results."""

from collections import defaultdict
from functools import partial
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from frontend.assessment_forms import AssessmentForm, assessment_from
from frontend.forms import EditDayForm
from frontend.layout_map import layout_map
from frontend.templatetags.frontend import number
from frontend.views import rating
from frontend.views.base import edit_page, form_page, trial_context, user_of
from frontend.views.statistics import checks_context
from models_ml.selectors.notes import notes_on
from trials.access import find, require
from trials.models import Assessment, Trial
from trials.selectors.exclusions import excluded_from
from trials.selectors.findings import details_in
from trials.selectors.layout import UnitRow
from trials.selectors.scored import scored_around
from trials.selectors.scores import scores_for
from trials.selectors.sheets import source_files
from trials.services.assessments import add_assessment, update_assessment

PLOTS_A_PAGE = 80


def new_assessment(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    require(user, trial, "manage")

    def save(**values: Any) -> str:
        add_assessment(user=user, trial=trial, **assessment_from(values))
        return reverse("trial", args=[pk])

    page: dict[str, Any] = {
        "trial": trial,
        "heading": "New assessment",
        "button": "Add the assessment",
    }
    initial = {"date": trial.today(), **request.GET.dict(), "trial": trial}
    return form_page(request, AssessmentForm, save, initial=initial, **page)


def edit_assessment(request: HttpRequest, pk: int) -> HttpResponse:
    assessment = find(user_of(request), Assessment, pk)
    return edit_page(
        request,
        assessment,
        EditDayForm,
        partial(update_assessment, assessment=assessment),
        then=reverse("trial", args=[assessment.trial_id]),
        heading=assessment.title,
        remove=not assessment.scores.exists() and reverse("api:assessment", args=[pk]),
    )


def rate(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    assessment = find(user, Assessment, pk)
    trial = assessment.trial
    require(user, trial, "rate")
    if assessment.method == Assessment.Method.DIGITAL:
        return redirect("trial", trial.pk)
    return rating.app(request)


def _page_of_plots(request: HttpRequest, listed: list[UnitRow]) -> "Page[UnitRow]":
    """`?at=plot-101` or `?at=treatment-3` chooses the page that has that row."""
    pages = Paginator(listed, PLOTS_A_PAGE, orphans=PLOTS_A_PAGE // 2)
    if at := "page" not in request.GET and request.GET.get("at"):
        for place, unit in enumerate(listed):
            if at in (f"plot-{unit.label}", f"treatment-{unit.treatment.number}"):
                return pages.get_page(1 + place // PLOTS_A_PAGE)
    return pages.get_page(request.GET.get("page"))


def results(request: HttpRequest, pk: int) -> HttpResponse:
    from trials.reports import results as printed

    user = user_of(request)
    assessment = find(user, Assessment.objects.select_related("variable", "application"), pk)
    trial = assessment.trial
    page = trial_context(trial, require(user, trial, "see_treatments"))
    scored = scored_around(assessment)
    found, extras = details_in(scored, assessment)
    units = sorted(scored.units, key=lambda unit: (unit.row, unit.column))
    listed = _page_of_plots(request, scored.units)
    ids = [unit.pk for unit in listed]
    scores = defaultdict(list)
    history = scores_for(user, assessment).filter(unit__in=ids)
    files = source_files(trial) if any(score.source_id for score in history) else {}
    for score in history:
        scores[score.unit_id].append((score, files.get(score.source_id or 0)))
    photos = defaultdict(list)
    for photo in assessment.photos.filter(unit__in=ids).select_related("rater"):
        photos[photo.unit_id].append(photo)
    texts = {label: number(value) for label, value in found.values.items()}
    context: dict[str, Any] = {
        **page,
        "editable": page["rights"].manage,
        "excluded": excluded_from(assessment),
        "assessment": assessment,
        "no_analysis": found.no_analysis,
        "map": layout_map(units, unblinded=True, texts=texts),
        "plots": [
            (unit, found.values.get(unit.label), scores[unit.pk], photos[unit.pk])
            for unit in listed
        ],
        "page": listed,
        "without_value": len(units) - len(found.values),
        **vars(notes_on(assessment, scored)),
    }
    context |= checks_context(assessment, units, found, extras)
    if analysis := found.analysis:
        numbers = {unit.treatment.name: unit.treatment.number for unit in units}
        context |= {
            "means": printed.means_grid(analysis, unit_kind=trial.unit_kind),
            "anchors": [f"treatment-{numbers[mean.treatment]}" for mean in analysis.means],
            "factors": printed.factor_tables(analysis, trial.unit_kind),
            "note": analysis.note,
            "anova": printed.anova_grid(analysis),
            "figures": printed.key_figures(analysis, trial.unit_kind),
            "remarks": list(printed.remarks(analysis, trial.unit_kind)),
        }
    return render(request, "frontend/results.html", context)
