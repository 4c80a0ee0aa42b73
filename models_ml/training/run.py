"""Train a model. The command and the job both call `train`."""

import ctypes
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from models_ml.cards import Card
from models_ml.datasets import labels_hash
from models_ml.evaluation import evaluate, summary
from models_ml.training.damage import train_damage
from models_ml.training.detector import train_detector
from models_ml.training.journal import Journal
from models_ml.training.plan import CHECKPOINT, DIAGNOSTICS, Plan

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4


@contextmanager
def _freed_memory_kept() -> Iterator[None]:
    """glibc gives each step's tensors back to the system, and the next step faults them in."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        # A worker lives on. These are the values that glibc settles on by itself.
        libc.mallopt(M_MMAP_MAX, 65536)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(M_TRIM_THRESHOLD, 2**26)
        libc.malloc_trim(0)


@_freed_memory_kept()
def train(kind: str, dataset: Path, plan: Plan) -> Card:
    """Leave the model's files in `plan.out`, or raise `Cancelled`."""
    plan = replace(plan, labels_sha256=labels_hash(dataset))
    if plan.resume:
        plan = Journal.read(plan.resume).resumed(kind, plan)
    card = (train_detector if kind == "detector" else train_damage)(dataset, plan)
    card.write(plan.out)
    (plan.out / DIAGNOSTICS).unlink(missing_ok=True)
    if measured := evaluate(plan.out, dataset):
        (plan.out / DIAGNOSTICS).write_text(json.dumps(measured) + "\n", "utf-8")
        card = replace(card, metrics=[summary(measured)])
    card = replace(card, training={"seconds": round(plan.spent_s)} | card.training)
    card.write(plan.out)
    (plan.out / CHECKPOINT).unlink(missing_ok=True)
    return card
