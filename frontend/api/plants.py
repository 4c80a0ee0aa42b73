"""Plants: scored in a single photo, and reviewed in a trial."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Number, Reason, Shape
from imaging.models import Capture, PhotoSet
from imaging.services.photos import decoding
from models_ml.frames import MAX_CORNERS, Frame
from models_ml.models import AnnotationSet
from models_ml.plants import Annotated, Origin
from models_ml.selectors.photos import (
    annotations_if_any,
    crop_of,
    frame_of,
    plants_at,
    version_among,
)
from models_ml.services.review import Reframing, accept_all, accept_photo, copy_frame, save_plants
from models_ml.services.revising import MAX_PLANTS
from models_ml.studio.in_use import card_for, scorer_for
from trials.access import require
from trials.crops import canonical


def _pair(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=Number(), min_length=2, max_length=2, **options)


class PlantShape(Shape):
    box = serializers.ListField(child=Number(), min_length=4, max_length=4)
    species = serializers.CharField(max_length=10)
    confidence = Number(required=False, allow_null=True, help_text="Null if a person drew it.")
    damage = Number(required=False, allow_null=True)


class PhotoToScore(Shape):
    photo = serializers.FileField(allow_empty_file=True)
    crop = serializers.CharField(max_length=10, help_text="An EPPO code, or `plant` for all.")
    min_confidence = Number(required=False)


class ScoredPhotoOut(Shape):
    path = serializers.CharField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    count = serializers.IntegerField()
    mean_damage = Number(allow_null=True)
    plants = PlantShape(many=True)


class ScoredPhotos(Shape):
    photos = ScoredPhotoOut(many=True)


class ScorePhoto(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=PhotoToScore, responses=ScoredPhotos)
    def post(self, request: Request) -> Response:
        """Score one photo, as `phytoscore score --json` does. Nothing is stored."""
        from imaging.cameras.photos import decode_photo

        given = self.read(PhotoToScore)
        file, crop = given["photo"], canonical(given["crop"])
        card_for(self.user, "detector", crop).require_crop(crop)
        with decoding:
            pixels = decode_photo(file.read(), file.name)
            photo = scorer_for(self.user, crop).score(pixels, crop, given.get("min_confidence"))
        return Response({"photos": [photo.as_json(file.name)]})


class AnnotatedShape(PlantShape):
    origin = serializers.ChoiceField(
        [origin.value for origin in Origin], required=False, help_text="Set by the server."
    )
    lost = serializers.BooleanField(required=False, help_text="100 % damage, and not in the stand.")
    marked = serializers.BooleanField(required=False, help_text="A person stated the species.")
    rated = serializers.BooleanField(required=False, help_text="A person gave the damage.")


class FrameShape(Shape):
    corners = serializers.ListField(child=_pair(), max_length=MAX_CORNERS)
    area_m2 = Number(required=False, allow_null=True)
    sides_m = _pair(required=False, allow_null=True, help_text="These give the area, if present.")


class Plants(Shape):
    version = serializers.IntegerField(help_text="The version that you edited.")
    plants = serializers.ListField(child=AnnotatedShape(), max_length=MAX_PLANTS)
    frame = FrameShape(required=False, allow_null=True, help_text="Left out, it stays as it is.")
    frame_version = serializers.IntegerField(required=False, help_text="As you were given it.")


class Annotations(Plants):
    crop = serializers.CharField()
    scores_damage = serializers.BooleanField(help_text="Whether a model does. People always can.")
    accepted_version = serializers.IntegerField(allow_null=True)


def annotations_json(
    capture: Capture, annotations: AnnotationSet | None, version: int | None = None
) -> dict[str, Any]:
    frame_version = capture.frames.count()
    version = version_among(annotations, version)
    crop, scored = annotations.counted_at(version) if annotations else (crop_of(capture), False)
    frame = frame_of(capture, version) if frame_version else None
    return {
        "version": version,
        "accepted_version": annotations and annotations.accepted_version,
        "crop": crop,
        "scores_damage": scored,
        "plants": [vars(plant) for plant in plants_at(annotations, version)] if annotations else [],
        "frame": frame and vars(frame),
        "frame_version": frame_version,
    }


class Version(Shape):
    version = serializers.IntegerField(required=False)


class PhotoPlants(Endpoint):
    @extend_schema(parameters=[OpenApiParameter("version", int)], responses=Annotations)
    def get(self, request: Request, pk: int) -> Response:
        """The plants and the frame, now or earlier. Version 1 is the model's, and 0 has none."""
        capture = self.find(Capture)
        require(self.user, capture.trial, "see_photos")
        given = Version().run_validation(request.query_params)
        return Response(annotations_json(capture, annotations_if_any(capture), **given))

    @extend_schema(request=Plants, responses=Annotations)
    def put(self, request: Request, pk: int) -> Response:
        """Replace the plants, and the frame if given; 409 if someone else has changed them."""
        capture, given = self.find(Capture), self.read(Plants)
        frame = Frame.of(**given["frame"]) if given.get("frame") else None
        saved = save_plants(
            user=self.user,
            capture=capture,
            version=given["version"],
            plants=[Annotated(**plant) for plant in given["plants"]],
            reframing=Reframing(frame, given.get("frame_version")) if "frame" in given else None,
        )
        return Response(annotations_json(capture, saved))


class FrameCopy(Shape):
    overwrite = serializers.BooleanField(default=False, help_text="Also where there is a frame.")


class FrameCopied(Shape):
    copied = serializers.IntegerField()
    own_frame = serializers.IntegerField(help_text="Photos left with the frame that they had.")
    other_shape = serializers.IntegerField(help_text="Photos left out for their proportions.")


class CopyFrame(Endpoint):
    @extend_schema(request=FrameCopy, responses=FrameCopied)
    def post(self, request: Request, pk: int) -> Response:
        """Give the day's other photos this one's frame."""
        capture = self.find(Capture)
        return Response(vars(copy_frame(user=self.user, capture=capture, **self.read(FrameCopy))))


class Acceptance(Reason):
    version = serializers.IntegerField(help_text="The version that you saw.")


class AcceptPhoto(Endpoint):
    @extend_schema(request=Acceptance, responses=Annotations)
    def post(self, request: Request, pk: int) -> Response:
        """Accept the plants. A plot gets its scores once all its photos are accepted."""
        capture = self.find(Capture)
        accepted = accept_photo(user=self.user, capture=capture, **self.read(Acceptance))
        return Response(annotations_json(capture, accepted))


class AcceptedCount(Shape):
    accepted = serializers.IntegerField()


class BulkReason(Shape):
    reason = serializers.CharField(max_length=500, required=False)


class AcceptAll(Endpoint):
    @extend_schema(request=BulkReason, responses=AcceptedCount)
    def post(self, request: Request, pk: int) -> Response:
        """Accept the scored photos that have a plot; those accepted before only with a reason."""
        photo_set = self.find(PhotoSet)
        count = accept_all(user=self.user, photo_set=photo_set, **self.read(BulkReason))
        return Response({"accepted": count})
