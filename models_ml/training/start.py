"""What both kinds of training do before they fit."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from imaging.cameras.photos import read_photo
from models_ml.cards import Card, read_card
from models_ml.datasets import description
from models_ml.training.backbone import architecture_of
from models_ml.training.journal import Journal, Pulse
from models_ml.training.plan import Cancelled, Plan, Progress
from models_ml.training.settings import PRETRAINED, DamageSettings
from trials.errors import InputError

T = TypeVar("T")
CHECK_SHARE = 0.1
CHECK_S = 20
INHERITED = "Of the model that this one went on from: "


def set_aside(items: list[T], group: Callable[[T], str]) -> tuple[list[T], list[T]]:
    """Keep the last tenth of the groups for tuning. In name order, neighbours stay together."""
    groups = sorted({group(item) for item in items})
    if len(groups) < 2:
        raise InputError("Training needs labelled images of at least two groups in `train`.")
    held = set(groups[-max(1, len(groups) // 10) :])
    return [i for i in items if group(i) not in held], [i for i in items if group(i) in held]


def check_photos(paths: Sequence[Path], plan: Plan) -> None:
    """A bad file should stop the run now, not an hour in. The check has a tenth of the time."""
    if plan.resume:
        return
    due = Pulse()
    for path in paths:
        if plan.spent_s < max(CHECK_SHARE * 60 * plan.minutes, CHECK_S) or not path.is_file():
            read_photo(path)
        if due():
            plan.report(Progress("preparing", plan.done))
            if plan.cancelled():
                raise Cancelled


def new_card(kind: str, dataset: Path, plan: Plan, images: int, **fields: Any) -> Card:
    """A model that goes on from another inherits its backbone, crops, limits and credits."""
    if plan.resume:
        return Journal.read(plan.resume).card
    about, settings = description(dataset), plan.settings
    training: dict[str, Any] = {"images": images, "minutes": plan.minutes, "seed": plan.seed}
    architecture = architecture_of(plan.backbone_folder, settings.backbone)
    if plan.start:
        before = read_card(plan.start)
        if before.kind != kind:
            raise InputError(f"{plan.start} is a {before.kind} model, not a {kind} model.")
        if settings.backbone != PRETRAINED and architecture != before.backbone:
            raise InputError(
                f"A model that goes on from another keeps its backbone, {before.backbone}. "
                f"To use {architecture}, start afresh."
            )
        credits = list(dict.fromkeys(before.credits + about.get("credits", [])))
        inherited = {key: getattr(before, key) for key in ("species", "licence", "backbone")}
        about = inherited | about | fields | {"credits": credits}
        about.setdefault("limits", _inherited_limits(before, about["species"]))
        long = ("curve", "rounds")
        training["after"] = {k: v for k, v in before.training.items() if k not in long}
    else:
        about["backbone"] = architecture
        training["backbone"] = "from a folder" if plan.backbone_folder else settings.backbone
    if isinstance(settings, DamageSettings):
        about |= {"view_px": settings.view_px, "views": settings.views}
    about.setdefault("species", [])
    training["settings"] = asdict(settings)
    return Card(kind, threshold=0.5, training=training, **about | fields)


def _inherited_limits(before: Card, species: list[str]) -> dict[str, list[str]]:
    """Reports print them, and what the earlier model learnt from is no longer the whole story."""
    return {
        crop: [INHERITED + limit.removeprefix(INHERITED) for limit in limits]
        for crop, limits in before.limits.items()
        if crop in ("any", *species)
    }


def weights_in(folder: Path) -> dict[str, Tensor]:
    try:
        stored = load_file(folder / "model.safetensors")
    except (OSError, SafetensorError):
        raise InputError(f"{folder} has no usable model.safetensors.") from None
    return {name: v.float() if v.is_floating_point() else v for name, v in stored.items()}
