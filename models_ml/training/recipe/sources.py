"""Real plants, leaf surfaces and soil, cut from the public sets that allow training."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image

from imaging.cameras.photos import photos_in, read_photo
from imaging.pixels import Array
from imaging.simulate.sprite import Sprite
from imaging.simulate.texture import blur
from models_ml.datasets import BoxedImage, boxed_images
from trials.crops import RAPE, WEED
from trials.errors import InputError

T = TypeVar("T")
SETS = ("aarhus-seedlings", "bare-soil", "peanut-weeds", "rape-intercrop-masks", "soy-seedlings")
# Charlock stands in for rape: they are close relatives, with the same cotyledons.
AARHUS_CLASSES = {"SINAR": RAPE, "ZEAMX": "ZEAMX"}


@dataclass(frozen=True)
class Outlined:
    pixels: Array
    outlines: list[Array]


@dataclass(frozen=True)
class Sources:
    cutouts: dict[str, list[Sprite]]
    """By the detector's class."""
    species: dict[str, list[Sprite]]
    """Those whose species is known, by its EPPO code."""
    soils: list[Array]
    rape_leaves: list[Array]
    soybean: list[Outlined]
    peanut: list[BoxedImage]


def read_sources(folder: Path, split: str, without: Collection[str] = ()) -> Sources:
    """`tune` is the last tenth of each set's own `train`, and `train` is the rest.

    `without` names soybean videos and weed species to leave out, so as to test on them.
    """
    if absent := [name for name in SETS if not (folder / name).is_dir()]:
        raise InputError(f"The recipe needs these sets in {folder}: {', '.join(absent)}.")
    known = {path.name for path in (folder / "aarhus-seedlings/images/train").iterdir()}
    known = known - AARHUS_CLASSES.keys() | _videos(folder, "train").keys()
    if unknown := set(without) - known:
        raise InputError(
            f"{min(unknown)} cannot be left out. These can: {', '.join(sorted(known))}."
        )
    own = "val" if split == "val" else "train"

    def part(items: list[T], which: str = split) -> list[T]:
        cut = len(items) - max(1, len(items) // 10)
        return {"train": items[:cut], "tune": items[cut:], "val": items}[which]

    cutouts: dict[str, list[Sprite]] = defaultdict(list)
    species = {}
    for kind in sorted((folder / "aarhus-seedlings/images" / own).iterdir()):
        if kind.name not in without:
            found = (_seedling_on_gravel(read_photo(path)) for path in part(photos_in(kind)))
            species[kind.name] = list(filter(None, found))
            cutouts[AARHUS_CLASSES.get(kind.name, WEED)] += species[kind.name]

    # The soils have no `val` of their own, so it shares those kept for tuning.
    bare = photos_in(folder / "bare-soil")
    soils = [read_photo(path) for path in part(bare, "tune" if split == "val" else split)]
    rape_leaves: list[Array] = []
    for path in part(photos_in(folder / "rape-intercrop-masks/images" / own)):
        pixels, mask = read_photo(path), _mask_of(path)
        soils += _largest_squares(pixels, mask == 0, 150)
        rape_leaves += _largest_squares(pixels, (mask == 1) & (pixels[..., 1] > 55), 50)

    peanut = part(boxed_images(folder / "peanut-weeds", own))
    for image in peanut:
        pixels, mask = read_photo(image.path), _mask_of(image.path)
        cutouts["ARHHY"] += _whole_patches(pixels, mask == 1, 60)
        cutouts[WEED] += _whole_patches(pixels, mask == 2, 36)

    videos = [frames for name, frames in _videos(folder, own).items() if name not in without]
    soybean = [_outlined(path) for frames in videos for path in part(frames)]
    for frame in soybean:
        mask = np.zeros(frame.pixels.shape[:2], np.uint8)
        for points in frame.outlines:
            cv2.fillPoly(mask, [points.round().astype(np.int32)], 1)
        cutouts["GLXMA"] += _whole_patches(frame.pixels, mask > 0, 26)
    species |= {name: cutouts[name] for name in ("ARHHY", "GLXMA")}
    return Sources(dict(cutouts), species, soils, rape_leaves, soybean, peanut)


def _videos(folder: Path, split: str) -> dict[str, list[Path]]:
    videos = defaultdict(list)
    for path in photos_in(folder / "soy-seedlings/images" / split):
        videos[path.stem.split("_")[0]].append(path)
    return videos


def _beside(image: Path, kind: str, suffix: str) -> Path:
    return image.parents[2] / kind / image.parent.name / (image.stem + suffix)


def _mask_of(image: Path) -> Array:
    return np.asarray(Image.open(_beside(image, "masks", ".png")))


def _outlined(path: Path) -> Outlined:
    pixels = read_photo(path)
    rows = [line.split() for line in _beside(path, "polygons", ".txt").read_text().splitlines()]
    points = [np.array(row[1:], float).reshape(-1, 2) for row in rows if row[0] == "0"]
    return Outlined(pixels, [outline * pixels.shape[1::-1] for outline in points])


def _seedling_on_gravel(pixels: Array) -> Sprite | None:
    """Cut out by greenness. Pictures in which a neighbour reaches the plant are left out."""
    redness = blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)[..., 1].astype(np.float32), 0.8)
    green = (redness < min(121, np.percentile(redness, 3) / 2 + 64)).astype(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(green)
    parts = [n for n in range(1, count) if stats[n, 4] >= 25 and not _cut_off(stats[n], green)]
    plant = np.isin(labels, parts)
    if plant.sum() < max(700, 0.8 * green.sum()):
        return None
    return _cut_out(pixels, plant)


def _whole_patches(pixels: Array, mask: Array, least_px: int) -> Iterator[Sprite]:
    bridged = cv2.dilate(mask.astype(np.uint8), np.ones((5, 5), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(bridged)
    for n in range(1, count):
        x, y, w, h, _ = stats[n]
        if max(w, h) >= least_px + 4 and not _cut_off(stats[n], mask):
            window = np.s_[y : y + h, x : x + w]
            yield _cut_out(pixels[window], mask[window] & (labels[window] == n))


def _cut_off(stats: Array, image: Array) -> bool:
    x, y, w, h, _ = stats
    return bool(min(x, y) == 0 or x + w == image.shape[1] or y + h == image.shape[0])


def _cut_out(pixels: Array, mask: Array) -> Sprite:
    """The edge takes its colour from inside, or a fringe of old background would give it away."""
    soft = blur(mask.astype(np.float32), 0.7)
    core = (soft > 0.85).astype(np.float32)[..., None]
    weight = blur(core, 2)[..., None]
    inside = (blur(pixels * core, 2) + pixels * 1e-4) / (weight + 1e-4)
    return Sprite.healthy(np.where(core > 0, pixels, inside), np.clip(soft * 1.6 - 0.4, 0, 1))


def _largest_squares(pixels: Array, mask: Array, least_px: int) -> Iterator[Array]:
    free = np.pad(mask[1:-1, 1:-1], 1).astype(np.uint8)
    for _ in range(4):
        room = cv2.distanceTransform(free, cv2.DIST_C, 3)
        y, x = np.unravel_index(room.argmax(), room.shape)
        half = int(room[y, x]) - 4
        if 2 * half < least_px:
            return
        window = np.s_[y - half : y + half, x - half : x + half]
        free[window] = 0
        yield pixels[window].copy()
