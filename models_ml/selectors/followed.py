"""What is known of a plot's plants across its dates."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Prefetch, QuerySet
from django.db.models.fields.json import KT

from imaging.models import Capture
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, Loss, Match
from models_ml.plants import Annotated
from models_ml.selectors.loss_proposals import (
    Proposed,
    losses_in,
    matches_in_use,
    proposals_among,
    undecided_among,
)
from models_ml.selectors.photos import frames_in, plants_in
from trials.errors import InputError
from trials.lookups import among

TRACK_JOB = "track_plants"
ORDER = "photo_set__date", "unit__row", "unit__column", "uploaded_at"


@dataclass(eq=False)
class Photo:
    annotations: AnnotationSet
    plants: list[Annotated]
    frame: Frame | None
    matches: list[tuple[Match, "Photo"]] = field(default_factory=list)
    """With the earlier photos that it was compared with, the nearest date first."""
    losses: list[Loss] = field(default_factory=list)
    proposals: list[Proposed] = field(default_factory=list)

    @property
    def capture(self) -> Capture:
        return self.annotations.capture

    @property
    def living(self) -> list[tuple[float, ...]]:
        """The boxes of the living plants, weeds included."""
        return [plant.box for plant in self.plants if not plant.lost]

    @property
    def lost(self) -> list[tuple[float, ...]]:
        return [plant.box for plant in self.plants if plant.lost]

    @property
    def matched(self) -> list[tuple[Match, "Photo"]]:
        return [(match, earlier) for match, earlier in self.matches if match.alignment]

    def counts(self, box: tuple[float, ...]) -> bool:
        return self.frame is None or self.frame.holds(box)

    @property
    def undecided(self) -> list[Loss]:
        return undecided_among(self.proposals)


def comparable(trial_id: int) -> QuerySet[AnnotationSet]:
    """The photos that have a plot and plants, by date and then in field order."""
    return (
        AnnotationSet.objects.filter(
            trial=trial_id, capture__removed=False, capture__unit__isnull=False
        )
        .select_related("capture__unit", "capture__photo_set", "capture__asset")
        .order_by(*(f"capture__{key}" for key in ORDER))
    )


def plot_photos(trial_id: int, unit_id: int | None) -> list[Photo]:
    return _loaded(comparable(trial_id).filter(capture__unit=unit_id))


def among_its_plot(capture: Capture) -> tuple[Photo, list[Photo]]:
    """The photo, and all of its plot's by date."""
    photos = plot_photos(capture.trial_id, capture.unit_id)
    photo = next((photo for photo in photos if photo.capture == capture), None)
    if photo is None:
        raise InputError("A photo needs a plot, and its plants found, before they can be followed.")
    return photo, photos


def undecided_in(capture: Capture) -> int:
    return len(undecided_among(proposals_among(losses_in([capture.pk]))))


def earlier_photos(photos: Iterable[int]) -> dict[int, list[dict[str, Any]]]:
    """By each photo's id, those that it was compared with, the nearest date first."""
    matches = matches_in_use().filter(among("later", photos))
    rows = matches.order_by(*(f"-earlier__{key}" for key in ORDER)).values(
        "later",
        "fates",
        photo=F("earlier"),
        date=F("earlier__photo_set__date"),
        matched_by=KT("alignment__basis"),
        homography=F("alignment__homography"),
    )
    earlier: dict[Any, list[Any]] = defaultdict(list)
    for row in map(dict, rows):
        earlier[row.pop("later")].append(row)
    return earlier


def _loaded(sets: Iterable[AnnotationSet]) -> list[Photo]:
    sets = list(sets)
    plants, frames = plants_in(sets), frames_in(sets)
    photos = {each.capture_id: Photo(each, plants[each.pk], frames.get(each.pk)) for each in sets}
    matches = matches_in_use().filter(earlier__in=photos, later__in=photos)
    place = {pk: n for n, pk in enumerate(photos)}
    for match in sorted(matches, key=lambda match: -place[match.earlier_id]):
        photos[match.later_id].matches.append((match, photos[match.earlier_id]))
    sources = Prefetch(
        "match", Match.objects.select_related("earlier__photo_set", "earlier__asset")
    )
    losses = list(Loss.objects.filter(match__later__in=photos).prefetch_related(sources))
    for loss in losses:
        photos[loss.match.later_id].losses.append(loss)
    for proposed in proposals_among(losses):
        photos[proposed.loss.match.later_id].proposals.append(proposed)
    return list(photos.values())


Seen = tuple[Photo, Annotated, complex]
"""With the scale and rotation from the photo that was asked about to this one."""


def histories(of: Photo, photos: list[Photo]) -> list[list[Seen]]:
    """For each crop plant of one of a plot's photos, from the top down, its sightings by date."""
    from models_ml.tracking.carrying import as_rows
    from models_ml.tracking.geometry import Alignment
    from models_ml.tracking.history import tracks

    boxes = {n: as_rows(plant.box for plant in photo.plants) for n, photo in enumerate(photos)}
    place = {photo.capture: n for n, photo in enumerate(photos)}
    matches = [
        (place[earlier.capture], n, Alignment.from_json(match.alignment))
        for n, photo in enumerate(photos)
        for match, earlier in photo.matched
    ]
    here = place[of.capture]
    by_row: dict[int, list[Seen]] = defaultdict(list)
    for track in (track for track in tracks(boxes, matches) if here in track):
        for n, seen in track.items():
            sighting = photos[n], photos[n].plants[seen.row], seen.turn / track[here].turn
            by_row[track[here].row].append(sighting)
    return [by_row[n] for n, plant in enumerate(of.plants) if plant.species == of.annotations.crop]
