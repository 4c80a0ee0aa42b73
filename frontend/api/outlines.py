"""The pots' outlines on a result. Proposals store nothing: PUT them to keep them."""

import base64
import binascii
from pathlib import PurePath
from typing import Any

from django.http import HttpResponse, JsonResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Number, Shape, attached, ring, text
from frontend.api.photos import JobOut
from frontend.api.reconstructions import OfResult
from imaging.models import Reconstruction
from imaging.selectors import outlined
from imaging.services.regions import save_regions, start_carrying
from trials.access import require
from trials.errors import InputError, check_size

MAX_OUTLINES = 10_000
MAX_FILE_BYTES = 20 * 2**20
COMPANIONS = ("dbf", "prj", "cpg")


class PotOutline(Shape):
    plot = serializers.CharField(max_length=50, allow_null=True, allow_blank=True, default=None)
    name = serializers.CharField(max_length=80, allow_blank=True, default="")
    ring = ring()


class SomeOutlines(Shape):
    outlines = serializers.ListField(child=PotOutline(), max_length=MAX_OUTLINES)


class OutlinesState(SomeOutlines):
    version = serializers.CharField(
        max_length=16, default=None, help_text="Of those that you replace, if there are any."
    )


class ProposedOutlines(SomeOutlines):
    note = serializers.CharField()


def outlines_json(result: Reconstruction) -> dict[str, Any]:
    pots = outlined.pots_of(result)
    return {"version": outlined.version_of(pots), "outlines": pots}


class Outlines(OfResult):
    @extend_schema(responses=OutlinesState)
    def get(self, request: Request, pk: int) -> Response:
        """The outlines in the orthomosaic's coordinates, each with its plot."""
        return Response(outlines_json(self.result()))

    @extend_schema(request=OutlinesState, responses=OutlinesState)
    def put(self, request: Request, pk: int) -> Response:
        """Replace the outlines. 409 if someone else has changed them since `version`."""
        result, given = self.result(), self.read(OutlinesState)
        version, pots = given["version"], given["outlines"]
        pots = save_regions(user=self.user, result=result, version=version, pots=pots)
        return Response({"version": outlined.version_of(pots), "outlines": pots})


class OutlinesFile(OfResult):
    @extend_schema(responses={(200, "application/geo+json"): OpenApiTypes.OBJECT})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The outlines as GeoJSON, named by their plots."""
        content = outlined.geojson_of(self.result())
        return attached(JsonResponse(content, content_type="application/geo+json"), "pots.geojson")


class Proposing(OfResult):
    def result(self) -> Reconstruction:
        result = super().result()
        require(self.user, result.trial, "manage")
        return result


class GridShape(Shape):
    corners = ring("Outer corners: the first row's start and end, then the last row's end.")
    rows = serializers.IntegerField()
    columns = serializers.IntegerField()
    size_m = serializers.ListField(
        child=Number(),
        min_length=2,
        max_length=2,
        required=False,
        help_text="A pot's soil along the row and across it. Without it the pots touch.",
    )
    round_pots = serializers.BooleanField(default=False)
    serpentine = serializers.BooleanField(default=False)
    first = text(50)


class Grid(Proposing):
    @extend_schema(request=GridShape, responses=ProposedOutlines)
    def post(self, request: Request, pk: int) -> Response:
        """Propose a grid of outlines, with the plots in field order from `first` on."""
        return Response(vars(outlined.grid_on(self.result(), **self.read(GridShape))))


class PolygonFile(Shape):
    file = serializers.FileField(help_text="GeoJSON, a zipped shapefile, or a .shp.")
    field = text(100)
    dbf = serializers.CharField(required=False, help_text="In base64, beside a .shp.")
    prj = serializers.CharField(required=False, help_text="In base64, beside a .shp.")
    cpg = serializers.CharField(required=False, help_text="In base64, beside a .shp.")


class Polygons(Proposing):
    parser_classes = [MultiPartParser]

    @extend_schema(request=PolygonFile, responses=ProposedOutlines)
    def post(self, request: Request, pk: int) -> Response:
        """Propose a file's polygons. `field` is the attribute that names them."""
        result, given = self.result(), self.read(PolygonFile)
        file = given["file"]
        check_size(file.name, file.size, MAX_FILE_BYTES)
        files = {file.name: file.read()}
        for suffix in given.keys() & COMPANIONS:
            try:
                data = base64.b64decode(given[suffix].encode(), validate=True)
            except binascii.Error:
                raise InputError(f"{suffix}: This is not base64.") from None
            files[f"{PurePath(file.name).stem}.{suffix}"] = data
        return Response(vars(outlined.read_onto(result, files, given.get("field", ""))))


class Linking(SomeOutlines):
    by = serializers.ChoiceField(["name", "layout"])
    start = serializers.IntegerField(required=False, help_text="The first row's first outline.")
    end = serializers.IntegerField(required=False, help_text="Its last. Both count from 0.")
    first = text(50)
    serpentine = serializers.BooleanField(required=False)


class Links(Proposing):
    @extend_schema(request=Linking, responses=ProposedOutlines)
    def post(self, request: Request, pk: int) -> Response:
        """Propose plots for these outlines: by their names, or in field order from `first` on."""
        result, given = self.result(), self.read(Linking)
        if given.pop("by") == "name":
            return Response(vars(outlined.linked_by_name(result, given["outlines"])))
        return Response(vars(outlined.linked_by_layout(result, **given)))


class Carrying(Shape):
    source = serializers.IntegerField(help_text="A result that has outlines.")  # type: ignore[assignment]


class Carry(OfResult):
    @extend_schema(request=Carrying, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that replaces the outlines with another result's, moved to fit.

        Its summary lists the plots that are `doubtful`, and those that fell `outside`.
        """
        job = start_carrying(user=self.user, result=self.result(), **self.read(Carrying))
        return Response(JobOut(job).data, 202)
