"""Hyperparameter evolution: short runs from the same weights, each a mutation of the best so far.

Rounds have the same steps and seed, and are judged on `tune` alone.
"""

import time
from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any

import numpy as np
from safetensors.torch import load_file
from torch import nn

from models_ml.training.fitting import judge
from models_ml.training.journal import Journal, Pulse, part, prefixed
from models_ml.training.learner import Diverged, Learner, Lesson
from models_ml.training.plan import Cancelled, Plan
from models_ml.training.settings import DetectorSettings

SPREADS = {
    "rate": 0.5,
    "start_rate": 0.5,
    "momentum": 0.03,
    "weight_decay": 0.5,
    "colour": 0.3,
    "zoom": 0.3,
    "box_gain": 0.3,
    "class_gain": 0.3,
}
"""Of the logarithm of each setting that evolves."""
MUTATED_SHARE = 0.8
LEAST_STEPS = 20
TIMED_STEPS = 3
LessonOf = Callable[[nn.Module, DetectorSettings], Lesson]


def evolve(
    model: nn.Module, lesson_of: LessonOf, settings: DetectorSettings, plan: Plan, journal: Journal
) -> DetectorSettings:
    """The best settings that evolution's share of the time can find. `model` does not learn."""
    if not settings.rounds or journal.step:
        return fittest(settings, journal.rounds)
    if plan.resume:
        model.load_state_dict(part(load_file(plan.resume), "model."))
    plan.out.mkdir(parents=True, exist_ok=True)
    until_s, due = settings.evolution_share * 60 * plan.minutes, Pulse()
    warm = "after" in journal.card.training

    def trained(candidate: DetectorSettings, steps: int) -> Learner | None:
        """None if the time ran out."""
        copy = deepcopy(model)
        learner = Learner(copy, lesson_of(copy, candidate), candidate, warm)
        with closing(learner.batches(plan.seed, 0)) as batches:
            for step in range(steps):
                if due():
                    plan.report(journal.progress("evolving", plan.done))
                    if plan.cancelled():
                        journal.write(plan, prefixed("model.", model.state_dict()))
                        raise Cancelled
                if plan.spent_s > until_s:
                    return None
                learner.learn(next(batches), step, step / steps)
        return learner

    if journal.rounds:
        steps = journal.rounds[0]["steps"]
    else:
        began_s = time.monotonic()
        trained(settings, TIMED_STEPS)
        step_s = (time.monotonic() - began_s) / TIMED_STEPS
        steps = max(LEAST_STEPS, int((until_s - plan.spent_s) / settings.rounds / step_s * 0.8))
        if settings.epochs:
            whole = settings.epochs * lesson_of(model, settings).epoch // settings.batch
            steps = min(steps, max(whole, 1))

    for number in range(len(journal.rounds), settings.rounds):
        rng = np.random.default_rng((plan.seed, number, 1))
        candidate = mutated(fittest(settings, journal.rounds), rng) if number else settings
        try:
            if not (learner := trained(candidate, steps)):
                break
            fitness = judge(learner.averaged.module, journal.card, learner.lesson)[0]
        except Diverged:
            fitness = 0
        genes = {name: getattr(candidate, name) for name in SPREADS}
        journal.rounds.append({"settings": genes, "steps": steps, "tune": fitness})
        journal.write(plan, prefixed("model.", model.state_dict()))
    return fittest(settings, journal.rounds)


def fittest(settings: DetectorSettings, rounds: list[dict[str, Any]]) -> DetectorSettings:
    """The earliest of equals, so that settings change only for a gain."""
    if not rounds:
        return settings
    return replace(settings, **max(rounds, key=lambda tried: tried["tune"])["settings"])


def mutated(parent: DetectorSettings, rng: np.random.Generator) -> DetectorSettings:
    genes: dict[str, Any] = {}
    for about in fields(parent):
        if about.name in SPREADS and rng.random() < MUTATED_SHARE:
            value = getattr(parent, about.name) * rng.lognormal(0, SPREADS[about.name])
            genes[about.name] = float(f"{np.clip(value, *about.metadata['range']):.3g}")
    return replace(parent, **genes)
