"""YOLO, as Ultralytics and as Darknet lay it out. Its lines have no room for damage.

So damage is in a table beside them. A row names its box by the coordinates and not by the line,
since a program that knows nothing of the table may add, drop or reorder lines.
"""

import io
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath

import yaml

from imaging.cameras.limits import SUFFIXES
from models_ml.exchange.bundle import Bundle
from models_ml.exchange.gathering import MAX_IMAGES, Gathering, number, pairs, text
from models_ml.exchange.parsing import parse_yaml
from models_ml.exchange.records import DAMAGE, Files, LabelledImage, Shape
from models_ml.exchange.splits import split_named
from trials.errors import InputError
from trials.sheets.numbers import read_numbers
from trials.sheets.table import read_table
from trials.sheets.writing import csv_bytes

TABLE = "damage.csv"
PLACE = ("x", "y", "width", "height")
NAME_FILES = (".yaml", ".yml", ".names", "classes.txt")
MAX_LINE = 2**18
MAX_LINES = 200_000
# Tracers overshoot the edge a little. Pixels, which some write by mistake, go far beyond it.
MAX_SHARE = 1.5

Damages = dict[tuple[object, ...], deque[str]]


def read(bundle: Bundle, found: Gathering) -> None:
    names, has_keypoints = _classes(bundle, found)
    texts = [path for path in bundle.ending(".txt") if not path.lower().endswith(NAME_FILES)]
    listings = [path for path in texts if _is_listing(path)]
    lines = (line for path in listings for line in _lines(bundle, path, found))
    listed = list(islice((x for x in lines if x.lower().endswith(SUFFIXES)), MAX_IMAGES + 1))
    if len(listed) > MAX_IMAGES:
        raise InputError(f"{bundle.name} lists more than the limit of {MAX_IMAGES:,} images.")
    paths = {_key(path): path for path in listed + bundle.photos()}
    texts = [path for path in texts if _is_labels(path) or _key(path) in paths]
    if len(labels := {_key(path): path for path in texts}) < len(texts):
        raise InputError(f"{bundle.name} holds more than one dataset. Give one at a time.")
    found.note(
        "Images with no file of labels, read as having no plants", len(paths.keys() - labels)
    )
    damages = _damages(bundle, found)
    for key in sorted(labels.keys() | paths.keys()):
        shapes, file = [], labels.get(key)
        for place, line in enumerate(_lines(bundle, file, found) if file else [], 1):
            if line:
                with found.at(f"{file}, line {place}"):
                    index, *values = map(number, line.split())
                    if index not in names:
                        raise InputError(f"Class {index:g} has no name.")
                    values = values[:4] if has_keypoints else values
                    scores = damages.get((*key, *(round(value, 6) for value in values)))
                    given = {DAMAGE: scores.popleft()} if scores else {}
                    shapes += _shape(names[index], values, given, found)
        with found.at(file or paths[key]):
            found.image(
                key[1] + PurePosixPath(paths.get(key, "x.jpg")).suffix, None, shapes, key[0]
            )
    found.note(f"Rows of {TABLE} left out, as their box is gone", sum(map(len, damages.values())))


def _shape(label: str, values: list[float], given: dict[str, str], found: Gathering) -> list[Shape]:
    if len(values) == 5:
        found.note("Lines with a sixth value, such as a confidence, which is not read")
        values = values[:4]
    if len(values) < 4 or len(values) % 2 or max(map(abs, values)) > MAX_SHARE:
        raise InputError("Expected a class, then x, y, width and height, or corners, from 0 to 1.")
    if len(values) > 4:
        return found.shape(label, pairs(values), (1, 1), given, "polygon or rotated box")
    x, y, w, h = values
    return found.shape(label, [(x - w / 2, y - h / 2), (x + w / 2, y + h / 2)], (1, 1), given)


