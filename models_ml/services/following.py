"""Bring photos in line with the trial's applied lessons. This writes proposals, never scores."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import F

from models_ml.models import AnnotationSet, Lesson, TaughtPhoto
from models_ml.plants import Annotated, Origin
from models_ml.selectors.lessons import (
    DAMAGE,
    SPECIES,
    Lessons,
    applied_lessons,
    content_of,
    lessons_due,
    lessons_in,
    models_of,
)
from models_ml.selectors.photos import plants_at
from models_ml.selectors.specimens import (
    Single,
    marked_plants,
    marks_of,
    outputs_of,
    singles_in,
    singles_of,
)
from models_ml.services.revising import revise_plants
from models_ml.studio.in_use import card_for
from trials.crops import ALL_PLANTS, WEED, canonical
from trials.models import Trial
from trials.services.jobs import Attempt


def follow_lessons(attempt: Attempt, photos: Sequence[AnnotationSet], counting: bool) -> None:
    """`counting` makes these photos the job's progress."""
    trial = attempt.job.trial
    applied, models, followed = applied_lessons(trial), models_of(trial), lessons_in(photos)
    due = {photo: lessons_due(photo, followed[photo.pk], applied, models) for photo in photos}
    behind = [photo for photo in photos if due[photo] != followed[photo.pk]]
    if not behind:
        return
    if counting:
        attempt.update(stage="applying", done=0, total=len(behind))
    teacher = _Teacher(trial, applied)
    for photo in behind:
        with attempt.step(done=F("done") + int(counting), stalls=0):
            if applied_lessons(trial) != applied:
                # The job that changed them has come to these photos too, or will.
                return
            photo.refresh_from_db(fields=["version", "crop", "scores_damage", "earlier"])
            plants, crop, scores_damage = teacher.taught(photo, followed[photo.pk], due[photo])
            revised = revise_plants(
                user=attempt.job.created_by,
                capture=photo.capture,
                origin=Origin.TEACHING,
                plants=plants,
                crop=crop,
                scores_damage=scores_damage,
            )
            version = revised.annotations.version
            TaughtPhoto.objects.create(
                trial=trial, annotations=photo, version=version, **due[photo]
            )


class _Teacher:
    def __init__(self, trial: Trial, applied: Lessons) -> None:
        self.crop = canonical(trial.crop)
        self.covered = card_for(trial, "damage").covers(self.crop)
        self.contents = {subject: content_of(lesson) for subject, lesson in applied.items()}
        self.calls = self._calls(trial) if SPECIES in applied else {}

    def _calls(self, trial: Trial) -> dict[int, bool]:
        """Whether each plant is the crop: as it is marked, else as the lesson's preview had it."""
        content, singles = self.contents[SPECIES], singles_of(trial)
        chances = {int(pk): chance for pk, chance in content["chances"].items()}
        if any(each.id not in chances for each in singles):
            marks = {int(pk): is_crop for pk, is_crop in content["marks"].items()}
            fresh = marked_plants(singles, marks).chances()
            chances = dict(zip((each.id for each in singles), fresh, strict=True)) | chances
        return {pk: chance >= 0.5 for pk, chance in chances.items()} | marks_of(trial, singles)

    def taught(
        self, photo: AnnotationSet, had: Lessons, due: Lessons
    ) -> tuple[list[Annotated], str, bool]:
        """The photo's plants, its crop, and whether its damage is scored."""
        crop, scores_damage = photo.counted_at(1)
        if crop == ALL_PLANTS and SPECIES in due:
            crop, scores_damage = self.crop, self.covered
        singles = singles_in([photo])
        calls = self.calls if SPECIES in due else {}
        damages = self._damages(singles, due[DAMAGE]) if DAMAGE in due else {}
        anew = DAMAGE in had or DAMAGE in due or crop != photo.crop
        changed = {}
        for each in singles:
            is_crop = each.is_crop if each.decided else calls.get(each.id, each.was_crop)
            if is_crop and (anew or not each.is_crop) and not each.plant.rated:
                damage = damages.get(each.id, each.was_damage if scores_damage else None)
                changed[each.plant] = replace(each.plant, species=crop, damage=damage)
            elif each.is_crop and not is_crop:
                changed[each.plant] = replace(each.plant, species=WEED, damage=None)
        plants = [changed.get(plant, plant) for plant in plants_at(photo)]
        plants = [replace(p, species=crop) if p.species == photo.crop else p for p in plants]
        return plants, crop, scores_damage or DAMAGE in due

    def _damages(self, singles: list[Single], lesson: Lesson) -> dict[int, float]:
        from models_ml.teaching.damage import Formula

        ids, outputs = outputs_of(singles, lesson.model)
        if not ids:
            return {}
        damage = Formula(**self.contents[DAMAGE]["formula"]).damage(outputs)
        return dict(zip(ids, damage.round(1).tolist(), strict=True))
