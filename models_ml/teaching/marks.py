"""Crop or weed for a whole trial from a few marks, and how often that agrees with a mark."""

from dataclasses import dataclass

import numpy as np

from imaging.pixels import Array
from models_ml.phygen.folds import folds_of
from models_ml.teaching.species import crop_chances
from trials.errors import InputError

MIN_OF_EACH = 2
FOLDS = 5


@dataclass(frozen=True)
class Marked:
    """A row for each plant. `marks` is 1 for the crop, 0 for a weed, and NaN for no mark."""

    looks: Array
    is_crop: Array
    marks: Array
    unseen: Array | bool = False
    """The marked plants on which the detector gave no word, so that there is none to check."""

    @property
    def known(self) -> Array:
        return ~np.isnan(self.marks)

    def chances(self, without: Array | None = None) -> Array:
        """Of being the crop, as if the plants of the mask `without` had not been marked."""
        known = self.known if without is None else self.known & ~without
        decided = np.where(known, self.marks == 1, self.is_crop)
        return np.where(known, decided, crop_chances(self.looks, decided, known))


@dataclass(frozen=True)
class Tally:
    """How many of the plants marked as the crop, and as weeds, were called so."""

    crop: int
    weeds: int

    @classmethod
    def of(cls, called_crop: Array, marks: Array) -> "Tally":
        return cls(int(called_crop[marks == 1].sum()), int((~called_crop[marks == 0]).sum()))


@dataclass(frozen=True)
class Sorting:
    chances: Array
    folds: int
    marked: Tally
    before: Tally
    after: Tally
    """Each marked plant as called with no mark from its plot."""


def sort_plants(plants: Marked, plots: Array) -> Sorting:
    known, marks = plants.known, plants.marks
    marked = Tally.of(marks == 1, marks)
    if min(marked.crop, marked.weeds) < MIN_OF_EACH:
        raise InputError(
            f"Mark at least {MIN_OF_EACH} crop plants and {MIN_OF_EACH} weeds first. "
            f"So far there are {marked.crop} and {marked.weeds}."
        )
    if (count := min(FOLDS, len(np.unique(plots[known])))) < 2:
        raise InputError("All marked plants are in one plot. Mark some in another, for the check.")
    folds, called = np.full(len(marks), -1), plants.is_crop.copy()
    folds[known] = folds_of(plots[known], marks[known], count, seed=0)
    for fold in range(count):
        out = folds == fold
        called[out] = plants.chances(without=out)[out] >= 0.5
    checked = np.where(plants.unseen, np.nan, marks)
    tallies = (Tally.of(calls, checked) for calls in (marks == 1, plants.is_crop, called))
    return Sorting(plants.chances(), count, *tallies)
