"""Scales: what a variable's scores may be, and the variables that most trials score."""

import datetime as dt
import math
import re
from dataclasses import dataclass
from enum import StrEnum

from trials.errors import InputError

LARGEST = 1e12
MAX_CHOICES = 200
MAX_TEXT = 500


class Kind(StrEnum):
    """Only a number is averaged and analysed. The other kinds are stored as a score's `text`."""

    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"


@dataclass(frozen=True)
class Scale:
    name: str
    unit: str = ""
    minimum: float | None = None
    maximum: float | None = None
    whole: bool = False
    code: str = ""
    kind: str = Kind.NUMBER
    step: float | None = None
    """Only multiples of it are allowed, counted from the minimum."""
    values: tuple[float, ...] = ()
    """If there are any, only these are allowed."""
    labels: tuple[str, ...] = ()
    """The name of each of `values`, which makes them classes; or the categories."""
    description: str = ""
    external_id: str = ""

    def check(self) -> None:
        """Refuse a scale that contradicts itself."""
        if problem := self._contradiction():
            raise InputError(problem)

    def _contradiction(self) -> str | None:
        numbers = [n for n in (self.minimum, self.maximum, self.step) if n is not None]
        numbers += self.values
        if not all(abs(number) <= LARGEST for number in numbers):
            return f"A scale's numbers must lie within ±{LARGEST:g}."
        if self.kind != Kind.NUMBER and (numbers or self.whole):
            return f"A {self.kind} has no range, step or values."
        if self.minimum is not None and self.maximum is not None and self.minimum >= self.maximum:
            return "The lowest value must be below the highest."
        if self.step is not None and self.step < 1 / LARGEST:
            return "Give a step above 0."
        if self.step and self.values:
            return "Give a step or listed values, not both."
        if max(len(self.values), len(self.labels)) > MAX_CHOICES:
            return f"A scale lists at most {MAX_CHOICES} values."
        if not all(0 < len(label) <= 100 for label in self.labels):
            return "Each class needs a name of up to 100 characters."
        names = {label.casefold() for label in self.labels}
        if len(set(self.values)) < len(self.values) or len(names) < len(self.labels):
            return "The scale lists a value or a class twice."
        if self.kind == Kind.CATEGORY:
            return None if self.labels else "List the categories."
        if self.labels and len(self.labels) != len(self.values):
            return "Name every listed value, or none."
        faults = filter(None, map(self.number_fault, self.values))
        return next((f"In the list, {fault}." for fault in faults), None)

    def number_fault(self, value: float) -> str | None:
        """Why the value is not on this scale."""
        low = -LARGEST if self.minimum is None else self.minimum
        high = LARGEST if self.maximum is None else self.maximum
        if self.kind != Kind.NUMBER:
            return f"{self.name} takes a {self.kind}, not a number"
        if math.isnan(value):
            return "the value is not a number"
        if value < low:
            return f"{value:g} is below the lowest value, {low:g}"
        if value > high:
            return f"{value:g} is above the highest value, {high:g}"
        if self.whole and value % 1:
            return f"{value:g} is not a whole number"
        if self.values and value not in self.values:
            return f"{value:g} is not one of {', '.join(f'{v:g}' for v in self.values)}"
        if self.step and abs(math.remainder((value - (self.minimum or 0)) / self.step, 1)) > 1e-6:
            return f"{value:g} is not on the scale's steps of {self.step:g}"
        return None

    def text_fault(self, text: str) -> str | None:
        if self.kind == Kind.NUMBER:
            return f"{self.name} takes a number, not text"
        if self.kind == Kind.CATEGORY and text not in self.labels:
            return f"“{text[:40]}” is not one of {', '.join(self.labels)}"
        if self.kind == Kind.DATE and not _is_iso_date(text):
            return f"“{text[:40]}” is not a date written like 2026-09-30"
        return None


def values_and_labels(lines: list[str]) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """Of lines such as “13” or “1 = Healthy”."""
    if len(lines) == 1:
        lines = re.split(r"\s*(?:;|,\s)\s*", lines[0])
    values: list[float] = []
    labels: list[str] = []
    for line in lines:
        if not (found := re.fullmatch(r"(-?\d+(?:[.,]\d+)?)(?:(?:\s*[=:]\s*|\s+)(.+))?", line)):
            raise InputError(f"Write “{line[:40]}” as a number, or like “1 = Healthy”.")
        values.append(float(found[1].replace(",", ".")))
        labels += filter(None, [found[2]])
    if len(values) < 2:
        raise InputError("List at least two values, one on each line.")
    return tuple(values), tuple(labels)


def _is_iso_date(text: str) -> bool:
    try:
        return dt.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


DAMAGE = Scale("Insect damage", "%", 0, 100, code="DAMINS")
STAND = Scale("Stand count", "plants per photo", 0, code="COUPLA")
ALL_SPECIES = Scale("Count of all plants", "plants per photo", 0)
DENSITY = Scale("Plant density", "plants per m²", 0, code="COUPLA")
ALL_SPECIES_DENSITY = Scale("Density of all plants", "plants per m²", 0)
QUARTERS = {0: "None", 13: "Up to 25 %", 38: "26–50 %", 63: "51–75 %", 88: "Over 75 %"}


def _in_classes(name: str, code: str) -> Scale:
    values, labels = tuple(QUARTERS), tuple(QUARTERS.values())
    return Scale(f"{name} in classes", "%", code=code, values=values, labels=labels)


COMMON = {
    "damage": DAMAGE,
    "damage_classes": _in_classes("Insect damage", "DAMINS"),
    "phytotoxicity": Scale("Phytotoxicity", "%", 0, 100, code="PHYGEN"),
    "phytotoxicity_classes": _in_classes("Phytotoxicity", "PHYGEN"),
    "control": Scale("Control", "%", 0, 100, code="CONTRO"),
    "severity": Scale("Pest severity", "%", 0, 100, code="PESSEV"),
    "incidence": Scale("Pest incidence", "%", 0, 100, code="PESINC"),
    "count": Scale("Plant count", "plants", 0, whole=True, code="COUPLA"),
}
