"""Trials whose pots are measured and rated, with made-up predictors and no pictures analysed."""

import datetime as dt
import hashlib

import numpy as np

from imaging.cameras.photos import encode_jpeg
from imaging.models import Measurement, MeasurementSet
from imaging.services.photos import add_photo_set
from models_ml.selectors.pot_days import measured_days
from models_ml.selectors.proposed import galleries_of
from models_ml.services.pot_proposals import start_applying, start_fitting
from models_ml.tasks import apply_phygen, fit_phygen
from trials.models import Job
from trials.services.assessments import add_assessment
from trials.services.files import store
from trials.services.people import set_roles
from trials.services.planning import create_trial
from trials.services.scores import Entry, record_scores

APPLIED = dt.date(2026, 9, 1)
FIRST, SECOND, LATER = (APPLIED + dt.timedelta(days) for days in (3, 7, 14))
DAMAGE = {"Untreated": 0, "Secretox 1": 20, "Secretox 2": 50, "Secretox 4": 80}
SCALE = np.array([0, 13, 38, 63, 88])
COLUMNS = ["green_mean", "area", "yellow_share"]


class Greenhouse:
    """Four pots in each block. Each of `people` has only the role that they are named for."""

    def __init__(self, people, seed=987654321, blocks=4):
        self.people, self.rng = people, np.random.default_rng(seed)
        self.trial = create_trial(
            user=people.manager,
            title="Selectivity",
            crop="BRSNW",
            treatments=list(DAMAGE),
            blocks=blocks,
            seed=seed,
            application_date=APPLIED,
        )
        for role in ("manager", "rater", "reviewer", "viewer"):
            set_roles(user=people.manager, trial=self.trial, username=role, roles=[role])
        self.manage = {"user": people.manager, "trial": self.trial}
        self.units = list(self.trial.units.select_related("treatment"))
        self.damage = {
            unit.label: DAMAGE[unit.treatment.name] + self.rng.uniform(0, 10) for unit in self.units
        }

    def measure(self, date, mask="auto", changes=None, picture=None):
        """`changes` gives some pots other predictors, or None for no measurement."""
        trial, changes = self.trial, changes or {}
        among = MeasurementSet.objects.create(
            trial=trial,
            job=Job.objects.create(trial=trial, status="done", created_by=self.people.manager),
            photo_set=add_photo_set(**self.manage, date=date, kind="pots"),
            mask=mask,
            columns=COLUMNS,
            method=[f"Measured on {date}."],
        )
        for unit in self.units:
            if (own := changes.get(unit.label, {})) is None:
                continue
            damage, noise = self.damage[unit.label], self.rng.normal(size=3)
            values = 0.3 + 0.01 * noise[0], 9000 - 80 * damage + 300 * noise[1], damage + noise[2]
            jpeg = encode_jpeg(picture(damage) if picture else np.zeros((8, 8, 3), np.uint8))
            asset = store(trial, jpeg, hashlib.sha256(jpeg).hexdigest())
            Measurement.objects.create(
                trial=trial,
                measurement_set=among,
                unit=unit,
                predictors=dict(zip(COLUMNS, values, strict=True)) | own,
                picture=asset,
                overlay=asset,
            )

    def refine(self, date, unit):
        """What a stroke on the pot's mask leaves."""
        old = unit.measurements.get(measurement_set__photo_set__date=date, successor=None)
        kept = "trial", "measurement_set", "unit", "picture", "overlay"
        predictors = old.predictors | {"area": 1.05 * old.predictors["area"]}
        return Measurement.objects.create(
            **{field: getattr(old, field) for field in kept}, predictors=predictors, supersedes=old
        )

    def rate(self, date, score=lambda damage: SCALE[np.abs(SCALE - damage).argmin()]):
        assessment = add_assessment(**self.manage, variable="phytotoxicity", date=date)
        entries = [Entry(label, float(score(damage))) for label, damage in self.damage.items()]
        return record_scores(user=self.people.rater, assessment=assessment, entries=entries)

    def fit(self, **options):
        return finished(start_fitting(**self.manage, **options))

    def apply(self, model, *dates):
        return finished(start_applying(**self.manage, model=model, dates=dates))

    def gallery(self, date):
        galleries = galleries_of(self.trial, measured_days(self.trial))
        found = next(each for each in galleries if each.proposal_set.date == date)
        waiting = [pot for pot in found.pots if not pot.done]
        counted = len(found.pots), len(waiting), sum(bool(pot.flags) for pot in waiting)
        assert (found.size, found.waiting, found.flagged) == counted
        return found


def finished(job):
    {"fit_phygen": fit_phygen, "apply_phygen": apply_phygen}[job.kind](job.pk)
    job.refresh_from_db()
    return job


def fitted_greenhouse(people):
    greenhouse = Greenhouse(people)
    for date in (FIRST, SECOND):
        greenhouse.measure(date)
        greenhouse.rate(date)
    job = greenhouse.fit()
    assert job.status == "done", job.error
    return greenhouse
