"""The job that finds and scores the plants in a day's photos. It writes proposals, never scores."""

from typing import Any

from imaging.models import Capture, PhotoSet
from models_ml.models import AnnotationSet, Box
from models_ml.selectors.lessons import SPECIES, applied_lessons, models_of, searched_for
from models_ml.selectors.photos import SCORE_JOB, scoring_job, unscored
from models_ml.selectors.specimens import annotated_photos
from models_ml.services.following import follow_lessons
from models_ml.services.studying import store_study, study
from models_ml.studio.in_use import named, scorer_for
from trials.access import require
from trials.crops import ALL_PLANTS, canonical, describe
from trials.errors import InputError
from trials.models import Job, User
from trials.services.changes import changing
from trials.services.files import intact
from trials.services.jobs import Attempt, start_job


def start_scoring(*, user: User, photo_set: PhotoSet, all_plants: bool = False) -> Job:
    """Score the photos that have no proposal yet. If that is under way, give the running job."""
    trial = photo_set.trial
    require(user, trial, "manage")
    if photo_set.kind != PhotoSet.Kind.PLOTS:
        raise InputError(
            "These are photos of pots, which are measured and not searched for plants."
        )
    crop = ALL_PLANTS if all_plants else searched_for(trial)
    lesson = applied_lessons(trial).get(SPECIES)
    taught = lesson is not None and lesson.model == models_of(trial)[SPECIES]
    if crop == ALL_PLANTS and not (all_plants or taught):
        raise InputError(
            f"The detector does not know {describe(trial.crop)}. "
            "It can find all plants instead (all_plants), and you can then teach it the crop."
        )
    with changing(trial.pk, by=user):
        if (job := scoring_job(photo_set)) and job.active:
            return job
        scored = AnnotationSet.objects.filter(capture__photo_set=photo_set, capture__removed=False)
        alike = {canonical(trial.crop), ALL_PLANTS} if taught else {crop}
        if other := scored.exclude(crop__in=alike).first():
            raise InputError(
                f"Some of this day's photos were counted as “{other.crop}”, and all must be "
                "counted alike. Remove those and upload them again."
            )
        inputs = list(unscored(photo_set.pk).values_list("asset__sha256", flat=True))
        if not inputs:
            raise InputError("There are no new photos to score.")
        parameters = {"photo_set": photo_set.pk, "crop": crop}
        return start_job(
            user=user, trial=trial, kind=SCORE_JOB, parameters=parameters, inputs=inputs
        )


def propose_plants(attempt: Attempt) -> None:
    from imaging.cameras.photos import decode_photo

    job = attempt.job
    trial, crop = job.trial, job.parameters["crop"]
    # They differ only where all plants are searched for: damage is still that of the trial's crop.
    scorer, reader = scorer_for(trial, crop), scorer_for(trial)
    covered = reader.scores_damage(trial.crop)
    scores_damage = covered and crop != ALL_PLANTS
    waiting = unscored(job.parameters["photo_set"]).filter(asset__sha256__in=job.inputs)
    captures: list[Capture] = list(waiting.select_related("asset"))
    models = named(scorer.provenance(crop)[:1], trial, crop)
    models += named(reader.provenance(trial.crop)[1:], trial, trial.crop) if scores_damage else []
    summary = _summary(job, models, scorer.detector.card.threshold)
    attempt.update(summary=summary, done=job.total - len(captures))
    unreadable = []
    for capture in captures:
        if (data := intact(capture.asset)) is None:
            unreadable.append(str(capture))
            continue
        pixels = decode_photo(data, str(capture))
        found = scorer.find(pixels, crop)
        studied = study(reader, pixels, found.plants)
        del pixels
        if scores_damage:
            boxes = [plant.box for plant in found.plants]
            found = found.with_damage(dict(zip(boxes, studied.damage.tolist(), strict=True)))
        with attempt.advance():
            # A person or an import may have begun on the photo meanwhile.
            annotations, is_new = AnnotationSet.objects.get_or_create(
                trial=trial,
                capture=capture,
                defaults={"job": job, "crop": crop, "scores_damage": scores_damage},
            )
            if is_new:
                Box.objects.bulk_create(Box.of(annotations, plant) for plant in found.plants)
                store_study(annotations, found.plants, studied, covered)
    follow_lessons(attempt, list(annotated_photos(trial).filter(job=job)), counting=False)
    if unreadable:
        raise InputError(
            f"Lost or damaged in storage: {', '.join(unreadable)}. "
            "Remove and upload again. The rest is scored."
        )


def _summary(job: Job, models: list[dict[str, Any]], threshold: float) -> dict[str, Any]:
    """A resumed job keeps the models of its earlier attempts, which may have run elsewhere."""
    earlier = job.summary.get("models", [])
    models = earlier + [model for model in models if model not in earlier]
    method = [
        f"A model proposed the plants in each photo (confidence of at least {threshold:g}), and a "
        "reviewer accepted or corrected them on a page that shows no treatments."
    ]
    for model in models:
        version = f", version {model['version']}" if "version" in model else ""
        method.append(
            f"{model['kind'].capitalize()} model{version}: SHA-256 {model['sha256']}, run by "
            f"{model['runtime']} in {model['precision']}."
        )
    method += [limit for model in models for limit in model["limits"]]
    return {"models": models, "min_confidence": threshold, "method": method}
