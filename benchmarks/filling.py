"""The installations that `benchmarks.everything` times. Django must be set up first.

The trials whose addresses are timed are made by the services. The others only make the tables and
lists long, so they are copied in SQL, and their plots and scores have no audit entries.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model

from imaging.selectors.outlined import read_onto
from imaging.services.regions import save_regions
from imaging.services.surveys import add_survey, set_rig
from imaging.simulate.bench.output import render_bench
from imaging.simulate.bench.plan import Plan
from tests import pots
from tests.greenhouses import FIRST
from tests.installations import Furnishing, Size
from tests.surveys import run_job, upload
from trials.models import (
    Application,
    Assessment,
    Membership,
    Organisation,
    Score,
    Treatment,
    Trial,
    Unit,
    User,
    Variable,
    Version,
)
from trials.scratch import scratch_folder
from trials.services.assessments import add_assessment
from trials.services.scores import Entry, record_scores

PASSWORD = "right"
PEOPLE = ("manager", "rater", "reviewer", "viewer", "outsider")
UNSIGNED_ONE_IN = 10
STRIDE = 10**6

Records = dict[str, dict[str, Model]]


@dataclass(frozen=True)
class Filling:
    trials: int
    size: Size
    bench: Plan


FILLINGS = {
    "usual": Filling(100, Size(20, 10, 10, 40, 40, 5, 3), Plan(seed=101, scale=0.2)),
    "large": Filling(1000, Size(50, 40, 10, 400, 40, 50, 6), Plan(seed=103, units=84, scale=0.2)),
}


def filled(folder: Path, filling: Filling) -> Records:
    """What an earlier run made is kept."""
    with transaction.atomic():
        if not User.objects.exists():
            organisation = Organisation.objects.create(name="Timed")
            for name in PEOPLE:
                User.objects.create_user(name, password=PASSWORD, organisation=organisation)
            _history(_furnishing(filling), filling.trials)
    records: Records = {}
    parts = {"records": Furnishing.furnish, "bench": lambda made: _bench(made, filling.bench)}
    for name, make in parts.items():
        if not (path := folder / f"{name}.json").exists():
            _vacuum()
            make(made := _furnishing(filling))
            _vacuum()
            path.write_text(json.dumps(made.records, default=lambda r: (r._meta.label, str(r.pk))))
        for kind, named in json.loads(path.read_text()).items():
            for key, (model, pk) in named.items():
                records.setdefault(kind, {})[key] = apps.get_model(model).objects.get(pk=pk)
    return records


def _vacuum() -> None:
    """As autovacuum does in time."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def _furnishing(filling: Filling) -> Furnishing:
    people = SimpleNamespace(**{name: User.objects.get(username=name) for name in PEOPLE})
    return Furnishing(people, filling.size)


def _history(made: Furnishing, trials: int) -> None:
    """Trials of 40 plots and 2,000 scores. One in ten is unsigned, with an assessment due."""
    manage = made.trial("A season", 10, 4)
    trial, labels = manage["trial"], manage["trial"].units.values_list("label", flat=True)
    for day in range(1, 11):
        date = FIRST.replace(day=4 + day)
        assessment = add_assessment(**manage, variable="damage", date=date, subsamples=5)
        entries = [Entry(plot, day * n, subsample=n) for plot in labels for n in range(1, 6)]
        record_scores(user=made.people.rater, assessment=assessment, entries=entries)
    add_assessment(**manage, variable="count", date=trial.today())
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL work_mem = '64MB'")
        for model in (Trial, Membership, Treatment, Application, Variable, Unit, Assessment, Score):
            cursor.execute(_copying(model), {"trial": trial.pk, "copies": trials - 1})
            cursor.execute("SET LOCAL session_replication_role = replica")
    Version.objects.bulk_create(
        Version(trial=each, number=1, audit_number=1, scores=2000, team=[])
        for n, each in enumerate(Trial.objects.all())
        if n % UNSIGNED_ONE_IN
    )


def _copying(model: type[Model]) -> str:
    """SQL that copies a trial's rows, with ids that are `STRIDE` further on in each copy."""
    moved = {"id", "trial", "treatment", "application", "variable", "unit", "assessment"}
    values = {
        f'"{field.column}"': f'"{field.column}"' + f" + copy * {STRIDE}" * is_id
        for field in model._meta.fields
        for is_id in [field.name in moved and (field.is_relation or field.primary_key)]
    }
    if model is Score:
        values['"id"'] = "(lpad(to_hex(copy), 8, '0') || substr(id::text, 9))::uuid"
    table, trial = model._meta.db_table, "id" if model is Trial else "trial_id"
    return (
        f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())}"
        f" FROM generate_series(1, %(copies)s) copy, {table} WHERE {trial} = %(trial)s"
        " ORDER BY copy"
    )


def _bench(made: Furnishing, plan: Plan) -> None:
    """A rendered survey, reconstructed, outlined and measured."""
    manage = made.trial("bench", len(plan.doses), plan.units // len(plan.doses))
    user, survey = made.user, add_survey(**manage, date=FIRST)
    with scratch_folder() as folder:
        render_bench(plan, folder)
        for photo in sorted((folder / "images").iterdir()):
            upload(user, survey, photo.name, photo.read_bytes())
        upload(user, survey, "control.csv", (folder / "control.csv").read_bytes(), "control")
        set_rig(user=user, survey=survey, rig=json.loads((folder / "rig.json").read_text()))
        outlines = {"pots.geojson": (folder / "pots.geojson").read_bytes()}
    result = run_job(user, survey).reconstruction
    found = {"surveys": survey, "reconstructions": result, "targets": survey.targets.first()}
    if result.usable:
        save_regions(
            user=user, result=result, version=None, pots=read_onto(result, outlines).outlines
        )
        found["measurement-sets"] = pots.measured(user, survey, camera_values=True)
    for kind, record in (found | {"jobs": result.job}).items():
        made.records[kind]["bench"] = record
