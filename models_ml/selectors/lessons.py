"""What a trial's models were taught, and which photos follow it."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Q, QuerySet

from models_ml.cards import shipped_hash
from models_ml.models import AnnotationSet, Lesson, TaughtPhoto
from models_ml.selectors.few_plants import plant_counts, singles_where, spoken_of
from models_ml.selectors.specimens import (
    ScoredPlant,
    Single,
    annotated_photos,
    consensus,
    marks_of,
)
from models_ml.studio.in_use import card_for, versions_for
from trials.access import require
from trials.crops import ALL_PLANTS, canonical
from trials.errors import InputError
from trials.lookups import among
from trials.models import Assessment, Job, Trial, User
from trials.services.files import intact
from trials.variables import DAMAGE as DAMAGE_SCALE

TEACH_JOB = "teach"
DAMAGE, SPECIES = Lesson.Subject.DAMAGE, Lesson.Subject.SPECIES
Lessons = dict[str, Lesson]
"""By subject."""


def searched_for(trial: Trial) -> str:
    """The trial's crop, or all plants if the detector does not know it."""
    crop = canonical(trial.crop)
    return crop if card_for(trial, "detector").covers(crop) else ALL_PLANTS


def models_of(trial: Trial) -> dict[str, str]:
    """By subject, the hash of the model that scores the trial now."""
    promoted = {
        DAMAGE: ("damage", versions_for(trial)),
        SPECIES: ("detector", versions_for(trial, searched_for(trial))),
    }
    return {
        subject: versions[kind].sha256 if kind in versions else shipped_hash(kind)
        for subject, (kind, versions) in promoted.items()
    }


def applied_lessons(trial: Trial) -> Lessons:
    return {lesson.subject: lesson for lesson in trial.lessons.filter(applied=True)}


def lessons_in(photos: Iterable[AnnotationSet]) -> dict[int, Lessons]:
    """By the id of each photo's plants, the lessons that they follow now."""
    followed: dict[int, Lessons] = {photo.pk: {} for photo in photos}
    rows = TaughtPhoto.objects.filter(among("annotations", followed))
    latest = rows.order_by("annotations", "-id").distinct("annotations")
    taught = list(latest.values_list("annotations", DAMAGE, SPECIES))
    lessons = Lesson.objects.in_bulk({pk for _, *ids in taught for pk in ids if pk})
    for photo, *ids in taught:
        followed[photo] = {lessons[pk].subject: lessons[pk] for pk in ids if pk}
    return followed


def lessons_due(
    photo: AnnotationSet, followed: Lessons, applied: Lessons, models: dict[str, str]
) -> Lessons:
    """A lesson whose model has been replaced stays where it is, and reaches no further photo.

    Damage is of the crop, so it waits until a photo's crop is told from its weeds.
    """
    due = {
        subject: lesson
        for subject, lesson in applied.items()
        if lesson.model == models[subject] or followed.get(subject) == lesson
    }
    return {} if SPECIES not in due and photo.counted_at(1)[0] == ALL_PLANTS else due


def content_of(lesson: Lesson) -> dict[str, Any]:
    if (data := intact(lesson.file)) is None:
        raise InputError(f"Lesson {lesson.number} is lost or damaged in storage. Teach it again.")
    return dict(json.loads(data))


def lessons_of(user: User, trial: Trial) -> QuerySet[Lesson]:
    """They tell of the raters' scores, so they are not for the blind."""
    require(user, trial, "see_treatments")
    return trial.lessons.all()


def points_of(user: User, lesson: Lesson) -> list[dict[str, Any]]:
    """The plants that taught damage: the `raters`, and the model `before` and `after`."""
    require(user, lesson.trial, "see_treatments")
    return list(content_of(lesson)["points"]) if lesson.subject == DAMAGE else []


def teaching_job(trial: Trial) -> Job | None:
    return trial.jobs.filter(kind=TEACH_JOB).last()


@dataclass(frozen=True)
class Rater:
    id: int
    name: str
    plants: int
    shared: int
    above_others: float | None
    """Their mean difference from the other raters on the `shared` plants, in points."""


