"""Random changes that a model should not care about."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from imaging.pixels import Array
from models_ml.grades import grade_of

LEVELS = np.arange(256) / 255


def recoloured(pixels: Array, rng: Generator, strength: float = 1) -> Array:
    """Another exposure, contrast, white balance and saturation."""
    saturation = np.exp(rng.normal(0, 0.25 * strength))
    matrix = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.015, (3, 3))
    matrix *= np.exp(rng.normal(0, 0.04 * strength, (3, 1)))
    levels = LEVELS ** np.exp(rng.normal(0, 0.2 * strength)) * np.exp(
        rng.normal(0, 0.16 * strength)
    )
    levels = 0.45 + (levels - 0.45) * np.exp(rng.normal(0, 0.14 * strength))
    return cv2.LUT(cv2.transform(pixels, matrix), (levels.clip(0, 1) * 255).astype(np.uint8))


def symmetry(rng: Generator) -> Array:
    """One of the square's eight flips and quarter turns, as a matrix."""
    return np.eye(2)[rng.permutation(2)] * rng.choice([-1, 1], 2)


# The paper names its augmentations but not their strengths. These are customary ones.
def paper_affine(rng: Generator, side: int) -> Array:
    """A flip, a rotation and a shift of a square view, as a matrix for `warped`."""
    angle, middle = rng.uniform(-np.pi, np.pi), np.full(2, (side - 1) / 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn[:, 0] *= rng.choice([-1, 1])
    return np.column_stack([turn, middle - turn @ middle + rng.uniform(-1, 1, 2) * side / 16])


def warped(pixels: Array, matrix: Array) -> Array:
    """What comes in from outside is black, as a mirrored edge would show leaves twice."""
    return cv2.warpAffine(pixels, matrix, pixels.shape[1::-1])


def paper_colours(pixels: Array, rng: Generator) -> Array:
    """Brightness, contrast, gamma, and shifts of the RGB and HSV channels, each half the time."""
    bright, contrast, gamma, rgb, hsv = rng.random(5) < 0.5
    levels = LEVELS[:, None] ** (1 + gamma * rng.uniform(-0.2, 0.2))
    levels = levels * (1 + contrast * rng.uniform(-0.2, 0.2)) + bright * rng.uniform(-0.2, 0.2)
    levels = 255 * levels + rgb * rng.uniform(-20, 20, 3)
    pixels = cv2.LUT(pixels, levels.round().clip(0, 255).astype(np.uint8)[None])
    if not hsv:
        return pixels
    shifted = np.arange(256)[:, None] + rng.integers((-20, -30, -20), (21, 31, 21))
    shifted[:, 0] %= 180
    table = shifted.clip(0, 255).astype(np.uint8)[None]
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table), cv2.COLOR_HSV2RGB)


def without_background(pixels: Array, plant: Array) -> Array:
    return pixels * (plant > 0)[..., None]


def grade_shares(damages: ArrayLike, per_grade: int, grade_step: float) -> Array:
    """Each image's chance to be drawn, as if rarer grades were copied up to `per_grade` images."""
    grades = grade_of(damages, grade_step)
    _, grade, counts = np.unique(grades, return_inverse=True, return_counts=True)
    copies = (np.maximum(counts, per_grade) / counts)[grade]
    return copies / copies.sum()
