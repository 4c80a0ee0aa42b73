"""A survey's files: uploaded whole or in parts that resume, downloaded, and looked at."""

from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Shape, download, kept, stored_file, text
from frontend.api.media import ANY_FILE, JPEG
from imaging.models import Survey, SurveyFile
from imaging.selectors.surveys import files_of
from imaging.services.parts import MAX_PARTS, PartsMissingError, add_file_from_parts, store_part
from imaging.services.photos import decoding
from imaging.services.survey_files import add_whole_file, remove_file
from trials.access import require
from trials.errors import InputError
from trials.services.files import intact

SIZES = ["small", "full", "crop"]
CROP_PX = 512


class SurveyFileOut(serializers.ModelSerializer[SurveyFile]):
    sha256 = serializers.CharField(source="asset.sha256")
    size = serializers.IntegerField(source="asset.size")

    class Meta:
        model = SurveyFile
        fields = ["id", "role", "name", "sha256", "size", "width", "height", "notes"]


class WithRole(Shape):
    role = serializers.ChoiceField(SurveyFile.Role.choices, default="photo")


class WholeFile(WithRole):
    file = serializers.FileField()
    name = text(1000)


class Files(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=SurveyFileOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The survey's photos, control files and imported rasters."""
        survey = self.find(Survey)
        require(self.user, survey.trial, "see_surveys")
        return Response(SurveyFileOut(files_of(survey), many=True).data)

    @extend_schema(request=WholeFile, responses={200: SurveyFileOut, 201: SurveyFileOut})
    def post(self, request: Request, pk: int) -> Response:
        """Add a file of up to 200 MB; 200 if it was there already."""
        survey, given = self.find(Survey), self.read(WholeFile)
        file, new = add_whole_file(
            user=self.user,
            survey=survey,
            role=given["role"],
            name=given.get("name") or given["file"].name,
            content=given["file"],
        )
        return Response(SurveyFileOut(file).data, 201 if new else 200)


class FileInParts(WithRole):
    name = serializers.CharField(max_length=1000)
    parts = serializers.ListField(
        child=serializers.RegexField("^[0-9a-f]{64}$"),
        max_length=MAX_PARTS,
        help_text="The SHA-256 of each 8 MiB of the file, in order.",
    )


class Missing(Shape):
    missing = serializers.ListField(child=serializers.CharField())


class Uploads(Endpoint):
    @extend_schema(
        request=FileInParts, responses={200: SurveyFileOut, 201: SurveyFileOut, 202: Missing}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Add a file from its parts. 202 lists those to send first; then ask again."""
        survey, given = self.find(Survey), self.read(FileInParts)
        try:
            file, new = add_file_from_parts(user=self.user, survey=survey, **given)
        except PartsMissingError as error:
            return Response({"missing": error.missing}, 202)
        return Response(SurveyFileOut(file).data, 201 if new else 200)


class Part(Endpoint):
    @extend_schema(request={"application/octet-stream": OpenApiTypes.BINARY}, responses={204: None})
    def put(self, request: Request, pk: int, sha256: str) -> Response:
        """Send one part, of up to 8 MiB. It is kept for a week."""
        store_part(user=self.user, survey=self.find(Survey), sha256=sha256, data=request.body)
        return Response(status=204)


class OneFile(FileEndpoint):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> FileResponse:
        """The file as it was uploaded."""
        file = self.find(SurveyFile.objects.select_related("asset"))
        require(self.user, file.trial, "see_surveys")
        return download(file.asset, file.name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Take the file out of the survey, with a control file's points or a photo's marks."""
        remove_file(user=self.user, file=self.find(SurveyFile))
        return Response(status=204)


class Corner(Shape):
    left = serializers.IntegerField(default=0, min_value=0, max_value=10**6)
    top = serializers.IntegerField(default=0, min_value=0, max_value=10**6)
    of = text(64)


class Picture(FileEndpoint):
    throttle_classes = []

    @extend_schema(
        parameters=[OpenApiParameter("size", str, "path", enum=SIZES), Corner],
        responses=JPEG,
    )
    def get(self, request: Request, pk: int, size: str) -> HttpResponseBase:
        """A photo as stored, ignoring EXIF rotation. A crop is 512 px from `left` and `top`."""
        from imaging.cameras.photos import encode_jpeg
        from imaging.pictures import as_stored, cropped_jpeg

        if size not in SIZES:
            raise Http404(f"The sizes are {', '.join(SIZES)}.")
        photo = self.find(SurveyFile.objects.exclude(width=None).select_related("asset"))
        require(self.user, photo.trial, "see_surveys")
        if size == "small":
            small = stored_file(photo.thumbnail_path, "The small copy")
            return kept(FileResponse(small, filename="photo.jpg"))
        corner = Corner().run_validation(request.query_params)
        with decoding:
            if (data := intact(photo.asset)) is None:
                raise InputError(f"{photo} is lost or damaged in storage.")
            pixels = as_stored(data, photo.name)
            if size == "full":
                jpeg = encode_jpeg(pixels)
            else:
                jpeg = cropped_jpeg(pixels, corner["left"], corner["top"], CROP_PX)
        return kept(HttpResponse(jpeg, "image/jpeg"))
