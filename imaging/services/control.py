"""A survey's control points, their marks and its known distances: from files, typed or clicked."""

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import QuerySet

from imaging.models import KnownDistance, Reconstruction, Survey, SurveyFile, Target, TargetMark
from imaging.photogrammetry.control import Control, Distance
from imaging.selectors.surveys import control_in, inputs_of, photo_key, viewable_photos
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import User
from trials.services.changes import changing, saved
from trials.services.files import intact

MAX_TARGETS = 1000
MAX_MARKS = 20_000
MAX_COORDINATE_M = 1e8
NOWHERE = dict.fromkeys(("x", "y", "z", "accuracy_xy_m", "accuracy_z_m"))


@dataclass(frozen=True)
class Click:
    """A mark to set, or without x and y, one to take away."""

    label: str
    image: str
    x: float | None = None
    y: float | None = None
    id: uuid.UUID = field(default_factory=uuid.uuid4)
    supersedes: uuid.UUID | None = None


def set_target(
    *,
    user: User,
    survey: Survey,
    label: str,
    x: float | None = None,
    y: float | None = None,
    z: float | None = None,
    accuracy_xy_m: float | None = None,
    accuracy_z_m: float | None = None,
) -> Target:
    """Add a control point, or give the one with this label new coordinates."""
    require(user, survey.trial, "manage")
    if any(abs(value or 0) > MAX_COORDINATE_M for value in (x, y, z)):
        raise InputError("Coordinates are in metres, and these are beyond any map.")
    _require_positive("An accuracy", accuracy_xy_m, accuracy_z_m)
    with changing(survey.trial_id, by=user):
        target = _labelled(survey, label) or Target(trial=survey.trial, survey=survey, label=label)
        if x is None and target.x is not None:
            raise ConflictError(f"{target} is already listed. Give its coordinates, or remove it.")
        target.x, target.y, target.z, target.source = x, y, z, None
        target.accuracy_xy_m = accuracy_xy_m or accuracy_z_m
        target.accuracy_z_m = accuracy_z_m or accuracy_xy_m
        saved(target)
        _settle(survey)
        return target


def set_check(*, user: User, target: Target, is_check: bool) -> Target:
    require(user, target.trial, "manage")
    with changing(target.trial_id, by=user):
        target.refresh_from_db()
        if is_check and target.x is None:
            raise InputError(f"{target} has no coordinates, so it cannot check anything.")
        target.is_check = is_check
        return saved(target)


def remove_target(*, user: User, target: Target) -> None:
    """Its marks go with it."""
    require(user, target.trial, "manage")
    with changing(target.trial_id, by=user):
        target.delete()
        _settle(target.survey)


def set_distance(
    *,
    user: User,
    survey: Survey,
    start: str,
    end: str,
    metres: float,
    accuracy_m: float | None = None,
) -> KnownDistance:
    """Two targets have one distance, so giving it again corrects it."""
    require(user, survey.trial, "manage")
    _require_positive("A distance, or its accuracy,", metres, accuracy_m)
    with changing(survey.trial_id, by=user):
        start, end = (str(_labelled(survey, label) or label) for label in (start, end))
        distance = _distance(survey, start, end, metres, accuracy_m, None)
        _settle(survey)
        return distance


def remove_distance(*, user: User, distance: KnownDistance) -> None:
    require(user, distance.trial, "manage")
    with changing(distance.trial_id, by=user):
        distance.delete()


def record_marks(*, user: User, survey: Survey, clicks: Sequence[Click]) -> None:
    """All or none. Each names the mark that it replaces, so two people cannot undo each other."""
    require(user, survey.trial, "manage")
    with changing(survey.trial_id, by=user):
        photos = {photo_key(photo.name): photo for photo in viewable_photos(survey)}
        for click in clicks:
            target, photo = _labelled(survey, click.label), photos.get(photo_key(click.image))
            if target is None:
                raise InputError(f"The survey has no control point “{click.label}”.")
            if photo is None:
                raise InputError(f"The survey has no photo called {click.image}.")
            _mark(target, photo, click)
        _settle(survey)


