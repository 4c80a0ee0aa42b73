"""A photo in, its plants and their damage out. Every door scores through this."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from imaging.pixels import Array
from models_ml.cards import SHIPPED, read_card
from models_ml.damage.estimator import DamageEstimator, Readings
from models_ml.detection.detector import FLOOR, Detector
from models_ml.plants import Plant, mean_damage
from trials.crops import ALL_PLANTS, canonical, describe
from trials.errors import InputError


@dataclass(frozen=True)
class ScoredPhoto:
    width: int
    height: int
    crop: str
    plants: tuple[Plant, ...]

    def with_damage(self, by_box: Mapping[tuple[float, ...], float]) -> "ScoredPhoto":
        """Only the crop takes it."""
        plants = (
            replace(plant, damage=round(by_box[plant.box], 1))
            if plant.species == self.crop
            else plant
            for plant in self.plants
        )
        return replace(self, plants=tuple(plants))

    def as_json(self, path: str) -> dict[str, Any]:
        crop = [plant for plant in self.plants if plant.species == self.crop]
        mean = mean_damage(plant.damage for plant in crop)
        return {
            "path": path,
            "width": self.width,
            "height": self.height,
            "count": len(crop),
            "mean_damage": None if mean is None else round(mean, 2),
            "plants": [asdict(plant) | {"box": list(plant.box)} for plant in self.plants],
        }


class Scorer:
    """The shipped models, or others in their place. Each is loaded when it is first needed."""

    def __init__(self, models: Iterable[Path] = ()) -> None:
        self.folders = {"detector": SHIPPED / "detector", "damage": SHIPPED / "damage"}
        self.folders |= {read_card(folder).kind: folder for folder in models}
        self._busy = threading.Lock()

    @cached_property
    def detector(self) -> Detector:
        return Detector(self.folders["detector"])

    @cached_property
    def estimator(self) -> DamageEstimator:
        return DamageEstimator(self.folders["damage"])

    def scores_damage(self, crop: str) -> bool:
        return read_card(self.folders["damage"]).covers(canonical(crop))

    def score(self, pixels: Array, crop: str, min_confidence: float | None = None) -> ScoredPhoto:
        found = self.find(pixels, crop, min_confidence)
        if not self.scores_damage(crop):
            return found
        boxes = [plant.box for plant in found.plants if plant.species == found.crop]
        damage = self.read(pixels, boxes).damage.tolist()
        return found.with_damage(dict(zip(boxes, damage, strict=True)))

    def find(self, pixels: Array, crop: str, min_confidence: float | None = None) -> ScoredPhoto:
        """The plants, with no damage yet."""
        crop = canonical(crop)
        if min_confidence is not None and not FLOOR <= min_confidence <= 1:
            raise InputError(f"The least confidence must be from {FLOOR} to 1.")
        with self._busy:
            least = self.detector.card.threshold if min_confidence is None else min_confidence
            found = self.detector.detect(pixels, crop, least)
        plants = [
            Plant(tuple(box), name, round(float(confidence), 3))
            for box, name, confidence in zip(
                found.boxes.round(1).tolist(), found.species, found.confidence, strict=True
            )
        ]
        return ScoredPhoto(pixels.shape[1], pixels.shape[0], crop, tuple(plants))

    def read(self, pixels: Array, boxes: Iterable[Sequence[float]]) -> Readings:
        with self._busy:
            return self.estimator.read_boxes(pixels, boxes)

    def score_plant(self, pixels: Array, crop: str | None) -> ScoredPhoto:
        """For an image that is already one plant."""
        covered = read_card(self.folders["damage"]).species
        if crop is None and len(covered) > 1:
            raise InputError(f"Give the crop: one of {', '.join(map(describe, covered))}.")
        crop = canonical(crop or next(iter(covered), ALL_PLANTS))
        damage = None
        if self.scores_damage(crop):
            with self._busy:
                damage = round(float(self.estimator.estimate([pixels])[0]), 1)
        height, width = pixels.shape[:2]
        return ScoredPhoto(width, height, crop, (Plant((0, 0, width, height), crop, 1.0, damage),))

    def provenance(self, crop: str) -> list[dict[str, Any]]:
        """The hash, runtime and precision of each model that scores this crop."""
        with self._busy:
            networks = [self.detector.network]
            if self.scores_damage(crop):
                networks.append(self.estimator.network)
        return [network.provenance(crop) for network in networks]


@cache
def shipped_scorer() -> Scorer:
    return Scorer()
