"""Tell an export's format, and read it."""

from pathlib import PurePosixPath
from typing import Any

from models_ml.exchange import coco, cvat, label_studio, yolo
from models_ml.exchange.bundle import Bundle
from models_ml.exchange.gathering import Gathering
from models_ml.exchange.parsing import parse_json, parse_xml
from models_ml.exchange.records import DAMAGE, Reading
from trials.errors import InputError

EXPECTED = "is no export in CVAT XML, COCO, YOLO or Label Studio JSON."


def read_export(bundle: Bundle, damage_attribute: str = DAMAGE) -> Reading:
    found: dict[str, Gathering] = {}

    def gathering(format: str) -> Gathering:
        if found.keys() - {format}:
            raise InputError(f"{bundle.name} holds more than one format. Give one at a time.")
        return found.setdefault(format, Gathering(format, damage_attribute))

    hint = " It holds another ZIP: unpack it first." if bundle.ending(".zip") else ""
    for name in bundle.ending(".xml"):
        root = parse_xml(bundle.annotations(name), name)
        if root.tag == "annotations":
            cvat.read(root, name, gathering("cvat"))
        elif root.tag == "annotation":
            hint = " It looks like Pascal VOC."
    for name in _json_files(bundle):
        document = parse_json(bundle.annotations(name), name)
        tasks = document if isinstance(document, list) else [document]
        if _has(document, "images", "categories"):
            coco.read(document, name, gathering("coco"))
        elif tasks and _has(tasks[0], "data"):
            label_studio.read(tasks, name, gathering("label-studio"))
        elif tasks and _has(tasks[0], "annotation_id"):
            hint = " From Label Studio, export JSON and not JSON-MIN."
    if not found and bundle.ending(*yolo.NAME_FILES, ".txt"):
        if not bundle.ending(*yolo.NAME_FILES):
            raise InputError(f"{bundle.name} {EXPECTED} YOLO needs its data.yaml or obj.names.")
        yolo.read(bundle, found.setdefault("yolo", Gathering("yolo", DAMAGE)))
    if not found:
        raise InputError(f"{bundle.name} {EXPECTED}{hint}")
    reading = found.popitem()[1].reading()
    if not reading.images:
        whole = " Give the whole folder, or a ZIP of it." if reading.format == "yolo" else ""
        raise InputError(f"{bundle.name} has no annotated images.{whole}")
    return reading


def _json_files(bundle: Bundle) -> list[str]:
    """COCO's captions and keypoints repeat the images of its instances."""
    names = bundle.ending(".json")
    return [name for name in names if PurePosixPath(name).name.startswith(coco.INSTANCES)] or names


def _has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)
