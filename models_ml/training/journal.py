"""How far a run has come, and the checkpoint from which it goes on."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from torch import Tensor

from models_ml.cards import Card
from models_ml.training.files import write_tensors
from models_ml.training.plan import CHECKPOINT, Plan, Progress
from models_ml.training.settings import settings_for
from trials.errors import InputError


class Pulse:
    """True at first, and then once in each period."""

    def __init__(self, period_s: float = 1) -> None:
        self.period_s, self.next_s = period_s, 0.0

    def __call__(self) -> bool:
        if due := time.monotonic() >= self.next_s:
            self.next_s = time.monotonic() + self.period_s
        return due


@dataclass
class Journal:
    card: Card
    labels_sha256: str
    spent_s: float = 0
    step: int = 0
    schedule: float = 0
    """How far the learning rate's schedule has run, from 0 to 1."""
    loss: float = 0
    closing_s: float = 0
    """The time kept back for writing and measuring the finished model."""
    curve: list[dict[str, float]] = field(default_factory=list)
    rounds: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan, card: Card) -> "Journal":
        return cls.read(plan.resume) if plan.resume else cls(card, plan.labels_sha256)

    @classmethod
    def read(cls, checkpoint: Path) -> "Journal":
        try:
            with safe_open(checkpoint, "pt") as file:
                said = json.loads(file.metadata()["journal"])
            return cls(**said | {"card": Card(**said["card"])})
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(f"{checkpoint} is not a checkpoint of a training run.") from None

    def write(self, plan: Plan, tensors: Mapping[str, Tensor]) -> None:
        self.spent_s = plan.spent_s
        write_tensors(tensors, plan.out / CHECKPOINT, journal=json.dumps(asdict(self)))
        plan.keep(plan.out / CHECKPOINT)

    def progress(self, stage: str, done: float) -> Progress:
        return Progress(stage, done, [dict(point) for point in self.curve], list(self.rounds))

    def resumed(self, kind: str, plan: Plan) -> Plan:
        """The plan of the run that was stopped, with its clock where it stood."""
        if (self.card.kind, self.labels_sha256) != (kind, plan.labels_sha256):
            raise InputError(f"The stopped run was not of a {kind} model on these labels.")
        was = self.card.training
        return replace(
            plan,
            minutes=was["minutes"],
            settings=settings_for(kind, changes=was["settings"]),
            seed=was["seed"],
            start=None,
            began_s=plan.began_s - self.spent_s,
        )


def part(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: value for name, value in tensors.items()}
