"""A trial analysed together with the others from its protocol."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from django.db.models import Q

from trials.access import RIGHTS, require
from trials.errors import InputError
from trials.models import Assessment, Component, Membership, Trial, User
from trials.reports.findings import Column
from trials.selectors.analysis import Results, settings_of
from trials.selectors.findings import column_of
from trials.selectors.scored import ScoredTrial, scored_trials
from trials.stats.plots import Observation

Occasion = tuple[str, str, str, tuple[object, ...]]
"""The day, the title, the method and the scale's range."""
Members = Sequence[tuple[ScoredTrial, Assessment]]
Mixtures = dict[int, set[tuple[object, ...]]]
"""By treatment id, what was applied."""


@dataclass(frozen=True)
class Series:
    """`columns` has each of the first trial's assessments that another trial has scored too."""

    trials: tuple[Trial, ...]
    treatments: dict[int, str]
    columns: tuple[Column, ...]


def sibling_trials(user: User, trial: Trial) -> list[Trial]:
    """Those whose treatments the user may see. Simulated and real ones are never pooled.

    A protocol can be rewritten, so having come from it does not make two trials alike.
    """
    if trial.protocol_id is None:
        return []
    unblinded = Membership.objects.filter(user=user, role__in=RIGHTS["see_treatments"])
    alike = Trial.objects.filter(
        protocol=trial.protocol_id,
        rendered=trial.rendered,
        crop=trial.crop,
        unit_kind=trial.unit_kind,
    )
    return list(alike.filter(pk__in=unblinded.values("trial")).exclude(pk=trial.pk).order_by("pk"))


def series_of(user: User, trial: Trial) -> Series:
    """With this trial's settings."""
    require(user, trial, "see_treatments")
    trials = (trial, *sibling_trials(user, trial))
    own, *others = scored_trials(trials, None if trials[1:] else Q(pk__in=[]))
    own_occasions, *by_occasion = map(_by_occasion, (own, *others))
    mixtures = _mixtures(trials)
    columns: list[Column] = []
    for assessment in (each for each in own.assessments if own.cells[each.pk]):
        key = _occasion(assessment)
        members = [(own, assessment)]
        for scored, known in zip(others, by_occasion, strict=True):
            alike = known.get(key, [])
            if len(alike) > 1 or len(own_occasions[key]) > 1:
                # Twins differ only in the column that another tool gave them.
                alike = [each for each in alike if each.external_id == assessment.external_id]
            members += [(scored, each) for each in alike[:1]]
        if len(members) > 1:
            column = column_of(assessment, f"S{len(columns) + 1}", _joined(members, mixtures))
            date = f"{len(members)} trials"
            columns.append(replace(column, date=date, growth_stage="", days_after=key[0]))
    treatments = {unit.treatment.number: unit.treatment.name for unit in own.units}
    return Series(trials, treatments, tuple(columns))


def _mixtures(trials: Sequence[Trial]) -> Mixtures:
    found: Mixtures = defaultdict(set)
    for each in Component.objects.filter(trial__in=trials):
        applied = each.product.casefold(), each.rate, each.rate_unit, each.timings
        found[each.treatment_id].add(applied)
    return found


def _by_occasion(scored: ScoredTrial) -> dict[Occasion, list[Assessment]]:
    found = defaultdict(list)
    for each in scored.assessments:
        if scored.cells[each.pk]:
            found[_occasion(each)].append(each)
    return found


def _occasion(assessment: Assessment) -> Occasion:
    """The planned day counts, since weather moves the real one."""
    from trials.reports.figures import days_after

    planned = getattr(assessment, "planned", None)
    when = days_after(
        planned.days_after if planned else assessment.daa, assessment.application.name
    )
    scale = assessment.variable.scale
    return when, assessment.title, assessment.method, (scale.minimum, scale.maximum, scale.values)


def _unlike(members: Members, mixtures: Mixtures) -> list[str]:
    """The names that stand for other products or rates in another trial, where those are known."""
    applied = defaultdict(set)
    for scored, _ in members:
        for unit in scored.units:
            if mixture := mixtures.get(unit.treatment_id):
                applied[unit.treatment.name].add(frozenset(mixture))
    return [name for name, kinds in applied.items() if len(kinds) > 1]


def _joined(members: Members, mixtures: Mixtures) -> Results:
    from trials.stats.analysis import analyse

    own, assessment = members[0]
    models = {scored.trial.kind.model for scored, _ in members}
    if models not in ({"rcb"}, {"crd"}):
        return Results(
            {}, None, "A series needs trials that are all in blocks, or all completely randomised."
        )
    plots = [
        Observation(
            u.treatment.name, values[u.pk], u.block, trial=str(scored.trial.pk), unit=u.label
        )
        for scored, each in members
        for values in [scored.values(each)]
        for u in scored.units
        if u.pk in values
    ]
    places: dict[str, set[str | None]] = {}
    for plot in plots:
        places.setdefault(plot.treatment, set()).add(plot.trial)
    partial = [name for name, trials in places.items() if len(trials) < len(members)]
    unlike = _unlike(members, mixtures)
    left_out = {*partial, *unlike}
    lost = {u.pk for u in own.units if u.treatment.name in left_out}
    values = {pk: v for pk, v in own.values(assessment).items() if pk not in lost}
    settings, notes = settings_of(own, assessment, values)
    if settings.efficacy == "henderson-tilton":
        settings = replace(settings, efficacy=None)
    if partial:
        notes.append(f"Left out for lacking values in some trial: {'; '.join(partial)}.")
    if unlike:
        notes.append(f"Left out for other products or rates in some trial: {'; '.join(unlike)}.")
    try:
        common = (plot for plot in plots if plot.treatment not in left_out)
        analysis = analyse(common, models.pop(), **asdict(settings))
    except InputError as error:
        return Results({}, None, " ".join([str(error), *notes]))
    return Results({}, replace(analysis, note=" ".join(notes) or None, suspects=()))
