"""How far a day's photos have come in the search for lost plants."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from imaging.models import PhotoSet
from imaging.selectors import jobs_of
from models_ml.followed import TRACK_JOB, Photo, comparable, loaded, matches_in_use
from models_ml.models import AnnotationSet, Loss
from trials.models import Job


def to_compare(day: PhotoSet) -> QuerySet[AnnotationSet]:
    """The day's photos whose plot has an earlier one."""
    photos = comparable(day.trial_id)
    earlier = photos.filter(capture__photo_set__date__lt=day.date).values("capture__unit")
    return photos.filter(capture__photo_set=day, capture__unit__in=earlier)


@dataclass(frozen=True)
class TrackedDay:
    """Each part is read when it is first asked for, since most pages need no plants."""

    photo_set: PhotoSet

    @cached_property
    def job(self) -> Job | None:
        return jobs_of(self.photo_set, TRACK_JOB).last()

    @cached_property
    def candidates(self) -> list[Any]:
        """`to_compare`, each with whether it is `compared`, `matched`, and `open` to decisions."""
        matches = matches_in_use().filter(later=OuterRef("capture"))
        losses = Loss.objects.filter(match__later=OuterRef("capture"))
        return list(
            to_compare(self.photo_set).annotate(
                compared=Exists(matches),
                matched=Exists(matches.filter(alignment__isnull=False)),
                open=Exists(losses.filter(decision=Loss.Decision.UNDECIDED)),
            )
        )

    @property
    def compared(self) -> list[AnnotationSet]:
        return [each for each in self.candidates if each.compared]

    @property
    def not_compared(self) -> int:
        return len(self.candidates) - len(self.compared)

    @property
    def unmatched(self) -> list[AnnotationSet]:
        return [each for each in self.candidates if each.compared and not each.matched]

    @cached_property
    def photos(self) -> list[Photo]:
        """The compared ones, with their plants and proposals."""
        return self._loaded(self.compared)

    @cached_property
    def waiting(self) -> list[Photo]:
        photos = self._loaded([each for each in self.candidates if each.open])
        return [photo for photo in photos if photo.undecided]

    @property
    def undecided(self) -> int:
        return sum(len(photo.undecided) for photo in self.waiting)

    def waiting_after(self, capture_id: str) -> Photo | None:
        """The next in field order, around the end of the day."""
        ids = [str(each.capture_id) for each in self.candidates]
        here = ids.index(capture_id) if capture_id in ids else -1
        waiting = {str(photo.capture.pk): photo for photo in self.waiting}
        ahead = ids[here + 1 :] + ids[: max(here, 0)]
        return next((waiting[pk] for pk in ahead if pk in waiting), None)

    def _loaded(self, sets: list[AnnotationSet]) -> list[Photo]:
        if not (own := {each.capture_id for each in sets}):
            return []
        earlier = matches_in_use().filter(later__in=own).values_list("earlier", flat=True)
        photos = loaded(comparable(self.photo_set.trial_id).filter(capture__in={*own, *earlier}))
        return [photo for photo in photos if photo.capture.pk in own]
