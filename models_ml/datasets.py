"""Labelled images on disk: the Ultralytics layout for boxes, `labels.csv` for damage."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from imaging.cameras.photos import file_bytes, files_in, opened, photos_in
from imaging.pixels import Array
from models_ml.exchange.parsing import parse_yaml
from trials.crops import canonical
from trials.errors import InputError, check_size
from trials.sheets.numbers import read_numbers
from trials.sheets.table import read_table

MAX_TEXT_BYTES = 2 * 2**20
SPLITS = ("train", "tune", "val")
ABOUT = {"licence": str, "species": list, "credits": list, "limits": dict}


@dataclass(frozen=True)
class BoxedImage:
    path: Path
    boxes: Array
    """Rows of x0, y0, x1, y1, as shares of the upright image's width and height."""
    species: tuple[str, ...]

    def boxes_px(self, pixels: Array) -> Array:
        return self.boxes * np.tile(pixels.shape[1::-1], 2)


@dataclass(frozen=True)
class ScoredImage:
    path: Path
    damage: float
    group: str
    mask: Path | None

    def tissue(self) -> Array | None:
        if self.mask is None:
            return None
        with opened(file_bytes(self.mask, str(self.mask)), str(self.mask)) as image:
            mask = np.asarray(image)
        if mask.ndim != 2 or mask.max() > 2:
            raise InputError(f"{self.mask} must have one band: 0 background, 1 leaf, 2 damage.")
        return mask


def boxed_images(folder: Path, split: str) -> list[BoxedImage]:
    names = _class_names(folder)
    images, paths = [], photos_in(folder / "images" / split)
    if paths and not (folder / "labels" / split).is_dir():
        raise InputError(f"{folder} has images/{split}, but no labels/{split}.")
    for path in paths:
        labels = folder / "labels" / path.relative_to(folder / "images").with_suffix(".txt")
        lines = _small(labels).decode("utf-8-sig", "replace").splitlines()
        boxes, species = [], []
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                index, x, y, w, h = map(float, line.split())
                species.append(names[int(index)])
                usable = all(0 <= share <= 1.001 for share in (x, y, w, h))
            except (ValueError, KeyError, OverflowError):
                usable = False
            if not usable:
                raise InputError(
                    f"{labels}, line {number}: expected a class of data.yaml, then x, y, width "
                    "and height from 0 to 1."
                )
            boxes.append([x - w / 2, y - h / 2, x + w / 2, y + h / 2])
        images.append(BoxedImage(path, np.array(boxes).reshape(-1, 4), tuple(species)))
    return images


def _small(path: Path) -> bytes:
    """Empty if there is no such file."""
    if not path.is_file():
        return b""
    check_size(str(path), path.stat().st_size, MAX_TEXT_BYTES)
    return path.read_bytes()


def _class_names(folder: Path) -> dict[int, str]:
    settings = parse_yaml(_small(path := folder / "data.yaml"), str(path))
    try:
        names = settings["names"]
        named = dict(enumerate(names)) if isinstance(names, list) else dict(names)
        if all(isinstance(name, str) and name.isprintable() for name in named.values()):
            return {int(index): canonical(name) for index, name in named.items()}
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{folder} has no data.yaml that gives the classes' names.")


def scored_images(folder: Path, split: str) -> list[ScoredImage]:
    table = folder / "labels.csv"
    if not table.exists():
        raise InputError(f"{folder} has no labels.csv with image, damage, group and split.")
    images = []
    splits_of_group: dict[str, str] = {}
    try:
        with table.open("rb") as file:
            sheet = read_table(file, ["image", "damage", "split"], optional=["group"])
        damages = read_numbers([row["damage"] for row in sheet.rows], sheet.separator)
        for row, damage in zip(sheet.rows, damages, strict=True):
            path, part = folder / row["image"].text, row["split"].text.lower()
            group = row["group"].text if "group" in row else ""
            if damage is None or not 0 <= damage <= 100:
                raise row["damage"].error("expected a number from 0 to 100.")
            if part not in (*SPLITS, "test"):
                raise row["split"].error("expected train, tune, val or test.")
            if group and splits_of_group.setdefault(group, part) != part:
                raise row["group"].error(f"{group} is in two splits, which would flatter a model.")
            if part == split:
                mask = folder / "masks" / f"{path.stem}.png"
                images.append(
                    ScoredImage(path, damage, group or path.stem, mask if mask.exists() else None)
                )
    except InputError as error:
        raise InputError(f"{table}: {error}") from None
    return images


def description(folder: Path) -> dict[str, Any]:
    """What a dataset says of itself, for the card of its model."""
    about = folder / "about.json"
    data = _small(about)
    try:
        said = json.loads(data or b"{}")
        lists = [said.get("species", []), said.get("credits", []), *said.get("limits", {}).values()]
        typed = all(isinstance(v, ABOUT[key]) for key, v in said.items())
        if typed and all(map(texts, lists)) and storable(said):
            crops = {"species": list(dict.fromkeys(map(canonical, lists[0])))}
            return dict(said) | (crops if "species" in said else {})
    except (ValueError, KeyError, AttributeError, RecursionError):
        pass
    raise InputError(
        f"{about} may hold a licence, lists of species and credits, and limits by crop."
    )


def storable(value: Any) -> bool:
    """PostgreSQL takes no NUL, and UTF-8 no half of a surrogate pair."""
    return not re.search(r"\\u0000|[\ud800-\udfff]", json.dumps(value, ensure_ascii=False))


def texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def labels_hash(folder: Path) -> str:
    """Changes with any label or split, wherever the dataset lies."""
    digest = hashlib.sha256()
    for path in (folder / "data.yaml", folder / "labels.csv", *files_in(folder / "labels")):
        if path.is_file() and path.suffix != ".cache":
            digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()
