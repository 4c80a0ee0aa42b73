"""Frozen datasets, and the jobs that make them, train on them and measure on them."""

from typing import Any

from django.http import FileResponse
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, stored_file, text
from frontend.api.media import JPEG, ZIP
from models_ml.models import Dataset, StudioJob, Validation
from models_ml.models.studio import Network
from models_ml.services import training
from models_ml.services.datasets import start_freezing, upload_dataset
from models_ml.services.removing import discard_job, remove_dataset
from models_ml.studio.selectors import datasets_of, jobs_of, named_in_request, one, versions_of
from models_ml.studio.store import stored_name
from models_ml.training.settings import BACKBONES, PRESETS


def ids(**options: Any) -> serializers.ListField:
    child = serializers.IntegerField(min_value=1, max_value=2**62)
    return serializers.ListField(child=child, max_length=1000, **options)


def opened(organisation_id: int, sha256: str) -> Any:
    return stored_file(stored_name(organisation_id, sha256), "The file")


def picture(of: Dataset | Validation, organisation_id: int, number: int) -> FileResponse:
    if number >= len(of.pictures):
        raise exceptions.NotFound("There is no such picture.")
    file = opened(organisation_id, of.pictures[number]["sha256"])
    return FileResponse(file, filename=f"{number}.jpg")


def zip_name(name: str) -> str:
    return f"{slugify(name, allow_unicode=True) or 'download'}.zip"


class DatasetOut(serializers.ModelSerializer[Dataset]):
    class Meta:
        model = Dataset
        fields = [
            *("id", "name", "kind", "sha256", "size", "split_by", "trials", "summary"),
            *("pictures", "created_at"),
        ]


class ModelJobOut(serializers.ModelSerializer[StudioJob]):
    summary = serializers.JSONField(help_text="Training's `curve`, and its `rounds` of evolution.")
    has_checkpoint = serializers.BooleanField()

    class Meta:
        model = StudioJob
        fields = [
            *("id", "name", "kind", "status", "stage", "done", "total", "error", "parameters"),
            *("summary", "has_checkpoint", "dataset", "version", "created_at"),
        ]


class NewDataset(Shape):
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(Network.choices)
    trials = ids()
    split_by = serializers.ChoiceField(["plot", "trial"], default="plot")
    held_out = ids(required=False, help_text="For a split by trial. Without it, a fifth is drawn.")
    with_bulk = serializers.BooleanField(default=False, help_text="Photos accepted in bulk too.")


class Datasets(Endpoint):
    @extend_schema(responses=DatasetOut(many=True))
    def get(self, request: Request) -> Response:
        """Those of which you manage or view every trial, and your own uploads."""
        return Response(DatasetOut(datasets_of(self.user), many=True).data)

    @extend_schema(request=NewDataset, responses={202: ModelJobOut})
    def post(self, request: Request) -> Response:
        """Freeze what people have accepted or scored in trials. The job names the `dataset`."""
        job = start_freezing(user=self.user, **self.read(NewDataset))
        return Response(ModelJobOut(job).data, 202)


class ZipUpload(Shape):
    file = serializers.FileField()
    name = text(100)
    trials = ids(required=False, help_text="Whose data it holds. With none, it is yours alone.")


class DatasetUpload(ZipUpload):
    crops = serializers.ListField(
        child=serializers.CharField(max_length=100),
        max_length=100,
        required=False,
        help_text="For damage: EPPO codes, in place of the `species` of its about.json.",
    )


class Uploading(Endpoint):
    parser_classes = [MultiPartParser]

    def upload(self, shape: type[ZipUpload] = ZipUpload) -> dict[str, Any]:
        given = self.read(shape)
        return {"user": self.user, "file_name": given["file"].name, **given}


class UploadDataset(Uploading):
    @extend_schema(request=DatasetUpload, responses={202: ModelJobOut})
    def post(self, request: Request) -> Response:
        """A ZIP of a folder that `phytoscore train` reads. A job checks it and freezes it."""
        return Response(ModelJobOut(upload_dataset(**self.upload(DatasetUpload))).data, 202)


class OneDataset(Endpoint):
    @extend_schema(responses=DatasetOut)
    def get(self, request: Request, pk: int) -> Response:
        """A dataset, with its numbers by split."""
        return Response(DatasetOut(one(datasets_of(self.user), pk)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove it and delete its files, unless a version was trained on it."""
        remove_dataset(user=self.user, dataset=one(datasets_of(self.user), pk))
        return Response(status=204)


class DatasetFile(FileEndpoint):
    @extend_schema(responses=ZIP)
    def get(self, request: Request, pk: int) -> FileResponse:
        """The ZIP whose hash is the dataset's `sha256`."""
        dataset = one(datasets_of(self.user), pk)
        file = opened(dataset.organisation_id, dataset.sha256)
        return FileResponse(file, as_attachment=True, filename=zip_name(dataset.name))


class DatasetPicture(FileEndpoint):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, pk: int, number: int) -> FileResponse:
        """One of its `pictures`, counted from 0."""
        dataset = one(datasets_of(self.user), pk)
        return picture(dataset, dataset.organisation_id, number)


class Presets(Endpoint):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The settings of each preset by kind of model, and some backbones."""
        presets = {kind: {n: vars(s) for n, s in of.items()} for kind, of in PRESETS.items()}
        return Response({"presets": presets, "backbones": BACKBONES})


class NewTraining(Shape):
    name = text(100)
    minutes = Number(default=15, help_text="The time budget.")
    preset = serializers.CharField(max_length=50, default="default")
    settings = serializers.DictField(required=False, help_text="Changes to the preset.")
    start = serializers.IntegerField(
        min_value=1, max_value=2**62, default=None, allow_null=True, help_text="A version's id."
    )
    seed = serializers.IntegerField(min_value=0, max_value=2**31, default=0)


class Train(Endpoint):
    @extend_schema(request=NewTraining, responses={202: ModelJobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Train on the dataset, from a version or a backbone. The job names the new `version`."""
        dataset, given = one(datasets_of(self.user), pk), self.read(NewTraining)
        if given["start"]:
            versions = versions_of(self.user)
            [given["start"]] = named_in_request(versions, [given["start"]], "model version")
        job = training.start_training(user=self.user, dataset=dataset, **given)
        return Response(ModelJobOut(job).data, 202)


class ModelJobs(Endpoint):
    @extend_schema(responses=ModelJobOut(many=True))
    def get(self, request: Request) -> Response:
        """The latest 100 jobs of freezing, training and measuring."""
        return Response(ModelJobOut(jobs_of(self.user)[:100], many=True).data)


class OneModelJob(Endpoint):
    @extend_schema(responses=ModelJobOut)
    def get(self, request: Request, pk: int) -> Response:
        """A job's progress and its curves so far."""
        return Response(ModelJobOut(one(jobs_of(self.user), pk)).data)

    @extend_schema(responses={200: ModelJobOut})
    def delete(self, request: Request, pk: int) -> Response:
        """Cancel a job. Training stores a checkpoint as it stops."""
        job = training.cancel(user=self.user, job=one(jobs_of(self.user), pk))
        return Response(ModelJobOut(job).data)


class ResumeTraining(Endpoint):
    @extend_schema(request=None, responses={202: ModelJobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Go on with cancelled or failed training, from its checkpoint."""
        job = training.resume(user=self.user, job=one(jobs_of(self.user), pk))
        return Response(ModelJobOut(job).data, 202)


class DiscardJob(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Take a job that has stopped off the list, and delete its checkpoint."""
        discard_job(user=self.user, job=one(jobs_of(self.user), pk))
        return Response(status=204)