@dataclass(frozen=True)
class Standing:
    plants: int
    unread: int
    """Plants that a job has to read before they can be scored or marked."""
    scored: int
    raters: list[Rater]
    marked_crop: int
    marked_weeds: int
    photos_behind: int
    """Those that do not follow the applied lessons, because a job was cancelled."""
    photos_without_crop: int
    outdated: list[int]
    """The applied lessons whose model has been replaced."""
    job: Job | None


def standing_of(user: User, trial: Trial) -> Standing:
    require(user, trial, "see_treatments")
    photos = annotated_photos(trial).select_related(None).only("crop", "scores_damage", "earlier")
    singles, models, applied = spoken_of(trial), models_of(trial), applied_lessons(trial)
    scored, marks = consensus(trial, singles), Counter(marks_of(trial, singles).values())
    followed, (plants, unread) = lessons_in(photos), plant_counts(trial, models[DAMAGE])
    return Standing(
        plants=plants,
        unread=unread,
        scored=len(scored),
        raters=raters_of(scored),
        marked_crop=marks[True],
        marked_weeds=marks[False],
        photos_behind=sum(
            followed[photo.pk] != lessons_due(photo, followed[photo.pk], applied, models)
            for photo in photos
        ),
        photos_without_crop=sum(photo.crop == ALL_PLANTS for photo in photos),
        outdated=[each.pk for each in applied.values() if each.model != models[each.subject]],
        job=teaching_job(trial),
    )


def raters_of(scored: Sequence[ScoredPlant]) -> list[Rater]:
    counts = Counter(rater for plant in scored for rater in plant.scores)
    raters = []
    for user in User.objects.filter(pk__in=counts).order_by("username"):
        above = [
            plant.scores[user.pk] - fmean(v for k, v in plant.scores.items() if k != user.pk)
            for plant in scored
            if user.pk in plant.scores and len(plant.scores) > 1
        ]
        mean = fmean(above) if above else None
        raters.append(Rater(user.pk, user.get_full_name(), counts[user.pk], len(above), mean))
    return raters


@dataclass(frozen=True)
class Change:
    single: Single
    to_crop: bool
    chance: float
    """Of being the crop."""
    mark: bool | None


def changes_by(user: User, lesson: Lesson) -> list[Change]:
    """The plants that a crop-or-weed lesson calls otherwise than the detector, least sure first."""
    require(user, lesson.trial, "see_treatments")
    if lesson.subject != SPECIES:
        return []
    chances = content_of(lesson)["chances"]
    weeds = among("pk", (int(pk) for pk, chance in chances.items() if chance < 0.5))
    turned = singles_where(lesson.trial, weeds & Q(is_crop=True) | ~weeds & Q(is_crop=False))
    singles = [each for each in turned if str(each.id) in chances]
    marks = marks_of(lesson.trial, singles)
    changes = [
        Change(each, not each.was_crop, chances[str(each.id)], marks.get(each.id))
        for each in singles
        if not each.decided
    ]
    return sorted(changes, key=lambda change: (abs(change.chance - 0.5), change.single.id))


def lesson_notes(assessment: Assessment) -> list[str]:
    """For the method of a digital assessment: the lessons in the versions that were accepted."""
    evidence = assessment.scores.filter(successor=None).values_list("evidence", flat=True)
    accepted = {photo["photo"]: photo["version"] for of_plot in evidence for photo in of_plot}
    rows = TaughtPhoto.objects.filter(annotations__capture__in=accepted)
    columns = "annotations__capture", "version", SPECIES, DAMAGE
    followed = {
        photo: lessons if assessment.variable.name == DAMAGE_SCALE.name else lessons[:1]
        for photo, version, *lessons in rows.values_list(*columns)
        if version <= accepted[photo]
    }
    counts = Counter(lesson for lessons in followed.values() for lesson in lessons if lesson)
    notes = []
    for lesson in Lesson.objects.filter(pk__in=counts):
        some = f" It was applied to {counts[lesson.pk]} of the {len(accepted)} photos."
        notes.append(lesson.method + (some if counts[lesson.pk] < len(accepted) else ""))
    return notes
