"""The detector's dataset: real field photos, and plants of every class set on every ground."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml

from imaging.cameras.photos import encode_jpeg, read_photo
from imaging.pixels import Array
from imaging.simulate.feeding import eaten
from imaging.simulate.soil import lay_bar, lay_label, scatter_litter
from imaging.simulate.sprite import leaf_colour, paste, sunlight
from imaging.simulate.texture import log_uniform
from imaging.simulate.weather import photographed, shaded, weathered
from models_ml.detection.boxes import intersections
from models_ml.exchange.yolo import label_line
from models_ml.training.recipe.sources import Outlined
from models_ml.training.recipe.stock import Stock
from trials.crops import RAPE, WEED

CLASSES = (RAPE, "GLXMA", "ARHHY", "ZEAMX", WEED)
SIDE = 448


@dataclass
class Scene:
    pixels: Array
    boxes: list[Array]
    species: list[str]


def scenes(stock: Stock, count: int, *, varied: bool) -> Iterator[tuple[str, Scene]]:
    """Every real photo as it is, then `count` composed ones."""
    for frame in stock.sources.soybean:
        yield "soybean", _soybean(stock, frame, turned=False)
    for index in range(len(stock.sources.peanut)):
        yield "peanut", _peanut(stock, index)
    for _ in range(count):
        kind = stock.rng.choice(["soybean", "peanut", "pasted"], p=[0.4, 0.08, 0.52])
        if kind == "pasted" or not varied:
            yield "pasted", _pasted(stock)
            continue
        if kind == "soybean":
            scene = _soybean(stock, stock.pick(stock.sources.soybean), turned=True)
        else:
            scene = _peanut(stock, int(stock.rng.integers(len(stock.sources.peanut))))
        # With other species on it, the ground no longer tells the class.
        _sow(stock, scene, "GLXMA", stock.rng.choice(8), 40)
        _sow(stock, scene, RAPE, stock.rng.choice(5), 40 if kind == "soybean" else 70)
        yield kind, scene


def _soybean(stock: Stock, frame: Outlined, *, turned: bool) -> Scene:
    side = len(frame.pixels)
    pixels, outlines = frame.pixels.copy(), frame.outlines
    if turned and stock.rng.random() < 0.7:
        # The source squeezed wide video frames into squares; this undoes some of it.
        matrix = cv2.getRotationMatrix2D((0, 0), stock.rng.uniform(0, 360), 1)
        matrix[:, 0] *= stock.rng.uniform(1, 1.5)
        matrix[:, 2] = side / 2 - matrix[:, :2].sum(axis=1) * side / 2
        pixels = stock.ground(side)
        flags = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_TRANSPARENT}
        cv2.warpAffine(frame.pixels, matrix, (side, side), pixels, **flags)
        outlines = [(points - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5 for points in outlines]
    shown = [points[((points > -1) & (points < side + 1)).all(axis=1)] for points in outlines]
    boxes = [np.r_[points.min(axis=0), points.max(axis=0)] for points in shown if len(points) > 2]
    boxes = [box for box in boxes if min(box[2:] - box[:2]) > 3]
    return Scene(pixels, boxes, ["GLXMA"] * len(boxes))


def _peanut(stock: Stock, index: int) -> Scene:
    image = stock.sources.peanut[index]
    pixels = read_photo(image.path).copy()
    return Scene(pixels, list(image.boxes_px(pixels)), list(image.species))


def _pasted(stock: Stock) -> Scene:
    rng = stock.rng
    scene = Scene(stock.ground(SIDE), [], [])
    size = log_uniform(rng, 26, 150)
    if rng.random() < 0.4:
        for _ in range(3):
            scatter_litter(scene.pixels, rng, size * rng.uniform(0.7, 1.6))
    if rng.random() < 0.2:
        x, y = rng.uniform(0, SIDE, 2)
        lay_label(scene.pixels, rng, str(rng.integers(999)), x, y, size * rng.uniform(1.5, 4))
    if rng.random() < 0.25:
        lay_bar(scene.pixels, rng, size * rng.uniform(0.05, 0.5))
    if rng.random() > 0.04:
        room = min(0.4 * (SIDE / size) ** 2, 30)
        crop = rng.choice(CLASSES[:4], p=[0.68, 0.1, 0.09, 0.13])
        _sow(stock, scene, crop, 1 + rng.poisson(room * rng.uniform(0.3, 1)), size)
        _sow(stock, scene, WEED, rng.poisson(room * rng.uniform(0, 0.45) + 0.5), size * 0.8)
    if rng.random() < 0.3:
        scene.pixels = shaded(scene.pixels, rng)
    scene.pixels = photographed(scene.pixels, rng)
    return scene


def _sow(stock: Stock, scene: Scene, species: str, count: int, size: float) -> None:
    rng = stock.rng
    green, shadow = leaf_colour(rng), sunlight(rng)
    extent = np.array(scene.pixels.shape[1::-1])
    last = None
    for _ in range(count):
        width = max(size * rng.lognormal(0, 0.28), 14)
        tint = None if rng.random() < 0.25 else green * rng.normal(1, 0.04, 3).astype(np.float32)
        sprite = stock.plant(species, width, tint)
        if species == RAPE and width > 24 and rng.random() < 0.6:
            sprite = eaten(sprite, rng, 90 * rng.beta(1, 2.6))
        width = 0.8 * max(sprite.alpha.shape)
        centre = rng.uniform(0, 1, 2) * extent
        # Drilled seeds often come up touching. The soybean labels merge those, so only rape does.
        if species == RAPE and last is not None and rng.random() < 0.3:
            angle = rng.uniform(0, 2 * np.pi)
            centre = last + width * rng.uniform(0.55, 1) * np.array([np.cos(angle), np.sin(angle)])
        planned = np.r_[centre - width * 0.42, centre + width * 0.42]
        others = np.array(scene.boxes).reshape(-1, 4)
        smaller = np.minimum(np.prod(others[:, 2:] - others[:, :2], axis=1), (width * 0.84) ** 2)
        crowded = intersections(planned[None], others)[0] > smaller * 0.35 * (species != "GLXMA")
        if crowded.any() or (centre < 0).any() or (centre > extent).any():
            continue
        if box := paste(scene.pixels, weathered(sprite, rng), centre[0], centre[1], shadow):
            scene.boxes.append(np.array(box))
            scene.species.append(species)
            last = centre


def write_scenes(folder: Path, split: str, named: Iterator[tuple[str, Scene]]) -> None:
    for kind in ("images", "labels"):
        (folder / kind / split).mkdir(parents=True)
    for number, (kind, scene) in enumerate(named):
        stem = f"{split}/{kind}-{number:05}"
        (folder / f"images/{stem}.jpg").write_bytes(encode_jpeg(scene.pixels, quality=93))
        lines = []
        for box, species in zip(scene.boxes, scene.species, strict=True):
            shares = np.clip(box / np.tile(scene.pixels.shape[1::-1], 2), 0, 1)
            lines.append(label_line(CLASSES.index(species), shares.tolist()))
        (folder / f"labels/{stem}.txt").write_text("".join(lines))
    layout = {"train": "images/train", "val": "images/val", "names": dict(enumerate(CLASSES))}
    (folder / "data.yaml").write_text(yaml.safe_dump(layout))
