"""A plant in a photo, whether a model or a person put it there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import Any

LOST_DAMAGE = 100.0
SAME_PLANT_IOU = 0.5


class Origin(StrEnum):
    MODEL = "model"
    PERSON = "person"
    IMPORT = "import"
    TEACHING = "teaching"
    TRACKING = "tracking"


@dataclass(frozen=True)
class Plant:
    box: tuple[float, ...]
    """x0, y0, x1, y1 in pixels of the upright photo."""
    species: str
    confidence: float | None = None
    damage: float | None = None


@dataclass(frozen=True)
class Annotated(Plant):
    """A plant in a trial's photo, with who decided what about it."""

    origin: Origin = Origin.MODEL
    lost: bool = False
    """It stood here on an earlier day. It counts as 100 % in damage, and not in the stand."""
    marked: bool = False
    """A person stated its species."""
    rated: bool = False
    """A person gave its damage."""

    @classmethod
    def of(cls, plant: Plant) -> "Annotated":
        fields: dict[str, Any] = vars(plant) | {"box": tuple(plant.box)}
        return cls(**fields)

    @property
    def content(self) -> tuple[object, ...]:
        """What it says of the photo, whoever said it."""
        return self.box, self.species, self.damage, self.lost


def mean_damage(damages: Iterable[float | None]) -> float | None:
    """Over the plants that have a score. Unscored is not zero."""
    scored = [damage for damage in damages if damage is not None]
    return fmean(scored) if scored else None


def damage_of(crop: Sequence[Annotated]) -> float | None:
    """Lost plants weigh by their share of all plants, however few of the living have a score."""
    living = [plant.damage for plant in crop if not plant.lost]
    lost, mean = len(crop) - len(living), mean_damage(living)
    if not lost or (living and mean is None):
        return mean
    return ((mean or 0) * len(living) + LOST_DAMAGE * lost) / len(crop)