def _mark(target: Target, photo: SurveyFile, click: Click) -> None:
    if (click.x is None) != (click.y is None):
        raise InputError("A mark needs both x and y.")
    there = {m.pk for m in target.marks.all() if photo_key(m.image) == photo_key(photo.name)}
    if click.id in there or (click.x is None and not there):
        return
    if click.supersedes not in there and (there or click.supersedes):
        raise ConflictError(f"Someone else has changed the mark of {target} in {photo}.")
    target.marks.filter(pk__in=there).delete()
    if click.x is not None and click.y is not None:
        assert photo.width
        assert photo.height
        if not (-0.5 <= click.x <= photo.width - 0.5 and -0.5 <= click.y <= photo.height - 0.5):
            raise InputError(f"The mark is outside {photo}, of {photo.width} × {photo.height} px.")
        place = {"image": photo.name, "x": click.x, "y": click.y}
        saved(TargetMark(id=click.id, trial_id=target.trial_id, target=target, **place))


def load_control(file: SurveyFile, control: Control, *, replacing: Sequence[SurveyFile]) -> None:
    """A file adds to what is there, and wins over all but clicked marks and ticked checks.

    Call within `changing`.
    """
    survey = file.survey
    _require_few(len(control.points), len(control.marks), len(control.distances))
    checks = set(survey.targets.filter(is_check=True).values_list("label", flat=True))
    for old in replacing:
        checks -= {point.label for point in _read(old).points if point.check}
        forget_file(old)
    survey.refresh_from_db()
    control = _in_survey_terms(file, control)
    targets = {target.label.casefold(): target for target in survey.targets.all()}

    def target_of(label: str) -> Target:
        if label.casefold() not in targets:
            new = Target(trial=file.trial, survey=survey, label=label, source=file)
            targets[label.casefold()] = saved(new)
        return targets[label.casefold()]

    for point in control.points:
        target = targets.get(point.label.casefold())
        target = target or Target(trial=file.trial, survey=survey, label=point.label)
        target.x, target.y, target.z = (None if math.isnan(v) else v for v in point.xyz)
        target.accuracy_xy_m, target.accuracy_z_m = point.accuracy_m or (None, None)
        target.is_check, target.source = point.check or target.label in checks, file
        targets[point.label.casefold()] = saved(target)
    marks = TargetMark.objects.filter(target__survey=survey)
    given = {(target_of(mark.label).pk, photo_key(mark.image)) for mark in control.marks}
    filed = marks.exclude(source=None).values_list("pk", "target", "image")
    marks.filter(pk__in=[pk for pk, of, image in filed if (of, photo_key(image)) in given]).delete()
    marked = {(pk, photo_key(image)) for pk, image in marks.values_list("target", "image")}
    TargetMark.objects.bulk_create(
        TargetMark(
            trial=file.trial,
            target=target_of(mark.label),
            image=mark.image,
            x=mark.x,
            y=mark.y,
            source=file,
            line=mark.line,
        )
        for mark in control.marks
        if (target_of(mark.label).pk, photo_key(mark.image)) not in marked
    )
    for known in control.distances:
        _distance(survey, known.start, known.end, known.metres, known.accuracy_m, file)
    survey.target_side_m = control.target_side_m or survey.target_side_m
    survey.crs = control.crs or ""
    survey.save()
    _settle(survey)


