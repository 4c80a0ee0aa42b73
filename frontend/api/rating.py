"""What the rating app needs in order to work with no connection, and raters' photos."""

from dataclasses import replace

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404
from django.middleware.csrf import get_token
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.assessments import AssessmentOut
from frontend.api.base import Endpoint, FileEndpoint, Shape, download, flat, stored_file
from frontend.api.media import JPEG
from imaging.services.rating_photos import add_rating_photo
from trials.access import find
from trials.models import Assessment, RatingPhoto, Score, Trial
from trials.selectors.rating import assessments_to_rate, kit_of, photos_for

SIZES = ["copy", "original"]


class Account(Shape):
    id = serializers.IntegerField()
    username = serializers.CharField()
    name = serializers.CharField(source="get_full_name")


class Me(Endpoint):
    @extend_schema(responses=Account)
    def get(self, request: Request) -> Response:
        """Who is signed in."""
        # The rating app's page holds no token, so this renews the cookie that it reads.
        get_token(request._request)
        return Response(Account(self.user).data)


class ToRateOut(serializers.ModelSerializer[Assessment]):
    trial_title = serializers.CharField(source="trial.title")
    application = serializers.CharField(source="application.name", help_text="That of `daa`.")
    rated = serializers.IntegerField(help_text="The plots that you have scored.")

    class Meta:
        model = Assessment
        fields = ["id", "trial", "trial_title", "title", "date", "application", "daa", "rated"]


class ToRate(Endpoint):
    @extend_schema(responses=ToRateOut(many=True))
    def get(self, request: Request) -> Response:
        """The assessments that you can rate, in all trials."""
        return Response(ToRateOut(assessments_to_rate(self.user), many=True).data)


class BlindUnitOut(Shape):
    plot = serializers.CharField()
    block = serializers.CharField()
    row = serializers.IntegerField()
    column = serializers.IntegerField()
    control = serializers.BooleanField(allow_null=True, help_text="Null unless the trial shows it.")


class OwnScore(serializers.ModelSerializer[Score]):
    plot = serializers.CharField(source="unit.label")

    class Meta:
        model = Score
        fields = [
            *("id", "assessment", "plot", "subsample", "value", "text", "missing_reason"),
            *("note", "observed_at"),
        ]


class RatingPhotoOut(serializers.ModelSerializer[RatingPhoto]):
    plot = serializers.CharField(source="unit.label")
    rater = serializers.CharField(source="rater.username")

    class Meta:
        model = RatingPhoto
        fields = ["id", "assessment", "plot", "subsample", "rater", "observed_at"]


class KitOut(Shape):
    id = serializers.IntegerField(source="trial.pk")
    title = serializers.CharField(source="trial.title")
    time_zone = serializers.CharField(source="trial.time_zone")
    unit_kind = serializers.CharField(source="trial.unit_kind")
    label_prefix = serializers.CharField(help_text="What its labels' QR codes start with.")
    units = BlindUnitOut(many=True, help_text="In serpentine order.")
    assessments = AssessmentOut(many=True)
    scores = OwnScore(many=True)
    photos = RatingPhotoOut(many=True)


class TrialKit(Endpoint):
    @extend_schema(responses=KitOut)
    def get(self, request: Request, pk: int) -> Response:
        """The blind layout and the assessments, with your own scores and photos."""
        kit = kit_of(self.user, self.find(Trial))
        long = {"units": [*map(vars, kit.units)], "scores": flat(OwnScore, kit.scores)}
        return Response(KitOut(replace(kit, units=[], scores=kit.scores.none())).data | long)


class RatingPhotoIn(Shape):
    photo = serializers.FileField(allow_empty_file=True)
    id = serializers.UUIDField(required=False)
    plot = serializers.CharField(max_length=50)
    subsample = serializers.IntegerField(required=False)
    observed_at = serializers.DateTimeField(required=False)


class RatingPhotos(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=RatingPhotoOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The photos taken while rating. A rater gets only their own."""
        assessment = self.find(Assessment)
        photos = photos_for(self.user, assessment.trial).filter(assessment=assessment)
        return Response(RatingPhotoOut(photos, many=True).data)

    @extend_schema(request=RatingPhotoIn, responses={200: RatingPhotoOut, 201: RatingPhotoOut})
    def post(self, request: Request, pk: int) -> Response:
        """Add your photo of a plot; 200 if it was there already."""
        assessment, given = self.find(Assessment), self.read(RatingPhotoIn)
        data = given.pop("photo").read()
        photo, new = add_rating_photo(user=self.user, assessment=assessment, data=data, **given)
        return Response(RatingPhotoOut(photo).data, 201 if new else 200)


class RatingPhotoFile(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("size", str, "path", enum=SIZES)],
        responses=JPEG,
    )
    def get(self, request: Request, pk: str, size: str) -> FileResponse:
        """An upright JPEG `copy`, or the `original` as it was sent."""
        if size not in SIZES:
            raise Http404(f"The sizes are {' and '.join(SIZES)}.")
        photo = find(self.user, RatingPhoto, self.kwargs["pk"])
        if not photos_for(self.user, photo.trial).filter(pk=photo.pk).exists():
            raise PermissionDenied("A rater's photos are for them, managers and viewers.")
        if size == "original":
            return download(photo.asset, f"plot-{photo.unit}")
        return FileResponse(stored_file(photo.copy_path, "The copy"), content_type="image/jpeg")


ENDPOINTS = (
    ("me", Me, "me"),
    ("rating", ToRate, "to-rate"),
    ("trials/<int:pk>/rating", TrialKit, "rating-kit"),
    ("assessments/<int:pk>/photos", RatingPhotos, "rating-photos"),
    ("rating-photos/<uuid:pk>/<size>", RatingPhotoFile, "rating-photo"),
)
