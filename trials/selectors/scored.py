"""All that a trial's statistics need, read in a fixed number of queries."""

import datetime as dt
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from statistics import fmean
from typing import TYPE_CHECKING

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Q

from trials.models import AnalysisChoice, AnalysisPlan, Assessment, Score, Trial
from trials.selectors.exclusions import counted
from trials.selectors.layout import UnitRow, with_treatments
from trials.variables import Kind

if TYPE_CHECKING:
    from trials.stats.columns import Plots

Values = dict[int, float]
"""By unit id."""
Cell = tuple[int, int, float]
"""A unit's id, a subsample and a value."""
Rater = tuple[int | None, str]
"""A user's id, and the name of an outside rater whose scores that user imported."""


@dataclass(frozen=True)
class ScoredTrial:
    """`assessments` are those in numbers. `cells` has the scores that stand, by assessment id."""

    trial: Trial
    plan: AnalysisPlan
    units: list[UnitRow]
    """By treatment, and then in field order."""
    assessments: list[Assessment]
    cells: dict[int, dict[Rater, list[Cell]]]
    _values: dict[int, Values] = field(default_factory=dict, repr=False)

    def control(self, among: Container[int] | None = None) -> str | None:
        """The first untreated control, or the first that has one of these units."""
        own = (u for u in self.units if u.treatment.is_control and (among is None or u.pk in among))
        return next((unit.treatment.name for unit in own), None)

    @cached_property
    def first_applied(self) -> dt.date:
        return self.trial.applications.earliest("name").date

    def is_treated(self, assessment: Assessment) -> bool:
        """One made on the day of application A is taken to come before it."""
        return assessment.date > self.first_applied

    def values(self, assessment: Assessment) -> Values:
        if assessment.pk not in self._values:
            self._values[assessment.pk] = averaged(chain(*self.cells[assessment.pk].values()))
        return self._values[assessment.pk]

    def plots(
        self, values: Mapping[int, float], before: Mapping[int, float] | None = None
    ) -> "Plots":
        """The units that have a value, by unit id."""
        import numpy as np

        ids, layout = self._layout
        given = {"value": values, "before": before}
        columns = {
            name: np.array([*map(own.get, ids)], float) for name, own in given.items() if own
        }
        plots = replace(layout, **columns)
        return plots.where(~np.isnan(plots.value))

    @cached_property
    def _layout(self) -> tuple[list[int], "Plots"]:
        from trials.stats.columns import Plots

        plots = Plots.from_columns(
            len(self.units),
            treatment=[unit.treatment.name for unit in self.units],
            levels=[tuple(unit.treatment.levels) for unit in self.units],
            unit=[unit.label for unit in self.units],
            block=[unit.block for unit in self.units],
            row=[str(unit.row) for unit in self.units],
            column=[str(unit.column) for unit in self.units],
        )
        return [unit.pk for unit in self.units], plots

    def course(self, assessment: Assessment) -> list[Assessment]:
        """The same thing, assessed in the same way, on each date that has values."""
        subject = subject_of(assessment)
        return [a for a in self.assessments if self.cells[a.pk] and subject_of(a) == subject]


def subject_of(assessment: Assessment) -> tuple[object, ...]:
    return assessment.variable_id, assessment.method, assessment.target, assessment.part


def averaged(cells: Iterable[Cell]) -> Values:
    """Over raters, and then over subsamples."""
    cells = list(cells)
    if len(single := {unit: value for unit, _, value in cells}) == len(cells):
        return single
    units: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for unit, subsample, value in cells:
        units[unit][subsample].append(value)
    return {unit: fmean([*map(fmean, own.values())]) for unit, own in units.items()}


def plan_of(trial: Trial) -> AnalysisPlan:
    return AnalysisPlan.objects.filter(trial=trial).first() or AnalysisPlan(trial=trial)


def choice_of(assessment: Assessment) -> AnalysisChoice:
    stored = getattr(assessment, "analysis_choice", None)
    return stored or AnalysisChoice(trial_id=assessment.trial_id, assessment_id=assessment.pk)


def scored_trials(trials: Sequence[Trial], only: Q | None = None) -> list[ScoredTrial]:
    """`only` narrows the assessments."""
    plans = {plan.trial_id: plan for plan in AnalysisPlan.objects.filter(trial__in=trials)}
    found = {
        t.pk: ScoredTrial(t, plans.get(t.pk) or AnalysisPlan(trial=t), [], [], {}) for t in trials
    }
    for unit in sorted(with_treatments(trials), key=lambda unit: unit.treatment.number):
        found[unit.trial.pk].units.append(unit)
    assessments = Assessment.objects.filter(
        only or Q(), trial__in=trials, variable__kind=Kind.NUMBER
    )
    cells: dict[int, dict[Rater, list[Cell]]] = {}
    for each in assessments.select_related("variable", "application", "analysis_choice", "planned"):
        found[each.trial_id].assessments.append(each)
        cells[each.pk] = found[each.trial_id].cells[each.pk] = defaultdict(list)
    scores = counted(Score.objects.filter(assessment__in=list(cells), value__isnull=False))
    # As arrays, which are read several times as quickly as rows.
    lines = scores.values_list("assessment", "rater", "outside_rater")
    columns = {f"{name}_list": ArrayAgg(name) for name in ("unit", "subsample", "value")}
    for assessment, rater, outsider, *own in lines.annotate(**columns):
        cells[assessment][None if outsider else rater, outsider] += zip(*own, strict=True)
    return list(found.values())


def scored_around(assessment: Assessment) -> ScoredTrial:
    """With the assessments that bear on this one: its other dates, by raters and by models."""
    alike = Q(variable=assessment.variable_id) | Q(variable__name=assessment.variable.name)
    if code := assessment.variable.code:
        alike |= Q(variable__code=code)
    return scored_trials([assessment.trial], alike)[0]
