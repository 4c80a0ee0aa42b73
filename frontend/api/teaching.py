"""Teaching a trial's models."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Number, Shape
from frontend.api.photos import JobOut
from models_ml.models import Lesson
from models_ml.selectors.lessons import changes_by, lessons_of, points_of, standing_of
from models_ml.services.teaching import apply_lesson, start_lesson, start_reading, take_back
from trials.models import Job, Trial


def _started(job: Job) -> Response:
    return Response(JobOut(job).data, 202)


class RaterOfPlants(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    plants = serializers.IntegerField()
    shared = serializers.IntegerField(help_text="How many of them another rater scored too.")
    above_others = Number(allow_null=True, help_text="The mean difference on those, in points.")


class TeachingOut(Shape):
    plants = serializers.IntegerField()
    unread = serializers.IntegerField(help_text="Plants that have to be read first.")
    scored = serializers.IntegerField()
    raters = RaterOfPlants(many=True)
    marked_crop = serializers.IntegerField()
    marked_weeds = serializers.IntegerField()
    photos_behind = serializers.IntegerField(help_text="Not in line with the applied lessons.")
    photos_without_crop = serializers.IntegerField(help_text="All their plants are counted.")
    outdated = serializers.ListField(
        child=serializers.IntegerField(), help_text="Applied lessons whose model was replaced."
    )
    job = JobOut(allow_null=True)


class Teaching(Endpoint):
    @extend_schema(responses=TeachingOut)
    def get(self, request: Request, pk: int) -> Response:
        """What there is to teach from, and the latest job."""
        return Response(TeachingOut(standing_of(self.user, self.find(Trial))).data)

    @extend_schema(request=None, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Read the `unread` plants, and bring the `photos_behind` in line."""
        return _started(start_reading(user=self.user, trial=self.find(Trial)))


class LessonOut(serializers.ModelSerializer[Lesson]):
    class Meta:
        model = Lesson
        fields = [
            *("id", "number", "subject", "model", "job", "plants", "agreement", "method"),
            *("applied", "created_at"),
        ]


class NewLesson(Shape):
    subject = serializers.ChoiceField(Lesson.Subject.choices)
    raters = serializers.ListField(
        child=serializers.IntegerField(),
        max_length=1000,
        required=False,
        help_text="Whose scores teach damage. By default, everyone's.",
    )


class Lessons(Endpoint):
    @extend_schema(responses=LessonOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The trial's lessons, with their cross-validated agreement."""
        return Response(LessonOut(lessons_of(self.user, self.find(Trial)), many=True).data)

    @extend_schema(request=NewLesson, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Fit a lesson. It changes no plant until it is applied."""
        trial = self.find(Trial)
        return _started(start_lesson(user=self.user, trial=trial, **self.read(NewLesson)))


class LessonPoint(Shape):
    plant = serializers.IntegerField()
    raters = Number()
    before = Number()
    after = Number(help_text="By a fit that saw no score from the plant's plot.")


class LessonChange(Shape):
    plant = serializers.IntegerField()
    photo = serializers.IntegerField()
    box = serializers.ListField(child=Number())
    to_crop = serializers.BooleanField()
    chance = Number(help_text="Of being the crop.")


class LessonDetail(LessonOut):
    points = LessonPoint(many=True, help_text="Of damage: the scored plants.")
    changes = LessonChange(many=True, help_text="Of crop or weed: the plants that it changes.")

    class Meta(LessonOut.Meta):
        fields = [*LessonOut.Meta.fields, "points", "changes"]


class OneLesson(Endpoint):
    @extend_schema(responses=LessonDetail)
    def get(self, request: Request, pk: int) -> Response:
        """A lesson, with what it was checked on or what it would change."""
        lesson = self.find(Lesson)
        changes = [
            {
                "plant": each.single.id,
                "photo": each.single.photo.capture_id,
                "box": each.single.plant.box,
                "to_crop": each.to_crop,
                "chance": each.chance,
            }
            for each in changes_by(self.user, lesson)
        ]
        points = LessonPoint(points_of(self.user, lesson), many=True).data
        return Response({**LessonOut(lesson).data, "points": points, "changes": changes})


class AppliedLesson(Endpoint):
    @extend_schema(request=None, responses={202: JobOut})
    def put(self, request: Request, pk: int) -> Response:
        """Apply it to all of the trial's photos, now and later. They then need accepting."""
        return _started(apply_lesson(user=self.user, lesson=self.find(Lesson)))

    @extend_schema(responses={202: JobOut})
    def delete(self, request: Request, pk: int) -> Response:
        """Take it back."""
        return _started(take_back(user=self.user, lesson=self.find(Lesson)))
