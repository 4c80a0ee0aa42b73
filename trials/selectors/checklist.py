"""What a trial's own records still lack, by the contents that EPPO PP 1/181 asks of a report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Model

from trials.access import RIGHTS
from trials.models import Assessment, Job, Membership, Trial, User
from trials.models.scores import UNDONE
from trials.selectors.exclusions import standing
from trials.selectors.records import conditions_of
from trials.wording import listed

APPLICATION_DETAILS = {
    "growth_stage": "crop stage",
    "equipment": "equipment",
    "air_temperature_c": "air temperature",
    "humidity_percent": "humidity",
    "wind_m_s": "wind speed",
}


@dataclass(frozen=True)
class Gap:
    text: str
    about: Model | None = None
    """The record on whose page it is mended."""
    blocks: bool = False
    """Nobody can sign until it is mended. Other gaps can be signed for, with a remark."""


@dataclass(frozen=True)
class Check:
    topic: str
    gaps: tuple[Gap, ...]


def record_checks(trial: Trial) -> list[Check]:
    assessments = list(trial.assessments.select_related("variable"))
    topics = {
        "Objective and site": _described(trial),
        "Crop and conditions": _conditions(trial),
        "Products and doses": _products(trial),
        "Applications and weather": _applications(trial),
        "Design": _design(trial),
        "Dates and growth stages": _stages(assessments),
        "Scores": _scores(trial, assessments),
        "Deviations": _deviations(trial),
        "Blind work": _unblinded(trial),
        "Jobs": _jobs(trial),
    }
    return [Check(topic, tuple(gaps)) for topic, gaps in topics.items()]


def _empty(record: Model, names: dict[str, str]) -> list[str]:
    return [words for name, words in names.items() if getattr(record, name) in (None, "")]


def _described(trial: Trial) -> Iterator[Gap]:
    if empty := _empty(trial, {"objective": "objective", "site": "site"}):
        yield Gap(f"Not recorded: {listed(empty)}.", trial)


def _conditions(trial: Trial) -> Iterator[Gap]:
    conditions = conditions_of(trial)
    wanted = {"variety": "variety", "sowing_date": "sowing date", "soil_texture": "soil"}
    if empty := _empty(conditions, wanted):
        yield Gap(f"Not recorded: {listed(empty)}.", conditions)


def _products(trial: Trial) -> Iterator[Gap]:
    undosed = trial.treatments.filter(is_control=False, components__rate=None).distinct()
    if treatments := list(undosed):
        names = [f"“{treatment}”" for treatment in treatments]
        yield Gap(f"No product and rate for: {listed(names)}.", treatments[0])


def _applications(trial: Trial) -> Iterator[Gap]:
    for application in trial.applications.all():
        empty = _empty(application, APPLICATION_DETAILS)
        if trial.unit_kind == Trial.UnitKind.POT:
            empty = [words for words in empty if words != APPLICATION_DETAILS["wind_m_s"]]
        if not application.done:
            yield Gap(f"Application {application} is not recorded as made.", application)
        elif empty:
            yield Gap(f"Application {application} lacks: {listed(empty)}.", application)


def _design(trial: Trial) -> Iterator[Gap]:
    if not trial.treatments.filter(is_control=True).exists():
        yield Gap("No treatment is marked as the untreated control.", trial)
    if trial.unit_kind == Trial.UnitKind.PLOT and not (trial.plot_width_m and trial.plot_length_m):
        yield Gap("The plot size is not recorded.", trial)


def _stages(assessments: list[Assessment]) -> Iterator[Gap]:
    days = {each.date: each for each in reversed(assessments) if not each.growth_stage}
    for date, assessment in sorted(days.items()):
        yield Gap(f"An assessment of {date} has no growth stage.", assessment)


def _scores(trial: Trial, assessments: list[Assessment]) -> Iterator[Gap]:
    """A score that says why it is missing fills its cell, and an excluded plot needs none."""
    given = standing(trial.scores.exclude(missing_reason=UNDONE))
    rows = given.values_list("assessment").annotate(
        units=ArrayAgg("unit"), subsamples=ArrayAgg("subsample")
    )
    filled = {
        assessment: Counter(unit for unit, _ in set(zip(units, subsamples, strict=True)))
        for assessment, units, subsamples in rows
    }
    if not filled:
        yield Gap("The trial has no scores.", blocks=True)
        return
    excluded = set(trial.exclusions.filter(undone_at=None).values_list("assessment", "unit"))
    units = list(trial.units.values_list("pk", "label"))
    for each in assessments:
        counts = filled.get(each.pk, Counter())
        unscored = [
            label
            for unit, label in units
            if counts.get(unit, 0) < each.subsamples
            and excluded.isdisjoint({(None, unit), (each.pk, unit)})
        ]
        if unscored:
            state = "not scored" if each.subsamples == 1 else "not scored in full"
            which = "all plots" if len(unscored) == len(units) else listed(unscored)
            yield Gap(f"{each} ({each.method}), {state}: {which}.", each)


def _deviations(trial: Trial) -> Iterator[Gap]:
    for deviation in trial.deviations.filter(impact=""):
        yield Gap(f"The {deviation} does not give its effect on the results.", deviation)


def _unblinded(trial: Trial) -> Iterator[Gap]:
    """After an amendment, those who saw the signed results can score again."""
    first = trial.signatures.first()
    if first is None:
        return
    # The trail remembers a role that has been taken away again.
    roles = trial.audit.filter(
        table_name=Membership._meta.db_table, after__role__in=RIGHTS["see_treatments"]
    )
    since = dict(roles.reverse().values_list("after__user_id", "at"))
    later = trial.scores.filter(recorded_at__gt=first.signed_at, outside_rater="")
    knowing = {
        person
        for *people, at in later.values_list("rater", "reviewer", "recorded_at")
        for person in people
        if person in since and since[person] < at
    }
    if names := list(User.objects.filter(pk__in=knowing).order_by("id")):
        yield Gap(f"Scored after the first signature, and no longer blind: {listed(names)}.")


def _jobs(trial: Trial) -> Iterator[Gap]:
    if trial.jobs.filter(status__in=Job.ACTIVE).exists():
        yield Gap("A job is still at work. Wait for it, or cancel it.", blocks=True)
