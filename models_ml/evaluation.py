"""How well a model does on labelled images, measured through the code that scores photos."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from imaging.cameras.photos import read_photo
from imaging.pixels import Array
from models_ml.cards import read_card
from models_ml.damage.estimator import DamageEstimator
from models_ml.datasets import ScoredImage, boxed_images, scored_images
from models_ml.detection.detector import Detector
from models_ml.diagnostics import (
    damage_diagnostics,
    damage_figures,
    detection_diagnostics,
    detection_figures,
    spread,
)
from models_ml.matching import ap50, crops_in, match_images

SAMPLED = {"detector": 24, "damage": 200}


def evaluate(
    model: Path, dataset: Path, split: str = "val", crop: str | None = None
) -> dict[str, Any] | None:
    """The figures for a card, and `diagnostics`. None if the dataset has no such split."""
    where = {"dataset": dataset.resolve().name, "split": split}
    if (card := read_card(model)).kind == "detector":
        if not (boxed := boxed_images(dataset, split)):
            return None
        matches = match_images(Detector(model), boxed, crop)
        figures = detection_figures(matches, card.threshold)
        diagnostics = detection_diagnostics(matches, card.threshold, dataset)
    else:
        if not (scored := scored_images(dataset, split)):
            return None
        estimated = estimates(DamageEstimator(model), scored)
        figures = damage_figures(np.array([image.damage for image in scored]), estimated)
        diagnostics = damage_diagnostics(scored, estimated, dataset)
    return where | figures | {"diagnostics": diagnostics}


def summary(measured: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in measured.items() if key != "diagnostics"}


def sample_for(kind: str, images: Sequence[Any]) -> list[Any]:
    """Few enough to measure again and again, and enough to follow a curve."""
    return spread(images, SAMPLED[kind])


def headline(model: Path, images: Sequence[Any]) -> float:
    """The one figure that training follows: the crops' AP50, or the MAE of damage."""
    if read_card(model).kind == "detector":
        matches = match_images(Detector(model), images)
        return round(ap50(matches, crops_in(matches)), 4)
    error = estimates(DamageEstimator(model), images) - [image.damage for image in images]
    return round(float(np.abs(error).mean()), 4)


def estimates(estimator: DamageEstimator, images: Sequence[ScoredImage]) -> Array:
    return estimator.estimate(read_photo(image.path) for image in images).astype(float)
