"""A trial with plants to teach from, made with no model run."""

import numpy as np

from models_ml.models import Specimen
from models_ml.selectors.lessons import DAMAGE, models_of
from models_ml.selectors.photos import plants_at
from models_ml.services import teaching
from models_ml.services.specimens import mark_plant, score_plant
from models_ml.services.studying import Study, store_study
from models_ml.tasks import teach_trial
from models_ml.teaching.descriptor import FEATURES

DAMAGES = (0, 4, 10, 20, 30, 40, 60, 80)
LOOK_ALIKE = 4
"""The plants with this damage are a weed that the detector took for the crop."""


def studied(capture):
    photo = capture.annotations
    plants = plants_at(photo)
    damage = np.array([plant.damage or 0 for plant in plants], float)
    kinds = [2 if p.species == "weed" else int(p.damage == LOOK_ALIKE) for p in plants]
    noise = np.random.default_rng(capture.unit.row * 9 + capture.unit.column).normal
    looks = np.eye(FEATURES)[kinds] + noise(0, 0.01, (len(plants), FEATURES))
    outputs = np.column_stack([damage, np.where(damage > 0, 0.99, 0.01)])
    model = models_of(photo.trial)[DAMAGE]
    store_study(photo, plants, Study(model, damage, outputs.astype("f4"), looks.astype("f4")), True)
    return capture


def field(trial, proposed, plots=4):
    labels = trial.units.values_list("label", flat=True)[:plots]
    return [studied(proposed(f"{label} Secretox.jpg", DAMAGES, weeds=2)) for label in labels]


def score_all(user, trial, bias=1.5):
    for each in trial.specimens.filter(is_crop=True).exclude(damage=LOOK_ALIKE):
        score_plant(user=user, specimen=each, damage=min(100, bias * each.damage))


def mark_some(user, photos):
    for photo in photos:
        for each in Specimen.objects.filter(capture=photo, damage__in=(0, LOOK_ALIKE, 20)):
            mark_plant(user=user, specimen=each, is_crop=each.is_crop and each.damage != LOOK_ALIKE)


def done(job):
    teach_trial(job.pk)
    job.refresh_from_db()
    assert (job.status, job.error) == ("done", "")
    return job


def taught(user, trial, subject, apply=True, **options):
    lesson = done(teaching.start_lesson(user=user, trial=trial, subject=subject, **options)).lesson
    if apply:
        done(teaching.apply_lesson(user=user, lesson=lesson))
    return lesson
