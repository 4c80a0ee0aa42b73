"""From a result's orthomosaic to reflectance."""

from django.http import FileResponse, Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, download, ring, shown
from frontend.api.media import ANY_FILE
from frontend.api.photos import JobOut
from frontend.api.reconstructions import OfResult
from imaging.models import Calibration
from imaging.services.calibration import start_calibration
from trials.access import require

MAX_PATCHES = 64
FILES = ("reflectance.tif", "panel.png")


class PatchShape(Shape):
    name = serializers.CharField(max_length=60)
    outline = ring()
    reflectance = serializers.DictField(child=Number(), help_text="By band, from 0 to 1.")


def patch_list(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=PatchShape(), required=False, max_length=MAX_PATCHES, help_text=help_text
    )


def bands_field() -> serializers.CharField:
    help_text = "What the channels hold, as in red,green,nir. By default, as last named."
    return serializers.CharField(max_length=200, required=False, help_text=help_text)


class Calibrating(Shape):
    patches = patch_list("Any panel's. Without them, MAPIR's V2 panel is found by its marker.")
    references = patch_list("Further surfaces. Coloured ones give the cross-talk.")
    profile = serializers.JSONField(required=False, help_text="Like those of /camera-profiles.")
    bands = bands_field()
    full_scale = Number(
        required=False,
        min_value=1,
        help_text="If the orthomosaic is reflectance already, its value for 100 %.",
    )


class CalibrationOut(serializers.ModelSerializer[Calibration]):
    class Meta:
        model = Calibration
        fields = ["id", "reconstruction", "job", "created_at", "refusal", "report"]


class Calibrations(OfResult):
    @extend_schema(responses=CalibrationOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The result's calibrations, newest first. The first with no refusal is in use."""
        return Response(CalibrationOut(self.result().calibrations.order_by("-id"), many=True).data)

    @extend_schema(request=Calibrating, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that reads the panel and writes the reflectance."""
        job = start_calibration(user=self.user, result=self.result(), **self.read(Calibrating))
        return Response(JobOut(job).data, 202)


class CalibrationFile(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=FILES)],
        responses=ANY_FILE,
    )
    def get(self, request: Request, pk: int, name: str) -> FileResponse:
        """The reflectance GeoTIFF, or the picture of where the panel was read."""
        calibration = self.find(Calibration)
        require(self.user, calibration.trial, "see_surveys")
        if name == "reflectance.tif" and calibration.raster:
            return download(calibration.raster, name)
        if name == "panel.png" and calibration.picture:
            return shown(calibration.picture, name)
        raise Http404("The calibration has no such file.")


class Presets(Shape):
    profiles = serializers.DictField(help_text="By name, each as a calibration takes it.")
    panels = serializers.DictField(help_text="The makers' reflectances by panel, patch and band.")


def presets() -> dict[str, object]:
    from imaging.radiometry import PANELS, PROFILES

    return {"profiles": {key: own.as_json() for key, own in PROFILES.items()}, "panels": PANELS}


class CameraProfiles(Endpoint):
    @extend_schema(responses=Presets)
    def get(self, request: Request) -> Response:
        """The camera profiles and panels that the program knows."""
        return Response(presets())
