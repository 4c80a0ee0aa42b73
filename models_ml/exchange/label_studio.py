"""Label Studio's JSON. Coordinates are in per cent, and the results of one region share an id."""

from collections import defaultdict
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from imaging.cameras.limits import SUFFIXES
from models_ml.exchange.gathering import Gathering, ellipse, number, rectangle, size_of
from models_ml.exchange.records import Shape, Size
from trials.errors import InputError

OUTLINES = ("rectangle", "polygon", "ellipse")
ANSWERS = {"number": "number", "rating": "rating", "choices": "choices", "textarea": "text"}


def read(tasks: list[Any], name: str, found: Gathering) -> None:
    for place, task in enumerate(tasks, 1):
        with found.at(f"{name}, task {place}"):
            given = task.get("annotations") or task.get("completions") or []
            done = [each for each in given if not each.get("was_cancelled")]
            if not done:
                found.note("Tasks left out, as nobody has annotated them")
                continue
            if len(done) > 1:
                found.note(
                    "Tasks annotated more than once: the ground truth is read, or the latest"
                )
            chosen = max(done, key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at", "")))
            regions = defaultdict(list)
            for index, result in enumerate(chosen["result"]):
                regions[result.get("id", index)].append(result)
            sizes = {_size(each) for each in chosen["result"] if "original_width" in each}
            images = {each["to_name"] for each in chosen["result"] if "original_width" in each}
            if len(images) > 1 or any("item_index" in each for each in chosen["result"]):
                raise InputError("A task with several images is not read.")
            shapes = [shape for results in regions.values() for shape in _region(results, found)]
            found.image(_image(task), max(sizes, default=None), shapes, "")


def _size(result: dict[str, Any]) -> Size:
    return size_of(result["original_width"], result["original_height"])


def _image(task: dict[str, Any]) -> str:
    given = [task["data"].get("image"), *task["data"].values(), task.get("file_upload")]
    names = [_file_in(each) for each in given if isinstance(each, str)]
    return next((name for name in names if name.lower().endswith(SUFFIXES)), names[0])


def _file_in(address: str) -> str:
    """Only its name is used. Local storage gives that as `?d=`."""
    if not (address.startswith("/") or "://" in address):
        return address
    parts = urlsplit(address)
    path = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
    return path.rpartition("/")[2] if path.startswith("/data/upload/") else path.lstrip("/")


def _region(results: list[dict[str, Any]], found: Gathering) -> list[Shape]:
    drawn = next((r for r in results if r["type"].removesuffix("labels") in OUTLINES), None)
    if drawn is None:
        found.leave_out(results[0]["type"].removesuffix("labels") or "labels")
        return []
    labels = [
        label
        for result in results
        if result["type"].endswith("labels")
        for label in result["value"].get(result["type"], [])
    ]
    if len(labels) > 1:
        found.note("Regions with several labels, of which the first is read")
    if drawn.get("image_rotation"):
        found.note("Regions drawn while the view was turned, whose place should be checked")
    attributes = {
        result["from_name"]: _one(result["value"].get(ANSWERS[result["type"]]))
        for result in results
        if result["type"] in ANSWERS
    }
    kind, value = drawn["type"].removesuffix("labels"), drawn["value"]
    width, height = size = _size(drawn)

    def px(x: Any, y: Any) -> tuple[float, float]:
        return number(x) * width / 100, number(y) * height / 100

    degrees = number(value.get("rotation") or 0)
    if kind == "polygon":
        outline = [px(*point) for point in value["points"]]
    elif kind == "ellipse":
        radii = px(value["radiusX"], value["radiusY"])
        outline = ellipse(*px(value["x"], value["y"]), *radii, degrees)
    else:
        sides = px(value["width"], value["height"])
        outline = rectangle(*px(value["x"], value["y"]), *sides, degrees, 0)
        kind = "rotated box" if degrees else ""
    return found.shape(labels[0] if labels else "", outline, size, attributes, kind)


def _one(answer: Any) -> Any:
    """Several answers are no damage, and `damage_of` will say so."""
    return " and ".join(map(str, answer)) if isinstance(answer, list) else answer
