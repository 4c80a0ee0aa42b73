"""A piece of field whose plants keep their places while they grow, are eaten and vanish."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from imaging.pixels import Array, scaled
from imaging.simulate.seedlings import SIDE, Drawing, draw_rape, draw_weed, outline
from imaging.simulate.sprite import Sprite
from imaging.simulate.texture import colour

NEVER = 10**6


@dataclass(frozen=True)
class Seedling:
    seed: int
    species: str
    x: float
    y: float
    width: float
    """On the first visit."""
    growth: float
    """Its width over that on the visit before."""
    emerges: int
    vanishes: int
    """The first visit on which it is there, and the first on which it is gone."""

    def stands(self, visit: int) -> bool:
        return self.emerges <= visit < self.vanishes


def sow(rng: Generator, side: float, plant_width: float, loss: float) -> list[Seedling]:
    """Rows across a square, from a precision drill or scattered along the row, and weeds.

    `loss` is the share of the crop that vanishes between two visits.
    """
    spacing, between_rows = plant_width * rng.uniform((1.4, 2.8), (2.0, 4.5))
    along = rng.choice([0.04, 0.09, 0.3]) * spacing
    grid = np.mgrid[0:side:spacing, rng.uniform(0, between_rows) : side : between_rows]
    crop = grid.reshape(2, -1).T
    crop = crop + rng.normal(0, (along, 0.12 * plant_width), crop.shape)
    crop = crop[rng.random(len(crop)) < rng.uniform(0.75, 0.97)]
    weeds = rng.uniform(0, side, (round(len(crop) * rng.uniform(0, 0.15)), 2))
    growth = rng.uniform(1.1, 1.5)
    return [
        Seedling(
            seed=int(rng.integers(2**32)),
            species=species,
            x=x,
            y=y,
            width=plant_width * rng.uniform(*widths),
            growth=growth * rng.lognormal(0, 0.08),
            emerges=int(rng.geometric(1 - late)) - 1,
            vanishes=int(rng.geometric(risk)) if risk else NEVER,
        )
        for species, places, widths, late, risk in (
            ("weed", weeds, (0.45, 0.9), 0.3, loss / 2),
            ("BRSNN", crop, (0.7, 1.1), 0.05, loss),
        )
        for x, y in places.tolist()
    ]


def grown(seedling: Seedling, visit: int, hue: float, view: Array) -> Sprite:
    """With its stem in the middle. `view` is the 2 × 2 map from the ground to the photo.

    From visit to visit it gets a leaf, and twists and leans a little.
    """
    rng = np.random.default_rng(seedling.seed)
    green = colour(rng.normal(hue, 4), rng.uniform(0.38, 0.52), rng.uniform(0.55, 0.72))
    first = (draw_weed if seedling.species == "weed" else draw_rape)(rng, green)
    drawn_px = max(cv2.boundingRect((first.alpha > 0.3).astype(np.uint8))[2:])
    drawing = Drawing(rng, green)
    drawing.rgb, drawing.alpha = first.rgb, first.alpha
    heading = rng.uniform(0, 2 * np.pi)
    for n in range(visit - seedling.emerges):
        heading += rng.normal(0, 0.2)
        if seedling.species != "weed":
            length = rng.uniform(0.3, 0.6) * drawn_px / SIDE
            leaf = outline(length, 0.8 * length, taper=0.2)
            drawing.leaf(leaf, -np.pi / 2 + 2.6 * n + rng.normal(0, 0.3), 0.5 * length, 0.35)
    lean = rng.uniform(0, np.pi)
    pose = _turn(lean) @ np.diag([1, rng.uniform(0.8, 1)]) @ _turn(heading - lean)
    width = seedling.width * seedling.growth ** (visit - seedling.emerges)
    return _warped(drawing.sprite(), view @ pose * width / drawn_px)


def _turn(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _warped(sprite: Sprite, linear: Array) -> Sprite:
    factor = float(np.linalg.norm(linear, 2))
    layers = scaled(np.dstack([sprite.rgb, sprite.alpha]), factor)
    side, linear = len(layers) + 8, linear / factor
    matrix = np.column_stack([linear, side / 2 - linear @ np.full(2, len(layers) / 2)])
    layers = cv2.warpAffine(layers, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return Sprite.healthy(layers[..., :3], layers[..., 3])
