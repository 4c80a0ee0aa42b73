"""Assessments, their scores and their results."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Reason, Shape, flat, text
from trials.access import rights_of
from trials.errors import InputError
from trials.models import Assessment, Score, Trial, Variable
from trials.models.scores import MAX_NOTE, QUALIFIERS
from trials.selectors.scores import blind_reason, results_of, scores_for
from trials.services.assessments import add_assessment, remove_assessment, update_assessment
from trials.services.scores import Entry, record_scores
from trials.variables import COMMON, MAX_CHOICES, MAX_TEXT, Kind

MAX_ENTRIES = 20_000


class Day(Shape):
    date = serializers.DateField()
    growth_stage = text(20)


class DayChange(Day, Reason):
    pass


@extend_schema_field({"oneOf": [{"enum": [*COMMON, "other"]}, {"type": "integer"}]})
class VariableChoice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        return data if type(data) is int else super().to_internal_value(data)


class NewAssessment(Day):
    variable = VariableChoice([*COMMON, "other"], help_text="Or the id of one of the trial's.")
    subsamples = serializers.IntegerField(required=False)
    method = serializers.ChoiceField(["visual", "measured"], required=False)
    application = text(20)
    target = text(100)
    part = text(50)
    timing = text(50)
    external_id = text(200)
    name = text(200)
    unit = text(30)
    code = text(10)
    description = text(1000)
    kind = serializers.ChoiceField([kind.value for kind in Kind], required=False)
    minimum = Number(required=False, allow_null=True)
    maximum = Number(required=False, allow_null=True)
    step = Number(required=False, allow_null=True)
    whole = serializers.BooleanField(required=False)
    values = serializers.ListField(child=Number(), max_length=MAX_CHOICES, required=False)
    labels = serializers.ListField(
        child=serializers.CharField(), max_length=MAX_CHOICES, required=False
    )


class VariableOut(serializers.ModelSerializer[Variable]):
    class Meta:
        model = Variable
        fields = [
            *("id", "code", "name", "unit", "kind", "minimum", "maximum", "whole", "step"),
            *("values", "labels", "description", "external_id"),
        ]


class AssessmentOut(serializers.ModelSerializer[Assessment]):
    variable = VariableOut()
    application = serializers.CharField(source="application.name")

    class Meta:
        model = Assessment
        fields = [
            *("id", "trial", "title", "variable", "date", "application", "daa", "growth_stage"),
            *("method", "subsamples", *QUALIFIERS),
        ]


class Assessments(Endpoint):
    @extend_schema(responses=AssessmentOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The trial's assessments, visual and digital."""
        assessments = self.find(Trial).assessments.select_related("variable", "application")
        return Response(AssessmentOut(assessments, many=True).data)

    @extend_schema(request=NewAssessment, responses={201: AssessmentOut})
    def post(self, request: Request, pk: int) -> Response:
        """Add an assessment. The variable `other` takes the fields from `name` on."""
        trial = self.find(Trial)
        assessment = add_assessment(user=self.user, trial=trial, **self.read(NewAssessment))
        return Response(AssessmentOut(assessment).data, 201)


class OneAssessment(Endpoint):
    @extend_schema(request=DayChange, responses=AssessmentOut)
    def put(self, request: Request, pk: int) -> Response:
        """Correct the date and growth stage."""
        assessment = self.find(Assessment)
        update_assessment(user=self.user, assessment=assessment, **self.read(DayChange))
        return Response(AssessmentOut(assessment).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove an assessment that has no scores."""
        remove_assessment(user=self.user, assessment=self.find(Assessment))
        return Response(status=204)


class EntryIn(Shape):
    id = serializers.UUIDField(required=False, help_text="Give one, so that a retry is harmless.")
    plot = serializers.CharField(max_length=50)
    subsample = serializers.IntegerField(required=False)
    value = Number(required=False, allow_null=True)
    missing_reason = text(500)
    observed_at = serializers.DateTimeField(required=False)
    supersedes = serializers.UUIDField(required=False, allow_null=True)
    correction_reason = text(500)
    note = text(MAX_NOTE)
    text = text(MAX_TEXT)


class ScoreOut(serializers.ModelSerializer[Score]):
    plot = serializers.CharField(source="unit.label")
    rater = serializers.CharField(source="rater.username", allow_null=True)
    reviewer = serializers.CharField(source="reviewer.username", allow_null=True)
    source_sha256 = serializers.CharField(
        source="source.sha256", allow_null=True, help_text="Of the file that it was imported from."
    )
    superseded = serializers.BooleanField(default=False)

    class Meta:
        model = Score
        fields = [
            *("id", "plot", "subsample", "value", "missing_reason", "rater", "job", "reviewer"),
            *("evidence", "observed_at", "superseded", "supersedes", "correction_reason"),
            *("text", "note", "outside_rater", "source_sha256", "source_row"),
        ]


class Scores(Endpoint):
    @extend_schema(responses=ScoreOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Scores with their history. A rater gets only their own."""
        assessment = self.find(Assessment)
        return Response(self._told(assessment, flat(ScoreOut, scores_for(self.user, assessment))))

    @extend_schema(request=EntryIn(many=True), responses={201: ScoreOut(many=True)})
    def post(self, request: Request, pk: int) -> Response:
        """Record a list of your scores: all of them, or none."""
        assessment = self.find(Assessment)
        entries = [Entry(**e) for e in self.read(EntryIn, many=True, max_length=MAX_ENTRIES)]
        scores = record_scores(user=self.user, assessment=assessment, entries=entries)
        return Response(self._told(assessment, ScoreOut(scores, many=True).data), 201)

    def _told(self, assessment: Assessment, rows: Any) -> Any:
        if not rights_of(self.user, assessment.trial).see_treatments:
            for row in rows:
                row["correction_reason"] = blind_reason(row["correction_reason"])
        return rows


class ResultsOut(Shape):
    values = serializers.DictField(child=Number(), help_text="By plot.")
    analysis = serializers.DictField(allow_null=True, help_text="As `phytoscore analyse --json`.")
    no_analysis = serializers.CharField(help_text="Why `analysis` is null.")


class AssessmentResults(Endpoint):
    @extend_schema(responses=ResultsOut)
    def get(self, request: Request, pk: int) -> Response:
        """Each plot's value, the ANOVA, and the means with their letters."""
        results = results_of(self.user, self.find(Assessment))
        return Response(
            vars(results) | {"analysis": results.analysis and results.analysis.as_json()}
        )


class ChartOptions(Shape):
    narrow = serializers.BooleanField(default=False, help_text="For a phone's width.")


class Chart(FileEndpoint):
    @extend_schema(
        parameters=[ChartOptions], responses={(200, "image/svg+xml"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The means with their intervals and letters."""
        from trials.reports.chart import means_chart

        assessment = self.find(Assessment)
        results = results_of(self.user, assessment)
        if results.analysis is None:
            raise InputError(results.no_analysis)
        options = ChartOptions().run_validation(request.query_params)
        chart = means_chart(results.analysis, assessment.title, **options)
        return HttpResponse(chart, content_type="image/svg+xml")
