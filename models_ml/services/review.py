"""What changes a plot's digital scores: a photo's review, and a change of its plot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import F

from imaging.models import Capture, PhotoSet
from imaging.services.photos import unit_labelled
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, CountingFrame
from models_ml.plants import Annotated, Origin, Plant
from models_ml.selectors.photos import annotations_if_any, crop_of, frame_of, frames_of_day
from models_ml.services.plot_scores import settle
from models_ml.services.revising import add_version, begin, checked, require_plots
from trials.access import require
from trials.crops import ALL_PLANTS, WEED, canonical
from trials.errors import ConflictError, InputError
from trials.models import Trial, User
from trials.services.changes import changing

CHANGED = "Someone else has changed this photo's plants. Load their version before you go on."


@dataclass(frozen=True)
class Reframing:
    frame: Frame | None
    seen: int | None = None
    """How many frames the photo had had. It tells of a conflict where there is no version yet."""


def save_plants(
    *,
    user: User,
    capture: Capture,
    version: int,
    plants: Sequence[Plant],
    reframing: Reframing | None = None,
) -> AnnotationSet | None:
    """Replace the plants of `version`, which must be the latest. Sending it again is harmless.

    A photo that never had plants is at version 0, and stays there if it only gets a frame.
    """
    require(user, capture.trial, "review")
    require_plots(capture)
    with changing(capture.trial_id, by=user):
        annotations = annotations_if_any(capture)
        present = list(annotations.boxes_at(annotations.version)) if annotations else []
        there = [box.plant for box in present]
        wanted = _attributed(checked(plants, capture, crop_of(capture)), there, annotations)
        if reframing and reframing.frame == frame_of(capture):
            reframing = None
        if set(wanted) == set(there) and not reframing:
            return annotations
        if version != (annotations.version if annotations else 0):
            raise ConflictError(CHANGED)
        if wanted and not annotations:
            annotations = begin(user, capture)
        if annotations:
            add_version(annotations, present, wanted, by_person=True)
        if reframing:
            if reframing.seen not in (None, capture.frames.count()):
                raise ConflictError(CHANGED)
            _framed(capture, reframing.frame, annotations.version if annotations else 0).save()
    return annotations


def _attributed(
    plants: list[Annotated], there: list[Annotated], annotations: AnnotationSet | None
) -> list[Annotated]:
    """What is unchanged keeps its origin, as does what an undo brings back. The rest is new."""

    def stated(plant: Annotated) -> tuple[object, ...]:
        return plant.content, plant.marked, plant.rated

    known = {stated(plant): plant for plant in there}
    if annotations and (changed := [p.box[0] for p in plants if stated(p) not in known]):
        gone = annotations.boxes.filter(x0__in=changed, removed_in__isnull=False)
        known = {stated(box.plant): box.plant for box in gone.order_by("id")} | known
    in_place = {plant.box: plant for plant in there}

    def decided(plant: Annotated) -> Annotated:
        marked, rated = plant.marked, plant.rated
        if old := in_place.get(plant.box):
            marked |= old.marked or old.species != plant.species
            # A plant that is crop again may only have got the model's damage back.
            scorable = old.species != WEED and not old.lost
            rated |= old.rated or (scorable and old.damage != plant.damage)
        rated &= plant.damage is not None and not plant.lost
        new = replace(plant, origin=Origin.PERSON, confidence=None, marked=marked, rated=rated)
        return old if old and stated(old) == stated(new) else new

    return [known.get(stated(plant)) or decided(plant) for plant in plants]


def _framed(capture: Capture, frame: Frame | None, version: int) -> CountingFrame:
    if frame:
        frame.check(capture.width, capture.height)
    fields = vars(frame) if frame else {}
    return CountingFrame(trial_id=capture.trial_id, capture=capture, added_in=version, **fields)


@dataclass(frozen=True)
class Copied:
    copied: int
    own_frame: int
    other_shape: int


def copy_frame(*, user: User, capture: Capture, overwrite: bool = False) -> Copied:
    """Give the day's other photos this one's frame, if they have its proportions."""
    require(user, capture.trial, "review")
    with changing(capture.trial_id, by=user):
        frames = frames_of_day(capture.photo_set)
        if (frame := frames.get(capture.pk)) is None:
            raise InputError("This photo has no frame to copy.")
        others = capture.photo_set.captures.filter(removed=False).exclude(pk=capture.pk)
        sets = AnnotationSet.objects.filter(capture__in=others)
        versions = dict(sets.values_list("capture", "version"))
        rows, own_frame, other_shape = [], 0, 0
        for photo in others:
            factor = photo.width / capture.width
            fitted = frame.scaled(factor, photo.width, photo.height)
            if abs(photo.height / capture.height / factor - 1) > 0.01:
                other_shape += 1
            elif frames.get(photo.pk) == fitted:
                continue
            elif photo.pk in frames and not overwrite:
                own_frame += 1
            else:
                rows.append(_framed(photo, fitted, versions.get(photo.pk, -1) + 1))
        sets.filter(capture__in=[row.capture for row in rows]).update(version=F("version") + 1)
        CountingFrame.objects.bulk_create(rows)
    return Copied(len(rows), own_frame, other_shape)


def accept_photo(*, user: User, capture: Capture, version: int, reason: str = "") -> AnnotationSet:
    """Accept the version that the reviewer saw. Version 0 says that the photo shows no plants."""
    require(user, capture.trial, "review")
    with changing(capture.trial_id, by=user, reason=reason):
        capture.refresh_from_db()
        annotations = annotations_if_any(capture)
        if annotations is None and version:
            raise InputError("This photo has not been scored yet.")
        if annotations and version != annotations.version:
            raise ConflictError(CHANGED)
        annotations = annotations or begin(user, capture)
        if annotations.capture.removed or annotations.capture.unit is None:
            raise InputError("This photo belongs to no plot. The manager can give it one.")
        if annotations.accepted:
            return annotations
        if annotations.accepted_version and not reason:
            raise InputError("This photo was accepted before, so give a reason for the correction.")
        _accept(user, capture.photo_set, [annotations], reason)
        annotations.refresh_from_db()
    return annotations


def accept_all(*, user: User, photo_set: PhotoSet, reason: str = "") -> int:
    """Accept the photos that have a plot. Those changed since they were accepted need a reason."""
    require(user, photo_set.trial, "review")
    with changing(photo_set.trial_id, by=user, reason=reason):
        waiting = AnnotationSet.objects.select_related("capture__unit").filter(
            capture__photo_set=photo_set, capture__removed=False, capture__unit__isnull=False
        )
        if reason:
            waiting = waiting.exclude(accepted_version=F("version"))
        else:
            waiting = waiting.filter(accepted_version=None)
        _accept(user, photo_set, list(waiting), reason, in_bulk=True)
        return len(waiting)


def _accept(
    user: User,
    photo_set: PhotoSet,
    sets: Sequence[AnnotationSet],
    reason: str,
    *,
    in_bulk: bool = False,
) -> None:
    crop = canonical(Trial.objects.get(pk=photo_set.trial_id).crop)
    for annotations in sets:
        if annotations.crop not in (crop, ALL_PLANTS):
            raise InputError(
                f"The trial's crop has changed since {annotations.capture} was scored. "
                "Remove that photo and upload it again."
            )
    AnnotationSet.objects.filter(pk__in=[annotations.pk for annotations in sets]).update(
        accepted_version=F("version"), accepted_by=user, accepted_in_bulk=in_bulk
    )
    units = [annotations.capture.unit for annotations in sets]
    settle(photo_set, units, reason or "A further photo of the plot was accepted.")


def move_photo(*, user: User, capture: Capture, plot: str | None, reason: str = "") -> Capture:
    """Give a photo its plot, another plot, or none."""
    require(user, capture.trial, "manage")
    return _placed(user, capture, reason, unit=unit_labelled(capture.trial, plot))


def remove_photo(*, user: User, capture: Capture, reason: str = "") -> Capture:
    """The file stays in storage, since superseded scores may rest on it."""
    require(user, capture.trial, "manage")
    return _placed(user, capture, reason, removed=True)


def _placed(user: User, capture: Capture, reason: str, **fields: object) -> Capture:
    with changing(capture.trial_id, by=user, reason=reason):
        capture.refresh_from_db()
        if all(getattr(capture, field) == value for field, value in fields.items()):
            return capture
        accepted = AnnotationSet.objects.filter(capture=capture, accepted_version__isnull=False)
        if not reason and accepted.exists():
            raise InputError("This photo has been accepted, so give a reason for the change.")
        before = capture.unit
        for field, value in fields.items():
            setattr(capture, field, value)
        capture.save()
        settle(capture.photo_set, [before, capture.unit], reason or "The plot's photos changed.")
    return capture
