"""A trial's statistics as a whole, their charts, and the choice of how to analyse."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar

from django.http import Http404, HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Reason, Shape
from frontend.api.media import a_file
from trials.access import require
from trials.errors import InputError
from trials.models import Assessment, Trial
from trials.models.analysis import EFFICACY_CHOICES, TRANSFORM_CHOICES
from trials.reports.findings import Column
from trials.selectors.findings import details_of, findings_of
from trials.selectors.layout import with_treatments
from trials.selectors.scored import choice_of, plan_of
from trials.selectors.series import series_of
from trials.services.analysis import choose_analysis, plan_analysis
from trials.stats.settings import TESTS

T = TypeVar("T")
SVG = a_file("image/svg+xml")


class AnalysisPlanOut(Shape):
    test = serializers.ChoiceField(list(TESTS), required=False)
    leave_out_control = serializers.BooleanField(required=False)
    r2_above = Number(required=False)
    kappa_above = Number(required=False)
    accuracy_above = Number(required=False)


class AnalysisPlanChange(AnalysisPlanOut, Reason):
    pass


class AnalysisChoiceOut(Shape):
    transform = serializers.ChoiceField(TRANSFORM_CHOICES, required=False)
    efficacy = serializers.ChoiceField(EFFICACY_CHOICES, required=False)


class AnalysisChoiceChange(AnalysisChoiceOut, Reason):
    every_date = serializers.BooleanField(required=False)


def _objects(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text)


class StatisticsOut(Shape):
    columns = _objects("Each assessment with values, then each area under a course.")
    courses = _objects("Each with `title`, `days`, and the names of its `columns` and `area`.")


class SeriesOut(Shape):
    trials = serializers.ListField(child=serializers.IntegerField())
    columns = _objects("Each assessment that another of the trials has scored too.")


class FitsOut(Shape):
    doses = _objects("By product; `curve` is as `phytoscore dose-response --json`.")
    pairings = _objects("By rater or model; `agreement` is as `phytoscore agreement --json`.")


class Plan(Endpoint):
    @extend_schema(responses=AnalysisPlanOut)
    def get(self, request: Request, pk: int) -> Response:
        """The test of means, whether the control is in it, and the thresholds of agreement."""
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        return Response(AnalysisPlanOut(plan_of(trial)).data)

    @extend_schema(request=AnalysisPlanChange, responses=AnalysisPlanOut)
    def patch(self, request: Request, pk: int) -> Response:
        """Change them. Once there are scores, give a reason."""
        trial = self.find(Trial)
        plan = plan_analysis(user=self.user, trial=trial, **self.read(AnalysisPlanChange))
        return Response(AnalysisPlanOut(plan).data)


class Choice(Endpoint):
    @extend_schema(responses=AnalysisChoiceOut)
    def get(self, request: Request, pk: int) -> Response:
        """The assessment's transformation and efficacy, as chosen."""
        assessment = self.find(Assessment)
        require(self.user, assessment.trial, "see_treatments")
        return Response(AnalysisChoiceOut(choice_of(assessment)).data)

    @extend_schema(request=AnalysisChoiceChange, responses=AnalysisChoiceOut)
    def patch(self, request: Request, pk: int) -> Response:
        """Change them. Once it has values, give a reason."""
        assessment = self.find(Assessment)
        values = self.read(AnalysisChoiceChange)
        choice = choose_analysis(user=self.user, assessment=assessment, **values)
        return Response(AnalysisChoiceOut(choice).data)


class Statistics(Endpoint):
    @extend_schema(responses=StatisticsOut)
    def get(self, request: Request, pk: int) -> Response:
        """The columns of the table of means, each with its whole analysis."""
        found = findings_of(self.user, self.find(Trial))
        courses = [
            vars(each) | {"columns": [c.name for c in each.columns], "area": each.area.name}
            for each in found.courses
        ]
        return Response({"columns": list(map(_column, found.columns)), "courses": courses})


class Series(Endpoint):
    @extend_schema(responses=SeriesOut)
    def get(self, request: Request, pk: int) -> Response:
        """The trial analysed with those from its protocol whose treatments you may see."""
        found = series_of(self.user, self.find(Trial))
        trials = [trial.pk for trial in found.trials]
        return Response({"trials": trials, "columns": list(map(_column, found.columns))})


class Fits(Endpoint):
    @extend_schema(responses=FitsOut)
    def get(self, request: Request, pk: int) -> Response:
        """Dose-response curves, and the agreement of raters or of a model with them."""
        _, extras = details_of(self.user, self.find(Assessment))
        return Response(asdict(extras))


class CourseChart(FileEndpoint):
    @extend_schema(responses=SVG)
    def get(self, request: Request, pk: int, number: int) -> HttpResponse:
        """The means over time. Courses are numbered from 1."""
        from trials.reports.xy_charts import course_chart

        found = findings_of(self.user, self.find(Trial))
        chart = course_chart(_numbered(found.courses, str(number)), found.treatments)
        return HttpResponse(chart, content_type="image/svg+xml")


class CheckChart(FileEndpoint):
    @extend_schema(
        parameters=[
            OpenApiParameter("name", str, "path", description="map, residuals, dose-N, agreement-N")
        ],
        responses=SVG,
    )
    def get(self, request: Request, pk: int, name: str) -> HttpResponse:
        """One of an assessment's charts. N counts from 1 in the lists that `fits` gives."""
        return HttpResponse(self._drawn(self.find(Assessment), name), content_type="image/svg+xml")

    def _drawn(self, assessment: Assessment, name: str) -> str:
        from trials.reports.score_map import score_map, score_strips
        from trials.reports.xy_charts import agreement_chart, dose_chart, residuals_chart

        kind, _, number = name.partition("-")
        results, extras = details_of(self.user, assessment)
        if kind == "dose":
            return dose_chart(_numbered(extras.doses, number), assessment.title)
        if kind == "agreement":
            return agreement_chart(_numbered(extras.pairings, number))
        if name == "map":
            units = with_treatments([assessment.trial])
            return score_map(
                score_strips(units, results.values, results.analysis), assessment.title
            )
        if name != "residuals":
            raise Http404("The charts are map, residuals, dose-N and agreement-N.")
        if not (results.analysis and results.analysis.residuals):
            raise InputError(results.no_analysis or "The replicates do not vary.")
        return residuals_chart(results.analysis)


def _column(column: Column) -> dict[str, Any]:
    analysis = column.analysis and column.analysis.as_json()
    return asdict(replace(column, analysis=None)) | {"analysis": analysis}


def _numbered(items: Sequence[T], number: str) -> T:
    for at, item in enumerate(items, 1):
        if str(at) == number:
            return item
    raise Http404(f"There is no such chart. There are {len(items)} of this kind.")


ENDPOINTS = (
    ("trials/<int:pk>/statistics", Statistics, "statistics"),
    ("trials/<int:pk>/analysis", Plan, "analysis-plan"),
    ("trials/<int:pk>/series", Series, "series"),
    ("trials/<int:pk>/courses/<int:number>.svg", CourseChart, "course-chart"),
    ("assessments/<int:pk>/analysis", Choice, "analysis-choice"),
    ("assessments/<int:pk>/fits", Fits, "assessment-fits"),
    ("assessments/<int:pk>/charts/<slug:name>.svg", CheckChart, "check-chart"),
)
