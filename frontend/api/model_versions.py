"""Model versions, their diagnostics, and their promotion."""

from django.http import FileResponse, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Shape, attached
from frontend.api.media import JPEG, ZIP
from frontend.api.studio import ModelJobOut, Uploading, ZipUpload, ids, picture, zip_name
from models_ml.models import ModelVersion, Promotion, Validation
from models_ml.services import versions
from models_ml.services.removing import remove_version
from models_ml.services.validating import start_validating
from models_ml.studio.archives import zipped
from models_ml.studio.in_use import folder_of, versions_for
from models_ml.studio.selectors import (
    caution,
    datasets_of,
    named_in_request,
    one,
    promotions_of,
    validations_of,
    versions_of,
)
from trials.access import require
from trials.models import Trial


class ModelVersionOut(serializers.ModelSerializer[ModelVersion]):
    sha256 = serializers.CharField(help_text="Of model.onnx, as jobs and reports give it.")

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "name", "kind", "origin", "sha256", "files", "card", "dataset", "start"),
            *("trials", "created_at"),
        ]


class ModelVersions(Uploading):
    @extend_schema(responses=ModelVersionOut(many=True))
    def get(self, request: Request) -> Response:
        """The shipped models, and those of which you may see all the training data."""
        versions.shipped_versions(self.user)
        rows = versions_of(self.user).prefetch_related("trials")
        return Response(ModelVersionOut(rows, many=True).data)

    @extend_schema(request=ZipUpload, responses={201: ModelVersionOut})
    def post(self, request: Request) -> Response:
        """Upload a ZIP with card.json, model.onnx and optionally model.safetensors."""
        return Response(ModelVersionOut(versions.upload_version(**self.upload())).data, 201)


class OneModelVersion(Endpoint):
    @extend_schema(responses=ModelVersionOut)
    def get(self, request: Request, pk: int) -> Response:
        """A version with its card."""
        return Response(ModelVersionOut(one(versions_of(self.user), pk)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove it and delete its files, unless it is promoted or has scored a trial's photos."""
        remove_version(user=self.user, version=one(versions_of(self.user), pk))
        return Response(status=204)


class ModelFile(FileEndpoint):
    @extend_schema(responses=ZIP)
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The model's folder, for `phytoscore score --model` or for another installation."""
        version = one(versions_of(self.user), pk)
        response = StreamingHttpResponse(zipped(folder_of(version)), content_type="application/zip")
        return attached(response, zip_name(version.name))


class ValidationOut(serializers.ModelSerializer[Validation]):
    caution = serializers.SerializerMethodField(help_text="Why the figures may flatter it.")

    class Meta:
        model = Validation
        fields = ["id", "version", "dataset", "learnt", "caution", "diagnostics", "pictures"]

    def get_caution(self, validation: Validation) -> str:
        return caution(validation)


class VersionsToMeasure(Shape):
    versions = ids()


class Validations(Endpoint):
    @extend_schema(responses=ValidationOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Each measured version's diagnostics on the dataset's held-out images."""
        rows = validations_of(self.user).filter(dataset=one(datasets_of(self.user), pk))
        return Response(ValidationOut(rows, many=True).data)

    @extend_schema(request=VersionsToMeasure, responses={202: ModelJobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Measure more versions on them."""
        dataset, given = one(datasets_of(self.user), pk), self.read(VersionsToMeasure)
        chosen = named_in_request(versions_of(self.user), given["versions"], "model version")
        job = start_validating(user=self.user, dataset=dataset, versions=chosen)
        return Response(ModelJobOut(job).data, 202)


class WorstCase(FileEndpoint):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, pk: int, number: int) -> FileResponse:
        """One of a validation's `pictures`, counted from 0, the worst."""
        validation = one(validations_of(self.user), pk)
        return picture(validation, validation.dataset.organisation_id, number)


class PromotionOut(serializers.ModelSerializer[Promotion]):
    by = serializers.CharField(source="by.username")

    class Meta:
        model = Promotion
        fields = ["id", "version", "by", "everywhere", "at", "withdrawn_at"]


class Promotions(Endpoint):
    @extend_schema(responses=PromotionOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Who promoted the version, and when."""
        rows = promotions_of(self.user).filter(version=one(versions_of(self.user), pk))
        return Response(PromotionOut(rows, many=True).data)

    @extend_schema(request=None, responses={201: PromotionOut})
    def post(self, request: Request, pk: int) -> Response:
        """Score new photos with it, in the trials that you manage and whose crop it knows."""
        promotion = versions.promote(user=self.user, version=one(versions_of(self.user), pk))
        return Response(PromotionOut(promotion).data, 201)


class OnePromotion(Endpoint):
    @extend_schema(responses={200: PromotionOut})
    def delete(self, request: Request, pk: int) -> Response:
        """Withdraw it, and so go back to the model before."""
        promotion = versions.withdraw(user=self.user, promotion=one(promotions_of(self.user), pk))
        return Response(PromotionOut(promotion).data)


class ModelsInUse(Shape):
    detector = serializers.IntegerField()
    damage = serializers.IntegerField()


class TrialModels(Endpoint):
    @extend_schema(responses=ModelsInUse)
    def get(self, request: Request, pk: int) -> Response:
        """The versions that will score the trial's next photos."""
        trial = self.find(Trial)
        require(self.user, trial, "see_photos")
        chosen = versions.shipped_versions(self.user) | versions_for(trial)
        return Response({kind: version.pk for kind, version in chosen.items()})
