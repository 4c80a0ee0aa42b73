"""What the readers share: any outline becomes a box, and what is changed or left out is counted."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from models_ml.exchange.records import FORMATS, UNPRINTABLE, LabelledImage, Reading, Shape, Size
from trials.errors import InputError
from trials.sheets.numbers import numbers_in

MAX_IMAGES = 50_000
MAX_SHAPES = 200_000
MAX_LABELS = 1000
MAX_NAME = 1000
MAX_SIDE_PX = 1_000_000
# CVAT has no empty number, so -1 stands for one. The word is its empty choice.
UNSCORED = -1
NO_CHOICE = "__undefined__"
ROUNDING = 1e-3

Point = tuple[float, float]


class Gathering:
    def __init__(self, format: str, damage_attribute: str) -> None:
        self.format = format
        self.damage_attribute = damage_attribute.casefold()
        self._images: list[LabelledImage] = []
        self._labels: dict[str, None] = {}
        self._attributes: dict[str, None] = {}
        self._notes: Counter[str] = Counter()
        self._shapes = 0

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        """Whatever is amiss with the file's structure becomes one line that says where."""
        where, expected = UNPRINTABLE.sub(" ", where)[-300:], FORMATS[self.format]
        try:
            yield
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except KeyError as error:
            raise InputError(f"{where}: {str(error)[:40]} is missing.") from None
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError):
            raise InputError(f"{where}: this is not laid out as {expected}.") from None

    def note(self, what: str, count: int = 1) -> None:
        if count:
            self._notes[what] += count

    def leave_out(self, kind: str) -> None:
        known = re.fullmatch(r"[a-z]{1,20}", kind) and len(self._notes) < 50
        self.note(f"Left out, as no outline of a plant: {kind if known else 'other'}")

    def label(self, name: object) -> str:
        return _entered(self._labels, text(name) or "unlabelled", "labels")

    def shape(
        self,
        label: object,
        outline: Sequence[Point],
        size: Size,
        attributes: Mapping[str, Any],
        kind: str = "",
    ) -> list[Shape]:
        """The upright box around an outline in pixels, or nothing if it is empty."""
        self._shapes += 1
        if self._shapes > MAX_SHAPES:
            raise InputError(f"There are more than the limit of {MAX_SHAPES:,} shapes.")
        xs, ys = zip(*outline, strict=True)
        whole = [number(v) / side for v, side in zip(_extent(xs, ys), size * 2, strict=True)]
        x0, y0, x1, y1 = box = tuple(min(max(share, 0.0), 1.0) for share in whole)
        damage = self._damage(attributes)
        if x0 >= x1 or y0 >= y1:
            self.note("Left out, as empty or outside the image")
            return []
        if min(whole) < -ROUNDING or max(whole) > 1 + ROUNDING:
            self.note("Cut at the image's edge")
        if kind:
            self.note(f"Replaced by the upright box around it: {kind}")
        return [Shape(self.label(label), box, damage)]

    def image(self, name: object, size: Size | None, shapes: Iterable[Shape], subset: str) -> None:
        if len(self._images) == MAX_IMAGES:
            raise InputError(f"There are more than the limit of {MAX_IMAGES:,} images.")
        if not (path := text(name).replace("\\", "/")):
            raise InputError("The image has no name.")
        subset = "" if subset == "default" else text(subset)
        self._images.append(LabelledImage(path, size, tuple(shapes), subset))

    def reading(self) -> Reading:
        notes = tuple(f"{what} ({count:,})." for what, count in self._notes.items())
        labels, attributes = tuple(self._labels), tuple(self._attributes)
        return Reading(self.format, tuple(self._images), labels, attributes, notes)

    def _damage(self, attributes: Mapping[str, Any]) -> float | None:
        damage = None
        for key, value in attributes.items():
            if (
                _entered(self._attributes, text(key), "attributes").casefold()
                == self.damage_attribute
            ):
                damage = damage_of(value)
        return damage


def damage_of(value: object) -> float | None:
    if value is None or value == NO_CHOICE:
        return None
    written = "true or false" if isinstance(value, bool) else text(value)
    # No damage has a thousands separator, so a comma is the decimal mark.
    values, problems = numbers_in([written.replace(",", ".")], ",", ".")
    damage = next(iter(values.values()), None)
    if damage == UNSCORED:
        return None
    if problems or not 0 <= (damage or 0) <= 100:
        raise InputError(f"Damage is a number from 0 to 100, or empty, and not “{written[:40]}”.")
    return damage


def text(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError
    if len(str(value)) > MAX_NAME:
        raise InputError(f"A name or a value is longer than the limit of {MAX_NAME:,} characters.")
    return UNPRINTABLE.sub(" ", str(value)).strip()


def number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(value := float(value)):
        raise ValueError
    return float(value)


def size_of(width: Any, height: Any) -> Size:
    size = round(number(width)), round(number(height))
    if not 0 < min(size) <= max(size) <= MAX_SIDE_PX:
        raise InputError(f"An image cannot be {number(width):g} × {number(height):g} px.")
    return size


def pairs(values: Sequence[Any]) -> list[Point]:
    return [(number(x), number(y)) for x, y in zip(values[::2], values[1::2], strict=True)]


def rectangle(x: float, y: float, w: float, h: float, degrees: float, pivot: float) -> list[Point]:
    """Turned clockwise about its centre, if `pivot` is 0.5, or its first corner, if it is 0."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    arms = [((i - pivot) * w, (j - pivot) * h) for i in (0, 1) for j in (0, 1)]
    x, y = x + pivot * w, y + pivot * h
    return [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in arms]


def ellipse(x: float, y: float, rx: float, ry: float, degrees: float) -> list[Point]:
    """Two corners of the box that it touches."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    dx, dy = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
    return [(x - dx, y - dy), (x + dx, y + dy)]


def _extent(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, ...]:
    return min(xs), min(ys), max(xs), max(ys)


def _entered(known: dict[str, None], name: str, what: str) -> str:
    known[name] = None
    if len(known) > MAX_LABELS:
        raise InputError(f"There are more than the limit of {MAX_LABELS:,} {what}.")
    return name
