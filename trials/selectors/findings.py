"""A trial's statistics across assessments, rates and dates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from trials.access import require
from trials.errors import InputError
from trials.models import Assessment, Trial, User
from trials.reports.findings import Column, Course, DoseSeries, Pairing
from trials.selectors.agreement import pairings, rater_names
from trials.selectors.analysis import Results, analysed, results_in, settings_of
from trials.selectors.scored import ScoredTrial, scored_around, scored_trials, subject_of

Rates = dict[tuple[str, str], dict[int, float]]
"""By product and unit of rate, each treatment's id with its rate."""


@dataclass(frozen=True)
class Findings:
    """`results` are by assessment id. `columns` end with the areas under the `courses`."""

    scored: ScoredTrial
    results: dict[int, Results]
    columns: tuple[Column, ...]
    courses: tuple[Course, ...]

    @cached_property
    def treatments(self) -> dict[int, str]:
        return {unit.treatment.number: unit.treatment.name for unit in self.scored.units}


@dataclass(frozen=True)
class Extras:
    """What an assessment has beside its analysis."""

    doses: tuple[DoseSeries, ...] = ()
    pairings: tuple[Pairing, ...] = ()


def findings_of(user: User, trial: Trial) -> Findings:
    require(user, trial, "see_treatments")
    [scored] = scored_trials([trial])
    every = list(trial.assessments.select_related("variable"))
    names = {each.pk: f"A{number}" for number, each in enumerate(every, 1)}
    results = {a.pk: results_in(scored, a) for a in every}
    columns = {
        each.pk: column_of(each, names[each.pk], results[each.pk])
        for each in scored.assessments
        if results[each.pk].values
    }
    courses = tuple(_courses(scored, columns))
    return Findings(scored, results, (*columns.values(), *(c.area for c in courses)), courses)


def details_of(user: User, assessment: Assessment) -> tuple[Results, Extras]:
    require(user, assessment.trial, "see_treatments")
    return details_in(scored_around(assessment), assessment)


def details_in(scored: ScoredTrial, assessment: Assessment) -> tuple[Results, Extras]:
    extras = extras_in(scored, assessment.pk).get(assessment.pk, Extras())
    return results_in(scored, assessment), extras


def extras_in(scored: ScoredTrial, only: int | None = None) -> dict[int, Extras]:
    """By assessment id."""
    rates, names = _rates(scored.trial), rater_names(scored)
    return {
        each.pk: Extras(tuple(_doses(scored, each, rates)), tuple(pairings(scored, each, names)))
        for each in scored.assessments
        if only in (None, each.pk)
    }


def column_of(assessment: Assessment, name: str, results: Results) -> Column:
    from trials.reports.figures import days_after

    return Column(
        name=name,
        assessment=assessment.pk,
        variable=", ".join(
            filter(None, (assessment.variable.name, assessment.target, assessment.part))
        ),
        unit=assessment.variable.unit,
        date=assessment.date.isoformat(),
        days_after=days_after(assessment.daa, assessment.application.name),
        growth_stage=assessment.growth_stage,
        method=assessment.method,
        analysis=results.analysis,
        no_analysis=results.no_analysis,
    )


def _courses(scored: ScoredTrial, columns: Mapping[int, Column]) -> Iterator[Course]:
    """Two assessments of one thing on one day leave no single curve, and so no course."""
    subjects = defaultdict(list)
    for each in scored.assessments:
        if each.pk in columns:
            subjects[subject_of(each)].append(each)
    courses = [own for own in subjects.values() if 1 < len(own) == len({a.date for a in own})]
    for number, own in enumerate(courses, 1):
        days = tuple((each.date - scored.first_applied).days for each in own)
        results, last = _area(scored, dict(zip(days, own, strict=True))), columns[own[-1].pk]
        area = Column(
            name=f"C{number}",
            variable=f"{last.variable}, area under the curve",
            unit=f"{last.unit or 'score'} × days",
            date=f"{own[0].date} to {own[-1].date}",
            days_after=f"{days[0]} to {days[-1]} DAA",
            method=last.method,
            analysis=results.analysis,
            no_analysis=results.no_analysis,
        )
        title = f"{last.variable} ({last.unit})" if last.unit else last.variable
        yield Course(f"{title}, {last.method}", days, tuple(columns[a.pk] for a in own), area)


def _area(scored: ScoredTrial, by_day: Mapping[int, Assessment]) -> Results:
    """It takes the last date's settings, but for those that cannot suit an area."""
    from trials.stats.progress import areas_under, left_out

    curves = {float(day): scored.values(each) for day, each in by_day.items()}
    try:
        values = areas_under(curves)
    except InputError as error:
        return Results({}, None, str(error))
    settings, notes = settings_of(scored, by_day[max(by_day)], values)
    notes += left_out(len(set().union(*curves.values())) - len(values))
    if (before := -min(by_day)) > 0:
        days = f"{before} day{'s' * (before > 1)}"
        notes.append(f"The area includes {days} before application A, so it understates efficacy.")
    if settings.transform == "arcsine":
        settings = replace(settings, transform="none")
    if settings.efficacy == "henderson-tilton":
        settings = replace(settings, efficacy=None)
    return analysed(scored, values, settings, notes)


def _rates(trial: Trial) -> Rates:
    """Of treatments that differ in nothing but the rate of their one product."""
    series: dict[tuple[str, str, str, str], dict[int, float]] = defaultdict(dict)
    controls = {}
    for treatment in trial.treatments.prefetch_related("components"):
        products = list(treatment.components.all())
        if treatment.is_control:
            controls[treatment.pk] = 0.0
        elif len(products) == 1 and (each := products[0]).rate is not None:
            key = each.product, each.formulation, each.timings, each.rate_unit
            series[key][treatment.pk] = each.rate
    return {
        (f"{product} {formulation}".strip() + f" at {', '.join(timings)}", unit): controls | own
        for (product, formulation, timings, unit), own in series.items()
        # A rate that occurs twice means a second factor, which one curve would hide.
        if len(set(own.values())) == len(own)
    }


def _doses(scored: ScoredTrial, assessment: Assessment, rates: Rates) -> Iterator[DoseSeries]:
    from trials.stats.dose_response import fit_curve

    values = scored.values(assessment) if rates and scored.is_treated(assessment) else {}
    for (product, rate_unit), own in rates.items():
        units = (u for u in scored.units if u.pk in values and u.treatment_id in own)
        points = tuple((own[unit.treatment_id], values[unit.pk]) for unit in units)
        # Most products have too few rates for a curve, which needs no remark.
        with suppress(InputError):
            yield DoseSeries(product, rate_unit, points, fit_curve(points))
