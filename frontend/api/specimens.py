"""Single plants: the gallery in which they are scored, and the grid in which they are marked."""

from typing import Any

from django.http import Http404, HttpResponse
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, kept
from frontend.api.media import JPEG
from models_ml.models import PlantScore, Specimen
from models_ml.selectors.gallery import (
    BATCH,
    SHOWN,
    SIZES_PX,
    count_scored,
    next_to_mark,
    next_to_score,
    picture_of,
    scores_for,
)
from models_ml.services.specimens import mark_plant, score_plant
from trials.models import Trial

VERDICTS = ["not_crop", "unclear"]


class PlantToScore(Shape):
    id = serializers.IntegerField()
    picture = serializers.CharField()


def _shown(pk: int, size: str) -> dict[str, Any]:
    return {"id": pk, "picture": reverse("api:specimen-picture", args=[pk, size])}


class GalleryOut(Shape):
    scored = serializers.IntegerField(help_text="How many you have scored in this trial.")
    plants = PlantToScore(many=True)


class Waiting(Shape):
    waiting = serializers.ListField(
        child=serializers.IntegerField(),
        max_length=4 * BATCH,
        required=False,
        help_text="The plants that you have been given and have not scored yet.",
    )


class Gallery(Endpoint):
    @extend_schema(parameters=[Waiting], responses=GalleryOut)
    def get(self, request: Request, pk: int) -> Response:
        """The next plants for you to score, in a random order. None means that all are done."""
        trial, given = self.find(Trial), Waiting().run_validation(request.query_params)
        plants = [_shown(each, "large") for each in next_to_score(self.user, trial, **given)]
        return Response({"scored": count_scored(self.user, trial), "plants": plants})


class SpecimenPicture(FileEndpoint):
    throttle_classes = []

    @extend_schema(
        parameters=[OpenApiParameter("size", str, "path", enum=list(SIZES_PX))],
        responses=JPEG,
    )
    def get(self, request: Request, pk: int, size: str) -> HttpResponse:
        """One plant, with its surroundings dimmed."""
        if size not in SIZES_PX:
            raise Http404(f"The sizes are {', '.join(SIZES_PX)}.")
        picture = picture_of(self.find(Specimen.objects.select_related("capture")), size)
        return kept(HttpResponse(picture, content_type="image/jpeg"))


class PlantScoreIn(Shape):
    damage = Number(required=False, help_text="From 0 to 100.")
    verdict = serializers.ChoiceField(VERDICTS, required=False, help_text="In place of `damage`.")


class SpecimenScore(Endpoint):
    @extend_schema(request=PlantScoreIn, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Score a plant. Your earlier score of it stays on record, superseded."""
        score_plant(user=self.user, specimen=self.find(Specimen), **self.read(PlantScoreIn))
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Withdraw your score. That too is a record."""
        withdrawn = PlantScore.Verdict.WITHDRAWN
        score_plant(user=self.user, specimen=self.find(Specimen), verdict=withdrawn)
        return Response(status=204)


class PlantScoreOut(Shape):
    plant = serializers.IntegerField()
    verdict = serializers.CharField(help_text="scored, not_crop, unclear or withdrawn.")
    damage = Number(allow_null=True)
    recorded_at = serializers.DateTimeField()
    superseded = serializers.BooleanField()
    rater = serializers.IntegerField()
    photo = serializers.IntegerField(required=False, help_text="Not for the blind, nor is `box`.")
    box = serializers.ListField(child=Number(), required=False)


class PlantScores(Endpoint):
    @extend_schema(responses=PlantScoreOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The gallery's scores, oldest first. Raters and reviewers get only their own."""
        return Response(PlantScoreOut(scores_for(self.user, self.find(Trial)), many=True).data)


class PlantToMark(PlantToScore):
    is_crop = serializers.BooleanField(help_text="As its photo has it now.")
    mark = serializers.BooleanField(allow_null=True, help_text="Whether it is marked as the crop.")


class PlantsToMark(Endpoint):
    @extend_schema(
        parameters=[OpenApiParameter("show", str, enum=list(SHOWN))],
        responses=PlantToMark(many=True),
    )
    def get(self, request: Request, pk: int) -> Response:
        """Unmarked plants, the doubtful first; or all that are `marked`."""
        show = request.query_params.get("show", "doubtful")
        singles, marks = next_to_mark(self.user, self.find(Trial), show)
        return Response(
            [
                _shown(each.id, "small") | {"is_crop": each.is_crop, "mark": marks.get(each.id)}
                for each in singles
            ]
        )


class PlantMarkIn(Shape):
    is_crop = serializers.BooleanField(allow_null=True, help_text="Null takes the mark away.")


class SpecimenMark(Endpoint):
    @extend_schema(request=PlantMarkIn, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Mark a plant as the crop or a weed, for the next lesson."""
        mark_plant(user=self.user, specimen=self.find(Specimen), **self.read(PlantMarkIn))
        return Response(status=204)
