"""Phytotoxicity models: fitted to a trial's raters, frozen, and applied."""

from dataclasses import asdict
from typing import Any

from django.http import FileResponse
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, download, text
from frontend.api.media import a_file
from frontend.api.photos import JobOut
from models_ml.models import FittedModel, FrozenModel
from models_ml.selectors.fitted import (
    disagreements,
    fitted_models,
    frozen_at_hand,
    model_in,
    points_of,
)
from models_ml.selectors.pot_days import changes_under, measured_days
from models_ml.services.freezing import freeze_model, remove_model, upload_model
from models_ml.services.pot_proposals import RECIPES, offer_proposals, start_fitting
from trials.access import require
from trials.models import Trial

MAX_DAYS = 366


def dates_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DateField(), max_length=MAX_DAYS, **options)


def changes_field() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text="Any: it is stale.")


class NewFit(Shape):
    recipe = serializers.ChoiceField(list(RECIPES), default="default")
    cnn = serializers.BooleanField(default=False, help_text="Compare the CNN in the same folds.")
    kind = serializers.CharField(
        max_length=200, required=False, help_text="Of measurements, if the trial has several."
    )
    dates = dates_field(required=False, help_text="By default, all days of that kind.")


class FittedOut(serializers.ModelSerializer[FittedModel]):
    sha256 = serializers.CharField(source="file.sha256")
    kind = serializers.CharField(source="basis.kind")
    dates = dates_field(source="basis.dates")

    class Meta:
        model = FittedModel
        fields = [
            *("id", "job", "learner", "recipe", "kind", "dates", "sha256"),
            *("cv_mae", "on_offer", "notes", "created_at"),
        ]


class PointOut(Shape):
    plot = serializers.CharField()
    date = serializers.DateField()
    measurement = serializers.IntegerField()
    observed = Number()
    predicted = Number(source="prediction.score")
    low = Number(source="prediction.low")
    high = Number(source="prediction.high")


class FittedDetail(FittedOut):
    changes = changes_field()
    validation = serializers.DictField(help_text="As in the model's file.")
    points = PointOut(many=True, help_text="Out of fold.")
    second_look = PointOut(many=True)

    class Meta(FittedOut.Meta):
        fields = [*FittedOut.Meta.fields, "changes", "validation", "points", "second_look"]


class Fits(Endpoint):
    @extend_schema(responses=FittedOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The models fitted in the trial, the latest first."""
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        return Response(FittedOut(fitted_models(trial), many=True).data)

    @extend_schema(request=NewFit, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that fits a model to the visual scores, and proposes scores out of fold."""
        job = start_fitting(user=self.user, trial=self.find(Trial), **self.read(NewFit))
        return Response(JobOut(job).data, 202)


class OneFit(Endpoint):
    @extend_schema(responses=FittedDetail)
    def get(self, request: Request, pk: int) -> Response:
        """The model's validation, its scores against the raters', and where they differ most."""
        fitted = self.find(FittedModel)
        require(self.user, fitted.trial, "see_treatments")
        points = points_of(fitted)
        vars(fitted).update(
            changes=changes_under(fitted.basis, measured_days(fitted.trial)),
            validation=asdict(model_in(fitted.file).validation),
            points=points,
            second_look=disagreements(points),
        )
        return Response(FittedDetail(fitted).data)


class OfferFit(Endpoint):
    @extend_schema(request=None, responses=FittedOut)
    def post(self, request: Request, pk: int) -> Response:
        """Put this model's proposals before the reviewer, in place of another's."""
        fitted = offer_proposals(user=self.user, fitted=self.find(FittedModel))
        return Response(FittedOut(fitted).data)


class Name(Shape):
    name = serializers.CharField(max_length=100)


class FrozenOut(serializers.ModelSerializer[FrozenModel]):
    sha256 = serializers.CharField(source="file.sha256")

    class Meta:
        model = FrozenModel
        fields = ["id", "trial", "name", "kind", "sha256", "added_at"]


class FreezeFit(Endpoint):
    @extend_schema(request=Name, responses={201: FrozenOut})
    def post(self, request: Request, pk: int) -> Response:
        """Keep the model, as fitted to all the scores, for other days and trials."""
        frozen = freeze_model(user=self.user, fitted=self.find(FittedModel), **self.read(Name))
        return Response(FrozenOut(frozen).data, 201)


class ModelUpload(Shape):
    file = serializers.FileField(allow_empty_file=True)
    name = text(100)
    kind = text(200)


class FrozenModels(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=FrozenOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The trial's frozen models, then those of the other trials that you manage."""
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        return Response(FrozenOut(frozen_at_hand(self.user, trial), many=True).data)

    @extend_schema(request=ModelUpload, responses={201: FrozenOut})
    def post(self, request: Request, pk: int) -> Response:
        """Upload a model's JSON. One from `phygen fit` needs the `kind` of its measurements."""
        from models_ml.phygen.model import MAX_BYTES

        trial, given = self.find(Trial), self.read(ModelUpload)
        file = given.pop("file")
        data = file.read(MAX_BYTES + 1)
        frozen = upload_model(user=self.user, trial=trial, file_name=file.name, data=data, **given)
        return Response(FrozenOut(frozen).data, 201)


class OneFrozenModel(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a model that has scored no pot of its trial."""
        remove_model(user=self.user, model=self.find(FrozenModel))
        return Response(status=204)


class FrozenFile(FileEndpoint):
    @extend_schema(responses=a_file("application/json"))
    def get(self, request: Request, pk: int) -> FileResponse:
        """The model's file, which `phytoscore phygen predict` reads too."""
        frozen = self.find(FrozenModel)
        require(self.user, frozen.trial, "see_treatments")
        return download(frozen.file, f"{slugify(frozen.name, allow_unicode=True) or 'model'}.json")
