"""All that is missing before a trial is signed: in its records, its photos and its models."""

from collections.abc import Iterable, Iterator
from typing import Any

from imaging.models import MeasurementSet, PhotoSet
from imaging.selectors.measured import Measured, changes_to_sets, measured_in, sets_in_use
from imaging.selectors.surveys import surveys_of
from models_ml.selectors.photos import photo_sets_with_progress
from models_ml.selectors.pot_days import measured_days
from models_ml.selectors.proposed import Gallery, digital_assessments, galleries_of
from trials.access import require
from trials.models import Trial, User
from trials.selectors.checklist import Check, Gap, record_checks
from trials.wording import listed


def checklist(user: User, trial: Trial) -> list[Check]:
    require(user, trial, "see_treatments")
    sets = sets_in_use(trial)
    pots = measured_in(sets)
    galleries = galleries_of(trial, measured_days(trial, pots))
    return [
        *record_checks(trial),
        Check("Review of proposals", tuple(_unreviewed(trial, galleries))),
        Check("Results up to date", tuple(_stale(trial, sets, pots, galleries))),
    ]


def gaps_in(checks: Iterable[Check]) -> list[Gap]:
    return [gap for check in checks for gap in check.gaps]


def _unreviewed(trial: Trial, galleries: list[Gallery]) -> Iterator[Gap]:
    days: Iterable[Any] = photo_sets_with_progress(trial).filter(kind=PhotoSet.Kind.PLOTS)
    for day in days:
        if waiting := day.photos - day.accepted:
            yield Gap(f"{day}: {waiting} of {day.photos} not accepted as they stand.", day)
    for each in galleries:
        if each.waiting:
            text = f"{each.proposal_set}: {each.waiting} of {each.size} pots not reviewed."
            yield Gap(text, each.proposal_set)


def _stale(
    trial: Trial, sets: list[MeasurementSet], pots: list[Measured], galleries: list[Gallery]
) -> Iterator[Gap]:
    surveys: Iterable[Any] = surveys_of(trial)
    changed = [(f"{s}: its result is", s.result.changes, s) for s in surveys if s.result]
    of_sets = changes_to_sets(sets, pots)
    changed += [(f"{each}: the measurements are", of_sets[each.pk], each.day) for each in sets]
    changed += [(f"{g.proposal_set} are", g.changes, g.proposal_set) for g in galleries]
    offered = {each.proposal_set.date for each in galleries}
    for date, scored in digital_assessments(trial).items():
        if date not in offered:
            changed.append((f"The model's scores of {date} are", ["their date"], scored))
    for what, changes, record in changed:
        if changes:
            yield Gap(f"{what} out of date. Changed since: {listed(changes)}.", record)
