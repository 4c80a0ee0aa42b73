"""Which images train a model and which test it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from models_ml.exchange.records import LabelledImage

VAL_SHARE = 0.2
SPLIT = re.compile(r"(?:(train)(?:ing)?|(val)(?:id|idation)?|(tune)|(test)(?:ing)?)\d*")


def split_named(subset: str) -> str:
    """`Validation` and `val2017` are `val`. Empty for a name that is no split."""
    match = SPLIT.fullmatch(subset.lower())
    return "".join(match.groups("")) if match else ""


def in_splits(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    """An export's own splits are kept. If it has no `val`, a fifth of its groups become that."""
    splits = [split_named(image.subset) or "train" for image in images]
    groups = [image.group or image.path for image in images]
    held: set[str] = set()
    if "val" not in splits:
        spare = {group for group, split in zip(groups, splits, strict=True) if split == "train"}
        count = max(round(VAL_SHARE * len(spare)), 1) if len(spare) > 1 else 0
        held = set(sorted(spare, key=lambda name: hashlib.sha256(name.encode()).digest())[:count])
    return [
        replace(image, subset="val" if group in held else split, group=group)
        for image, split, group in zip(images, splits, groups, strict=True)
    ]
