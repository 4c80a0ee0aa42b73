"""Where photos stand on their way to scores."""

import datetime as dt
from collections.abc import Iterable
from typing import Any, cast

from django.db.models import Case, Count, F, Min, Q, QuerySet, Value, When

from imaging.models import Capture, PhotoSet
from imaging.selectors.surveys import jobs_of
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, Box, CountingFrame
from models_ml.models.plants import PLANT_COLUMNS, plant_from
from models_ml.plants import Annotated
from trials.crops import ALL_PLANTS, WEED, canonical
from trials.errors import InputError
from trials.models import Job, Trial

SCORE_JOB = "score_photos"
STATES = {
    "unscored": "Not scored yet",
    "proposed": "To review",
    "changed": "Changed, accept again",
    "accepted": "Accepted",
}


def photos_of(photo_set: PhotoSet) -> QuerySet[Capture]:
    """In field order, those without a plot first. Each has its `state`, a key of `STATES`."""
    state = Case(
        When(annotations=None, then=Value("unscored")),
        When(annotations__accepted_version=None, then=Value("proposed")),
        When(annotations__accepted_version=F("annotations__version"), then=Value("accepted")),
        default=Value("changed"),
    )
    return (
        photo_set.captures.filter(removed=False)
        .select_related("unit", "asset")
        .annotate(state=state)
        .order_by(F("unit__row").asc(nulls_first=True), "unit__column", "uploaded_at")
    )


def photo_sets_with_progress(trial: Trial) -> QuerySet[PhotoSet]:
    """Each with its numbers of `photos`, and of those `unmatched`, `scored` and `accepted`."""
    live = Q(captures__removed=False)
    accepted = Q(captures__annotations__accepted_version=F("captures__annotations__version"))
    return (
        trial.photo_sets.select_related("application")
        .annotate(
            photos=Count("captures", filter=live),
            unmatched=Count("captures", filter=live & Q(captures__unit=None)),
            scored=Count("captures__annotations", filter=live),
            accepted=Count("captures", filter=live & accepted),
        )
        .order_by("date")
    )


def unscored(photo_set_id: int) -> QuerySet[Capture]:
    photos = Capture.objects.filter(photo_set=photo_set_id, removed=False, annotations=None)
    return photos.order_by("unit__row", "unit__column", "uploaded_at")


def scoring_job(photo_set: PhotoSet) -> Job | None:
    return jobs_of(photo_set, SCORE_JOB).last()


def annotations_if_any(capture: Capture) -> AnnotationSet | None:
    return AnnotationSet.objects.select_related("capture", "job").filter(capture=capture).first()


def annotations_of(capture: Capture) -> AnnotationSet:
    if (annotations := annotations_if_any(capture)) is None:
        raise InputError("This photo has not been scored yet.")
    return annotations


def version_among(annotations: AnnotationSet | None, version: int | None) -> int:
    """The latest, unless one is given. A photo that never had plants is at version 0."""
    latest = annotations.version if annotations else 0
    if version is not None and not min(1, latest) <= version <= latest:
        has = f"versions 1 to {latest}" if latest else "no plants yet"
        raise InputError(f"This photo has {has}.")
    return latest if version is None else version


def species_of_day(photo_set: PhotoSet) -> list[str]:
    """Those boxed besides the crop and weeds, in the order in which they first came up."""
    boxes = (
        Box.objects.filter(annotations__capture__photo_set=photo_set, removed_in=None)
        .exclude(species=F("annotations__crop"))
        .exclude(species=WEED)
    )
    first_seen = boxes.values("species").annotate(first=Min("id")).order_by("first")
    return [row["species"] for row in first_seen]


def last_frame_size(photo_set: PhotoSet) -> dict[str, Any] | None:
    sized = CountingFrame.objects.filter(capture__photo_set=photo_set, area_m2__isnull=False)
    return cast(dict[str, Any] | None, sized.values("area_m2", "sides_m").last())


def crop_of(capture: Capture) -> str:
    """What counts in the photo. One with no plants yet follows its day's others, or the trial."""
    crops = AnnotationSet.objects.values_list("crop", flat=True)
    return (
        crops.filter(capture=capture).first()
        or crops.filter(capture__photo_set=capture.photo_set_id, capture__removed=False).first()
        or canonical(Trial.objects.get(pk=capture.trial_id).crop)
        or ALL_PLANTS
    )


def plants_at(annotations: AnnotationSet, version: int | None = None) -> list[Annotated]:
    """From the top of the photo down; as they stand, unless a version is given."""
    boxes = annotations.boxes_at(annotations.version if version is None else version)
    return [plant_from(*row) for row in boxes.values_list(*PLANT_COLUMNS)]


def plants_in(sets: Iterable[AnnotationSet], accepted: bool = False) -> dict[int, list[Annotated]]:
    """By each set's id, its plants as they stand or as they were accepted."""
    plants: dict[int, list[Annotated]] = {annotations.pk: [] for annotations in sets}
    version = F("annotations__accepted_version" if accepted else "annotations__version")
    boxes = Box.objects.filter(
        Q(removed_in=None) | Q(removed_in__gt=version),
        annotations__in=plants,
        added_in__lte=version,
    )
    for pk, *row in boxes.values_list("annotations", *PLANT_COLUMNS):
        plants[pk].append(plant_from(*row))
    return plants


def frame_of(capture: Capture, version: int | None = None) -> Frame | None:
    rows = capture.frames.all() if version is None else capture.frames.filter(added_in__lte=version)
    row = rows.last()
    return row.frame if row else None


def frames_in(sets: Iterable[AnnotationSet], accepted: bool = False) -> dict[int, Frame]:
    """By the id of each set that has one, its frame as it stands or as it was accepted."""
    ids = {annotations.capture_id: annotations.pk for annotations in sets}
    rows = CountingFrame.objects.filter(capture__in=ids)
    if accepted:
        rows = rows.filter(added_in__lte=F("capture__annotations__accepted_version"))
    return {ids[photo]: frame for photo, frame in latest_frames(rows).items()}


def frames_of_day(photo_set: PhotoSet) -> dict[int, Frame]:
    """By the id of each photo that has one."""
    rows = CountingFrame.objects.filter(capture__photo_set=photo_set, capture__removed=False)
    return latest_frames(rows)


def latest_frames(rows: QuerySet[CountingFrame]) -> dict[int, Frame]:
    """By the id of each photo whose last row has a frame."""
    latest = rows.order_by("capture_id", "-id").distinct("capture_id")
    return {row.capture_id: frame for row in latest if (frame := row.frame)}


def open_reviews(trial: Trial) -> dict[dt.date, str]:
    """By day, a warning that its digital scores may still change."""
    days: Iterable[Any] = photo_sets_with_progress(trial)
    return {
        day.date: f"Only {day.accepted} of this day's {day.photos} photos are accepted as they "
        "stand, so these results may change."
        for day in days
        if day.kind == PhotoSet.Kind.PLOTS and day.accepted < day.photos
    }
