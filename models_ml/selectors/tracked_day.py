"""How far a day's photos have come in the search for lost plants."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q, QuerySet

from imaging.models import PhotoSet
from imaging.selectors.surveys import jobs_of
from models_ml.models import AnnotationSet, Box, Loss
from models_ml.selectors.followed import TRACK_JOB, comparable
from models_ml.selectors.loss_proposals import (
    losses_in,
    matches_in_use,
    proposals_among,
    undecided_among,
)
from trials.lookups import among
from trials.models import Job


def to_compare(day: PhotoSet) -> QuerySet[AnnotationSet]:
    """The day's photos whose plot has an earlier one."""
    photos = comparable(day.trial_id)
    earlier = photos.filter(capture__photo_set__date__lt=day.date).values("capture__unit")
    return photos.filter(capture__photo_set=day, capture__unit__in=earlier)


def lost_counts(photos: Collection[int]) -> Counter[int]:
    lost = Box.objects.filter(among("annotations__capture", photos), lost=True, removed_in=None)
    return Counter(dict(lost.values_list("annotations__capture").annotate(Count("id"))))


@dataclass(frozen=True)
class TrackedDay:
    """Photos are ids, in field order. Each part is read when it is first asked for."""

    photo_set: PhotoSet

    @cached_property
    def job(self) -> Job | None:
        return jobs_of(self.photo_set, TRACK_JOB).last()

    @cached_property
    def candidates(self) -> dict[int, str]:
        """`to_compare`, each with its plot's label."""
        return dict(to_compare(self.photo_set).values_list("capture", "capture__unit__label"))

    @cached_property
    def _matched(self) -> dict[int, int]:
        """How many earlier photos each compared one matches."""
        matches = matches_in_use().filter(among("later", self.candidates)).values_list("later")
        return dict(matches.annotate(n=Count("id", filter=Q(alignment__isnull=False))))

    @cached_property
    def compared(self) -> list[int]:
        return [photo for photo in self.candidates if photo in self._matched]

    @property
    def not_compared(self) -> int:
        return len(self.candidates) - len(self.compared)

    @property
    def unmatched(self) -> list[int]:
        return [photo for photo in self.compared if not self._matched[photo]]

    @cached_property
    def waiting(self) -> dict[int, int]:
        """Those with undecided losses, and how many."""
        open_ = Loss.objects.filter(
            among("match__later", self.compared), decision=Loss.Decision.UNDECIDED
        )
        losses = losses_in(set(open_.values_list("match__later", flat=True)))
        counts = Counter(loss.match.later_id for loss in undecided_among(proposals_among(losses)))
        return {photo: counts[photo] for photo in self.candidates if photo in counts}

    @property
    def first_waiting(self) -> int | None:
        return next(iter(self.waiting), None)

    @property
    def undecided(self) -> int:
        return sum(self.waiting.values())

    def waiting_after(self, capture_id: str) -> int | None:
        """The next in field order, around the end of the day."""
        ids = list(self.candidates)
        here = next((n for n, pk in enumerate(ids) if str(pk) == capture_id), -1)
        ahead = ids[here + 1 :] + ids[: max(here, 0)]
        return next((pk for pk in ahead if pk in self.waiting), None)
