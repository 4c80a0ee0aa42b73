"""A rendered photo of a plot of oilseed rape, with the truth about each plant."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from imaging.pixels import Array, Bounds
from imaging.simulate.feeding import eaten
from imaging.simulate.seedlings import draw_rape, draw_weed
from imaging.simulate.soil import draw_soil, lay_label, scatter_litter
from imaging.simulate.sprite import paste, posed, sunlight
from imaging.simulate.texture import colour
from imaging.simulate.weather import weathered


@dataclass(frozen=True)
class TruePlant:
    box: Bounds
    species: str
    damage: float | None


@dataclass(frozen=True)
class FieldPhoto:
    pixels: Array
    plants: tuple[TruePlant, ...]


def render_plot(
    rng: Generator, *, width: int, height: int, crop_plants: int, mean_damage: float
) -> FieldPhoto:
    """Drilled rows with some weeds between them. Damage varies about `mean_damage`."""
    rows = max(2, round(np.sqrt(crop_plants / 3.5)))
    per_row = max(6, -(-crop_plants * 5 // (4 * rows)))
    plant_px = min(width / per_row * 0.72, width / 16)
    ground = draw_soil(rng, width, height, plant_px / 30)
    scatter_litter(ground, rng, plant_px)
    lay_label(ground, rng, "RENDERED", width * 0.93, height * 0.05, width * 0.09)
    shadow, hue = sunlight(rng), rng.uniform(85, 115)

    def place(slot: int, between_rows: bool) -> tuple[float, float]:
        row, step = divmod(slot, per_row)
        x = (step + 0.5 + rng.uniform(-0.15, 0.15)) / per_row * width
        y = (row + 0.6 + 0.5 * between_rows) / (rows + 0.3) * height
        return x, y + rng.normal(0, 0.12 * plant_px)

    plants = []
    for species, count in (("weed", rng.integers(1, 3 + crop_plants // 8)), ("BRSNN", crop_plants)):
        for slot in rng.choice(rows * per_row, count, replace=False):
            green = colour(rng.normal(hue, 4), rng.uniform(0.38, 0.52), rng.uniform(0.55, 0.72))
            if species == "weed":
                sprite = posed(draw_weed(rng, green), rng, plant_px * rng.uniform(0.45, 0.9))
            else:
                sprite = posed(draw_rape(rng, green), rng, plant_px * rng.uniform(0.7, 1.1))
                sprite = eaten(sprite, rng, plant_damage(rng, mean_damage))
            box = paste(ground, weathered(sprite, rng), *place(slot, species == "weed"), shadow)
            if box:
                plants.append(TruePlant(box, species, None if species == "weed" else sprite.damage))
    return FieldPhoto(ground, tuple(plants))


def plant_damage(rng: Generator, mean: float) -> float:
    """Beetles miss some plants altogether, and more of them where they are few."""
    missed = float(np.exp(-mean / 6))
    if rng.random() < missed:
        return 0
    share = min(mean / (1 - missed) / 100, 0.95)
    return float(100 * rng.beta(9 * share, 9 * (1 - share)))
