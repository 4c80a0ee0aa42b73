"""What a file says, whichever tool wrote it."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from trials.design.treatments import Dose, tidy
from trials.errors import InputError
from trials.variables import Scale

MAX_SCORES = 200_000
MAX_VARIABLES = 500
MISSING_IN_FILE = "Marked as missing in the file"


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user says where the file does not. `columns` maps a heading to its role."""

    sheet: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None


class Problem(NamedTuple):
    """`row` is as a spreadsheet numbers it, or 0 if the whole file is meant."""

    row: int
    message: str
    column: str = ""

    def __str__(self) -> str:
        places = (
            f"row {self.row}" if self.row else "",
            self.column and f"column {self.column[:60]!r}",
        )
        place = ", ".join(filter(None, places))
        return f"{place[0].upper()}{place[1:]}: {self.message}" if place else self.message


def refusal(problems: Sequence[Problem]) -> InputError:
    more = f" ({len(problems) - 1:,} more errors follow.)" if len(problems) > 1 else ""
    return InputError(f"{problems[0]}{more}")


class Part(NamedTuple):
    """One trial at one site. A file may hold several."""

    trial: str = ""
    site: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, self))


@dataclass(frozen=True, kw_only=True)
class Facts:
    """About a part as a whole."""

    title: str = ""
    crop: str = ""
    objective: str = ""
    design: str = ""
    simulated: bool = False
    planting_date: dt.date | None = None
    harvest_date: dt.date | None = None
    application_date: dt.date | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Unit:
    """A plot, or with `sample_id` a plant or sub-plot of it. `plot_id` is another tool's."""

    line: int
    part: Part
    plot: str = ""
    plot_id: str = ""
    sample_id: str = ""
    subsample: int | None = None
    block: str = ""
    replicate: str = ""
    incomplete_block: str = ""
    row: int | None = None
    column: int | None = None
    treatment: str = ""
    treatment_number: int | None = None
    levels: tuple[str, ...] = ()
    control: bool = False
    reference: bool = False

    @property
    def id(self) -> str:
        return self.sample_id or self.plot_id or self.plot


@dataclass(frozen=True, kw_only=True, eq=False)
class Variable:
    """What is scored, and as much as the file says of the assessment.

    `key` is unique in the file. `column_id` is the assessment's id in ARM, `number` its number
    in our report, and `format` Field Book's word for the scale.
    """

    scale: Scale
    key: str = ""
    date: dt.date | None = None
    method: str = ""
    target: str = ""
    part: str = ""
    timing: str = ""
    application: str = ""
    column_id: str = ""
    number: int | None = None
    subsamples: int = 1
    growth_stage: str = ""
    rater: str = ""
    format: str = ""
    default: str = ""

    @property
    def title(self) -> str:
        return ", ".join(
            filter(None, (_with_unit(self.scale), self.target, self.part, self.timing))
        )

    def is_titled(self, title: str) -> bool:
        """Whatever the spacing and the commas, which reading a heading does not keep."""
        return _squeezed(self.title) == _squeezed(title)

    def likeness(self, scale: Scale) -> int:
        """How surely a trial's scale is this variable; 0 if it is not."""
        own = self.scale
        if own.external_id and scale.external_id:
            return 4 * (folded(own.external_id) == folded(scale.external_id))
        if _squeezed(_with_unit(own)) == _squeezed(_with_unit(scale)):
            return 3
        if own.unit and folded(own.unit) != folded(scale.unit):
            return 0
        if folded(own.name) == folded(scale.name):
            return 2
        return int(folded(own.code or own.name) == folded(scale.code))

    def scale_among(self, scales: Iterable[Scale]) -> Scale | None:
        best = max(scales, key=self.likeness, default=None)
        return best if best and self.likeness(best) else None


class Score(NamedTuple):
    """A number, a text, or the reason why it is missing. With none of them, an empty cell."""

    line: int
    unit: Unit
    variable: Variable
    value: float | None = None
    text: str = ""
    missing_reason: str = ""
    subsample: int | None = None
    date: dt.date | None = None
    observed_at: dt.datetime | None = None
    rater: str = ""
    note: str = ""
    growth_stage: str = ""
    daa: int | None = None
    id: str = ""

    @property
    def is_empty(self) -> bool:
        return self.value is None and not self.text and not self.missing_reason


@dataclass(frozen=True)
class Column:
    heading: str
    role: str
    example: str


@dataclass(frozen=True)
class Treatment:
    number: int
    name: str
    control: bool
    products: tuple[Dose, ...]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """With `errors`, the rest is what could be read in spite of them.

    Only an export has `exclusions`: each unit's reasons by variable, with None for all of them.
    """

    format: str
    sheet: str = ""
    other_sheets: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    factors: tuple[str, ...] = ()
    parts: Mapping[Part, Facts] = field(default_factory=dict)
    treatments: tuple[Treatment, ...] = ()
    units: tuple[Unit, ...] = ()
    variables: tuple[Variable, ...] = ()
    scores: tuple[Score, ...] = ()
    notes: tuple[tuple[Unit, str], ...] = ()
    exclusions: Mapping[Unit, Mapping[Variable | None, str]] = field(default_factory=dict)
    warnings: tuple[Problem, ...] = ()
    errors: tuple[Problem, ...] = ()

    def only(self, part: Part) -> Self:
        return replace(
            self,
            parts={part: self.parts[part]},
            units=tuple(unit for unit in self.units if unit.part == part),
            scores=tuple(score for score in self.scores if score.unit.part == part),
            notes=tuple(note for note in self.notes if note[0].part == part),
        )

    def plots(self) -> list[Unit]:
        """The first unit of each plot."""
        first: dict[tuple[Part, str], Unit] = {}
        for unit in self.units:
            first.setdefault((unit.part, unit.plot_id or unit.plot), unit)
        return list(first.values())


def folded(text: str) -> str:
    return tidy(text.replace("_", " ")).casefold()


def _with_unit(scale: Scale) -> str:
    return f"{scale.name} ({scale.unit})" if scale.unit else scale.name


def _squeezed(text: str) -> str:
    return folded(text).replace(" ", "").replace(",", "")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"The file has more than {limit:,} {things}, which is the limit.")
