"""The table of means, a series of trials, and the choice of how to analyse."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.safestring import SafeString

from frontend.analysis_forms import ChoiceForm, PlanForm
from frontend.views.base import form_page, trial_context, user_of
from models_ml.selectors.photos import open_reviews
from trials.access import find, require, rights_of
from trials.models import Assessment, Trial
from trials.reports.findings import Column
from trials.selectors.analysis import Results
from trials.selectors.exclusions import exclusions_of
from trials.selectors.findings import Extras, findings_of
from trials.selectors.layout import UnitRow
from trials.selectors.scored import choice_of, plan_of
from trials.selectors.series import series_of, sibling_trials
from trials.services.analysis import choose_analysis, plan_analysis


def statistics(request: HttpRequest, pk: int) -> HttpResponse:
    from trials.reports.xy_charts import course_chart

    user = user_of(request)
    trial = find(user, Trial, pk)
    found = findings_of(user, trial)
    context = {
        **trial_context(trial, rights_of(user, trial)),
        "excluded": exclusions_of(trial).filter(undone_at=None),
        "siblings": sibling_trials(user, trial),
        "caveats": open_reviews(trial).items(),
        "courses": [(each, course_chart(each, found.treatments)) for each in found.courses],
        **_table_context(found.treatments, found.columns, linked=True),
    }
    return render(request, "frontend/statistics.html", context)


def series(request: HttpRequest, pk: int) -> HttpResponse:
    from trials.reports.chart import means_chart
    from trials.reports.results import anova_grid, remarks

    user = user_of(request)
    trial = find(user, Trial, pk)
    found = series_of(user, trial)
    details = [
        (each, means_chart(analysis, each.variable), anova_grid(analysis), list(remarks(analysis)))
        for each in found.columns
        if (analysis := each.analysis)
    ]
    context = {"trial": trial, "trials": found.trials, "details": details}
    context |= _table_context(found.treatments, found.columns, linked=False)
    return render(request, "frontend/series.html", context)


def edit_plan(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    require(user, trial, "manage")

    def save(**values: Any) -> str:
        plan_analysis(user=user, trial=trial, **values)
        return reverse("statistics", args=[pk])

    note = f"For every assessment. The design decides the model: {trial.kind.name.lower()}."
    page: dict[str, Any] = {"trial": trial, "heading": "Test and thresholds", "note": note}
    return form_page(request, PlanForm, save, initial=vars(plan_of(trial)), **page)


def edit_choice(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    assessment = find(user, Assessment, pk)
    require(user, assessment.trial, "manage")

    def save(**values: Any) -> str:
        choose_analysis(user=user, assessment=assessment, **values)
        return reverse("results", args=[pk])

    page: dict[str, Any] = {"trial": assessment.trial, "heading": "Scale and efficacy"}
    initial = vars(choice_of(assessment))
    return form_page(request, ChoiceForm, save, initial=initial, note=str(assessment), **page)


def checks_context(
    assessment: Assessment, units: Sequence[UnitRow], results: Results, extras: Extras
) -> dict[str, Any]:
    """What an assessment's results page shows below its analysis."""
    from trials.reports import panels
    from trials.reports.score_map import LEGEND, score_map, score_strips
    from trials.reports.xy_charts import residuals_chart

    analysis = results.analysis
    context: dict[str, Any] = {
        "panels": [
            *(panels.of_doses(each, assessment.title) for each in extras.doses),
            *map(panels.of_pairing, extras.pairings),
        ],
    }
    if analysis:
        context |= {
            "score_map": score_map(score_strips(units, results.values, analysis), assessment.title),
            "map_legend": LEGEND,
            "suspects": analysis.suspects,
            "residuals": analysis.residuals and residuals_chart(analysis),
        }
    return context


def _table_context(
    treatments: Mapping[int, str], columns: Sequence[Column], *, linked: bool
) -> dict[str, Any]:
    from trials.reports.summary import TreatmentLine, means_table

    table = means_table(treatments, columns)
    links = [linked and c.assessment and reverse("results", args=[c.assessment]) for c in columns]

    def cells(line: TreatmentLine) -> Iterator[str]:
        """A template would take ten times as long over a large table."""
        for entry, link in zip(line.entries, links, strict=True):
            mean = escape(entry.mean)
            if link:
                mean = f'<a href="{link}#treatment-{line.number}">{mean}</a>'
            if entry.efficacy:
                mean += f"<small>{escape(entry.efficacy)}</small>"
            yield f'<td class="r">{mean}</td><td class="letters">{escape(entry.letters)}</td>'

    body = [(line, SafeString("".join(cells(line)))) for line in table.body]
    return {"table": table, "columns": list(zip(columns, links, strict=True)), "body": body}


urlpatterns = [
    path("trials/<int:pk>/statistics/", statistics, name="statistics"),
    path("trials/<int:pk>/statistics/edit/", edit_plan, name="edit-analysis-plan"),
    path("trials/<int:pk>/series/", series, name="series"),
    path("assessments/<int:pk>/analysis/", edit_choice, name="edit-analysis-choice"),
]
