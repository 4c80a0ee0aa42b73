"""CVAT's XML 1.1: for images both ways, and for video as its frames."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from models_ml.exchange.gathering import (
    UNSCORED,
    Gathering,
    ellipse,
    number,
    pairs,
    rectangle,
    size_of,
)
from models_ml.exchange.records import DAMAGE, Files, LabelledImage, Shape, Size
from trials.errors import InputError

CORNERS = ("xtl", "ytl", "xbr", "ybr")
ATTRIBUTE: dict[str, Any] = {
    "name": DAMAGE,
    "mutable": False,
    "input_type": "number",
    "default_value": str(UNSCORED),
    "values": [str(UNSCORED), "100", "0.1"],
}


def read(root: Element, name: str, found: Gathering) -> None:
    with found.at(name):
        _read_labels(root, found)
    for place, image in enumerate(root.iterfind("image"), 1):
        with found.at(f"{name}, image {image.get('name', str(place))[:80]}"):
            size = size_of(image.attrib["width"], image.attrib["height"])
            shapes = [s for e in image for s in _shape(e, e.get("label", ""), size, found)]
            found.image(image.attrib["name"], size, shapes, image.get("subset", ""))
    with found.at(f"{name}, tracks"):
        _read_tracks(root, found)


def _read_labels(root: Element, found: Gathering) -> None:
    for label in root.iterfind("meta/*/labels/label"):
        if label.find("parent") is None:
            found.label(label.findtext("name", ""))
        for attribute in label.iterfind("attributes/attribute"):
            is_damage = attribute.findtext("name", "").casefold() == found.damage_attribute
            if is_damage and attribute.findtext("default_value", "").strip() in ("0", "0.0"):
                found.note("Labels whose damage starts at 0, so that unscored plants read as 0")


def _read_tracks(root: Element, found: Gathering) -> None:
    """CVAT writes a track's shape on every frame, so nothing is interpolated here."""
    tasks = {task.findtext("id"): task.find("original_size") for task in root.iterfind(".//task")}
    only = root.find(".//original_size")
    frames: dict[tuple[str, int, Size], list[Shape]] = defaultdict(list)
    for track in root.iterfind("track"):
        if (stated := tasks.get(track.get("task_id"), only)) is None:
            raise InputError("The frames have no size or name. Export as “CVAT for images”.")
        size = size_of(stated.findtext("width"), stated.findtext("height"))
        found.note("Tracks, read as a box on each frame")
        for element in track:
            if element.tag != "attribute" and element.get("outside") != "1":
                frame = track.get("subset", ""), int(element.attrib["frame"]), size
                frames[frame] += _shape(element, track.get("label", ""), size, found)
    for (subset, index, size), shapes in sorted(frames.items()):
        found.image(f"frame_{index:06}.png", size, shapes, subset)


def _shape(element: Element, label: str, size: Size, found: Gathering) -> list[Shape]:
    def values(*names: str) -> list[float]:
        return [number(element.attrib[name]) for name in names]

    kind, degrees = element.tag, number(element.get("rotation", 0))
    if kind == "box":
        x0, y0, x1, y1 = values(*CORNERS)
        outline = rectangle(x0, y0, x1 - x0, y1 - y0, degrees, 0.5)
        kind = "rotated box" if degrees else ""
    elif kind == "polygon":
        outline = pairs(element.attrib["points"].replace(";", ",").split(","))
    elif kind == "ellipse":
        x, y, rx, ry = values("cx", "cy", "rx", "ry")
        outline = ellipse(x, y, rx, ry, degrees)
    elif kind == "mask":
        x, y, w, h = values("left", "top", "width", "height")
        outline = [(x, y), (x + w, y + h)]
    else:
        found.leave_out(kind)
        return []
    if element.get("group_id", "0") != "0":
        found.note("Grouped shapes, each read as a plant of its own")
    attributes = {each.attrib["name"]: each.text for each in element.iterfind("attribute")}
    return found.shape(label, outline, size, attributes, kind)


def write(images: Sequence[LabelledImage], labels: Sequence[str]) -> Files:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    _fill(task, {"size": len(images), "mode": "annotation"})
    declared = SubElement(task, "labels")
    for name in labels:
        label = _fill(SubElement(declared, "label"), {"name": name, "type": "any"})
        attribute = SubElement(SubElement(label, "attributes"), "attribute")
        _fill(attribute, ATTRIBUTE | {"values": "\n".join(ATTRIBUTE["values"])})
    for index, image in enumerate(images):
        assert image.size
        width, height = map(str, image.size)
        element = SubElement(root, "image", id=str(index), name=image.name)
        element.attrib |= {"subset": image.subset} if image.subset else {}
        element.attrib |= {"width": width, "height": height}
        for shape in image.shapes:
            corners = dict(zip(CORNERS, map(str, shape.box_px(image.size)), strict=True))
            box = SubElement(element, "box", {"label": shape.label, "occluded": "0", **corners})
            box.set("z_order", "0")
            if shape.damage is not None:
                SubElement(box, "attribute", name=DAMAGE).text = repr(shape.damage)
    indent(root)
    yield "annotations.xml", tostring(root, "utf-8", xml_declaration=True)
    # CVAT takes a task's labels from its own editor, never from the annotations.
    raw = [{"name": name, "type": "any", "attributes": [ATTRIBUTE]} for name in labels]
    yield "labels.json", json.dumps(raw, indent=2).encode()


def _fill(parent: Element, children: dict[str, Any]) -> Element:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
    return parent
