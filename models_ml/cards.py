"""A model is a folder: `model.onnx` to score with, `card.json` to say what it is good for."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from trials.crops import ALL_PLANTS, WEED, describe
from trials.errors import InputError
from trials.hashes import file_hash

SHIPPED = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Card:
    kind: str
    """`detector` or `damage`."""
    species: list[str]
    """The detector's classes in order, or the crops whose damage is scored (none means any)."""
    threshold: float
    """The default confidence, or the probability below which a plant is undamaged."""
    training: dict[str, Any] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)
    limits: dict[str, list[str]] = field(default_factory=dict)
    """By the crop that they concern, or under `any`."""
    credits: list[str] = field(default_factory=list)
    licence: str = ""
    backbone: str = "mobilenetv4_conv_small"
    """Its architecture, as timm names it."""
    view_px: int = 160
    views: int = 1
    """A damage model sees a plant at `view_px`, and averages this many views of it."""

    def covers(self, crop: str) -> bool:
        return not self.species or crop in self.species

    def limits_for(self, crop: str) -> list[str]:
        return self.limits.get(crop, []) + self.limits.get("any", [])

    def require_crop(self, crop: str) -> None:
        if crop != ALL_PLANTS and (crop == WEED or not self.covers(crop)):
            known = ", ".join(describe(name) for name in self.species if name != WEED)
            raise InputError(
                f"The detector does not know the crop {describe(crop)}. It knows {known}. "
                f"To count all plants instead, weeds included, give the crop as '{ALL_PLANTS}'."
            )

    def write(self, folder: Path) -> None:
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False)
        (folder / "card.json").write_text(text + "\n", "utf-8")


def read_card(folder: Path) -> Card:
    try:
        card = Card(**json.loads((folder / "card.json").read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        card = None
    if card is None or card.kind not in ("detector", "damage"):
        raise InputError(f"{folder} is not a model: it has no card.json from `phytoscore train`.")
    if card.views not in range(1, 11) or card.view_px not in range(64, 513, 32):
        raise InputError(
            f"{folder / 'card.json'} may have 1 to 10 views, and a view_px of 64 to 512 by 32."
        )
    return card


@cache
def shipped_hash(kind: str) -> str:
    return weights_hash(SHIPPED / kind)


def weights_hash(folder: Path) -> str:
    return file_hash(folder / "model.onnx")
