"""The list of models decides what is tested, so a new table cannot be missed."""

import pytest
from django.apps import apps
from django.db import DatabaseError, connection, transaction

from tests.signatures import lock
from tests.trials.test_audit import sql
from trials.errors import LockedError
from trials.models import Trial
from trials.models.audit import LOCKED_SQLSTATE
from trials.selectors.audit import first_broken_entry
from trials.services.amendments import amend
from trials.services.people import rename, set_roles
from trials.services.scores import Entry, record_scores

OF_NO_TRIAL = {"Organisation", "Logo", "User", "ApiToken", "Protocol", "Counter"}
OF_NO_TRIAL |= {"Dataset", "ModelVersion", "Promotion", "StudioJob", "Validation"}
ACCESS = {"Membership", "Invitation"}
ONLY_ADDED_TO = {"AuditEntry", "Asset", "Version", "Signature", "SignedFile", "Amendment"}
ROW = "00000000000000000000000000987654"


def models_but(*names):
    ours = [m for m in apps.get_models() if not m.__module__.startswith("django.")]
    return [model for model in ours if model.__name__ not in {"Trial"}.union(*names)]


def loosen(table):
    """So that a row needs only its id and its trial."""
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, table)
        constraints = connection.introspection.get_constraints(cursor, table)
    changes = [f'ALTER "{c.name}" DROP NOT NULL' for c in columns if c.name != "id"]
    changes += [f'DROP CONSTRAINT "{name}"' for name, c in constraints.items() if c["check"]]
    sql(f"ALTER TABLE {table} {', '.join(changes)}")


def refusal(statement):
    with pytest.raises(DatabaseError, match="pgtrigger: Cannot") as caught, transaction.atomic():
        sql(statement)
    return caught.value.__cause__.sqlstate


def test_every_table_of_a_signed_trial_refuses_insert_update_and_delete(people):
    trial, other = (Trial.objects.create(organisation=people.manager.organisation) for _ in "12")
    for model in models_but(OF_NO_TRIAL, ACCESS, ONLY_ADDED_TO):
        table = model._meta.db_table
        insert = f"INSERT INTO {table} (id, trial_id) VALUES ('{ROW}', {trial.pk})"
        with transaction.atomic():
            loosen(table)
            with transaction.atomic():
                lock(trial)
                assert refusal(insert) == LOCKED_SQLSTATE, table
                sql(insert.replace(f" {trial.pk})", f" {other.pk})"))
                refusal(f"UPDATE {table} SET trial_id = {trial.pk}")
                transaction.set_rollback(True)
            sql(insert)
            lock(trial)
            refusal(f"UPDATE {table} SET trial_id = {other.pk}")
            refusal(f"DELETE FROM {table}")
            transaction.set_rollback(True)


def test_what_signing_itself_adds_is_never_rewritten():
    for model in models_but(OF_NO_TRIAL):
        if model.__name__ in ONLY_ADDED_TO:
            assert {"append_only", "no_truncate"} <= {t.name for t in model._meta.triggers}, model


def test_the_trial_its_plan_and_its_version_are_locked(trial):
    lock(trial)
    for statement in (
        "UPDATE trials_trial SET title = 'Other'",
        "UPDATE trials_treatment SET is_control = true",
        "UPDATE trials_version SET scores = 5",
        "DELETE FROM trials_version",
        "INSERT INTO trials_version SELECT * FROM jsonb_populate_record(null::trials_version,"
        ' (SELECT to_jsonb(v) || \'{"id": 0, "number": 2}\' FROM trials_version v))',
    ):
        refusal(statement)


def test_access_can_change_and_an_amendment_reopens_the_rest(people, trial, assessment):
    rate = {"user": people.rater, "assessment": assessment}
    arrived, late = [Entry("101", 5)], [Entry("102", 7)]
    record_scores(**rate, entries=arrived)
    lock(trial)
    set_roles(user=people.manager, trial=trial, username="outsider", roles=["viewer"])
    rename(user=people.manager, name="New name", organisation="New station")
    assert len(record_scores(**rate, entries=arrived)) == 1
    with pytest.raises(LockedError, match="reopen it with an amendment"):
        record_scores(**rate, entries=late)
    amend(user=people.manager, trial=trial, reason="A late score")
    record_scores(**rate, entries=late)
    assert trial.scores.count() == 2
    assert first_broken_entry(trial) is None
