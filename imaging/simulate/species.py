"""Invented broad-leaved species, so that a model can learn what tells any two seedlings apart."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from imaging.pixels import Array
from imaging.simulate.seedlings import TURN, Drawing, outline
from imaging.simulate.sprite import Sprite, leaf_colour
from imaging.simulate.texture import log_uniform


@dataclass(frozen=True)
class Leaf:
    breadth: float
    """Like `stalk`, as a share of the blade's length."""
    stalk: float
    radius: Array
    taper: float
    veins: float

    @classmethod
    def invented(cls, rng: Generator, *, lobed: bool) -> "Leaf":
        radius = np.ones_like(TURN)
        for away in (TURN, np.pi - np.abs(TURN)):
            if rng.random() < 0.4:
                radius -= rng.uniform(0.1, 0.55) * np.exp(-((away / rng.uniform(0.1, 0.5)) ** 2))
        if lobed:
            waves = np.abs(np.cos(rng.integers(3, 14) / 2 * TURN)) ** 0.6
            radius *= 1 - log_uniform(rng, 0.06, 0.55) * (1 - waves)
        breadth, stalk = rng.uniform(0.2, 1.6), rng.uniform(0, 1) ** 1.5
        return cls(breadth, stalk, radius, rng.uniform(-0.7, 1.1), rng.uniform(-0.3, 0.5))

    def draw(self, drawing: Drawing, reach: float, heading: float) -> None:
        rng = drawing.rng
        stalk, breadth = self.stalk * rng.lognormal(0, 0.2), self.breadth * rng.lognormal(0, 0.07)
        length = reach / np.hypot(1 + stalk, breadth / 2)
        shape = outline(length, length * breadth, self.radius, self.taper)
        drawing.leaf(shape, heading, stalk * length, self.veins)


def seedlings_of_one_species(rng: Generator, count: int) -> list[Sprite]:
    cotyledon, leaf = Leaf.invented(rng, lobed=False), Leaf.invented(rng, lobed=rng.random() < 0.6)
    in_pairs, stage, plants = rng.random() < 0.4, rng.uniform(-0.5, 3), []
    for _ in range(count):
        drawing = Drawing(rng, leaf_colour(rng))
        age = stage + rng.normal(0, 0.6)
        for heading in (0, np.pi + rng.normal(0, 0.2)):
            cotyledon.draw(drawing, rng.normal(0.9, 0.03) * min(1, 1.15 - 0.15 * age), heading)
        for n in range(6):
            grown = age - (n // 2 * 1.6 if in_pairs else n * 0.8)
            if grown > 0.2:
                turn = n * np.pi + n // 2 * np.pi / 2 if in_pairs else 2.4 * n
                leaf.draw(drawing, min(0.55 * grown, 0.93), np.pi / 2 + turn + rng.normal(0, 0.15))
        plants.append(drawing.sprite())
    return plants
