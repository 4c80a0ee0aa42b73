"""Rendered photos of one plot on several dates, each from a camera held anew."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from imaging.pixels import Array, Bounds, resized
from imaging.simulate.feeding import eaten
from imaging.simulate.field import plant_damage
from imaging.simulate.soil import draw_soil, lay_label, scatter_litter
from imaging.simulate.sprite import paste
from imaging.simulate.stand import Seedling, grown, sow
from imaging.simulate.texture import to_bytes
from imaging.simulate.weather import photographed, shaded, weathered

SIDE, FRAME = 1900, 1200
"""The square of ground and the width of a photo on it, in the pixels that the soil is drawn in."""
FOCAL = 0.8
"""In widths of the photo: a phone's main camera."""
MAX_TILT_DEG = 12


@dataclass(frozen=True)
class SeenPlant:
    seedling: Seedling
    stem: tuple[float, float]
    """Where it stands or stood, which may be outside the photo."""
    box: Bounds | None
    """None if it is not there, or outside."""
    damage: float | None
    under_label: bool


@dataclass(frozen=True)
class Visit:
    pixels: Array
    camera: Array
    """The homography from the ground to the photo."""
    plants: tuple[SeenPlant, ...]
    """All of the field's, in the same order on every visit."""


@dataclass(frozen=True)
class Field:
    seed: int
    plants_across: float = 20
    """How many plants of the first visit's size would span a photo."""
    loss: float = 0.15
    mean_damage: float = 15

    @cached_property
    def seedlings(self) -> list[Seedling]:
        return sow(self._rng(0), SIDE, FRAME / self.plants_across, self.loss)

    def visit(self, number: int, *, width: int, height: int, rain: float = 0) -> Visit:
        """`rain` is the share of the first visit's soil and litter that is no longer there."""
        rng = self._rng(1, number)
        camera, sun = _camera(rng, width, height, any_heading=number > 0), rng.normal(0, 1, 2)
        ground = self._ground(0, sun) if rain < 1 else 0
        if rain:
            fresh = self._ground(1 + number, sun)
            ground = cv2.addWeighted(ground, 1 - rain, fresh, rain, 0) if rain < 1 else fresh
        size = width, height
        pixels = cv2.warpPerspective(ground, camera, size, borderMode=cv2.BORDER_REFLECT)
        hue = self._rng(2).uniform(85, 115)
        shadow = -0.06 * sun[0], -0.06 * sun[1], rng.uniform(0.1, 0.65)
        drawn = []
        for seedling in self.seedlings:
            stem, view = _local(camera, seedling)
            box = damage = None
            if seedling.stands(number) and (abs(stem / size - 0.5) < 0.56).all():
                sprite = grown(seedling, number, hue, view)
                if seedling.species != "weed":
                    sprite = eaten(sprite, rng, plant_damage(rng, self.mean_damage))
                    damage = sprite.damage
                # Leaves stand above the ground, so they shift away from the photo's middle.
                x, y = stem + (stem - np.divide(size, 2)) * rng.uniform(0, 0.012)
                box = paste(pixels, weathered(sprite, rng), x, y, shadow)
            drawn.append((seedling, (float(stem[0]), float(stem[1])), box, damage))
        bare = pixels.copy()
        x, y = rng.uniform(0.1, 0.9, 2) * size
        lay_label(pixels, rng, "RENDERED", x, y, width * 0.11)
        label = (pixels != bare).any(axis=2)
        plants = tuple(SeenPlant(*plant, _within(label, *plant[1])) for plant in drawn)
        return Visit(_exposed(pixels, rng), camera, plants)

    def _rng(self, *stream: int) -> Generator:
        return np.random.default_rng([self.seed, len(stream), *stream])

    def _ground(self, surface: int, sun: Array) -> Array:
        rng, plant_px = self._rng(3, surface), FRAME / self.plants_across
        ground = draw_soil(rng, SIDE, SIDE, plant_px / 30, sun)
        scatter_litter(ground, rng, plant_px)
        return ground


def _camera(rng: Generator, width: int, height: int, *, any_heading: bool) -> Array:
    """Over the middle of the ground, give or take a tenth of a photo and 15 % in height."""
    heading = rng.uniform(-np.pi, np.pi) if any_heading else rng.normal(0, 0.1)
    towards, tilt = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(0, MAX_TILT_DEG))
    tilted = cv2.Rodrigues(tilt * np.array([np.cos(towards), np.sin(towards), 0]))[0]
    rotation = tilted @ cv2.Rodrigues(np.array([0, 0, heading]))[0]
    aim = SIDE / 2 + rng.uniform(-0.1, 0.1, 2) * FRAME
    distance = FOCAL * FRAME * rng.uniform(0.85, 1.15)
    pose = np.column_stack([rotation[:, :2], (0, 0, distance) - rotation[:, :2] @ aim])
    lens = np.array([[FOCAL * width, 0, width / 2], [0, FOCAL * width, height / 2], [0, 0, 1]])
    return np.asarray(lens @ pose / distance)


def _local(camera: Array, seedling: Seedling) -> tuple[Array, Array]:
    """Its place in the photo, and the camera's linear map around it."""
    around = np.add([[(0, 0), (1, 0), (0, 1)]], (seedling.x, seedling.y))
    stem, *steps = cv2.perspectiveTransform(around, camera)[0]
    return stem, (np.array(steps) - stem).T


def _within(mask: Array, x: float, y: float) -> bool:
    return bool(0 <= x < mask.shape[1] and 0 <= y < mask.shape[0] and mask[int(y), int(x)])


def _exposed(pixels: Array, rng: Generator) -> Array:
    """Another hour's light and white balance, and sometimes the photographer's shadow."""
    gain = (rng.uniform(0.75, 1.2) * rng.normal(1, 0.04, 3)).astype(np.float32)
    light = np.full((200, 300, 3), 200, np.uint8)
    if rng.random() < 0.3:
        light = shaded(light, rng)
    gains = resized(light * gain / 200, *pixels.shape[1::-1])
    return photographed(to_bytes(pixels * gains), rng)
