"""Plants followed between dates, and the review of those that seem lost."""

from collections import defaultdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Number, Shape
from frontend.api.photos import JobOut
from imaging.models import Capture, PhotoSet
from models_ml.models import Loss
from models_ml.selectors.followed import among_its_plot, earlier_photos, histories
from models_ml.selectors.loss_proposals import Proposed, losses_in, proposals_among
from models_ml.selectors.tracked_day import TrackedDay
from models_ml.services.losses import decide_losses
from models_ml.services.revising import MAX_PLANTS
from models_ml.services.tracking import start_tracking
from trials.access import require


def box_field(help_text: str = "") -> serializers.ListField:
    return serializers.ListField(child=Number(), help_text=help_text)


class MatchOut(Shape):
    photo = serializers.IntegerField()
    date = serializers.DateField()
    matched_by = serializers.CharField(allow_null=True, help_text="`ground`, `plants`, or null.")
    homography = serializers.ListField(child=box_field(), allow_null=True)
    fates = serializers.DictField(child=serializers.IntegerField())


class LossOut(Shape):
    id = serializers.IntegerField()
    box = box_field("Where the plant should be in this photo.")
    earlier_photo = serializers.IntegerField()
    earlier_box = box_field()
    state = serializers.CharField(help_text="`undecided`, `confirmed`, `rejected` or `carried`.")


class TrackedPhoto(Shape):
    photo = serializers.IntegerField()
    plot = serializers.CharField()
    earlier = MatchOut(many=True)
    losses = LossOut(many=True)


class TrackedDayOut(Shape):
    job = serializers.IntegerField(allow_null=True)
    not_compared = serializers.IntegerField()
    photos = TrackedPhoto(many=True)


def tracked_json(plots: dict[int, str], proposals: list[Proposed]) -> list[dict[str, Any]]:
    """For photos by their ids, each with its plot's label."""
    earlier, losses = earlier_photos(plots), defaultdict(list)
    for each in proposals:
        losses[each.loss.match.later_id].append(
            {
                "id": each.loss.pk,
                "box": each.loss.box,
                "earlier_photo": each.loss.match.earlier_id,
                "earlier_box": each.loss.earlier_box,
                "state": each.state,
            }
        )
    return [
        {"photo": photo, "plot": plot, "earlier": earlier[photo], "losses": losses[photo]}
        for photo, plot in plots.items()
    ]


def _photo_json(capture: Capture) -> dict[str, Any]:
    photo = among_its_plot(capture)[0]
    return tracked_json({capture.pk: str(photo.capture.unit)}, photo.proposals)[0]


class DayTracking(Endpoint):
    @extend_schema(responses=TrackedDayOut)
    def get(self, request: Request, pk: int) -> Response:
        """How each of the day's photos matched earlier ones, and its proposed losses."""
        day = self.find(PhotoSet)
        require(self.user, day.trial, "see_photos")
        tracking = TrackedDay(day)
        plots = {photo: tracking.candidates[photo] for photo in tracking.compared}
        photos = tracked_json(plots, proposals_among(losses_in(plots)))
        job = tracking.job and tracking.job.pk
        return Response({"job": job, "not_compared": tracking.not_compared, "photos": photos})

    @extend_schema(request=None, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Compare the day's photos with each plot's earlier ones. Decisions already made stay."""
        job = start_tracking(user=self.user, photo_set=self.find(PhotoSet))
        return Response(JobOut(job).data, 202)


class DecidedLosses(Shape):
    losses = serializers.ListField(
        child=serializers.IntegerField(), min_length=1, max_length=MAX_PLANTS
    )
    decision = serializers.ChoiceField(Loss.Decision.choices)


class PhotoLosses(Endpoint):
    @extend_schema(responses=TrackedPhoto)
    def get(self, request: Request, pk: int) -> Response:
        """How the photo matched earlier ones, and its proposed losses."""
        capture = self.find(Capture)
        require(self.user, capture.trial, "see_photos")
        return Response(_photo_json(capture))

    @extend_schema(request=DecidedLosses, responses=TrackedPhoto)
    def post(self, request: Request, pk: int) -> Response:
        """Decide on losses by their ids. A confirmed one becomes a lost plant of the photo."""
        capture = self.find(Capture)
        decide_losses(user=self.user, capture=capture, **self.read(DecidedLosses))
        return Response(_photo_json(capture))


class SightingOut(Shape):
    photo = serializers.IntegerField()
    date = serializers.DateField()
    box = box_field()
    species = serializers.CharField()
    damage = Number(allow_null=True)
    lost = serializers.BooleanField()


class FollowedPlant(Shape):
    sightings = SightingOut(many=True)


class PlantHistories(Endpoint):
    @extend_schema(responses=FollowedPlant(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Each crop plant of the photo, on every date on which it was seen."""
        capture = self.find(Capture)
        require(self.user, capture.trial, "see_photos")
        plants = [
            {
                "sightings": [
                    {"photo": photo.capture.pk, "date": photo.capture.photo_set.date} | vars(plant)
                    for photo, plant, _ in seen
                ]
            }
            for seen in histories(*among_its_plot(capture))
        ]
        return Response(FollowedPlant(plants, many=True).data)
