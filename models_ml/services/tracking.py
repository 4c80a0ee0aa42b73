"""The job that compares a day's photos with earlier ones, plot by plot, and proposes losses."""

from collections import Counter
from typing import TYPE_CHECKING

from django.db.models import Count

from imaging.models import PhotoSet
from imaging.selectors.originals import pixels_of
from models_ml.models import Loss, Match
from models_ml.selectors.followed import TRACK_JOB, Photo, comparable, plot_photos
from models_ml.selectors.tracked_day import TrackedDay, to_compare
from models_ml.services.losses import count_losses
from trials.access import require
from trials.errors import InputError
from trials.models import Job, User
from trials.services.changes import changing
from trials.services.jobs import Attempt, start_job

if TYPE_CHECKING:
    from models_ml.tracking.scene import Scene

DATES_BACK, MAX_PHOTOS = 3, 12


def start_tracking(*, user: User, photo_set: PhotoSet) -> Job:
    """Compare all of the day's photos anew. What a reviewer has decided stays."""
    trial = photo_set.trial
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        if (job := TrackedDay(photo_set).job) and job.active:
            return job
        photos = to_compare(photo_set)
        inputs = list(photos.values_list("capture__asset__sha256", flat=True))
        if not inputs:
            raise InputError(
                "There is nothing to compare. A plot needs a photo with its plants found, "
                "both on this day and on an earlier one."
            )
        if crowded := (
            comparable(trial.pk)
            .filter(capture__photo_set__date__lte=photo_set.date)
            .values_list("capture__unit__label", "capture__photo_set__date")
            .annotate(photos=Count("id"))
            .filter(photos__gt=MAX_PHOTOS)
            .order_by()[:1]
        ):
            plot, date, _ = crowded[0]
            raise InputError(f"Plot {plot} has over {MAX_PHOTOS} photos of {date}, the limit.")
        parameters = {"photo_set": photo_set.pk}
        return start_job(
            user=user, trial=trial, kind=TRACK_JOB, parameters=parameters, inputs=inputs
        )


def propose_losses(attempt: Attempt) -> None:
    job = attempt.job
    day = PhotoSet.objects.get(pk=job.parameters["photo_set"])
    waiting = to_compare(day).filter(capture__asset__sha256__in=job.inputs)
    waiting = waiting.exclude(capture__in=Match.objects.filter(job=job).values("later"))
    units = Counter(waiting.values_list("capture__unit", flat=True))
    done, unreadable = job.total - units.total(), []
    for unit, count in units.items():
        done += count
        try:
            found = _compared(job, day, plot_photos(job.trial_id, unit))
        except InputError as error:
            unreadable.append(str(error))
            continue
        with attempt.step(done=done, stalls=0):
            Match.objects.bulk_create(match for match, _ in found)
            photos = plot_photos(job.trial_id, unit)
            for photo in (photo for photo in photos if photo.capture.photo_set == day):
                _offer(photo, [each for m, each in found if m.later == photo.capture])
            count_losses(
                job.created_by, [p for p in photos if p.capture.photo_set.date >= day.date]
            )
    if unreadable:
        raise InputError(f"{' '.join(unreadable)} The other plots are compared.")


def _compared(job: Job, day: PhotoSet, photos: list[Photo]) -> list[tuple[Match, list[Loss]]]:
    """Each of a plot's photos of the day with each of its last dates, the nearest first."""
    from models_ml.tracking.carrying import within
    from models_ml.tracking.fates import Fate, outcomes
    from models_ml.tracking.matching import align

    dates = {photo.capture.photo_set.date for photo in photos}
    recent = sorted(date for date in dates if date < day.date)[-DATES_BACK:]
    today = [(photo, _scene(photo)) for photo in photos if photo.capture.photo_set == day]
    found = []
    for earlier in (photo for photo in photos[::-1] if photo.capture.photo_set.date in recent):
        before, living = _scene(earlier), [plant for plant in earlier.plants if not plant.lost]
        crop = [n for n, plant in enumerate(living) if plant.species == earlier.annotations.crop]
        alignments = [align(before, after) for _, after in today]
        results = [
            outcomes(before, after, alignment) if alignment else []
            for (_, after), alignment in zip(today, alignments, strict=True)
        ]
        alive = {
            n for result in results for n, each in enumerate(result) if each.partner is not None
        }
        for (photo, after), alignment, result in zip(today, alignments, results, strict=True):
            match = Match(trial=job.trial, job=job, earlier=earlier.capture, later=photo.capture)
            losses, fates = [], Counter[str]()
            for n in crop if result else ():
                fate, box = result[n].fate, within(result[n].box, after.width, after.height)
                if fate == Fate.LOST and (box is None or not photo.counts(box)):
                    fate = Fate.OUTSIDE
                elif fate == Fate.LOST and n in alive:
                    fate = Fate.COVERED
                elif fate == Fate.LOST:
                    losses.append(Loss(match=match, earlier_box=living[n].box, box=box))
                fates[fate.value] += 1
            match.alignment, match.fates = alignment and alignment.as_json(), dict(fates)
            found.append((match, losses))
    return found


def _scene(photo: Photo) -> "Scene":
    from models_ml.tracking.carrying import as_rows
    from models_ml.tracking.scene import Scene

    return Scene(pixels_of(photo.capture), as_rows(photo.living))


def _offer(photo: Photo, by_match: list[list[Loss]]) -> None:
    """Each place once, however many earlier photos show its plant."""
    from models_ml.tracking.carrying import taken

    places = [loss.box for losses in by_match for loss in losses]
    valid = {each.loss for each in photo.proposals}
    again = taken((loss.box for loss in photo.losses), places)
    kept = [
        loss
        for n, loss in enumerate(photo.losses)
        if loss.decision != Loss.Decision.UNDECIDED or (n in again and loss in valid)
    ]
    Loss.objects.filter(pk__in=[loss.pk for loss in set(photo.losses) - set(kept)]).delete()
    for losses in by_match:
        known = taken((loss.box for loss in losses), (loss.box for loss in kept))
        new = [loss for n, loss in enumerate(losses) if n not in known]
        for loss in new:
            loss.trial_id = photo.capture.trial_id
        kept += Loss.objects.bulk_create(new)
    photo.losses = kept
