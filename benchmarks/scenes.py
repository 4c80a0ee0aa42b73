"""Plot photos put together from real cut-outs on real soil, none of which a model learnt from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from imaging.cameras.photos import decode_photo, encode_jpeg
from imaging.pixels import Array
from imaging.simulate.sprite import Sprite, paste, posed, sunlight
from imaging.simulate.weather import photographed, weathered
from models_ml.training.recipe.stock import Stock

SETS = Path(__file__).parents[2] / "shared/data/field"


def plot_of(
    stock: Stock, plants: Sequence[Sprite], width_px: float, side: int
) -> tuple[Array, Array]:
    """The photo, and each plant's box. They stand apart, and differ a little in width."""
    rng = stock.rng
    across = int(np.ceil(np.sqrt(2 * len(plants))))
    ground, shadow, boxes = stock.ground(side), sunlight(rng), []
    for plant, cell in zip(plants, rng.permutation(across**2), strict=False):
        x, y = (np.array(divmod(cell, across)) + rng.uniform(0.4, 0.6, 2)) * side / across
        sprite = weathered(posed(plant, rng, width_px * rng.uniform(0.85, 1.15)), rng)
        boxes.append(paste(ground, sprite, x, y, shadow) or (x, y, x + 1, y + 1))
    photo = encode_jpeg(photographed(ground, rng), quality=90)
    return decode_photo(photo, "plot"), np.array(boxes, float)
