"""What has been measured in a trial, and whether it still stands. This module only reads."""

import datetime as dt
import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from imaging.models import (
    Calibration,
    Capture,
    Measurement,
    MeasurementSet,
    PhotoSet,
    Reconstruction,
    Region,
    Survey,
)
from imaging.selectors.surveys import changes_to_results, latest_results
from trials.errors import InputError
from trials.models import Trial, Unit
from trials.services.files import intact

Values = MeasurementSet.Values
Strokes = list[dict[str, Any]]
OUTLINE, PHOTO = "the pot's outline", "the pot's photo"


class _Stored(dict[int, Measurement]):
    """Measurements never change, so they can wait to be read, together, until one is needed."""

    def __init__(self) -> None:
        self.pots: list[Measured] = []

    def __missing__(self, pk: int) -> Measurement:
        rows = Measurement.objects.select_related("capture", "overlay")
        found = rows.in_bulk([pot.id for pot in self.pots])
        for pot in self.pots:
            self[pot.id] = row = found[pot.id]
            row.measurement_set, row.unit = pot.among, pot.unit
        return found[pk]


@dataclass(slots=True, eq=False)
class Measured:
    """A unit's measurement, with all that a model and its report need of it."""

    id: int
    among: MeasurementSet
    day: Survey | PhotoSet
    """It has `date`, `daa`, `application` and `growth_stage`."""
    unit: Unit
    missing_reason: str
    changes: tuple[str, ...]
    """The inputs that have changed since, in words. With any, it is stale."""
    stored: _Stored = field(repr=False)

    @property
    def measurement(self) -> Measurement:
        return self.stored[self.id]

    @property
    def date(self) -> dt.date:
        return self.day.date

    @property
    def daa(self) -> int:
        return self.day.daa

    @property
    def values(self) -> Values:
        return self.among.values

    @property
    def kind(self) -> str:
        return self.among.kind

    @property
    def predictors(self) -> dict[str, float | None]:
        """Empty where there is a `missing_reason`. A bare pot has area 0 and no colours."""
        found = self.measurement.predictors
        return {name: found[name] for name in self.among.columns if name in found}

    @property
    def method(self) -> list[str]:
        return list(self.among.method)


def evidence_of(measurement: Measurement) -> dict[str, Any]:
    """For `Score.evidence`. It names no file, so the blind may see it."""
    among = measurement.measurement_set
    return {
        "measurement": measurement.pk,
        "name": f"Pot {measurement.unit.label} on {among.day.date}",
        "kind": among.kind,
        "strokes": len(measurement.strokes),
        "job": among.job_id,
        "sha256": measurement.overlay.sha256 if measurement.overlay else None,
    }


def current_measurements(trial: Trial, values: str | None = None) -> list[Measured]:
    """As `best_of` gives them. `values` keeps one kind."""
    return best_of(measured_in(s for s in sets_in_use(trial) if values in (None, s.values)))


def best_of(pots: Iterable[Measured]) -> list[Measured]:
    """One for each date and unit, by date and then in field order.

    Where a day has measured a unit twice, one with predictors goes before one without, a fresh
    one before a stale one, a survey's before a photo's, and then the later job's.
    """

    def rank(pot: Measured) -> tuple[bool, bool, bool, int]:
        return not pot.missing_reason, not pot.changes, not pot.among.photo_set_id, pot.among.id

    best = {(pot.day.date, pot.unit.id): pot for pot in sorted(pots, key=rank)}
    return sorted(best.values(), key=lambda pot: (pot.day.date, pot.unit.row, pot.unit.column))


def one_kind_of_values(trial: Trial, wanted: str | None) -> str:
    """`wanted`, or the only kind that there is, so that no table mixes them unawares."""
    found = sorted({str(each.values) for each in sets_in_use(trial)})
    if not found:
        raise InputError("No pots have been measured yet.")
    if wanted not in found and (wanted or len(found) > 1):
        raise InputError(f"Choose the values that were measured: {' or '.join(found)}.")
    return wanted or found[0]


def all_sets() -> QuerySet[MeasurementSet]:
    return MeasurementSet.objects.select_related(
        "job", "reconstruction__survey__application", "photo_set__application"
    )


def sets_in_use(trial: Trial) -> list[MeasurementSet]:
    """The latest of each survey and of each day's photos, by date."""
    sets = all_sets().filter(trial=trial)
    days = "reconstruction__survey_id", "photo_set_id"
    latest = sets.order_by(*days, "-id").distinct(*days)
    return sorted(latest, key=lambda each: (each.day.date, each.pk))


def set_in_use(day: Survey | PhotoSet) -> MeasurementSet | None:
    way = "reconstruction__survey" if isinstance(day, Survey) else "photo_set"
    return all_sets().filter(**{way: day}).last()


def calibration_of(result: Reconstruction) -> Calibration | None:
    return calibrations_of([result.pk]).get(result.pk)


def calibrations_of(results: Iterable[int]) -> dict[int, Calibration]:
    """By the id of each result that has one in use."""
    good = Calibration.objects.filter(reconstruction__in=list(results), refusal="")
    latest = good.order_by("reconstruction_id", "-id").distinct("reconstruction_id")
    return {each.reconstruction_id: each for each in latest.select_related("raster")}


