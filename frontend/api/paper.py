"""Paper for the field, and the spray amounts that it prints."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Shape, attachment, file_name, text
from frontend.api.media import PDF
from trials.design.plan import MAX_ASSESSMENTS
from trials.models import Trial
from trials.reports.paper.labels import STOCKS
from trials.reports.paper.sizes import PAPERS_MM
from trials.selectors import paper


class OnPaper(Shape):
    paper = serializers.ChoiceField(list(PAPERS_MM), default="a4")


class Stretch(Shape):
    first = text(50)
    last = text(50)


class LabelOptions(Stretch):
    stock = serializers.ChoiceField(
        [(key, str(each)) for key, each in STOCKS.items()], default="a4"
    )
    copies = serializers.IntegerField(default=1)
    skip = serializers.IntegerField(default=0, help_text="Labels gone from the first sheet.")


class RatingOptions(OnPaper, Stretch):
    assessment = serializers.ListField(
        child=serializers.IntegerField(), required=False, max_length=MAX_ASSESSMENTS
    )


class OfApplication(Shape):
    application = text(20)


class SprayOptions(OnPaper, OfApplication):
    pass


def pdf_of(trial: Trial, name: str, content: bytes) -> HttpResponse:
    return attachment(content, file_name(trial, f"{name}.pdf"))


class Printed(FileEndpoint):
    def asked(self, shape: type[Shape]) -> tuple[Trial, dict[str, Any]]:
        return self.find(Trial), shape().run_validation(self.request.query_params)


class BlindMap(Printed):
    @extend_schema(parameters=[OnPaper], responses=PDF)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The map with no treatments."""
        trial, options = self.asked(OnPaper)
        return pdf_of(trial, "blind-map", paper.blind_map(trial, **options))


class TreatmentMap(Printed):
    @extend_schema(parameters=[OnPaper], responses=PDF)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The map with the treatments."""
        trial, options = self.asked(OnPaper)
        return pdf_of(trial, "map", paper.treatment_map(self.user, trial, **options))


class Labels(Printed):
    @extend_schema(parameters=[LabelOptions], responses=PDF)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """Blind labels with QR codes, in walking order from the plot `first` to `last`."""
        trial, options = self.asked(LabelOptions)
        return pdf_of(trial, "labels", paper.labels(trial, **options))


class RatingSheets(Printed):
    @extend_schema(parameters=[RatingOptions], responses=PDF)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """Blind sheets with columns for each `assessment` id, or else with unnamed ones."""
        trial, options = self.asked(RatingOptions)
        return pdf_of(trial, "rating-sheets", paper.rating_sheets(trial, **options))


class SpraySheets(Printed):
    @extend_schema(parameters=[SprayOptions], responses=PDF)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The amounts for each mix, of one `application` or of all."""
        trial, options = self.asked(SprayOptions)
        return pdf_of(trial, "spray-sheets", paper.spray_sheets(self.user, trial, **options))


class PortionOut(Shape):
    product = serializers.CharField(source="dose.product")
    rate = serializers.FloatField(source="dose.rate", allow_null=True)
    rate_unit = serializers.CharField(source="dose.rate_unit")
    amount = serializers.FloatField(allow_null=True, help_text="Null if there is a `problem`.")
    unit = serializers.CharField(help_text="ml or g.")
    problem = serializers.CharField()


class TankOut(Shape):
    treatment = serializers.IntegerField(source="number")
    name = serializers.CharField()
    plots = serializers.ListField(child=serializers.CharField())
    volume_l = serializers.FloatField(source="mix.volume_l", allow_null=True)
    products = PortionOut(source="portions", many=True)
    remark = serializers.CharField()
    problem = serializers.CharField()


class MixesOut(Shape):
    application = serializers.CharField()
    spray_volume_l_ha = serializers.FloatField(source="spraying.volume_l_ha")
    mixes = TankOut(source="tanks", many=True)


class Mixes(Endpoint):
    @extend_schema(parameters=[OfApplication], responses=MixesOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The spray sheets' amounts, unrounded."""
        trial, options = self.find(Trial), OfApplication().run_validation(request.query_params)
        return Response(MixesOut(paper.mixes(self.user, trial, **options), many=True).data)


ENDPOINTS = (
    ("trials/<int:pk>/paper/blind-map.pdf", BlindMap, "blind-map"),
    ("trials/<int:pk>/paper/map.pdf", TreatmentMap, "treatment-map"),
    ("trials/<int:pk>/paper/labels.pdf", Labels, "labels"),
    ("trials/<int:pk>/paper/rating-sheets.pdf", RatingSheets, "rating-sheets"),
    ("trials/<int:pk>/paper/spray-sheets.pdf", SpraySheets, "spray-sheets"),
    ("trials/<int:pk>/mixes", Mixes, "mixes"),
)
