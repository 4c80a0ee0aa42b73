"""Planning a rig, and printing its targets. Nothing here is stored."""

from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, attachment
from frontend.api.media import PDF

MAX_POSITIONS = 10_000
FIGURES = (
    *("gsd_m", "footprint_m", "baseline_m", "forward_overlap", "side_overlap"),
    *("sigma_z_m", "blur_px", "beyond_hyperfocal"),
)


def pairs(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(child=Number()), help_text=help_text)


class CameraShape(Shape):
    name = serializers.CharField()
    width_px = serializers.IntegerField()
    height_px = serializers.IntegerField()
    pixel_um = Number()
    focal_mm = Number()
    f_number = Number(allow_null=True)
    exposure_s = Number(allow_null=True)


class Preset(CameraShape):
    preset = serializers.CharField()


class RigShape(Shape):
    """What rig.json holds."""

    camera = serializers.JSONField(help_text="A preset's key, or an object with a camera's fields.")
    height_m = Number()
    speed_m_s = Number()
    interval_s = Number()
    strip_spacing_m = Number()
    photos_per_strip = serializers.IntegerField()
    serpentine = serializers.BooleanField(required=False)
    origin_m = serializers.ListField(child=Number(), required=False, max_length=2)
    target_side_m = Number(required=False, allow_null=True)
    plant_height_m = Number(required=False)


class Curve(Shape):
    height_m = Number()
    points = pairs("Baseline and σz, in metres.")


class PlanOut(Shape):
    rig = RigShape()
    gsd_m = Number()
    footprint_m = serializers.ListField(child=Number(), help_text="Across a strip, and along it.")
    baseline_m = Number()
    forward_overlap = Number()
    side_overlap = Number()
    sigma_z_m = Number()
    blur_px = Number(allow_null=True)
    hyperfocal_m = Number(allow_null=True)
    beyond_hyperfocal = serializers.BooleanField(allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField())
    positions = pairs("x, y and z of each photo, in the order of their names.")
    sigma_z_curves = Curve(many=True)


class Strips(Shape):
    strips = serializers.IntegerField(default=1, min_value=1, max_value=1000)


def plan_json(rig: Any, strips: int) -> dict[str, Any]:
    count = min(strips * rig.photos_per_strip, MAX_POSITIONS)
    curves = rig.sigma_z_curves().items()
    return {name: getattr(rig, name) for name in FIGURES} | {
        "rig": rig.as_json(),
        "hyperfocal_m": rig.camera.hyperfocal_m,
        "warnings": rig.warnings(),
        "positions": rig.nominal_positions(count).tolist(),
        "sigma_z_curves": [{"height_m": at, "points": points.tolist()} for at, points in curves],
    }


class Plan(Endpoint):
    @extend_schema(request=RigShape, parameters=[Strips], responses={200: PlanOut})
    def post(self, request: Request) -> Response:
        """What a rig will see, how precisely, and from where: up to 10,000 positions."""
        from imaging.photogrammetry.planning import rig_from_json

        strips = Strips().run_validation(request.query_params)["strips"]
        return Response(plan_json(rig_from_json(request.data), strips))


class Cameras(Endpoint):
    @extend_schema(responses=Preset(many=True))
    def get(self, request: Request) -> Response:
        """The preset cameras."""
        from imaging.photogrammetry.planning import CAMERAS

        return Response([{"preset": key} | asdict(camera) for key, camera in CAMERAS.items()])


class Sheets(Shape):
    count = serializers.IntegerField(default=12)
    side_mm = Number(default=80, help_text="Of the black square.")
    paper = serializers.CharField(default="a4", help_text="a4, a3 or letter.")


class TargetSheets(FileEndpoint):
    @extend_schema(parameters=[Sheets], responses=PDF)
    def get(self, request: Request) -> HttpResponse:
        """ArUco targets to print at their true size."""
        return target_sheets(**Sheets().run_validation(request.query_params))


def target_sheets(count: int, side_mm: float, paper: str) -> HttpResponse:
    from imaging.photogrammetry.targets.printing import targets_pdf

    return attachment(targets_pdf(count, side_mm / 1000, paper), "targets.pdf")
