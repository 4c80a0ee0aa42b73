"""A manager teaches a trial's models, and applies a lesson or takes it back. Each is a job."""

from collections.abc import Sequence
from typing import Any

from models_ml.models import Lesson
from models_ml.selectors.lessons import DAMAGE, SPECIES, TEACH_JOB, models_of, teaching_job
from models_ml.selectors.specimens import annotated_photos, standing_scores, unread
from models_ml.services.following import follow_lessons
from models_ml.services.studying import store_study, study
from models_ml.studio.in_use import scorer_for
from trials.access import require
from trials.crops import ALL_PLANTS, canonical
from trials.errors import ConflictError, InputError
from trials.models import Job, Trial, User
from trials.services.changes import changing
from trials.services.files import intact
from trials.services.jobs import Attempt, start_job


def start_reading(*, user: User, trial: Trial) -> Job:
    """Read the plants that have not been read, and bring every photo up to the applied lessons."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        return _started(user, trial, {})


def start_lesson(*, user: User, trial: Trial, subject: str, raters: Sequence[int] = ()) -> Job:
    """`raters` limits whose scores teach damage. The lesson changes nothing until it is applied."""
    require(user, trial, "manage")
    if subject == SPECIES and canonical(trial.crop) in ("", ALL_PLANTS):
        raise InputError("Give the trial its crop first.")
    if raters and subject != DAMAGE:
        raise InputError("Raters are chosen for damage only.")
    if others := set(raters) - set(standing_scores(trial).values_list("rater", flat=True)):
        raise InputError(f"Rater {min(others)} has scored no plant in this trial.")
    with changing(trial.pk, by=user):
        return _started(user, trial, {"subject": subject, "raters": sorted(set(raters))})


def apply_lesson(*, user: User, lesson: Lesson) -> Job:
    """To all of the trial's photos, now and later, in place of the last of its subject."""
    trial = lesson.trial
    require(user, trial, "manage")
    if lesson.model != models_of(trial)[lesson.subject]:
        raise InputError(
            "This lesson was fitted on another model than the trial's. Teach it again."
        )
    with changing(trial.pk, by=user):
        others = trial.lessons.filter(subject=lesson.subject, applied=True).exclude(pk=lesson.pk)
        others.update(applied=False)
        trial.lessons.filter(pk=lesson.pk).update(applied=True)
        return _started(user, trial, {"apply": lesson.pk})


def take_back(*, user: User, lesson: Lesson) -> Job:
    """The plants get what the model alone proposed. What people decided stays."""
    trial = lesson.trial
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        if not trial.lessons.filter(pk=lesson.pk, applied=True).update(applied=False):
            raise InputError("This lesson is not applied.")
        return _started(user, trial, {"take_back": lesson.pk})


def _started(user: User, trial: Trial, parameters: dict[str, Any]) -> Job:
    if (job := teaching_job(trial)) and job.active:
        if job.parameters == parameters:
            return job
        raise ConflictError("Another step of teaching is under way. Wait for it, or cancel it.")
    return start_job(user=user, trial=trial, kind=TEACH_JOB, parameters=parameters, inputs=[])


def teach(attempt: Attempt) -> None:
    from models_ml.services.refitting import fit_lesson

    unreadable = _read_plants(attempt)
    if "subject" in attempt.job.parameters:
        attempt.update(stage="fitting", done=0, total=1)
        fit_lesson(attempt)
    else:
        follow_lessons(attempt, list(annotated_photos(attempt.job.trial)), counting=True)
    if unreadable:
        raise InputError(f"Lost or damaged in storage: {', '.join(unreadable)}. The rest is done.")


def _read_plants(attempt: Attempt) -> list[str]:
    """Those of photos scored by an earlier release or another model, and those drawn since."""
    from imaging.cameras.photos import decode_photo

    trial, unreadable = attempt.job.trial, []
    missing = unread(trial, models_of(trial)[DAMAGE])
    attempt.update(stage="reading", done=0, total=len(missing))
    for photo, plants in missing.items():
        if (data := intact(photo.capture.asset)) is None:
            unreadable.append(str(photo.capture))
            continue
        scorer = scorer_for(trial)
        found = study(scorer, decode_photo(data, str(photo.capture)), plants)
        with attempt.advance():
            store_study(photo, plants, found, scorer.scores_damage(trial.crop))
    return unreadable
