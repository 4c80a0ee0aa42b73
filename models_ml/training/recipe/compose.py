"""Write the datasets that the shipped models were trained on."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from models_ml.datasets import SPLITS
from models_ml.training.recipe.plants import painted_plant, varied_plant, write_plants
from models_ml.training.recipe.scenes import scenes, write_scenes
from models_ml.training.recipe.sources import read_sources
from models_ml.training.recipe.stock import Stock

# Pictures composed for train, tune and val.
COUNTS = {"detector": (9100, 60, 150), "damage": (45000, 1000, 1000)}
DRAWN_PLANTS = 1200

Progress = Callable[[Iterable[Any], int, str], Iterator[Any]]


def compose(
    kind: str,
    sources: Path,
    out: Path,
    *,
    share: float,
    progress: Progress,
    without: Collection[str] = (),
) -> None:
    """`val` holds only real plants and soil, from the sets' own `val` where they have one."""
    for seed, (split, full) in enumerate(zip(SPLITS, COUNTS[kind], strict=True)):
        count = max(round(full * share), 8)
        drawn = 0 if split == "val" else min(DRAWN_PLANTS, count)
        real = read_sources(sources, split, without)
        stock = Stock(real, np.random.default_rng(seed), drawn=drawn)
        if kind == "detector":
            made = scenes(stock, count, varied=split == "train")
            write_scenes(out, split, progress(made, count, split))
        else:
            paint = painted_plant if split == "val" else varied_plant
            plants = (paint(stock) for _ in range(count))
            write_plants(out, split, progress(plants, count, split))
    shutil.copyfile(Path(__file__).with_name(f"{kind}.json"), out / "about.json")
