"""Ten marks against cranesbill among charlock, which stands for rape.

Usage: python -m benchmarks.lookalike DETECTOR

The detector should come from `phytoscore recipe detector --without GERPU`. The descriptor has not
met cranesbill either. Charlock is from `val`, and the marked plants are left out of the figures.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.scenes import SETS, plot_of
from benchmarks.timing import row
from imaging.cameras.photos import photos_in, read_photo
from imaging.pixels import Array
from imaging.simulate.feeding import eaten
from models_ml.detection.boxes import areas, iou
from models_ml.detection.detector import Detector
from models_ml.teaching.descriptor import describe
from models_ml.teaching.marks import Marked
from models_ml.training.recipe.sources import read_sources
from models_ml.training.recipe.stock import Stock
from trials.crops import RAPE

LOOKALIKE = "GERPU"
PHOTOS, CROP, WEEDS, DRAWS = 30, 12, 4, 30
Found = tuple[Array, bool, bool]
"""A detected plant's looks, whether it was called the crop, and whether it is."""


def in_plots(detector: Detector) -> Iterator[Found]:
    stock = Stock(read_sources(SETS, "val"), rng := np.random.default_rng(2027), drawn=0)
    weeds = stock.sources.species[LOOKALIKE] + read_sources(SETS, "train").species[LOOKALIKE]
    for _ in range(PHOTOS):
        crop = [stock.pick(stock.sources.cutouts[RAPE]) for _ in range(CROP)]
        crop = [eaten(plant, rng, 90 * rng.beta(1, 4) * (n % 2)) for n, plant in enumerate(crop)]
        plants = crop + [stock.pick(weeds) for _ in range(WEEDS)]
        pixels, truth = plot_of(stock, plants, rng.uniform(70, 120), 1100)
        found = detector.detect(pixels, RAPE, detector.card.threshold)
        looks = describe(pixels, found.boxes)
        for n, overlaps in enumerate(iou(found.boxes, truth)):
            if overlaps.max() > 0.1:
                yield looks[n], found.species[n] == RAPE, overlaps.argmax() < CROP


def on_gravel(detector: Detector) -> Iterator[Found]:
    """The source's own photos, one plant each, with its largest box."""
    images = SETS / "aarhus-seedlings/images"
    for folder in (images / "val/SINAR", images / "val" / LOOKALIKE, images / "train" / LOOKALIKE):
        for pixels in map(read_photo, photos_in(folder)):
            found = detector.detect(pixels, RAPE, detector.card.threshold)
            for n in np.argsort(-areas(found.boxes))[:1]:
                looks = describe(pixels, found.boxes[n, None])[0]
                yield looks, found.species[n] == RAPE, folder.name != LOOKALIKE


def teach(name: str, found: list[Found]) -> None:
    looks, called, is_crop = map(np.array, zip(*found, strict=True))
    false, true = np.flatnonzero(called & ~is_crop), np.flatnonzero(called & is_crop)
    for weeds in (5, 8):
        shares = []
        for rng in map(np.random.default_rng, range(DRAWS)):
            marks, wrong, right = np.full(len(looks), np.nan), *map(rng.permutation, (false, true))
            marks[wrong[:weeds]], marks[right[: 10 - weeds]] = 0, 1
            gone = Marked(looks, called, marks).chances() < 0.5
            shares.append([gone[wrong[weeds:]].mean(), gone[right[10 - weeds :]].mean()])
        removed, lost = np.transpose(shares)
        reached = ((removed >= 0.8) & (lost <= 0.02)).mean()
        marked = f"{weeds} weeds, {10 - weeds} crop"
        row(name, len(true), len(false), marked, removed.mean(), lost.mean(), reached)


if __name__ == "__main__":
    model = Detector(Path(sys.argv[1]))
    row("Photos", "Crop", "False", "Marked", "Removed", "Crop lost", "Draws that reach both")
    row(*["---"] * 7)
    teach("Rendered plots", list(in_plots(model)))
    teach("Real, on gravel", list(on_gravel(model)))
