"""From what people said of single plants to a lesson."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from models_ml.models import Lesson
from models_ml.selectors.lessons import DAMAGE, models_of
from models_ml.selectors.specimens import (
    consensus,
    crop_among,
    marked_plants,
    marks_of,
    outputs_of,
    singles_of,
)
from models_ml.studio.in_use import card_for
from models_ml.teaching.damage import Agreement, refit
from models_ml.teaching.marks import sort_plants
from trials.crops import canonical
from trials.models import Trial
from trials.reports.figures import fixed
from trials.services.files import store
from trials.services.jobs import Attempt

POPULATION = 3000


@dataclass(frozen=True)
class _Fitted:
    content: dict[str, Any]
    plants: int
    agreement: dict[str, Any]
    method: str


def fit_lesson(attempt: Attempt) -> None:
    job = attempt.job
    trial, subject = job.trial, job.parameters["subject"]
    if trial.lessons.filter(job=job).exists():
        return
    model = models_of(trial)[subject]
    raters = job.parameters["raters"]
    fitted = _damage(trial, model, raters) if subject == DAMAGE else _species(trial, model)
    data = json.dumps(fitted.content).encode()
    with attempt.step():
        number = trial.lessons.count() + 1
        Lesson.objects.create(
            trial=trial,
            job=job,
            number=number,
            subject=subject,
            model=model,
            file=store(trial, data),
            plants=fitted.plants,
            agreement=fitted.agreement,
            method=f"Lesson {number}: {fitted.method}",
        )


def _damage(trial: Trial, model: str, raters: list[int]) -> _Fitted:
    singles, card = singles_of(trial), card_for(trial, "damage")
    by_id = {plant.single.id: plant for plant in consensus(trial, singles, raters)}
    ids, outputs = outputs_of([plant.single for plant in by_id.values()], model)
    scored = [by_id[pk] for pk in ids]
    scores = np.array([plant.damage for plant in scored])
    plots = np.array([plant.single.plot for plant in scored])
    # Ids are random, so the lowest are a sample that is the same each time.
    sample = sorted(crop_among(trial, singles), key=lambda each: each.id)[:POPULATION]
    found = refit(outputs, scores, plots, card.threshold, outputs_of(sample, model)[1])
    before, after = Agreement.of(found.before, scores), Agreement.of(found.after, scores)
    points = [
        {"plant": pk, "raters": round(score, 1), "before": round(old, 1), "after": round(new, 1)}
        for pk, score, old, new in zip(ids, scores, found.before, found.after, strict=True)
    ]
    people = len({rater for plant in scored for rater in plant.scores})
    known = card.covers(canonical(trial.crop))
    method = (
        f"the output of damage model {model}{'' if known else ', which is new to this crop,'} was "
        f"refitted to {len(ids)} plants of {len(set(plots))} plots. {people} "
        f"rater{'s' * (people > 1)} scored them singly, blind to the model, the plot and the "
        f"treatment. Agreement on those plants, which were chosen to span the range, in "
        f"{found.folds} folds by plot: {_in_words(after)}; before teaching, {_in_words(before)}."
    )
    if not known:
        # No job scored this crop's damage, so none has named the model's limits.
        method = " ".join([method, *card.limits_for(canonical(trial.crop))])
    agreement = {"folds": found.folds, "before": asdict(before), "after": asdict(after)}
    content = {"formula": asdict(found.formula), "points": points}
    return _Fitted(content, len(ids), agreement, method)


def _in_words(found: Agreement) -> str:
    return (
        f"MAE {fixed(found.mae, 1)} points, RMSE {fixed(found.rmse, 1)}, "
        f"R² {fixed(found.r2, 2)}, slope {fixed(found.slope, 2)}"
    )


def _species(trial: Trial, model: str) -> _Fitted:
    singles = singles_of(trial)
    marks = marks_of(trial, singles)
    found = sort_plants(marked_plants(singles, marks), np.array([each.plot for each in singles]))
    marked, before, after = found.marked, found.before, found.after
    method = (
        f"the plants found by detector {model} were sorted into crop and weeds anew, from "
        f"{len(marks)} that people marked. In {found.folds} folds by plot, {after.crop} of "
        f"{marked.crop} crop plants and {after.weeds} of {marked.weeds} weeds were called as "
        f"marked; before teaching, {before.crop} and {before.weeds}."
    )
    tallies = {"marked": asdict(marked), "before": asdict(before), "after": asdict(after)}
    chances = dict(zip((each.id for each in singles), found.chances.round(3).tolist(), strict=True))
    content = {"marks": marks, "chances": chances}
    return _Fitted(content, len(marks), {"folds": found.folds} | tallies, method)
