"""The damage model on unseen real seedlings with painted damage, and on real photos.

Usage: python -m benchmarks.damage [MODEL ...]    the shipped model, or others side by side
       python -m benchmarks.damage coffee         train on the coffee leaves, with and without masks
"""

import csv
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.timing import row, seconds
from imaging.cameras.photos import decode_photo, encode_jpeg, photos_in, read_photo
from imaging.pixels import Array
from imaging.simulate.feeding import eaten, mined, nibbled
from imaging.simulate.sprite import leaf_colour, sunlight
from models_ml.cards import SHIPPED
from models_ml.damage.estimator import DamageEstimator
from models_ml.damage.views import plant_view
from models_ml.datasets import SPLITS, boxed_images
from models_ml.training.recipe.plants import (
    Neighbour,
    Painted,
    crowded_plant,
    painted_plant,
    pictured,
)
from models_ml.training.recipe.sources import read_sources
from models_ml.training.recipe.stock import Stock
from trials.crops import RAPE

FIELD = Path(__file__).resolve().parents[2] / "shared/data/field"
Scored = tuple[list[Array], Array]
"""Views, and their true damage."""


def pair(stock: Stock, own: bool, above: bool | None) -> Painted:
    """Two plants of one colour and size, of which one is healthy and one is 30 to 70 % eaten.

    `own` says whether the plant to be scored is the eaten one. With `above` None, it is alone.
    """
    rng = stock.rng
    width, green, damage = rng.uniform(70, 150), leaf_colour(rng), rng.uniform(30, 70)
    sprite, other = (
        eaten(stock.plant(RAPE, width, green), rng, damage * harmed) for harmed in (own, not own)
    )
    offset = width * rng.uniform(0.45, 0.7) * np.exp(2j * np.pi * rng.random())
    neighbours = [] if above is None else [Neighbour(other, offset, above)]
    ground = stock.ground(round(1.7 * width))
    painted = pictured(rng, ground, sprite, neighbours, width, sunlight(rng))
    return painted or pair(stock, own, above)


PAINTED: dict[str, tuple[int, Callable[[Stock], Painted]]] = {
    "Charlock, pits and shot holes (the recipe's `val`)": (1000, painted_plant),
    "Charlock, spreading wounds": (500, partial(painted_plant, style=nibbled)),
    "Charlock, trails: a style not trained on": (500, partial(painted_plant, style=mined)),
    "Soybean: a species not trained on": (500, partial(painted_plant, species="GLXMA")),
    "Charlock among 1 to 3 that overlap it": (500, partial(crowded_plant, style=eaten)),
    "Healthy, alone": (200, partial(pair, own=False, above=None)),
    "Healthy, over an eaten plant": (200, partial(pair, own=False, above=False)),
    "Healthy, under an eaten plant": (200, partial(pair, own=False, above=True)),
    "Eaten, alone": (200, partial(pair, own=True, above=None)),
    "Eaten, over a healthy plant": (200, partial(pair, own=True, above=False)),
    "Eaten, under a healthy plant": (200, partial(pair, own=True, above=True)),
}


def painted_sets(split: str = "val") -> Iterator[tuple[str, Scored]]:
    sources = read_sources(FIELD, split)
    for name, (count, paint) in PAINTED.items():
        stock = Stock(sources, np.random.default_rng(SPLITS.index(split)), drawn=0)
        views, _, damage = zip(*(paint(stock) for _ in range(count)), strict=True)
        saved = [decode_photo(encode_jpeg(view, quality=96), name) for view in views]
        yield name, (saved, np.array(damage))


def around(pixels: Array, mask: Array) -> Array:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return plant_view(pixels, np.array([x, y, x + width, y + height]))


def real_sets() -> Iterator[tuple[str, Scored]]:
    holes = FIELD / "leaf-holes"
    for table, name in (
        ("labels.csv", "Real leaves with holes, against a threshold"),
        ("estimates.csv", "Real leaves with bites, against HerbiEstim"),
    ):
        with (holes / table).open() as file:
            leaves = list(csv.DictReader(file))
        views = []
        for leaf in leaves:
            pixels = read_photo(holes / leaf["image"])
            mask = holes / "masks" / f"{Path(leaf['image']).stem}.png"
            shape = cv2.imread(mask).any(axis=2) if mask.exists() else pixels[..., 2] < 180
            views.append(around(pixels, shape))
        yield name, (views, np.array([float(leaf["damage"]) for leaf in leaves]))
    pots = FIELD / "komatsuna-pots"
    views = [
        around(read_photo(path), cv2.imread(pots / "masks" / f"{path.stem}.png").any(axis=2))
        for path in photos_in(pots / "images")
    ]
    yield "Real komatsuna, undamaged", (views, np.zeros(len(views)))


def report(name: str, model: str, estimate: Array, truth: Array) -> None:
    error, varies, healthy = estimate - truth, truth.var() > 0, truth == 0
    row(
        name,
        model,
        len(truth),
        np.abs(error).mean(),
        error.mean(),
        1 - (error**2).mean() / truth.var() if varies else "",
        np.polyfit(truth, estimate, 1)[0] if varies else "",
        (estimate[healthy] == 0).mean() if healthy.any() else "",
    )


def compare(models: Sequence[Path]) -> None:
    estimators = {folder.name: DamageEstimator(folder) for folder in models}
    row("Plants", "Model", "Number", "MAE", "Bias", "R²", "Slope", "Undamaged at 0")
    for sets in (painted_sets(), real_sets()):
        for name, (views, truth) in sets:
            for model, estimator in estimators.items():
                report(name, model, estimator.estimate(views), truth)
    rape = []
    for image in boxed_images(FIELD / "rape-flea-beetle", "val"):
        pixels = read_photo(image.path)
        rape += [plant_view(pixels, box) for box in image.boxes_px(pixels)]
    for model, estimator in estimators.items():
        row("Real rape, which nobody has scored", model, estimator.estimate(rape).round(1))
        sixty = partial(estimator.estimate, (rape * 60)[:60])
        row("Seconds for 60 plants", model, seconds(sixty, 9))


def coffee(scratch: Path) -> None:
    with_masks, without = FIELD / "coffee-leaf-severity", scratch / "scores-alone"
    shutil.copytree(with_masks, without, ignore=shutil.ignore_patterns("masks"))
    row("Coffee leaves", "MAE", "R²", "Slope")
    for dataset, minutes in ((with_masks, "3"), (without, "7")):
        train = "train", "damage", dataset, "--out", scratch / "out", "--minutes", minutes, "--json"
        card = json.loads(subprocess.check_output([sys.executable, "-m", "phytoscore", *train]))
        row(dataset.name, *(card["metrics"][0][key] for key in ("mae", "r2", "slope")))


if __name__ == "__main__":
    if sys.argv[1:] == ["coffee"]:
        with TemporaryDirectory() as temporary:
            coffee(Path(temporary))
    else:
        compare([Path(folder) for folder in sys.argv[1:]] or [SHIPPED / "damage"])
