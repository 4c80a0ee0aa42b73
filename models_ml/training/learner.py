"""A network with its optimiser, which learns one step at a time on the CPU or a GPU."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from models_ml.datasets import BoxedImage, ScoredImage
from models_ml.training.gpu import training_device
from models_ml.training.journal import part, prefixed
from models_ml.training.settings import Settings
from trials.errors import InputError
from trials.threads import in_order

Batch = dict[str, Tensor]
WARM_UP_STEPS = 100
LOADERS = 8
"""Threads that keep a GPU fed."""


@dataclass(frozen=True)
class Lesson:
    """What differs between the kinds of model."""

    batch_of: Callable[[np.random.Generator], Batch]
    """One batch, which depends on the generator alone. Several threads may call it at once."""
    loss_of: Callable[[Any, Batch], Tensor]
    export: Callable[[nn.Module, Path], None]
    epoch: int
    """The images in one pass over the data."""
    tune: Sequence[BoxedImage] | Sequence[ScoredImage]
    val: Sequence[BoxedImage] | Sequence[ScoredImage]


class Learner:
    def __init__(self, model: nn.Module, lesson: Lesson, settings: Settings, warm: bool) -> None:
        """`warm` is for a model that goes on from another."""
        self.device = training_device()
        self.model = model.to(self.device, memory_format=torch.channels_last).train()
        self.lesson, self.rate = lesson, settings.start_rate if warm else settings.rate
        self.weights = [weights for weights in model.parameters() if weights.requires_grad]
        groups = [
            {"params": [w for w in self.weights if w.ndim > 1]},
            {"params": [w for w in self.weights if w.ndim <= 1], "weight_decay": 0},
        ]
        both = {"weight_decay": settings.weight_decay, "fused": True}
        self.optimiser = (
            torch.optim.AdamW(groups, betas=(settings.momentum, 0.999), **both)
            if settings.optimiser == "adamw"
            else torch.optim.SGD(groups, momentum=settings.momentum, **both)
        )
        self.averaged = AveragedModel(model, multi_avg_fn=_recent_mean, use_buffers=True)
        # Without the processor's own instructions, bf16 is slower than float32.
        self.bf16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if self.device.type == "cuda"
            else torch.cpu._is_avx512_bf16_supported()
        )

    def batches(self, seed: int, first_step: int) -> Generator[Batch, None, None]:
        """A step's batch is the same in every run of a seed, so a resumed run misses none."""
        generators = (np.random.default_rng((seed, step)) for step in count(first_step))
        if self.device.type == "cpu":
            yield from map(self.lesson.batch_of, generators)
        else:
            yield from in_order(self.lesson.batch_of, generators, threads=LOADERS, ahead=LOADERS)

    def learn(self, batch: Batch, step: int, schedule: float) -> float:
        """The loss of the batch. `schedule` runs from 0 to 1."""
        # A short run must not spend all of itself warming up.
        warmth = min(max((step + 1) / WARM_UP_STEPS, 5 * schedule if step else 0), 1)
        cosine = 0.01 + 0.99 * (1 + math.cos(math.pi * min(schedule, 1))) / 2
        for group in self.optimiser.param_groups:
            group["lr"] = self.rate * warmth * cosine
        try:
            batch = {name: value.to(self.device) for name, value in batch.items()}
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
                outputs = self.model(batch["images"])
            loss = self.lesson.loss_of(outputs, batch)
            self.optimiser.zero_grad()
            loss.backward()
        except torch.OutOfMemoryError:
            raise InputError("The GPU's memory is too small. Set a smaller batch.") from None
        if not nn.utils.clip_grad_norm_(self.weights, 10).isfinite():
            raise Diverged("The loss is no longer a number. Set a lower rate.")
        self.optimiser.step()
        if step % 4 == 0:
            self.averaged.update_parameters(self.model)
        return float(loss.item())

    def state(self) -> dict[str, Tensor]:
        state = prefixed("model.", self.model.state_dict())
        state |= prefixed("averaged.", self.averaged.state_dict())
        for index, moments in self.optimiser.state_dict()["state"].items():
            state |= prefixed(f"optimiser.{index}.", moments)
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.model.load_state_dict(part(state, "model."))
        self.averaged.load_state_dict(part(state, "averaged."))
        moments = {
            # The fused step reads a moment in its weights' memory order, which a file forgets.
            index: {
                name: torch.empty_like(weights).copy_(value) if value.ndim else value
                for name, value in stored.items()
            }
            for index, weights in enumerate(
                weights for group in self.optimiser.param_groups for weights in group["params"]
            )
            if (stored := part(state, f"optimiser.{index}."))
        }
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})


class Diverged(InputError):
    """The weights are of no more use."""


@torch.no_grad()
def _recent_mean(means: list[Tensor], new: list[Tensor], updates: Any) -> None:
    if means[0].is_floating_point():
        torch._foreach_lerp_(means, new, max(9 / (int(updates) + 9), 0.01))
