"""What a rater takes to the field. None of it tells a treatment."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import QuerySet

from trials.access import require, rights_of
from trials.labels import label_prefix
from trials.models import Assessment, RatingPhoto, Role, Score, Trial, Unit, User
from trials.selectors.layout import UnitRow, with_treatments
from trials.selectors.scores import own_scores, units_scored
from trials.selectors.signing import signed_trials

U = TypeVar("U", Unit, UnitRow)


@dataclass(frozen=True)
class BlindUnit:
    plot: str
    block: str
    row: int
    column: int
    control: bool | None
    """None unless the protocol lets raters compare with the untreated control."""


@dataclass(frozen=True)
class Kit:
    trial: Trial
    label_prefix: str
    units: list[BlindUnit]
    assessments: QuerySet[Assessment]
    scores: QuerySet[Score]
    photos: QuerySet[RatingPhoto]


def walk(units: Iterable[U]) -> list[U]:
    """Up one row and down the next, as a rater walks."""
    rows = defaultdict(list)
    for unit in sorted(units, key=lambda unit: (unit.row, unit.column)):
        rows[unit.row].append(unit)
    return [unit for n, row in enumerate(rows.values()) for unit in (row[::-1] if n % 2 else row)]


def assessments_to_rate(user: User) -> QuerySet[Assessment]:
    """Of all trials that are not signed, each with the units that the user has `rated`."""
    trials = (
        user.memberships.filter(role=Role.RATER).exclude(trial__in=signed_trials()).values("trial")
    )
    assessments = _rateable().filter(trial__in=trials).annotate(rated=units_scored(user))
    return assessments.prefetch_related("trial", "variable", "application")


def kit_of(user: User, trial: Trial) -> Kit:
    """Blind even for a manager, who may well want to rate without knowing."""
    require(user, trial, "rate")
    units = [
        BlindUnit(
            unit.label,
            unit.block,
            unit.row,
            unit.column,
            unit.treatment.is_control if trial.show_control else None,
        )
        for unit in walk(with_treatments([trial]))
    ]
    return Kit(
        trial,
        label_prefix(trial),
        units,
        _rateable().filter(trial=trial).select_related("variable", "application"),
        own_scores(user).filter(trial=trial).select_related("unit"),
        trial.rating_photos.filter(rater=user).select_related("unit", "rater"),
    )


def photos_for(user: User, trial: Trial) -> QuerySet[RatingPhoto]:
    """Someone who is blind gets only their own."""
    photos = trial.rating_photos.select_related("unit", "rater")
    return photos if rights_of(user, trial).see_treatments else photos.filter(rater=user)


def _rateable() -> QuerySet[Assessment]:
    return Assessment.objects.exclude(method=Assessment.Method.DIGITAL)
