"""Measurements of pots: the job that makes them, their pictures, and a reviewer's strokes."""

from typing import Any

from django.http import FileResponse, Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, attached, ring, shown
from frontend.api.calibrations import bands_field
from frontend.api.media import JPEG
from frontend.api.photos import JobOut
from imaging.models import Measurement, MeasurementSet, PhotoSet, Survey
from imaging.selectors import measured
from imaging.selectors.predictor_tables import predictors_csv
from imaging.services.masks import MAX_STROKES, save_strokes
from imaging.services.measuring import measure_again, start_measuring
from trials.access import require
from trials.models import Trial

PICTURES = ("picture", "overlay")
CSV = {(200, "text/csv"): OpenApiTypes.STR}


class Masking(Shape):
    mask = serializers.CharField(max_length=20, default="auto", help_text="auto, otsu or none.")


class SurveyMasking(Masking):
    camera_values = serializers.BooleanField(default=False, help_text="Instead of reflectance.")
    bands = bands_field()


class MeasureSurvey(Endpoint):
    @extend_schema(request=SurveyMasking, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that masks and measures the linked outlines of the latest result."""
        job = start_measuring(user=self.user, day=self.find(Survey), **self.read(SurveyMasking))
        return Response(JobOut(job).data, 202)


class MeasurePhotos(Endpoint):
    @extend_schema(request=Masking, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that masks and measures a day's photos, one of each pot."""
        job = start_measuring(user=self.user, day=self.find(PhotoSet), **self.read(Masking))
        return Response(JobOut(job).data, 202)


class MeasuredOut(Shape):
    id = serializers.IntegerField()
    plot = serializers.CharField(source="unit.label")
    date = serializers.DateField()
    daa = serializers.IntegerField()
    values = serializers.ChoiceField(MeasurementSet.Values.choices)
    kind = serializers.CharField(help_text="Only pots of one kind can be compared.")
    predictors = serializers.DictField(child=serializers.FloatField(allow_null=True))
    missing_reason = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField(), source="measurement.notes")
    changes = serializers.ListField(child=serializers.CharField(), help_text="Any: it is stale.")


class MeasurementSetOut(serializers.ModelSerializer[MeasurementSet]):
    date = serializers.DateField(source="day.date")
    values = serializers.ChoiceField(MeasurementSet.Values.choices)

    class Meta:
        model = MeasurementSet
        fields = ["id", "date", "values", "mask", "method", "job", "reconstruction", "photo_set"]


class MeasurementSetDetail(MeasurementSetOut):
    changes = serializers.ListField(child=serializers.CharField(), help_text="Any: it is stale.")
    pots = MeasuredOut(many=True)

    class Meta(MeasurementSetOut.Meta):
        fields = [*MeasurementSetOut.Meta.fields, "changes", "pots"]


class MeasurementSets(Endpoint):
    @extend_schema(responses=MeasurementSetOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """What was last measured in each survey and in each day's photos of pots."""
        trial = self.find(Trial)
        require(self.user, trial, "see_photos")
        return Response(MeasurementSetOut(measured.sets_in_use(trial), many=True).data)


class OneMeasurementSet(Endpoint):
    @extend_schema(responses=MeasurementSetDetail)
    def get(self, request: Request, pk: int) -> Response:
        """The set with its pots in field order, as last refined."""
        among = self.find(measured.all_sets())
        require(self.user, among.trial, "see_photos")
        pots = measured.measured_in([among])
        vars(among).update(pots=pots, changes=measured.changes_to(among, pots))
        return Response(MeasurementSetDetail(among).data)


class MeasureAgain(Endpoint):
    @extend_schema(request=None, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Measure that day again in the same way. A reviewer may do this too."""
        job = measure_again(user=self.user, among=self.find(MeasurementSet))
        return Response(JobOut(job).data, 202)


def table(pots: list[measured.Measured], name: str) -> HttpResponse:
    return attached(HttpResponse(predictors_csv(pots), "text/csv; charset=utf-8"), name)


class TrialPredictors(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("values", str, enum=MeasurementSet.Values.values)],
        responses=CSV,
    )
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A row for each date and pot. If the days differ in their `values`, choose one."""
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        values = measured.one_kind_of_values(trial, request.query_params.get("values"))
        return table(measured.current_measurements(trial, values), f"predictors-{values}.csv")


class SetPredictors(FileEndpoint):
    @extend_schema(responses=CSV)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A row for each pot of the set."""
        among = self.find(measured.all_sets())
        require(self.user, among.trial, "see_treatments")
        name = f"predictors-{among.values}-{among.day.date}.csv"
        return table(measured.measured_in([among]), name)


class PotPicture(FileEndpoint):
    throttle_classes = []

    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=PICTURES)],
        responses=JPEG,
    )
    def get(self, request: Request, pk: int, name: str) -> FileResponse:
        """The pot alone, plain or with its mask. The blind may see it, and it never changes."""
        measurement = self.find(Measurement)
        require(self.user, measurement.trial, "see_photos")
        if name not in PICTURES or not (asset := getattr(measurement, name)):
            raise Http404("The pot has no such picture.")
        return shown(asset, "pot.jpg")


class StrokeShape(Shape):
    plant = serializers.BooleanField(help_text="False for what is not plant.")
    points = ring("In the coordinates of `bounds`.")
    radius = Number()
    everywhere = serializers.BooleanField(default=False, help_text="Teaches all pots of a survey.")


class StrokesIn(Shape):
    version = serializers.CharField(max_length=16)
    strokes = serializers.ListField(child=StrokeShape(), max_length=MAX_STROKES)


class StrokesOut(StrokesIn):
    measurement = serializers.IntegerField(help_text="The pot's latest.")
    bounds = serializers.ListField(
        child=Number(), allow_null=True, help_text="The picture's left, top, right and bottom."
    )
    predictors = serializers.DictField(child=serializers.FloatField(allow_null=True))


def strokes_json(measurement: Measurement) -> dict[str, Any]:
    return {
        "measurement": measurement.pk,
        "version": measured.strokes_version(measurement),
        "strokes": measurement.strokes,
        "bounds": measurement.bounds,
        "predictors": measurement.predictors,
    }


class MaskStrokes(Endpoint):
    @extend_schema(responses=StrokesOut)
    def get(self, request: Request, pk: int) -> Response:
        """The strokes and predictors of this pot as it was last measured on that day."""
        measurement = self.find(Measurement)
        require(self.user, measurement.trial, "see_photos")
        return Response(strokes_json(measured.latest_of(measurement)))

    @extend_schema(request=StrokesIn, responses=StrokesOut)
    def put(self, request: Request, pk: int) -> Response:
        """Replace the strokes and measure the pot again. 409 if `version` is not the latest."""
        measurement = self.find(Measurement)
        latest = save_strokes(user=self.user, measurement=measurement, **self.read(StrokesIn))
        return Response(strokes_json(latest))
