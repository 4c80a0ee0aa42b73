"""The detector on real photos, and its recall by the width of the plants.

Usage: python -m benchmarks.detection [MODEL [VIDEO]]

With VIDEO, only that soybean video of `train` is scored: for a model trained without it.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.scenes import SETS, plot_of
from benchmarks.timing import row
from models_ml.cards import SHIPPED
from models_ml.datasets import BoxedImage, boxed_images
from models_ml.detection.boxes import iou
from models_ml.detection.detector import Detector
from models_ml.diagnostics import detection_figures
from models_ml.matching import match_images, paired
from models_ml.training.recipe.sources import read_sources
from models_ml.training.recipe.stock import Stock
from trials.crops import RAPE

REAL = ("soy-seedlings", "peanut-weeds", "rape-flea-beetle", "uav-stand-count")
WIDTHS_PX = (12, 18, 25, 50, 100, 200, 400)
PHOTOS, PLANTS = 8, 18


def report(detector: Detector, name: str, images: Sequence[BoxedImage]) -> None:
    matches = match_images(detector, images)
    for species, got in detection_figures(matches, detector.card.threshold)["species"].items():
        row(
            name,
            species,
            *(got[key] for key in ("labelled", "found", "ap50", "precision", "recall")),
        )


def by_width(detector: Detector) -> None:
    stock = Stock(read_sources(SETS, "val"), np.random.default_rng(2027), drawn=0)
    row("Width, px", "Found", "Found as the crop", "False, per plant")
    row(*["---"] * 4)
    for width in WIDTHS_PX:
        counts = np.zeros(3)
        for _ in range(PHOTOS):
            plants = [stock.pick(stock.sources.cutouts[RAPE]) for _ in range(PLANTS)]
            pixels, truth = plot_of(stock, plants, width, max(1600, 10 * width))
            found = detector.detect(pixels, RAPE, detector.card.threshold)
            hit = paired(iou(found.boxes, truth)) >= 0
            counts += hit.sum(), (hit & (np.array(found.species) == RAPE)).sum(), (~hit).sum()
        row(width, *(counts / (PHOTOS * PLANTS)).tolist())


if __name__ == "__main__":
    model = Detector(Path(sys.argv[1]) if sys.argv[1:] else SHIPPED / "detector")
    row("Real photos", "Species", "Labelled", "Counted", "AP50", "Precision", "Recall")
    row(*["---"] * 7)
    if video := "".join(sys.argv[2:3]):
        frames = boxed_images(SETS / REAL[0], "train")
        report(model, video, [frame for frame in frames if frame.path.name.startswith(video)])
    else:
        for name in REAL:
            report(model, name, boxed_images(SETS / name, "val"))
        print()
        by_width(model)
