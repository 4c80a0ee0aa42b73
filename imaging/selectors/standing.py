"""How far a survey, or a day's photos of pots, has come on its way to measurements."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F

from imaging.models import Calibration, Capture, MeasurementSet, PhotoSet, Region, Survey
from imaging.selectors.measured import (
    Measured,
    calibrations_of,
    changes_to_sets,
    measured_in,
    set_in_use,
)
from imaging.selectors.surveys import MEASURING, latest_results
from trials.models import Job

Day = Survey | PhotoSet


@dataclass(frozen=True)
class Standing:
    calibration: Calibration | None
    pots: int
    """Outlines or photos."""
    linked: int
    """Those of them that have a plot."""
    job: Job | None
    """The last that measured."""
    measured: MeasurementSet | None
    measurements: list[Measured]
    changes: list[str]

    @property
    def with_values(self) -> int:
        return sum(not pot.missing_reason for pot in self.measurements)

    @property
    def done(self) -> bool:
        return self.measured is not None and not self.changes


def standing_of(day: Day) -> Standing:
    among = set_in_use(day)
    return standings_of([day], [among] if among else [])[day]


def standings_of(days: Collection[Day], sets: Collection[MeasurementSet]) -> dict[Day, Standing]:
    """Of the days, and of those of `sets`, which has each day's set that is in use."""
    in_use = {each.day: each for each in sets}
    days = {*days, *in_use}
    results = latest_results([day for day in days if isinstance(day, Survey)], inputs=False)
    calibrations = calibrations_of(result.pk for result in results.values())
    photos = Capture.objects.filter(removed=False)
    photographed = _counts(photos, "photo_set", [d for d in days if isinstance(d, PhotoSet)])
    outlined = _counts(Region.objects, "reconstruction", results.values())
    jobs = _last_jobs(days)
    pots = measured_in(sets)
    changes = changes_to_sets(sets, pots)

    def standing(day: Day) -> Standing:
        calibration, counts, among = None, None, in_use.get(day)
        if isinstance(day, PhotoSet):
            counts = photographed.get(day.pk)
        elif result := results.get(day.pk):
            calibration, counts = calibrations.get(result.pk), outlined.get(result.pk)
        given, linked = counts or (0, 0)
        own = [p for p in pots if p.among.id == among.id] if among else []
        job = jobs.get((type(day), day.pk))
        return Standing(
            calibration, given, linked, job, among, own, changes[among.pk] if among else []
        )

    return {day: standing(day) for day in days}


def _counts(rows: Any, owner: str, owners: Collection[Any]) -> dict[int, tuple[int, int]]:
    """By each owner's id, its rows, and those of them that have a plot."""
    own = rows.filter(**{f"{owner}__in": list(owners)}).order_by().values_list(owner)
    return {pk: (given, linked) for pk, given, linked in own.annotate(Count("pk"), Count("unit"))}


def _last_jobs(days: Collection[Day]) -> dict[tuple[type, int], Job]:
    jobs = Job.objects.filter(trial__in={day.trial_id for day in days}, kind=MEASURING)
    named: Any = jobs.defer("parameters", "inputs").annotate(
        survey=F("parameters__survey"), photo_set=F("parameters__photo_set")
    )
    return {(Survey, job.survey) if job.survey else (PhotoSet, job.photo_set): job for job in named}
