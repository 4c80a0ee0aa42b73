"""What is known of a plot's plants across its dates."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Exists, F, OuterRef, Prefetch, QuerySet

from imaging.models import Capture
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, Loss, Match
from models_ml.plants import Annotated
from models_ml.selectors import frames_in, plants_in
from trials.errors import InputError

TRACK_JOB = "track_plants"
CARRIED = "carried"
ORDER = "photo_set__date", "unit__row", "unit__column", "uploaded_at"


@dataclass(frozen=True)
class Proposed:
    loss: Loss
    state: str
    """A `Loss.Decision`, or `CARRIED` if a loss confirmed on an earlier date stands there."""


@dataclass(eq=False)
class Photo:
    annotations: AnnotationSet
    plants: list[Annotated]
    frame: Frame | None
    matches: list[tuple[Match, "Photo"]] = field(default_factory=list)
    """With the earlier photos that it was compared with, the nearest date first."""
    losses: list[Loss] = field(default_factory=list)

    @property
    def capture(self) -> Capture:
        return self.annotations.capture

    @property
    def crop(self) -> list[Annotated]:
        return [plant for plant in self.plants if plant.species == self.annotations.crop]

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

    @cached_property
    def proposals(self) -> list[Proposed]:
        """Without the undecided ones that an edit of either photo has since settled."""
        if not self.losses:
            return []
        from models_ml.tracking.carrying import taken

        boxes = [loss.box for loss in self.losses]
        lost, alive = taken(boxes, self.lost), taken(boxes, self.living)
        standing = set()
        for _, earlier in self.matched:
            own = [loss for loss in self.losses if loss.match.earlier_id == earlier.capture.pk]
            there = taken((loss.earlier_box for loss in own), (p.box for p in earlier.crop))
            standing |= {own[n] for n in there}
        found = []
        for n, loss in enumerate(self.losses):
            if n in lost:
                confirmed = loss.decision == Loss.Decision.CONFIRMED
                found.append(Proposed(loss, loss.decision if confirmed else CARRIED))
            elif loss.decision != Loss.Decision.UNDECIDED:
                found.append(Proposed(loss, Loss.Decision.REJECTED))
            elif loss in standing and n not in alive and self.counts(loss.box):
                found.append(Proposed(loss, loss.decision))
        return found

    @property
    def undecided(self) -> list[Loss]:
        return [each.loss for each in self.proposals if each.state == Loss.Decision.UNDECIDED]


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
    return loaded(comparable(trial_id).filter(capture__unit=unit_id))


def among_its_plot(capture: Capture) -> tuple[Photo, list[Photo]]:
    """The photo, and all of its plot's by date."""
    photos = plot_photos(capture.trial_id, capture.unit_id)
    photo = next((photo for photo in photos if photo.capture == capture), None)
    if photo is None:
        raise InputError("A photo needs a plot, and its plants found, before they can be followed.")
    return photo, photos


def undecided_in(capture: Capture) -> int:
    losses = Loss.objects.filter(match__later=capture, decision=Loss.Decision.UNDECIDED)
    return len(among_its_plot(capture)[0].undecided) if capture.unit_id and losses.exists() else 0


def matches_in_use() -> QuerySet[Match]:
    """Each pair's latest. A photo that has moved to another plot or date leaves its own behind."""
    pair = Match.objects.filter(earlier=OuterRef("earlier"), later=OuterRef("later"))
    return Match.objects.filter(
        ~Exists(pair.filter(pk__gt=OuterRef("pk"))),
        earlier__removed=False,
        earlier__unit=F("later__unit"),
        earlier__photo_set__date__lt=F("later__photo_set__date"),
    )


def loaded(sets: Iterable[AnnotationSet]) -> list[Photo]:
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
    for loss in Loss.objects.filter(match__later__in=photos).prefetch_related(sources):
        photos[loss.match.later_id].losses.append(loss)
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
