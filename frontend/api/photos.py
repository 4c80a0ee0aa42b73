"""A day's photos, and the job that scores them."""

from django.http import FileResponse, Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.assessments import Day
from frontend.api.base import (
    Endpoint,
    FileEndpoint,
    Reason,
    Shape,
    download,
    kept,
    stored_file,
    text,
)
from frontend.api.media import ANY_IMAGE
from imaging.models import Capture, PhotoSet
from imaging.selectors.surveys import MEASURING, jobs_of
from imaging.services.photos import (
    COPIES_PX,
    add_photo,
    add_photo_set,
    remove_photo_set,
    update_photo_set,
)
from models_ml.selectors.followed import TRACK_JOB
from models_ml.selectors.photos import SCORE_JOB, STATES, photos_of, scoring_job
from models_ml.services.proposals import start_scoring
from models_ml.services.review import move_photo, remove_photo
from trials.access import require
from trials.models import Job, Trial
from trials.services.jobs import cancel_job

SIZES = [*COPIES_PX, "original"]
BLIND_JOBS = (SCORE_JOB, MEASURING, TRACK_JOB)


class PhotoDay(Day):
    kind = serializers.ChoiceField(PhotoSet.Kind.choices, required=False)


class PhotoDayChange(PhotoDay, Reason):
    pass


class PhotoSetOut(serializers.ModelSerializer[PhotoSet]):
    class Meta:
        model = PhotoSet
        fields = ["id", "trial", "date", "daa", "growth_stage", "kind"]


class BlindPhoto(Shape):
    id = serializers.IntegerField()
    plot = serializers.CharField(source="unit.label", allow_null=True)
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    state = serializers.ChoiceField(list(STATES))
    sha256 = serializers.CharField(source="asset.sha256")


class Photo(BlindPhoto):
    name = serializers.CharField(required=False, help_text="Not for the blind.")


class JobOut(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["id", "kind", "status", "stage", "done", "total", "error", "summary"]


class PhotoSetDetail(PhotoSetOut):
    job = serializers.SerializerMethodField()

    class Meta(PhotoSetOut.Meta):
        fields = [*PhotoSetOut.Meta.fields, "job"]

    def get_job(self, photo_set: PhotoSet) -> int | None:
        job = jobs_of(photo_set, MEASURING).last() or scoring_job(photo_set)
        return job.pk if job else None


class PhotoSets(Endpoint):
    @extend_schema(responses=PhotoSetOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The days on which the trial was photographed."""
        trial = self.find(Trial)
        require(self.user, trial, "see_photos")
        return Response(PhotoSetOut(trial.photo_sets.select_related("application"), many=True).data)

    @extend_schema(request=PhotoDay, responses={201: PhotoSetOut})
    def post(self, request: Request, pk: int) -> Response:
        """The set for a day's photos, created if there is none."""
        photo_set = add_photo_set(user=self.user, trial=self.find(Trial), **self.read(PhotoDay))
        return Response(PhotoSetOut(photo_set).data, 201)


class OnePhotoSet(Endpoint):
    @extend_schema(responses=PhotoSetDetail)
    def get(self, request: Request, pk: int) -> Response:
        """The set, with its latest job."""
        photo_set = self.find(PhotoSet)
        require(self.user, photo_set.trial, "see_photos")
        return Response(PhotoSetDetail(photo_set).data)

    @extend_schema(request=PhotoDayChange, responses=PhotoSetOut)
    def put(self, request: Request, pk: int) -> Response:
        """Correct the date and growth stage, and those of its digital assessments."""
        photo_set = self.find(PhotoSet)
        update_photo_set(user=self.user, photo_set=photo_set, **self.read(PhotoDayChange))
        return Response(PhotoSetOut(photo_set).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a set that never had a photo."""
        remove_photo_set(user=self.user, photo_set=self.find(PhotoSet))
        return Response(status=204)


class Upload(Shape):
    photo = serializers.FileField(allow_empty_file=True)
    name = text(1000)
    plot = text(50)


class Photos(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=Photo(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The set's photos in field order, those without a plot first."""
        photo_set = self.find(PhotoSet)
        rights = require(self.user, photo_set.trial, "see_photos")
        shape = Photo if rights.see_treatments else BlindPhoto
        return Response(shape(photos_of(photo_set), many=True).data)

    @extend_schema(request=Upload, responses={200: Photo, 201: Photo})
    def post(self, request: Request, pk: int) -> Response:
        """Add a photo; 200 if it was there already. `name` may give its path, with the folder."""
        photo_set, given = self.find(PhotoSet), self.read(Upload)
        capture, new = add_photo(
            user=self.user,
            photo_set=photo_set,
            name=given.get("name") or given["photo"].name,
            data=given["photo"].read(),
            plot=given.get("plot"),
        )
        return Response(Photo(photos_of(photo_set).get(pk=capture.pk)).data, 201 if new else 200)


class Placement(Reason):
    plot = serializers.CharField(max_length=50, allow_null=True, allow_blank=True)


class OnePhoto(Endpoint):
    @extend_schema(request=Placement, responses=Photo)
    def put(self, request: Request, pk: int) -> Response:
        """Give the photo its plot. If it was accepted, this needs a reason and corrects scores."""
        capture = self.find(Capture.objects.filter(removed=False))
        move_photo(user=self.user, capture=capture, **self.read(Placement))
        return Response(Photo(photos_of(capture.photo_set).get(pk=pk)).data)

    @extend_schema(parameters=[OpenApiParameter("reason")], responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Take the photo out. If it was accepted, this needs a reason and corrects scores."""
        given = Reason().run_validation(request.query_params)
        remove_photo(user=self.user, capture=self.find(Capture), **given)
        return Response(status=204)


class PhotoFile(FileEndpoint):
    throttle_classes = []

    @extend_schema(
        parameters=[OpenApiParameter("size", str, "path", enum=SIZES)],
        responses=ANY_IMAGE,
    )
    def get(self, request: Request, pk: int, size: str) -> FileResponse:
        """An upright JPEG, or the original, whose name and tags are not for the blind."""
        if size not in SIZES:
            raise Http404(f"The sizes are {', '.join(SIZES)}.")
        capture = self.find(Capture.objects.select_related("asset"))
        if size == "original":
            require(self.user, capture.trial, "see_treatments")
            return download(capture.asset, capture.name)
        require(self.user, capture.trial, "see_photos")
        copy = stored_file(capture.copy_path(size), "The copy")
        return kept(FileResponse(copy, filename="photo.jpg"))


class ScoringOptions(Shape):
    all_plants = serializers.BooleanField(default=False, help_text="For an unknown crop.")


class Scoring(Endpoint):
    @extend_schema(request=ScoringOptions, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that finds and scores the plants in the set's new photos."""
        photo_set = self.find(PhotoSet)
        job = start_scoring(user=self.user, photo_set=photo_set, **self.read(ScoringOptions))
        return Response(JobOut(job).data, 202)


class OneJob(Endpoint):
    @extend_schema(responses=JobOut)
    def get(self, request: Request, pk: int) -> Response:
        """A job's progress, and its models or stages. The blind see scoring and measuring only."""
        job = self.find(Job)
        require(self.user, job.trial, "see_photos" if job.kind in BLIND_JOBS else "see_surveys")
        return Response(JobOut(job).data)

    @extend_schema(responses={200: JobOut})
    def delete(self, request: Request, pk: int) -> Response:
        """Cancel a job. What it has finished is kept."""
        return Response(JobOut(cancel_job(user=self.user, job=self.find(Job))).data)
