"""The damage model's dataset: single plants with painted feeding of known area."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from imaging.cameras.photos import decode_photo, encode_jpeg
from imaging.pixels import Array
from imaging.simulate.feeding import Style, eaten, nibbled
from imaging.simulate.sprite import Sprite, leaf_colour, overlap, paste, sunlight
from imaging.simulate.texture import colour, log_uniform
from imaging.simulate.weather import photographed, shaded, weathered
from models_ml.damage.views import plant_view
from models_ml.training.recipe.stock import Stock
from trials.crops import RAPE, WEED

Painted = tuple[Array, Array, float]
"""The view that the scorer would cut out, its mask, and the damage in per cent."""
MOST_HIDDEN = 0.4


@dataclass(frozen=True)
class Neighbour:
    sprite: Sprite
    offset: complex
    """From the plant's centre, in pixels."""
    above: bool = False


def painted_plant(
    stock: Stock, style: Style = eaten, species: str = RAPE, *, on_tray: bool = False
) -> Painted:
    """A plant that stands nearly alone: a neighbour may reach under it."""
    rng = stock.rng
    width, green, shadow, aim = _conditions(rng)
    sprite = weathered(style(stock.plant(species, width, green), rng, aim), rng)
    ground = stock.ground(round(width * 1.7))
    if on_tray:
        ground[:] = colour(rng.uniform(0, 360), rng.uniform(0, 0.15), rng.triangular(0, 1, 1))
    neighbours = []
    for _ in range(rng.choice(3, p=[0.7, 0.22, 0.08])):
        kind = rng.choice([RAPE, WEED])
        other = stock.plant(kind, width * rng.uniform(0.6, 1.1), green)
        other = eaten(other, rng, rng.uniform(-30, 50) * (kind == RAPE))
        neighbours.append(Neighbour(other, _offset(rng, width * rng.uniform(0.7, 1))))
    painted = pictured(rng, ground, sprite, neighbours, width, shadow)
    return painted or painted_plant(stock, style, species, on_tray=on_tray)


def crowded_plant(stock: Stock, style: Style) -> Painted:
    """A plant with others over and under it, each damaged in its own degree."""
    rng = stock.rng
    width, green, shadow, aim = _conditions(rng)
    green = leaf_colour(rng) if green is None else green
    sprite = weathered(style(stock.plant(RAPE, width, green), rng, aim), rng)
    neighbours = []
    for _ in range(rng.choice([1, 2, 3], p=[0.65, 0.27, 0.08])):
        kind = RAPE if rng.random() < 0.85 else WEED
        other = stock.plant(kind, width * rng.uniform(0.7, 1.2), green * rng.normal(1, 0.04))
        other = style(other, rng, rng.uniform(-35, 80) * (kind == RAPE))
        offset = _offset(rng, width * rng.uniform(0.4, 0.8))
        neighbours.append(Neighbour(other, offset, above=rng.random() < 0.5))
    painted = pictured(rng, stock.ground(round(width * 1.7)), sprite, neighbours, width, shadow)
    return painted or crowded_plant(stock, style)


def varied_plant(stock: Stock) -> Painted:
    """What the model learns from. Weeds are among them, so that it knows more shapes of leaf."""
    rng = stock.rng
    if rng.random() < 0.5:
        return painted_plant(stock)
    style = eaten if rng.random() < 0.55 else nibbled
    if rng.random() < 0.4:
        return crowded_plant(stock, style)
    species = WEED if rng.random() < 0.12 else RAPE
    return painted_plant(stock, style, species, on_tray=rng.random() < 0.06)


def pictured(
    rng: Generator,
    ground: Array,
    sprite: Sprite,
    neighbours: Sequence[Neighbour],
    width: float,
    shadow: tuple[float, float, float],
) -> Painted | None:
    """Draw the plants on `ground`. None if too little of the plant in the middle shows.

    The mask and the damage are of its own leaves, where no neighbour lies over them.
    """
    middle = len(ground) / 2

    def lay(above: bool) -> None:
        for other in neighbours:
            if other.above == above:
                x, y = middle + other.offset.real, middle + other.offset.imag
                paste(ground, other.sprite, x, y, shadow)

    def spread(layer: Array, offset: complex = 0) -> Array:
        whole = np.zeros(ground.shape[:2], np.float32)
        left = round(middle + offset.real - layer.shape[1] / 2)
        top = round(middle + offset.imag - layer.shape[0] / 2)
        there, here = overlap(whole, layer, left, top)
        whole[there] = layer[here]
        return whole

    lay(above=False)
    box = paste(ground, sprite, middle, middle, shadow)
    lay(above=True)
    layers = np.dstack([spread(sprite.leaf), spread(sprite.harmed)])
    for other in neighbours:
        if other.above:
            layers *= 1 - spread(other.sprite.alpha, other.offset)[..., None]
    leaf_area, harmed_area = layers.sum(axis=(0, 1))
    if box is None or max(box[2] - box[0], box[3] - box[1]) < width / 2:
        return None
    if leaf_area < (1 - MOST_HIDDEN) * sprite.leaf.sum():
        return None

    if rng.random() < 0.25:
        ground = shaded(ground, rng)
    photo = encode_jpeg(photographed(ground, rng), quality=int(rng.integers(65, 98)))
    loose = np.array(box) + np.array([-1, -1, 1, 1]) * width * rng.normal(0.01, 0.03, 4)
    # A picture of one plant is often cut square, with room to spare.
    if rng.random() < 0.15 and not any(abs(n.offset) < 0.7 * width for n in neighbours):
        loose = middle + np.array([-1, -1, 1, 1]) * width * rng.uniform(0.5, 0.65)
    leaf, harmed = cv2.split(plant_view(layers, loose))
    mask = np.where(leaf < 0.5, 0, np.where(harmed > leaf / 2, 2, 1)).astype(np.uint8)
    view = plant_view(decode_photo(photo, "plant"), loose)
    return view, mask, float(100 * harmed_area / leaf_area)


def _conditions(rng: Generator) -> tuple[float, Array | None, tuple[float, float, float], float]:
    """A plant's width, its colour (None keeps its own), the light, and the damage to aim at."""
    width = log_uniform(rng, 48, 170) if rng.random() < 0.9 else rng.uniform(28, 48)
    green, shadow = (leaf_colour(rng) if rng.random() < 0.8 else None), sunlight(rng)
    aim = rng.choice([0, log_uniform(rng, 1, 30), rng.uniform(10, 100)], p=[0.27, 0.35, 0.38])
    return width, green, shadow, aim


def _offset(rng: Generator, distance_px: float) -> complex:
    return complex(distance_px * np.exp(1j * rng.uniform(0, 2 * np.pi)))


def write_plants(folder: Path, split: str, plants: Iterable[Painted]) -> None:
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    with (folder / "labels.csv").open("a", newline="") as file:
        table = csv.writer(file)
        if not file.tell():
            table.writerow(["image", "damage", "group", "split"])
        for number, (view, mask, damage) in enumerate(plants):
            name = f"{split}-{number:05}"
            (folder / f"images/{name}.jpg").write_bytes(encode_jpeg(view, quality=96))
            (folder / f"masks/{name}.png").write_bytes(cv2.imencode(".png", mask)[1].tobytes())
            table.writerow([f"images/{name}.jpg", f"{damage:.2f}", name, split])
