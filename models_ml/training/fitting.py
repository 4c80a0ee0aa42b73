"""The training loop, which fits its schedule to a time budget and can stop and go on."""

import math
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.torch import load_file
from torch import nn

from models_ml.cards import Card
from models_ml.evaluation import headline, sample_for
from models_ml.training.files import write_weights
from models_ml.training.journal import Journal, Pulse, part
from models_ml.training.learner import Learner, Lesson
from models_ml.training.plan import Cancelled, Plan

CHECKPOINT_S = 120
POINTS = 100
TUNE_POINTS = 10
MEASURING_SHARE = 0.05
CLOSING_SHARE = 0.25


def fit(
    model: nn.Module, card: Card, lesson: Lesson, plan: Plan, journal: Journal | None = None
) -> Card:
    """Leave the averaged weights in the model, and its files in `plan.out`."""
    journal = journal or Journal.of(plan, card)
    settings, budget_s = plan.settings, 60 * plan.minutes
    plan.out.mkdir(parents=True, exist_ok=True)
    if plan.resume and not journal.step:
        model.load_state_dict(part(load_file(plan.resume), "model."))
    learner = Learner(model, lesson, settings, warm="after" in card.training)
    if plan.resume and journal.step:
        learner.restore(load_file(plan.resume))

    def checkpoint() -> None:
        card.write(plan.out)
        write_weights(learner.averaged.module.state_dict(), plan.out)
        journal.write(plan, learner.state())

    steps = math.ceil(settings.epochs * lesson.epoch / settings.batch)
    due, saved_s, stepped_s = Pulse(), plan.spent_s, plan.spent_s
    plotted, measured, measure_after_s = -1, 0, 0.0
    with closing(learner.batches(plan.seed, journal.step)) as batches:
        while journal.schedule < 1:
            loss = learner.learn(next(batches), journal.step, journal.schedule)
            journal.step += 1
            journal.loss += (loss - journal.loss) / min(journal.step, 30)

            # What is left of the schedule is spread over the time left, or the steps if fewer.
            left_s, step_s = budget_s - journal.closing_s - stepped_s, plan.spent_s - stepped_s
            share = max(step_s / max(left_s, 1e-9), 1 / (steps - journal.step + 1) if steps else 0)
            journal.schedule = 1 if share >= 1 else 1 - (1 - journal.schedule) * (1 - share)

            if plotted < (plotted := int(journal.schedule * POINTS)):
                journal.curve.append(_point(journal, plan))
                turn = int(journal.schedule * TUNE_POINTS + 0.7)
                if measured < turn < TUNE_POINTS and plan.spent_s >= measure_after_s:
                    cost_s = _measure(learner, journal, plan)
                    measured, measure_after_s = turn, plan.spent_s + cost_s / MEASURING_SHARE
            if due():
                plan.report(journal.progress("fitting", _done(journal, plan)))
                if plan.cancelled():
                    checkpoint()
                    raise Cancelled
            if plan.spent_s - saved_s > CHECKPOINT_S or journal.schedule >= 1:
                checkpoint()
                saved_s = plan.spent_s
            stepped_s = plan.spent_s

    model.load_state_dict(learner.averaged.module.state_dict())
    _write(model.eval(), card, lesson, plan.out)
    journal.curve[-1]["tune"] = headline(plan.out, sample_for(card.kind, lesson.tune))
    plan.report(journal.progress("measuring", max(plan.done, 0.99)))
    record = {"images_seen": journal.step * settings.batch, "device": learner.device.type}
    curves = {"curve": journal.curve, "rounds": journal.rounds}
    return replace(card, training=record | card.training | curves)


def judge(model: nn.Module, card: Card, lesson: Lesson) -> tuple[float, float]:
    """The model's measure on part of `tune`, and the seconds that scoring an image took."""
    with TemporaryDirectory() as folder:
        _write(model, card, lesson, Path(folder))
        sample, began_s = sample_for(card.kind, lesson.tune), time.monotonic()
        return headline(Path(folder), sample), (time.monotonic() - began_s) / len(sample)


def _measure(learner: Learner, journal: Journal, plan: Plan) -> float:
    """Put a measure on the curve's last point. Its cost tells how long the end will take."""
    began_s, lesson = plan.spent_s, learner.lesson
    journal.curve[-1]["tune"], image_s = judge(learner.averaged.module, journal.card, lesson)
    cost_s = plan.spent_s - began_s
    closing_s = cost_s + image_s * (len(lesson.tune) + len(lesson.val))
    journal.closing_s = min(closing_s, CLOSING_SHARE * 60 * plan.minutes)
    return cost_s


def _write(model: nn.Module, card: Card, lesson: Lesson, folder: Path) -> None:
    card.write(folder)
    write_weights(model.state_dict(), folder)
    lesson.export(model, folder)


def _point(journal: Journal, plan: Plan) -> dict[str, float]:
    images = journal.step * plan.settings.batch
    return {"seconds": round(plan.spent_s, 1), "images": images, "loss": round(journal.loss, 4)}


def _done(journal: Journal, plan: Plan) -> float:
    return min(max(plan.done, journal.schedule), 0.99)
