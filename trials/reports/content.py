"""Everything that a report says, as plain values."""

import datetime as dt
from dataclasses import dataclass, field, replace

from trials.reports.findings import Column, Course, DoseSeries, Pairing
from trials.reports.sign_off import Exclusion, Version
from trials.stats.analysis import Analysis

Facts = tuple[tuple[str, str], ...]
Sections = tuple[tuple[str, Facts], ...]


@dataclass(frozen=True, kw_only=True)
class Treatment:
    """`name` is unique in the trial, and is the label that the analyses use."""

    number: int
    name: str
    is_control: bool = False
    is_reference: bool = False
    levels: tuple[str, ...] = ()
    products: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Application:
    name: str
    date: dt.date
    done: bool = False
    record: Sections = ()


@dataclass(frozen=True, kw_only=True)
class Deviation:
    kind: str
    date: dt.date
    description: str
    cause: str = ""
    impact: str = ""
    recorded_by: str = ""


@dataclass(frozen=True, kw_only=True)
class Attachment:
    name: str
    description: str
    sha256: str


@dataclass(frozen=True, kw_only=True)
class Unit:
    """A plot or pot. `row` and `column` are printed on the map as they are given."""

    label: str
    block: str | None
    row: int
    column: int
    treatment_number: int
    incomplete_block: str = ""


@dataclass(frozen=True, kw_only=True)
class Person:
    name: str
    roles: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Score:
    """A value or the reason there is none, from a rater or from a job and its reviewer."""

    id: str
    unit_label: str
    subsample: int = 1
    value: float | None
    text: str = ""
    missing_reason: str = ""
    note: str = ""
    rater: str = ""
    job: str = ""
    reviewer: str = ""
    photos: tuple[str, ...] = ()
    observed_at: dt.datetime
    superseded: bool = False
    supersedes: str | None = None
    correction_reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """One variable on one date.

    `unit` is the unit of measurement. `plot_values` maps a unit's label to the value that was
    analysed; a plot without one is absent or None. `no_analysis` says why `analysis` is None.
    """

    variable: str
    unit: str
    code: str = ""
    scale: str = ""
    description: str = ""
    subsamples: int = 1
    date: dt.date
    daa: int | None
    application: str = "A"
    target: str = ""
    part: str = ""
    timing: str = ""
    growth_stage: str = ""
    method: str
    analysis: Analysis | None = None
    no_analysis: str = ""
    doses: tuple[DoseSeries, ...] = ()
    pairings: tuple[Pairing, ...] = ()
    plot_values: dict[str, float | None] = field(default_factory=dict)
    method_notes: tuple[str, ...] = ()
    scores: tuple[Score, ...] = ()

    @property
    def quantity(self) -> str:
        name = f"{self.variable} ({self.unit})" if self.unit else self.variable
        return ", ".join(filter(None, (name, self.target, self.part, self.timing)))


@dataclass(frozen=True, kw_only=True)
class Report:
    """`design` is in words, and `caveat` what a reader must know of it.

    `rendered` marks a trial whose data are simulated. `versions` are all that were signed so far,
    and `logo` is a PNG.
    """

    title: str
    organisation: str
    objective: str = ""
    site: str = ""
    crop: str = ""
    target: str = ""
    design: str
    unit_kind: str = "plot"
    caveat: str = ""
    factors: tuple[str, ...] = ()
    plan: Facts = ()
    conditions: Sections = ()
    deviations: tuple[Deviation, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    applications: tuple[Application, ...] = ()
    treatments: tuple[Treatment, ...]
    units: tuple[Unit, ...]
    people: tuple[Person, ...] = ()
    generated: dt.date
    software_version: str
    audit_head: str
    audit_entries: int = 0
    rendered: bool = False
    assessments: tuple[Assessment, ...] = ()
    columns: tuple[Column, ...] = ()
    courses: tuple[Course, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    versions: tuple[Version, ...] = ()
    logo: bytes | None = None

    @property
    def signed(self) -> Version | None:
        """The version that this report is. None for a draft."""
        return next((each for each in self.versions if each.amendment is None), None)

    def excluded_from(self, assessment: int) -> dict[str, str]:
        """Each excluded plot's label, with the reason."""
        return {
            each.unit_label: each.made.reason
            for each in self.exclusions
            if each.undone is None and each.assessment in (None, assessment)
        }

    def treatments_by_unit(self) -> dict[str, Treatment]:
        numbered = {treatment.number: treatment for treatment in self.treatments}
        return {unit.label: numbered[unit.treatment_number] for unit in self.units}

    def analysis_in_order(self, analysis: Analysis) -> Analysis:
        """The analysis with its means in the order of the trial's treatment numbers."""
        numbers = {treatment.name: treatment.number for treatment in self.treatments}
        means = sorted(analysis.means, key=lambda mean: numbers.get(mean.treatment, 0))
        return replace(analysis, means=tuple(means))
