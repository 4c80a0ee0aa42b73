"""The descriptor's data: views of real and invented species, in every light and on every ground."""

from collections.abc import Iterator

import numpy as np

from imaging.pixels import Array
from imaging.simulate.feeding import eaten
from imaging.simulate.species import seedlings_of_one_species
from imaging.simulate.sprite import Sprite, leaf_colour, paste, posed, sunlight, tinted
from imaging.simulate.texture import log_uniform
from imaging.simulate.weather import photographed, weathered
from models_ml.teaching.descriptor import square_view
from models_ml.training.recipe.stock import Stock
from trials.crops import RAPE

INVENTED = 600
VIEWS = 36
"""Of an invented species. A real one gets as many for each dozen of its plants, within bounds."""


def species_views(stock: Stock) -> Iterator[list[Array]]:
    real = stock.sources.species | {"drawn rape": stock.drawn[RAPE]}
    for plants in real.values():
        count = VIEWS * int(np.clip(len(plants) // 3, 20, 70))
        yield [_view(stock, stock.pick(plants)) for _ in range(count)]
    for _ in range(INVENTED):
        plants = seedlings_of_one_species(stock.rng, 5)
        yield [_view(stock, stock.pick(plants)) for _ in range(VIEWS)]


def _view(stock: Stock, plant: Sprite) -> Array:
    rng = stock.rng
    width = log_uniform(rng, 36, 100)
    sprite = posed(plant, rng, width)
    if rng.random() < 0.7:
        sprite = tinted(sprite, leaf_colour(rng))
    if rng.random() < 0.35:
        sprite = eaten(sprite, rng, 80 * rng.beta(1, 3))
    side = round(width * 1.5)
    ground, shadow = stock.ground(side), sunlight(rng)
    if rng.random() < 0.2:
        offset = width * rng.uniform(0.7, 0.9) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        neighbour = stock.plant(stock.pick(list(stock.sources.cutouts)), width, leaf_colour(rng))
        paste(ground, neighbour, side / 2 + offset.real, side / 2 + offset.imag, shadow)
    box = paste(ground, weathered(sprite, rng), side / 2, side / 2, shadow) or (0, 0, side, side)
    return square_view(photographed(ground, rng), np.array(box) + width * rng.normal(0, 0.03, 4))
