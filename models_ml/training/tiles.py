"""The tiles that a detector learns from: placed at random, or on a grid that overlaps."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from imaging.cameras.photos import file_bytes, opened, read_photo
from imaging.pixels import Array, resized
from imaging.simulate.texture import log_uniform
from models_ml.datasets import BoxedImage
from models_ml.detection.boxes import areas, typical_size
from models_ml.detection.detector import MAX_ENLARGEMENT, PLANT_PX
from models_ml.training.augment import recoloured, symmetry
from models_ml.training.settings import DetectorSettings

PADDING = (114, 114, 114)
PIXELS_PER_TILE = 4e6
"""Decoding a large photo takes longer than learning from a tile, so it gives several."""


def tile_counts(images: Sequence[BoxedImage], settings: DetectorSettings) -> Array:
    """How many tiles each image gives in an epoch. Without a grid, it is one."""
    counts = np.ones(len(images), int)
    for n, image in enumerate(images if settings.stride_px else ()):
        with opened(file_bytes(image.path, str(image.path)), str(image.path)) as header:
            extent = np.array(header.size)
        scale = _grid_scale(image.boxes * np.tile(extent, 2))
        counts[n] = grid_shape(extent * scale, settings).prod()
    return counts


def grid_shape(extent_px: Array, settings: DetectorSettings) -> Array:
    """Columns and rows. The image is padded to a multiple of the stride, so none is left over."""
    return np.ceil((extent_px - settings.tile_px).clip(0) / settings.stride_px).astype(int) + 1


def drawn_tiles(
    images: Sequence[BoxedImage], counts: Array, settings: DetectorSettings, rng: Generator
) -> list[tuple[Array, Array, Array]]:
    """A batch of tiles, each with its boxes and their species."""
    tiles: list[tuple[Array, Array, Array]] = []
    for index in rng.choice(len(images), settings.batch, p=counts / counts.sum()):
        if len(tiles) >= settings.batch:
            break
        image = images[index]
        pixels = read_photo(image.path)
        for _ in range(max(1, int(min(pixels.size / 3 / PIXELS_PER_TILE, settings.batch / 3)))):
            tile, boxes, kept = cut_tile(pixels, image.boxes_px(pixels), settings, rng)
            species = np.array(image.species, str)[kept]
            tiles.append((recoloured(tile, rng, settings.colour), boxes[kept], species))
    return tiles[: settings.batch]


def cut_tile(
    pixels: Array, boxes: Array, settings: DetectorSettings, rng: Generator
) -> tuple[Array, Array, Array]:
    """A tile with plants of a size that scoring will meet, its boxes, and which of them show."""
    extent, tile_px = np.array(pixels.shape[1::-1]), settings.tile_px
    low, side = (_on_grid if settings.stride_px else _at_random)(extent, boxes, settings, rng)
    high = np.minimum(low + np.ceil(side).astype(int), extent)
    size_px = np.minimum(((high - low) * tile_px / side).round(), tile_px).clip(1)
    part = resized(pixels[low[1] : high[1], low[0] : high[0]], *size_px)
    corners = (boxes.reshape(-1, 2, 2) - low) * size_px / (high - low)
    shown = corners.clip(0, size_px)
    kept = areas(shown.reshape(-1, 4)) > 0.25 * areas(corners.reshape(-1, 4))
    kept &= (shown[:, 1] - shown[:, 0] > 3).all(axis=1)

    turn, middle = symmetry(rng), np.full(2, (tile_px - 1) / 2)
    matrix = np.column_stack([turn, middle - turn @ middle])
    tile = cv2.warpAffine(
        part, matrix, (tile_px, tile_px), flags=cv2.INTER_NEAREST, borderValue=PADDING
    )
    turned = (shown - tile_px / 2) @ turn.T + tile_px / 2
    return tile, np.sort(turned, axis=1).reshape(-1, 4), kept


def _at_random(
    extent: Array, boxes: Array, settings: DetectorSettings, rng: Generator
) -> tuple[Array, Array]:
    """A window's corner and sides, in the photo's pixels. Half of them hold a chosen plant."""
    scale = log_uniform(rng, 0.7, 1.4)
    if len(boxes):
        size = max(typical_size(boxes), 1)
        wanted = np.sqrt(np.clip(size, 20, 160) * log_uniform(rng, 18, PLANT_PX[2]))
        scale = min(wanted * rng.lognormal(0, settings.zoom) / size, MAX_ENLARGEMENT)
    stretch = rng.lognormal(0, 0.08)
    side = settings.tile_px / (scale * np.array([stretch, 1 / stretch]))
    room = (extent - side).clip(0)
    low = rng.uniform(0, 1, 2) * room
    if len(boxes) and rng.random() < 0.5:
        centre = boxes[rng.integers(len(boxes))].reshape(2, 2).mean(axis=0)
        low = (centre - side * rng.uniform(0.1, 0.9, 2)).clip(0, room)
    return low.astype(int), side


def _on_grid(
    extent: Array, boxes: Array, settings: DetectorSettings, rng: Generator
) -> tuple[Array, Array]:
    scale = _grid_scale(boxes) * rng.lognormal(0, settings.zoom)
    cell = rng.integers(grid_shape(extent * scale, settings))
    return (cell * settings.stride_px / scale).astype(int), np.full(2, settings.tile_px / scale)


def _grid_scale(boxes: Array) -> float:
    """The photo's own, unless scoring would never meet plants of that size."""
    if not len(boxes):
        return 1
    size = max(typical_size(boxes), 1)
    return min(float(np.clip(size, PLANT_PX[1], 0.75 * PLANT_PX[2])) / size, MAX_ENLARGEMENT)
