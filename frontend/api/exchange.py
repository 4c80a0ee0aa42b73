"""A day's plants, to and from annotation programs."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Shape, attached, file_name
from frontend.api.media import ZIP
from imaging.models import PhotoSet
from models_ml.exchange.records import DAMAGE, FORMATS, WRITTEN
from models_ml.selectors.annotation_export import export_annotations
from models_ml.services.annotation_import import OUTCOMES, import_annotations, require_importer
from trials.errors import InputError
from trials.models import User


class AnnotationExportOptions(Shape):
    to = serializers.ChoiceField(WRITTEN)
    photos = serializers.BooleanField(required=False, help_text="With upright JPEGs.")
    accepted = serializers.BooleanField(required=False, help_text="Only what was accepted.")
    original_names = serializers.BooleanField(required=False, help_text="Not for the blind.")


class AnnotationExport(FileEndpoint):
    @extend_schema(
        parameters=[AnnotationExportOptions],
        responses=ZIP,
    )
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The day's boxes and damage as CVAT XML, COCO or YOLO."""
        day = self.find(PhotoSet)
        return exported(self.user, day, **AnnotationExportOptions().run_validation(request.GET))


def exported(user: User, day: PhotoSet, to: str, **options: bool) -> StreamingHttpResponse:
    content = export_annotations(user=user, photo_set=day, format=to, **options)
    response = StreamingHttpResponse(content, content_type="application/zip")
    return attached(response, file_name(day.trial, f"{day.date}-{to}.zip"))


class AnnotationFile(Shape):
    file = serializers.FileField(help_text="XML, JSON, or a ZIP of an export.")
    labels = serializers.JSONField(
        required=False, help_text="For each label: `crop`, `weed`, an EPPO code or `none`."
    )
    damage_attribute = serializers.CharField(max_length=1000, default=DAMAGE)
    empty_images = serializers.BooleanField(
        default=False, help_text="An image without boxes has no plants, and is not passed over."
    )
    preview = serializers.BooleanField(default=False, help_text="Store nothing.")

    def validate_labels(self, labels: object) -> object:
        if not isinstance(labels, dict) or not all(isinstance(v, str) for v in labels.values()):
            raise serializers.ValidationError('Give an object such as {"seedling": "crop"}.')
        return labels


class ImportedLabel(Shape):
    name = serializers.CharField()
    boxes = serializers.IntegerField()
    scored = serializers.IntegerField(help_text="Boxes with a damage.")
    species = serializers.CharField(allow_null=True)


class ImportedImage(Shape):
    name = serializers.CharField(source="image.path")
    photo = serializers.IntegerField(source="capture.pk", allow_null=True)
    plot = serializers.CharField(source="capture.unit.label", allow_null=True)
    outcome = serializers.CharField(help_text=f"One of {', '.join(OUTCOMES)}.")
    added = serializers.IntegerField()
    removed = serializers.IntegerField()
    withheld = serializers.IntegerField(help_text="Boxes that a reviewer's own edits overrule.")


class ImportedAnnotations(Shape):
    format = serializers.CharField(source="reading.format", help_text=", ".join(FORMATS))
    ready = serializers.BooleanField()
    stored = serializers.BooleanField()
    errors = serializers.ListField(child=serializers.CharField())  # type: ignore[assignment]
    questions = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField())
    attributes = serializers.ListField(child=serializers.CharField(), source="reading.attributes")
    labels = ImportedLabel(many=True)
    images = ImportedImage(many=True, source="matches")


class AnnotationImport(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=AnnotationFile, responses=ImportedAnnotations)
    def post(self, request: Request, pk: int) -> Response:
        """Import CVAT XML, COCO, YOLO or Label Studio JSON: all of it, or on an error nothing."""
        day = self.find(PhotoSet)
        require_importer(self.user, day.trial)
        given = self.read(AnnotationFile)
        store = not given.pop("preview")
        result = import_annotations(
            user=self.user, photo_set=day, name=given["file"].name, store=store, **given
        )
        if store and not result.ready:
            raise InputError([*result.errors, *result.questions][0])
        return Response(ImportedAnnotations(result).data)
