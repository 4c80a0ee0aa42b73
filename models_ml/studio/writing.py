"""Reviewed photos, written in the layouts that `phytoscore train` reads.

Pictures are upright JPEGs without metadata, and are named by their photo's hash, since the name
that it was uploaded under may tell its treatment.
"""

import csv
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml

from imaging.cameras.photos import encode_jpeg
from imaging.pixels import Array
from models_ml.damage.views import window
from models_ml.exchange.yolo import label_line
from models_ml.frames import Frame
from models_ml.plants import Plant
from models_ml.studio.splits import Plot

QUALITY = 95
PLANT_PX = 640
GREY = 114


@dataclass(frozen=True)
class Labelled:
    sha256: str
    stored_as: str
    plot: Plot
    plants: tuple[Plant, ...]
    frame: Frame | None = None

    @property
    def group(self) -> str:
        return "trial{}-unit{}".format(*self.plot)


Written = Iterator[tuple[Path, Labelled]]
Reader = Callable[[Labelled], Array]


def write_boxes(
    folder: Path, photos: Sequence[Labelled], splits: Mapping[Plot, str], read: Reader
) -> Written:
    names = sorted({plant.species for photo in photos for plant in photo.plants})
    parts = {split: f"images/{split}" for split in sorted(set(splits.values()))}
    _write(folder / "data.yaml", yaml.safe_dump(parts | {"names": dict(enumerate(names))}).encode())
    for photo in photos:
        pixels, boxes = _reviewed_part(read(photo), photo)
        split, stem = splits[photo.plot], f"{photo.group}-{photo.sha256[:12]}"
        indices = (names.index(plant.species) for plant in photo.plants)
        lines = map(label_line, indices, (boxes / np.tile(pixels.shape[1::-1], 2)).tolist())
        _write(folder / "labels" / split / f"{stem}.txt", "".join(lines).encode())
        image = folder / "images" / split / f"{stem}.jpg"
        yield _write(image, encode_jpeg(pixels, quality=QUALITY)), photo


def _reviewed_part(pixels: Array, photo: Labelled) -> tuple[Array, Array]:
    """Nobody answers for what is outside a counting frame, so that is cut off or painted over."""
    extent = np.tile(pixels.shape[1::-1], 2)
    boxes = np.array([plant.box for plant in photo.plants], float).reshape(-1, 4).clip(0, extent)
    if photo.frame is None:
        return pixels, boxes
    inside = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.round(photo.frame.corners).astype(np.int32)], 1)
    for x0, y0, x1, y1 in np.ceil(boxes).astype(int):
        inside[max(y0 - 1, 0) : y1, max(x0 - 1, 0) : x1] = 1
    x, y, width, height = cv2.boundingRect(inside)
    part = np.s_[y : y + height, x : x + width]
    return np.where(inside[part][..., None], pixels[part], np.uint8(GREY)), boxes - [x, y, x, y]


def write_scores(
    folder: Path, photos: Sequence[Labelled], splits: Mapping[Plot, str], read: Reader
) -> Written:
    crops = sorted({plant.species for photo in photos for plant in photo.plants})
    _write(folder / "about.json", json.dumps({"species": crops}).encode())
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", "damage", "group", "split"])
        for photo in photos:
            pixels = read(photo)
            for number, plant in enumerate(photo.plants, 1):
                name = f"images/{photo.group}-{photo.sha256[:12]}-{number}.jpg"
                table.writerow([name, f"{plant.damage:g}", photo.group, splits[photo.plot]])
                view = np.ascontiguousarray(pixels[window(pixels, np.array(plant.box))])
                picture = encode_jpeg(view, longest_px=PLANT_PX, quality=QUALITY)
                yield _write(folder / name, picture), photo


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
