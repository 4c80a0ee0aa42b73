"""A survey's control points, their marks in the photos, and its known distances."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Number, Shape, optional_number
from frontend.api.survey_files import SurveyFileOut
from imaging.models import KnownDistance, Survey, Target
from imaging.selectors.sightings import sightings_of
from imaging.services.control import (
    MAX_MARKS,
    Click,
    record_marks,
    remove_distance,
    remove_target,
    set_check,
    set_distance,
    set_target,
)
from imaging.services.surveys import set_target_side
from trials.access import require


class TargetShape(Shape):
    id = serializers.IntegerField(read_only=True)
    label = serializers.CharField(max_length=200)  # type: ignore[assignment]
    x = optional_number("Metres, in the survey's coordinates.")
    y = optional_number()
    z = optional_number()
    accuracy_xy_m = optional_number("A standard deviation. Estimated if null.")
    accuracy_z_m = optional_number()
    is_check = serializers.BooleanField(read_only=True)


class DistanceShape(Shape):
    id = serializers.IntegerField(read_only=True)
    start = serializers.CharField(max_length=200, help_text="A label, or a coded target's number.")
    end = serializers.CharField(max_length=200)
    metres = Number()
    accuracy_m = optional_number()


class TargetSide(Shape):
    target_side_m = Number(allow_null=True, help_text="Of the printed ArUco targets' black square.")


class ControlOut(TargetSide):
    crs = serializers.CharField(help_text="From the control file. Empty for local coordinates.")
    targets = TargetShape(many=True)
    distances = DistanceShape(many=True)


class SurveyControl(Endpoint):
    @extend_schema(responses=ControlOut)
    def get(self, request: Request, pk: int) -> Response:
        """All that ties the survey to the ground, from files or typed."""
        survey = self.find(Survey)
        require(self.user, survey.trial, "see_surveys")
        return Response(ControlOut(survey).data)

    @extend_schema(request=TargetSide, responses=ControlOut)
    def put(self, request: Request, pk: int) -> Response:
        """Give the size of the printed targets, which is enough for scale."""
        survey = set_target_side(user=self.user, survey=self.find(Survey), **self.read(TargetSide))
        return Response(ControlOut(survey).data)


class Targets(Endpoint):
    @extend_schema(request=TargetShape, responses={201: TargetShape})
    def post(self, request: Request, pk: int) -> Response:
        """Add a control point, or correct the coordinates of the one with this label."""
        target = set_target(user=self.user, survey=self.find(Survey), **self.read(TargetShape))
        return Response(TargetShape(target).data, 201)


class Place(Shape):
    x = Number()
    y = Number()


class PlacedMark(Place):
    id = serializers.UUIDField()


class Sighting(Shape):
    photo = SurveyFileOut()
    mark = PlacedMark(allow_null=True, help_text="Clicked, or from a control file.")
    found = Place(allow_null=True, help_text="Where the last alignment found a coded target.")
    predicted = Place(allow_null=True, help_text="From two or more marks in aligned photos.")
    wrong = serializers.CharField(allow_null=True, help_text="Why the mark was left out.")


class Check(Shape):
    is_check = serializers.BooleanField()


class OneTarget(Endpoint):
    @extend_schema(responses=Sighting(many=True), operation_id="targets_sightings")
    def get(self, request: Request, pk: int) -> Response:
        """Where the target is marked, found or predicted in each photo."""
        target = self.find(Target)
        require(self.user, target.trial, "see_surveys")
        return Response(Sighting(sightings_of(target), many=True).data)

    @extend_schema(request=Check, responses=TargetShape)
    def put(self, request: Request, pk: int) -> Response:
        """Make it a check point, which is kept out of the adjustment, or a control point."""
        target = set_check(user=self.user, target=self.find(Target), **self.read(Check))
        return Response(TargetShape(target).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove the point and its marks."""
        remove_target(user=self.user, target=self.find(Target))
        return Response(status=204)


class ClickShape(Shape):
    id = serializers.UUIDField(required=False, help_text="With one, sending it again is harmless.")
    label = serializers.CharField(max_length=200)  # type: ignore[assignment]
    image = serializers.CharField(max_length=200)
    x = Number(allow_null=True, help_text="Pixels as stored. Null takes the mark away.")
    y = Number(allow_null=True)
    supersedes = serializers.UUIDField(
        required=False, allow_null=True, help_text="The mark that is there now, if any."
    )


class Marks(Endpoint):
    @extend_schema(request=ClickShape(many=True), responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Set, move or take away marks: all of the list, or none."""
        survey, rows = self.find(Survey), self.read(ClickShape, many=True, max_length=MAX_MARKS)
        record_marks(user=self.user, survey=survey, clicks=[Click(**row) for row in rows])
        return Response(status=204)


class Distances(Endpoint):
    @extend_schema(request=DistanceShape, responses={201: DistanceShape})
    def post(self, request: Request, pk: int) -> Response:
        """Give the distance between two targets, or correct it."""
        survey = self.find(Survey)
        distance = set_distance(user=self.user, survey=survey, **self.read(DistanceShape))
        return Response(DistanceShape(distance).data, 201)


class OneDistance(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a known distance."""
        remove_distance(user=self.user, distance=self.find(KnownDistance))
        return Response(status=204)
