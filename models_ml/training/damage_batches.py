"""Batches of scored plants, changed at random, each with what is known of its map."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch
from numpy.random import Generator

from imaging.cameras.photos import read_photo
from imaging.pixels import Array
from models_ml.damage.views import MAP_STRIDE, SYMMETRIES, varied, whole_view
from models_ml.datasets import ScoredImage
from models_ml.training.augment import (
    grade_shares,
    paper_affine,
    paper_colours,
    recoloured,
    warped,
    without_background,
)
from models_ml.training.learner import Batch
from models_ml.training.settings import DamageSettings

CACHE_BYTES = 2**29
GUESS_WEIGHT = 0.1
"""Of a map guessed from colour, against a mask."""
GREEN_A = 122
"""In OpenCV's Lab, where grey is 128, leaves are under this."""


class Batches:
    def __init__(
        self, images: Sequence[ScoredImage], settings: DamageSettings, guess: bool
    ) -> None:
        """With `guess`, colour tells roughly where the leaves are in a view without a mask."""
        self.images, self.settings, self.guess = images, settings, guess
        damages = [image.damage for image in images]
        self.shares = grade_shares(damages, settings.per_grade, settings.grade_step)
        self._read = lru_cache(CACHE_BYTES // (7 * settings.view_px**2))(self._view_and_layers)

    def __call__(self, rng: Generator) -> Batch:
        rows = rng.choice(len(self.images), self.settings.batch, p=self.shares)
        chosen = [self.images[row] for row in rows]
        views, maps = zip(*(self._changed(image, rng) for image in chosen), strict=True)
        return {
            "images": torch.from_numpy(np.stack(views)),
            "maps": torch.from_numpy(np.stack(maps)).permute(0, 3, 1, 2) / 255,
            "damage": torch.tensor([image.damage for image in chosen]),
        }

    def _changed(self, image: ScoredImage, rng: Generator) -> tuple[Array, Array]:
        settings, (view, layers, plant) = self.settings, self._read(image)
        paper = settings.augmentation == "paper"
        view = paper_colours(view, rng) if paper else recoloured(view, rng, 0.6)
        if rng.random() < settings.background_free:
            view = without_background(view, plant)
        if paper:
            matrix = paper_affine(rng, settings.view_px)
            view, layers = warped(view, matrix), warped(layers, matrix)
        else:
            variant = int(rng.integers(SYMMETRIES))
            view, layers = varied(view, variant), varied(layers, variant)
        cells = settings.view_px // MAP_STRIDE
        return view, cv2.resize(layers, (cells, cells), interpolation=cv2.INTER_AREA)

    def _view_and_layers(self, image: ScoredImage) -> tuple[Array, Array, Array]:
        """The view; how far each pixel is background, healthy and damaged, of 255; the plant."""
        side = self.settings.view_px
        view = whole_view(read_photo(image.path), side)
        if (mask := image.tissue()) is None:
            layers, plant = guessed_layers(view)
            return view, (layers * (255 * GUESS_WEIGHT * self.guess)).astype(np.uint8), plant
        layers = cv2.merge([(mask == kind).astype(np.uint8) * 255 for kind in range(3)])
        layers = whole_view(layers, side)
        return view, layers, layers[..., 0] < 128


def guessed_layers(view: Array) -> tuple[Array, Array]:
    """Green is healthy, what is far from it is background, and the rest is left unsaid.

    The plant is the green with all that it encloses.
    """
    redness = cv2.cvtColor(view, cv2.COLOR_RGB2LAB)[..., 1]
    level, _ = cv2.threshold(redness, 0, 1, cv2.THRESH_OTSU)
    green = (redness <= min(level, GREEN_A)).astype(np.uint8)
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (len(view) // 16 | 1,) * 2)
    plant = cv2.morphologyEx(green, cv2.MORPH_CLOSE, reach)
    outlines, _ = cv2.findContours(plant, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(plant, outlines, -1, 1, cv2.FILLED)
    healthy = cv2.erode(green, np.ones((3, 3), np.uint8))
    return np.dstack([1 - cv2.dilate(plant, reach), healthy, np.zeros_like(green)]), plant
