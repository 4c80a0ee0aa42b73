"""COCO's instances. Damage is among a box's `attributes`, where CVAT and Datumaro keep it."""

import json
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from models_ml.exchange.gathering import Gathering, number, pairs, rectangle, size_of
from models_ml.exchange.records import DAMAGE, Files, LabelledImage, Shape, Size
from models_ml.exchange.splits import split_named
from trials.errors import InputError

INSTANCES = "instances_"
OWN_KEYS = {
    "id",
    "image_id",
    "category_id",
    "bbox",
    "area",
    "segmentation",
    "iscrowd",
    "attributes",
}


def read(document: dict[str, Any], name: str, found: Gathering) -> None:
    with found.at(name):
        labels = {each["id"]: found.label(each["name"]) for each in document["categories"]}
        images = {each["id"]: each for each in document["images"]}
        if len(images) < len(document["images"]) or len(labels) < len(document["categories"]):
            raise InputError("Two images, or two categories, have the same id.")
        sizes = {key: size_of(each["width"], each["height"]) for key, each in images.items()}
        annotations = list(document.get("annotations", []))
    shapes: dict[Any, list[Shape]] = {key: [] for key in images}
    for place, each in enumerate(annotations, 1):
        with found.at(f"{name}, annotation {place}"):
            image, category = each["image_id"], each["category_id"]
            if image not in images or category not in labels:
                raise InputError("Its image or its category is not listed.")
            shapes[image] += _shape(each, labels[category], sizes[image], found)
    with found.at(name):
        for key, each in images.items():
            found.image(each["file_name"], sizes[key], shapes[key], _subset(name))


def _subset(name: str) -> str:
    path = PurePosixPath(name)
    if path.stem.startswith(INSTANCES):
        return path.stem.removeprefix(INSTANCES)
    return next((word for word in (path.stem, path.parent.name) if split_named(word)), "")


def _shape(annotation: dict[str, Any], label: str, size: Size, found: Gathering) -> list[Shape]:
    # CVAT, which always writes attributes, calls every mask a crowd.
    if annotation.get("iscrowd") and "attributes" not in annotation:
        found.note("Left out, as a crowd and not one plant")
        return []
    attributes = {key: value for key, value in annotation.items() if key not in OWN_KEYS}
    attributes |= annotation.get("attributes") or {}
    parts = annotation.get("segmentation")
    kind = "" if not parts else "polygon" if isinstance(parts, list) else "mask"
    if annotation.get("bbox"):
        x, y, w, h = map(number, annotation["bbox"])
        degrees = number(attributes.get("rotation") or 0)
        outline = rectangle(x, y, w, h, degrees, 0.5)
        kind = "rotated box" if degrees else kind
    elif parts and kind == "polygon":
        outline = [point for part in parts for point in pairs(part)]
    else:
        found.note("Left out, as it has neither a box nor a polygon")
        return []
    return found.shape(label, outline, size, attributes, kind)


def write(images: Sequence[LabelledImage], labels: Sequence[str]) -> Files:
    ids = {name: index for index, name in enumerate(labels, 1)}
    categories = [{"id": index, "name": name, "supercategory": ""} for name, index in ids.items()]
    documents: dict[str, dict[str, Any]] = {}
    count = 0
    for index, image in enumerate(images, 1):
        assert image.size
        empty = {"info": {}, "licenses": [], "categories": categories}
        document = documents.setdefault(image.subset, empty | {"images": [], "annotations": []})
        width, height = image.size
        document["images"].append(
            {"id": index, "file_name": image.name, "width": width, "height": height}
        )
        for shape in image.shapes:
            x0, y0, x1, y1 = shape.box_px(image.size)
            w, h = round(x1 - x0, 2), round(y1 - y0, 2)
            document["annotations"].append(
                {
                    "id": (count := count + 1),
                    "image_id": index,
                    "category_id": ids[shape.label],
                    "bbox": [x0, y0, w, h],
                    "area": round(w * h, 2),
                    "segmentation": [],
                    "iscrowd": 0,
                    "attributes": {} if shape.damage is None else {DAMAGE: shape.damage},
                }
            )
    for subset, document in documents.items():
        yield f"annotations/{INSTANCES}{subset or 'default'}.json", json.dumps(document).encode()
