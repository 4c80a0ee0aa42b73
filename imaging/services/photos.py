"""Take in photos."""

import datetime as dt
import hashlib
import threading

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q

from imaging.cameras.names import plot_in_name
from imaging.models import Capture, PhotoSet
from imaging.selectors.surveys import naming
from imaging.services.days import move_assessments
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.labels import plot_in_photo
from trials.models import Job, Trial, Unit, User
from trials.services.changes import changing, saved
from trials.services.files import store

COPIES_PX = {"large": 4096, "small": 480}
# A decoded photo can take a gigabyte, so uploads take turns.
decoding = threading.Semaphore(2)


def add_photo_set(
    *, user: User, trial: Trial, date: dt.date, growth_stage: str = "", kind: str = ""
) -> PhotoSet:
    """A day has one set, so asking again gives the same one. Its kind is plots unless given."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        if known := trial.photo_sets.filter(date=date).first():
            if kind and kind != known.kind:
                raise InputError(f"The trial already has photos of {known.kind} on {date}.")
            return known
        return saved(
            PhotoSet(
                trial=trial,
                application=trial.applications.earliest("name"),
                date=date,
                growth_stage=growth_stage,
                kind=kind or PhotoSet.Kind.PLOTS,
            )
        )


def update_photo_set(
    *,
    user: User,
    photo_set: PhotoSet,
    date: dt.date,
    growth_stage: str = "",
    kind: str = "",
    reason: str = "",
) -> PhotoSet:
    """The set's digital assessments move with it."""
    trial = photo_set.trial
    require(user, trial, "manage")
    with changing(trial.pk, by=user, reason=reason):
        photo_set.refresh_from_db()
        if trial.photo_sets.filter(date=date).exclude(pk=photo_set.pk).exists():
            raise InputError(f"The trial already has photos of {date}.")
        if kind and kind != photo_set.kind:
            jobs = trial.jobs.filter(parameters__contains=naming(photo_set))
            # The job that stands for people's own boxes is finished without any progress.
            if jobs.filter(Q(done__gt=0) | Q(status__in=(*Job.ACTIVE, Job.Status.DONE))).exists():
                raise InputError(f"These photos have been worked on as {photo_set.kind}.")
            photo_set.kind = kind
        move_assessments(photo_set, date, growth_stage, reason)
        photo_set.date, photo_set.growth_stage = date, growth_stage
        return saved(photo_set)


def remove_photo_set(*, user: User, photo_set: PhotoSet) -> None:
    require(user, photo_set.trial, "manage")
    with changing(photo_set.trial_id, by=user):
        if photo_set.captures.exists():
            raise InputError("Photos have been uploaded for this day, so it stays on record.")
        photo_set.delete()


def add_photo(
    *, user: User, photo_set: PhotoSet, name: str, data: bytes, plot: str | None = None
) -> tuple[Capture, bool]:
    """The photo, and whether it is new. Without `plot`, its label or its name decides."""
    from imaging.cameras.codes import qr_texts
    from imaging.cameras.photos import decode_photo, encode_jpeg

    trial = photo_set.trial
    require(user, trial, "manage")
    name = name[-255:]
    labels = [] if plot else list(trial.units.values_list("label", flat=True))
    named = plot or plot_in_name(name, labels)
    unit = unit_labelled(trial, named)
    sha256 = hashlib.sha256(data).hexdigest()
    if known := _already_there(photo_set, sha256, name, unit):
        with changing(trial.pk, by=user):
            store(trial, data, sha256)
        return known, False
    with decoding:
        pixels = decode_photo(data, name)
        height, width = pixels.shape[:2]
        copies = {size: encode_jpeg(pixels, longest_px=px) for size, px in COPIES_PX.items()}
        if not plot:
            unit = unit_labelled(trial, plot_in_photo(trial, qr_texts(pixels), labels, named))
        del pixels
    with changing(trial.pk, by=user):
        if known := _already_there(photo_set, sha256, name, unit):
            return known, False
        capture = Capture(
            trial=trial,
            photo_set=photo_set,
            unit=unit,
            asset=store(trial, data, sha256),
            name=name,
            width=width,
            height=height,
            uploaded_by=user,
        )
        for size, jpeg in copies.items():
            default_storage.save(capture.copy_path(size), ContentFile(jpeg))
        return saved(capture), True


def unit_labelled(trial: Trial, label: str | None) -> Unit | None:
    unit = trial.units.filter(label=label).first() if label else None
    if label and unit is None:
        raise InputError(f"The trial has no plot “{label}”.")
    return unit


def _already_there(
    photo_set: PhotoSet, sha256: str, name: str, unit: Unit | None
) -> Capture | None:
    twin = photo_set.trial.captures.filter(asset__sha256=sha256, removed=False).first()
    if twin is None:
        return None
    same = f"{name} is the same photo as {twin.name}"
    if twin.photo_set_id != photo_set.pk:
        raise ConflictError(f"{same}, which is among the photos of {twin.photo_set.date}.")
    if unit and twin.unit and unit != twin.unit:
        raise ConflictError(f"{same}, which is in plot {twin.unit}. Which plot does it show?")
    if unit and twin.unit is None:
        raise ConflictError(f"{same}, which has no plot yet. Give that one its plot.")
    return twin
