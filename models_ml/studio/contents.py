"""What a dataset's folder holds, checked as training will read it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from models_ml.datasets import (
    SPLITS,
    BoxedImage,
    ScoredImage,
    boxed_images,
    description,
    scored_images,
)
from models_ml.studio.pictures import boxed_picture, plant_picture
from trials.crops import WEED
from trials.errors import InputError

Image = BoxedImage | ScoredImage
GRADES = {"0": 0, "1–5": 5, "6–10": 10, "11–20": 20, "21–40": 40, "41–60": 60, "61–100": 100}
EXAMPLES = {"detector": 6, "damage": 18}


def images_in(folder: Path, kind: str) -> dict[str, Sequence[Image]]:
    read = boxed_images if kind == "detector" else scored_images
    images: dict[str, Sequence[Image]] = {split: read(folder, split) for split in SPLITS}
    for image in (image for split in images.values() for image in split):
        if ".." in image.path.parts or not image.path.is_relative_to(folder):
            raise InputError(f"labels.csv names {image.path.name}, outside the dataset's folder.")
    if not images["val"]:
        raise InputError("The dataset has no images in the split `val`, to measure a model on.")
    return images


def crops_in(folder: Path, images: Sequence[Image]) -> list[str]:
    boxed = {name for image in images if isinstance(image, BoxedImage) for name in image.species}
    return sorted(set(boxed or description(folder).get("species", [])) - {WEED})


def tally(images: Sequence[Image]) -> dict[str, int]:
    """Plants by species, or by grade of damage."""
    counts: Counter[str] = Counter()
    for image in images:
        if isinstance(image, BoxedImage):
            counts.update(image.species)
        else:
            counts[next(name for name, top in GRADES.items() if image.damage <= top)] += 1
    return dict(counts)


def examples(images: Sequence[Image], kind: str) -> list[tuple[bytes, dict[str, Any]]]:
    """Pictures and their captions, spread from the fewest plants or least damage to the most."""
    ranked = sorted(images, key=lambda i: len(i.boxes) if isinstance(i, BoxedImage) else i.damage)
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), EXAMPLES[kind])).round().astype(int)
    return [_example(ranked[place]) for place in places]


def _example(image: Image) -> tuple[bytes, dict[str, Any]]:
    if isinstance(image, ScoredImage):
        return plant_picture(image.path), {"image": image.path.name, "score": image.damage}
    picture = boxed_picture(image.path, {"right": image.boxes}, as_shares=True)
    return picture, {"image": image.path.name, "plants": len(image.boxes)}
