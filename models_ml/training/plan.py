"""What a command or a job asks of a training run, and what it is told back."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from models_ml.training.settings import Settings

CHECKPOINT = "checkpoint.safetensors"
DIAGNOSTICS = "diagnostics.json"


class Cancelled(Exception):
    """The run stopped because it was asked to. If it had begun to learn, it left a checkpoint."""


@dataclass(frozen=True)
class Progress:
    stage: str
    """`preparing`, `evolving`, `fitting` or `measuring`."""
    done: float
    """The share of the run that is over."""
    curve: list[dict[str, float]] = field(default_factory=list)
    """`seconds`, `images` and `loss`, and now and then `tune`: AP50, or MAE for damage."""
    rounds: list[dict[str, Any]] = field(default_factory=list)
    """Each round of evolution: its `settings`, its `steps` and its AP50 on `tune`."""


@dataclass(frozen=True)
class Plan:
    out: Path
    minutes: float
    """For all of the run, from reading the dataset to measuring the model."""
    settings: Settings
    start: Path | None = None
    """A model folder to go on from, in place of the backbone."""
    seed: int = 0
    backbone_folder: Path | None = None
    """The backbone's files, in place of their download."""
    resume: Path | None = None
    """A checkpoint, whose minutes, settings and seed then replace this plan's."""
    report: Callable[[Progress], None] = lambda progress: None
    cancelled: Callable[[], bool] = lambda: False
    keep: Callable[[Path], None] = lambda checkpoint: None
    """Told of each new checkpoint, which is one file."""
    began_s: float = field(default_factory=time.monotonic)
    labels_sha256: str = ""
    """Set by `train`, so that a run cannot be resumed on other data."""

    @property
    def spent_s(self) -> float:
        return time.monotonic() - self.began_s

    @property
    def done(self) -> float:
        return min(self.spent_s / (60 * self.minutes), 1)
