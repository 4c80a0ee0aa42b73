"""A survey's results: the job that makes one, its report, its files and its tiles."""

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, download, kept, text
from frontend.api.media import ANY_FILE, ANY_IMAGE
from frontend.api.photos import JobOut
from imaging.models import Product, Reconstruction, Survey
from imaging.selectors.surveys import LAYERS, changes_since, layers_of, report_of, results_of
from imaging.services.reconstruction import PRODUCTS, start_reconstruction
from trials.access import require
from trials.errors import InputError
from trials.scratch import local_path

MAX_VALUE = 1e30


class ReconstructionOut(serializers.ModelSerializer[Reconstruction]):
    changes = serializers.ListField(
        child=serializers.CharField(), help_text="Inputs that have changed since. Any: it is stale."
    )

    class Meta:
        model = Reconstruction
        fields = ["id", "survey", "job", "source", "created_at", "usable", "verdict", "changes"]


class ProductOut(serializers.ModelSerializer[Product]):
    sha256 = serializers.CharField(source="asset.sha256")
    size = serializers.IntegerField(source="asset.size")

    class Meta:
        model = Product
        fields = ["name", "sha256", "size"]


class ReconstructionDetail(ReconstructionOut):
    products = ProductOut(many=True)
    report = serializers.JSONField(help_text="What report.json holds.")

    class Meta(ReconstructionOut.Meta):
        fields = [*ReconstructionOut.Meta.fields, "release", "inputs", "products", "report"]


class Making(Shape):
    source = serializers.ChoiceField(Reconstruction.Source.choices, default="photos")  # type: ignore[assignment]


class Reconstructions(Endpoint):
    @extend_schema(responses=ReconstructionOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The survey's results, newest first."""
        survey = self.find(Survey)
        require(self.user, survey.trial, "see_surveys")
        return Response(ReconstructionOut(results_of(survey), many=True).data)

    @extend_schema(request=Making, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that reconstructs the photos, or imports the uploaded rasters."""
        job = start_reconstruction(user=self.user, survey=self.find(Survey), **self.read(Making))
        return Response(JobOut(job).data, 202)


class OfResult(FileEndpoint):
    def result(self) -> Reconstruction:
        result = self.find(Reconstruction.objects.defer("inputs"))
        require(self.user, result.trial, "see_surveys")
        return result


class OneReconstruction(OfResult):
    @extend_schema(responses=ReconstructionDetail)
    def get(self, request: Request, pk: int) -> Response:
        """A result with its quality report, its products, and the inputs that it was made from."""
        result = self.result()
        vars(result).update(changes=changes_since(result), report=report_of(result))
        return Response(ReconstructionDetail(result).data)


class ProductFile(OfResult):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=PRODUCTS)],
        responses=ANY_FILE,
    )
    def get(self, request: Request, pk: int, name: str) -> FileResponse:
        """One of the result's files."""
        products = self.result().products.filter(name__in=set(PRODUCTS) & {name})
        return download(get_object_or_404(products).asset, name)


class Stretch(Shape):
    low = Number(required=False, help_text="With `high`, the values that the colours span.")
    high = Number(required=False)
    of = text(64)


class Tile(OfResult):
    throttle_classes = []

    @extend_schema(
        parameters=[OpenApiParameter("layer", str, "path", enum=list(LAYERS)), Stretch],
        responses=ANY_IMAGE,
    )
    def get(
        self, request: Request, pk: int, layer: str, level: int, column: int, row: int
    ) -> HttpResponse:
        """256 px, counted from the north-west. Level 0 is full resolution, and each one halves."""
        from imaging.photogrammetry.products import tiles

        if not (product := layers_of(self.result()).get(layer)):
            raise Http404("The result has no such layer.")
        given = Stretch().run_validation(request.query_params)
        span = [given[end] for end in ("low", "high") if end in given]
        if span and not (len(span) == 2 and -MAX_VALUE < span[0] < span[1] < MAX_VALUE):
            raise InputError("Give both low and high, with low the smaller.")
        picture = tiles.tile(local_path(product.asset), level, column, row, span or None)
        return kept(HttpResponse(picture, tiles.MEDIA_TYPE))