def forget_file(file: SurveyFile) -> None:
    """Take out what a removed file gave, and bring back what it hid. Call within `changing`."""
    from imaging.photogrammetry.control_merging import UNNAMED

    def labels(rows: QuerySet[Any], field: str) -> set[str]:
        own = rows.filter(source=file).values_list(field, flat=True)
        return {label.casefold() for label in own if not label.startswith(UNNAMED)}

    survey = file.survey
    points = labels(survey.targets.all(), "label")
    marked = labels(TargetMark.objects.all(), "target__label")
    spans = [_ends(distance) for distance in survey.distances.filter(source=file)]
    _take_out(file)
    others = survey.files.filter(role=file.role, removed=False, pk__lt=file.pk).order_by("pk")
    for other in others if points or marked or spans else ():
        read = _read(other)
        hidden = Control(
            tuple(point for point in read.points if point.label.casefold() in points),
            tuple(mark for mark in read.marks if mark.label.casefold() in marked),
            tuple(distance for distance in read.distances if _ends(distance) in spans),
        )
        if hidden != Control():
            load_control(
                other, replace(hidden, crs=read.crs if hidden.points else None), replacing=[]
            )


def _ends(distance: Distance | KnownDistance) -> set[str]:
    return {distance.start.casefold(), distance.end.casefold()}


def _read(file: SurveyFile) -> Control:
    from imaging.photogrammetry.control_files import read_control

    data = intact(file.asset)
    return Control() if data is None else read_control(data, file.name)


def _take_out(file: SurveyFile) -> None:
    survey = file.survey
    marks = TargetMark.objects.filter(target__survey=survey)
    if file.role == SurveyFile.Role.PHOTO:
        marks.filter(image=file.name, source=None).delete()
    marks.filter(source=file).delete()
    survey.distances.filter(source=file).delete()
    survey.targets.filter(source=file, marks=None).delete()
    survey.targets.filter(source=file).update(**NOWHERE, is_check=False, source=None)
    _settle(survey)


def _in_survey_terms(file: SurveyFile, control: Control) -> Control:
    """In the projection of the points that stay, and with no unnamed point taken for another."""
    from imaging.photogrammetry.control_merging import UNNAMED, combined

    present = control_in(inputs_of(file.survey, Reconstruction.Source.PHOTOS))
    given = {p.label.casefold() for p in control.points if not p.label.startswith(UNNAMED)}
    staying = tuple(point for point in present.points if point.label.casefold() not in given)
    try:
        both = combined([Control(staying, crs=present.crs), control])
    except InputError as error:
        raise InputError(f"{file} does not go with the survey's other points. {error}") from None
    return replace(both, points=both.points[len(staying) :])


def _distance(
    survey: Survey,
    start: str,
    end: str,
    metres: float,
    accuracy_m: float | None,
    source: SurveyFile | None,
) -> KnownDistance:
    if start.casefold() == end.casefold():
        raise InputError("A distance needs two different targets.")
    same = survey.distances.filter(start__iexact=start, end__iexact=end)
    same |= survey.distances.filter(start__iexact=end, end__iexact=start)
    distance = same.first() or KnownDistance(trial=survey.trial, survey=survey)
    distance.start, distance.end, distance.source = start, end, source
    distance.metres, distance.accuracy_m = metres, accuracy_m
    return saved(distance)


def _labelled(survey: Survey, label: str) -> Target | None:
    return survey.targets.filter(label__iexact=label).first()


def _settle(survey: Survey) -> None:
    """After any change: keep to the limits, and without coordinates there is no map projection."""
    marks = TargetMark.objects.filter(target__survey=survey)
    _require_few(survey.targets.count(), marks.count(), survey.distances.count())
    if not survey.targets.exclude(x=None).exists():
        Survey.objects.filter(pk=survey.pk).update(crs="")


def _require_few(targets: int, marks: int, distances: int) -> None:
    if max(targets, distances) > MAX_TARGETS or marks > MAX_MARKS:
        raise InputError(
            f"A survey holds at most {MAX_TARGETS:,} control points, as many distances, "
            f"and {MAX_MARKS:,} marks."
        )


def _require_positive(what: str, *values: float | None) -> None:
    if any(value is not None and not 0 < value < MAX_COORDINATE_M for value in values):
        raise InputError(f"{what} must be more than 0.")