def measured_in(sets: Iterable[MeasurementSet]) -> list[Measured]:
    """The sets' measurements as last refined, in field order."""
    by_id = {each.pk: each for each in sets}
    shared = _changes_to_all(by_id.values())
    current = Measurement.objects.filter(measurement_set__in=by_id, successor=None)
    units = Unit.objects.filter(pk__in=current.values("unit")).select_related("treatment").in_bulk()
    outline = Region.objects.filter(
        reconstruction=OuterRef("measurement_set__reconstruction"),
        unit=OuterRef("unit"),
        ring=OuterRef("ring"),
    )
    photo = Capture.objects.filter(pk=OuterRef("capture"), unit=OuterRef("unit"), removed=False)
    rows = current.order_by("unit__row", "unit__column").values_list(
        *("pk", "measurement_set", "unit", "missing_reason", "taught"),
        Case(
            When(Q(capture__isnull=False) & ~Exists(photo), then=Value(PHOTO)),
            When(Q(measurement_set__photo_set=None) & ~Exists(outline), then=Value(OUTLINE)),
        ),
        Case(When(~Q(strokes=[]), then="strokes")),
    )
    strokes: dict[int, list[Strokes]] = {pk: [] for pk in by_id}
    for _, among, *_, own in rows:
        strokes[among].append(own or [])
    taught = {pk: lessons_hash(own) for pk, own in strokes.items()}
    days, stored = {pk: among.day for pk, among in by_id.items()}, _Stored()
    for pk, among, unit, reason, followed, moved, _ in rows:
        changes = (*shared[among], moved) if moved else shared[among]
        if followed != taught[among]:
            changes += ("the strokes for all pots",)
        pot = Measured(pk, by_id[among], days[among], units[unit], reason, changes, stored)
        stored.pots.append(pot)
    return list(stored.pots)


def latest_of(measurement: Measurement) -> Measurement:
    """The same pot on the same day, as it was last measured."""
    among = set_in_use(measurement.measurement_set.day)
    assert among
    latest = among.measurements.filter(unit=measurement.unit_id, successor=None).first()
    if latest is None:
        raise InputError(f"Plot {measurement.unit} is no longer among that day's pots.")
    return latest


def strokes_version(measurement: Measurement) -> str:
    """It outlasts a job that measures the same pot again, since no one's edit is at stake."""
    place = measurement.measurement_set.reconstruction_id, measurement.capture_id
    return hash_of([place, measurement.ring, measurement.strokes])[:16]


def lessons(strokes: Iterable[Strokes]) -> Strokes:
    """Of each pot's strokes, those that teach all pots."""
    return [stroke for own in strokes for stroke in own if stroke["everywhere"]]


def lessons_hash(strokes: Iterable[Strokes]) -> str:
    shared = lessons(strokes)
    return hash_of(shared) if shared else ""


def hash_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def picture_of(measurement: Measurement) -> bytes:
    """The pot from above as a JPEG, with no mask drawn on it."""
    if not (data := measurement.picture and intact(measurement.picture)):
        raise InputError(f"Plot {measurement.unit} has no picture. Measure the pots again.")
    return data


def changes_to(among: MeasurementSet, pots: Iterable[Measured]) -> list[str]:
    return changes_to_sets([among], pots)[among.pk]


def changes_to_sets(
    sets: Collection[MeasurementSet], pots: Iterable[Measured]
) -> dict[int, list[str]]:
    """Why each is stale, given their `pots`: what changed under any, or a pot that it lacks."""
    changes: dict[int, list[str]] = {each.pk: [] for each in sets}
    for pot in pots:
        changes[pot.among.id] += pot.changes
    added = added_since(sets)
    for among in sets:
        if added[among.pk]:
            changes[among.pk].append(PHOTO if among.photo_set_id else OUTLINE)
    plural = {OUTLINE: "the outlines", PHOTO: "the photos"}
    return {pk: [*dict.fromkeys(plural.get(c, c) for c in own)] for pk, own in changes.items()}


def added_since(sets: Collection[MeasurementSet]) -> dict[int, set[str]]:
    """By each set's id, the plots that have got an outline or a photo since it was measured."""
    added: dict[int, set[str]] = {each.pk: set() for each in sets}
    measured = Measurement.objects.filter(measurement_set=OuterRef("among"), unit=OuterRef("unit"))
    sources: dict[str, Any] = {
        "photo_set": Capture.objects.filter(removed=False),
        "reconstruction": Region.objects,
    }
    for way, given in sources.items():
        own = [each.pk for each in sets if getattr(each, f"{way}_id")]
        given = given.annotate(among=F(f"{way}__measurement_sets")).filter(among__in=own)
        lacking = given.filter(~Exists(measured), unit__isnull=False)
        for pk, plot in lacking.values_list("among", "unit__label"):
            added[pk].add(plot)
    return added


def _changes_to_all(sets: Collection[MeasurementSet]) -> dict[int, tuple[str, ...]]:
    """By each set's id, what has changed under all of its pots."""
    results = {each.pk: each.reconstruction for each in sets if each.reconstruction}
    latest = latest_results([result.survey for result in results.values()], inputs=False)
    changed = changes_to_results(results.values())
    calibrations = calibrations_of(result.pk for result in results.values())

    def changes(among: MeasurementSet) -> tuple[str, ...]:
        if not (result := among.reconstruction):
            return ()
        if latest[result.survey_id] != result:
            return ("the survey's result",)
        # Camera values that were chosen over a calibration do not rest on it, but a newer one is
        # news.
        calibration = calibrations.get(result.pk)
        if calibration and calibration.pk != among.job.parameters["calibration_in_use"]:
            return *changed[result.pk], "the calibration"
        return tuple(changed[result.pk])

    return {each.pk: changes(each) for each in sets}