def _classes(bundle: Bundle, found: Gathering) -> tuple[dict[float, str], bool]:
    """Their names by number, and whether lines go on with keypoints."""
    for path in bundle.ending(".yaml", ".yml"):
        with found.at(path):
            settings = parse_yaml(bundle.annotations(path), "It")
            if isinstance(settings, dict) and isinstance(
                names := settings.get("names"), dict | list
            ):
                items = names.items() if isinstance(names, dict) else enumerate(names)
                return {number(n): found.label(name) for n, name in items}, "kpt_shape" in settings
    for path in bundle.ending(".names", "classes.txt"):
        lines = list(_lines(bundle, path, found))
        with found.at(path):
            return {n: found.label(name) for n, name in enumerate(lines) if name}, False
    raise InputError(f"{bundle.name} has no data.yaml that gives the classes' names.")


def _lines(bundle: Bundle, path: str, found: Gathering) -> Iterator[str]:
    data = bundle.annotations(path)
    with found.at(path):
        if data.count(b"\n") + data.count(b"\r") > 2 * MAX_LINES:
            raise InputError(f"It has more than the limit of {MAX_LINES:,} lines.")
        try:
            lines = data.decode("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise InputError("Save it as UTF-8.") from None
        if max(map(len, lines), default=0) > MAX_LINE:
            raise InputError(f"A line is longer than the limit of {MAX_LINE:,} characters.")
    return map(str.strip, lines)


def _damages(bundle: Bundle, found: Gathering) -> Damages:
    damages: Damages = defaultdict(deque)
    for path in bundle.ending(TABLE):
        with found.at(path):
            table = read_table(io.BytesIO(bundle.annotations(path)), ["image", *PLACE, DAMAGE])
            columns = [read_numbers([r[c] for r in table.rows], table.separator) for c in PLACE]
            for row, *place in zip(table.rows, *columns, strict=True):
                key = *_key(row["image"].text), *(round(number(value), 6) for value in place)
                damages[key].append(row[DAMAGE].text)
    return damages


def _is_root(folder: str) -> bool:
    return folder in ("images", "labels") or (
        folder.startswith("obj_") and folder.endswith("_data")
    )


def _is_labels(path: str) -> bool:
    return any(_is_root(folder) and folder != "images" for folder in path.split("/")[:-1])


def _is_listing(path: str) -> bool:
    *folders, name = path.split("/")
    return not any(map(_is_root, folders)) and bool(split_named(name[:-4]))


def _key(path: str) -> tuple[str, str]:
    """The subset, and the name without its ending, which an image and its labels share."""
    *folders, name = PurePosixPath(text(path).replace("\\", "/") or "_").parts or ["_"]
    roots = [at for at, folder in enumerate(folders) if _is_root(folder)]
    subset = ""
    if roots:
        before, root, folders = folders[: roots[0]], folders[roots[0]], folders[roots[0] + 1 :]
        if root.startswith("obj_"):
            subset = root[4:-5]
        elif folders and split_named(folders[0]):
            subset = folders.pop(0)
        elif before and split_named(before[-1]):
            subset = before[-1]
    return subset, "/".join([*folders, PurePosixPath(name).stem])


def label_line(index: int, box: Iterable[float]) -> str:
    """From corners in shares of the image's sides."""
    return f"{index} {' '.join(f'{value:.6f}' for value in _place(box))}\n"


def _place(box: Iterable[float]) -> list[float]:
    x0, y0, x1, y1 = box
    return [round(value, 6) for value in ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0)]


def write(images: Sequence[LabelledImage], labels: Sequence[str], *, listed: bool) -> Files:
    """Without the images, they must be `listed` for a reader to know them."""
    ids = {name: index for index, name in enumerate(labels)}
    rows, listings = [], defaultdict(list)
    for image in images:
        listings[image.subset].append(f"./images/{image.path}\n")
        lines = []
        for shape in image.shapes:
            lines.append(label_line(ids[shape.label], shape.box))
            rows.append((f"images/{image.path}", *_place(shape.box), shape.damage))
        yield f"labels/{PurePosixPath(image.path).with_suffix('.txt')}", "".join(lines).encode()
    places = {split: f"{split}.txt" if listed else f"images/{split}" for split in sorted(listings)}
    settings = {**places, "names": dict(enumerate(labels))}
    yield "data.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode()
    if listed:
        yield from ((places[split], "".join(lines).encode()) for split, lines in listings.items())
    if any(row[-1] is not None for row in rows):
        yield TABLE, csv_bytes(("image", *PLACE, DAMAGE), rows)
