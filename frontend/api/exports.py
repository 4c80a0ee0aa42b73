"""A trial's exports, and the logo that its report carries."""

from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import FileEndpoint, Shape, attached, attachment, file_name
from frontend.api.media import ANY_FILE, a_file
from imaging.services.logo import remove_logo, set_logo
from models_ml.selectors.exports import export
from trials.models import Trial
from trials.selectors.exports import EXPORTS, logo_of


class ExportOptions(serializers.Serializer[dict[str, object]]):
    version = serializers.IntegerField(
        required=False, min_value=1, help_text="A signed version, also one since amended."
    )
    photos = serializers.BooleanField(
        required=False, help_text="For archive.zip: with the photos and attachments."
    )


class Export(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=EXPORTS), ExportOptions],
        responses=ANY_FILE,
    )
    def get(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        """The report, tables, charts or archive. A signed version always gives the same bytes."""
        if name not in EXPORTS:
            raise Http404(f"The exports are {', '.join(EXPORTS)}.")
        trial, options = self.find(Trial), ExportOptions().run_validation(request.query_params)
        made = export(self.user, trial, name, **options)
        file = file_name(trial, f"v{made.version}-{name}" if made.version else name)
        if isinstance(made.content, bytes):
            return attachment(made.content, file)
        return attached(StreamingHttpResponse(made.content, content_type="application/zip"), file)


class NewLogo(Shape):
    file = serializers.FileField()


class OrganisationLogo(FileEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=a_file("image/png"))
    def get(self, request: Request) -> HttpResponse:
        """Your organisation's logo, as its reports show it."""
        if (png := logo_of(self.user.organisation_id)) is None:
            raise Http404("Your organisation has no logo.")
        return HttpResponse(png, content_type="image/png")

    @extend_schema(request=NewLogo, responses={204: None})
    def post(self, request: Request) -> Response:
        """Set it, from a PNG, JPEG, WebP or TIFF. Only the organisation's first user may."""
        file = self.read(NewLogo)["file"]
        set_logo(user=self.user, name=file.name, content=file)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Remove it. Reports that are signed keep theirs."""
        remove_logo(user=self.user)
        return Response(status=204)


ENDPOINTS = (
    ("trials/<int:pk>/exports/<name>", Export, "export"),
    ("organisation/logo", OrganisationLogo, "logo"),
)
