"""The days on which pots were measured, and what a model's scores rest on. This only reads."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db.models import Q, QuerySet

from imaging.models import PhotoSet, Survey
from imaging.selectors.measured import (
    Measured,
    added_since,
    best_of,
    hash_of,
    measured_in,
    sets_in_use,
)
from trials.errors import InputError
from trials.models import Assessment, Trial
from trials.selectors.exclusions import excluded_units
from trials.selectors.scores import values_by_assessment
from trials.variables import COMMON

if TYPE_CHECKING:
    from models_ml.phygen.rows import Row

PHYTOTOXICITY = COMMON["phytotoxicity"]
MEASUREMENTS = "the masks or measurements"
PARTS = {
    "measurements": MEASUREMENTS,
    "scores": "the visual scores",
    "controls": "the trial's plan",
}

Basis = dict[str, Any]


@dataclass(frozen=True)
class PotDay:
    """One day's measurements of one kind."""

    kind: str
    pots: tuple[Measured, ...]
    observed: dict[int, float]
    """The raters' phytotoxicity on that day, by unit id."""
    excluded: Collection[int] = ()
    """The ids of the units that are excluded from the whole trial."""

    @property
    def day(self) -> Survey | PhotoSet:
        return self.pots[0].day

    @property
    def date(self) -> dt.date:
        return self.day.date

    @property
    def rated(self) -> int:
        return sum(pot.unit.id in self.observed for pot in self.pots)

    @property
    def changes(self) -> list[str]:
        return list(dict.fromkeys(change for pot in self.pots for change in pot.changes))

    def is_control(self, pot: Measured) -> bool:
        """Other pots are compared with the controls, so an excluded one is none."""
        return pot.unit.treatment.is_control and pot.unit.id not in self.excluded

    def rows(self, *, scored: bool) -> list["Row"]:
        from models_ml.phygen.rows import Row

        return [
            Row(
                pot=pot.unit.label,
                daa=pot.daa,
                predictors=pot.predictors,
                score=self.observed.get(pot.unit.id) if scored else None,
                control=self.is_control(pot),
            )
            for pot in self.pots
        ]


def phytotoxicity_assessments(trial: Trial) -> QuerySet[Assessment]:
    """A spreadsheet's column has a name, but no code."""
    named = Q(variable__code="", variable__name__iexact=PHYTOTOXICITY.name)
    return trial.assessments.filter(Q(variable__code=PHYTOTOXICITY.code) | named)


def visual_scores(trial: Trial) -> dict[dt.date, dict[int, float]]:
    """In per cent. Of several on a day: one with the code, of whole plants, and added first."""
    visual = (
        phytotoxicity_assessments(trial)
        .filter(method=Assessment.Method.VISUAL, variable__unit=PHYTOTOXICITY.unit)
        .select_related("variable")
    )
    by_date: dict[dt.date, dict[int, float]] = {}
    values = values_by_assessment(visual)
    for assessment in sorted(visual, key=_preference):
        by_date[assessment.date] = by_date.get(assessment.date) or values[assessment.pk]
    return by_date


def _preference(assessment: Assessment) -> tuple[bool, bool, int]:
    return not assessment.variable.code, bool(assessment.part), assessment.pk


def measured_days(trial: Trial, pots: Iterable[Measured] | None = None) -> list[PotDay]:
    """By date. A day that was both surveyed and photographed pot by pot is there twice.

    `pots` are those of the sets in use, if they have been read already.
    """
    by_values, groups = defaultdict(list), defaultdict(list)
    for pot in measured_in(sets_in_use(trial)) if pots is None else pots:
        by_values[pot.values].append(pot)
    for own in by_values.values():
        for pot in best_of(own):
            groups[pot.date, pot.kind].append(pot)
    observed = visual_scores(trial) if groups else {}
    excluded = excluded_units(trial) if groups else set()
    return [
        PotDay(kind, tuple(pots), observed.get(date, {}), excluded)
        for (date, kind), pots in sorted(groups.items())
    ]


def chosen_days(days: Sequence[PotDay], kind: str, dates: Collection[dt.date]) -> list[PotDay]:
    """Those of the kind on the dates, which must all be there and be fresh."""
    chosen = [day for day in days if day.kind == kind and day.date in dates]
    for date in sorted(set(dates) - {day.date for day in chosen}):
        if others := [day.kind for day in days if day.date == date]:
            raise InputError(
                f"The model is for {kind}, but the pots of {date} were measured as {others[0]}."
            )
        raise InputError(f"No pots were measured on {date}.")
    for day in chosen:
        if day.changes:
            raise InputError(
                f"Measure the pots of {day.date} again first. Changed: {', '.join(day.changes)}."
            )
        sets = {pot.among for pot in day.pots}
        added = {plot for plots in added_since(sets).values() for plot in plots}
        if added := added - {pot.unit.label for pot in day.pots}:
            raise InputError(
                f"Measure the pots of {day.date} again first. Pot {min(added)} was added since."
            )
    return chosen


def basis_of(days: Sequence[PotDay], kind: str, rated: Collection[str] = ()) -> Basis:
    """What a model's scores for these days rest on, with the visual scores of the `rated` dates.

    It covers whole days. Every pot is compared with the day's controls, so a finer rule would tell
    a reviewer which masks are theirs.
    """
    pots = [pot for day in days for pot in day.pots]
    scores = [
        [day.observed.get(pot.unit.id) for pot in day.pots]
        for day in days
        if str(day.date) in rated
    ]
    return {
        "kind": kind,
        "dates": [str(day.date) for day in days],
        "pots": [len(day.pots) for day in days],
        "rated": list(rated),
        "measurements": hash_of([(pot.id, pot.changes) for pot in pots]),
        "scores": hash_of(scores),
        "controls": hash_of([(pot.daa, day.is_control(pot)) for day in days for pot in day.pots]),
    }


def changes_under(basis: Basis, days: Sequence[PotDay]) -> list[str]:
    """In words, what is no longer as it was. With any, what rests on the basis is stale."""
    kind = basis["kind"]
    same = [day for day in days if day.kind == kind and str(day.date) in basis["dates"]]
    now = basis_of(same, kind, basis["rated"])
    if (now["dates"], now["pots"]) != (basis["dates"], basis["pots"]):
        return [MEASUREMENTS]
    return [words for part, words in PARTS.items() if now[part] != basis[part]]
