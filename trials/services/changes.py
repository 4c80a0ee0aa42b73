"""What every write to a trial goes through."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import DatabaseError, connection, transaction
from django.db.models import Model

from trials.errors import InputError, LockedError
from trials.models import Trial
from trials.models.audit import LOCKED_SQLSTATE

M = TypeVar("M", bound=Model)
MAX_REASON = 500
LOCKED = "The trial is signed, so it is locked. A manager can reopen it with an amendment."


@contextmanager
def changing(trial_id: int | None, *, by: object, reason: str = "") -> Iterator[None]:
    """One transaction, which the audit trail puts down to `by`: a user or a job.

    It holds the lock that the trial's hash chain needs anyway. So a trial has one writer at a
    time, and what a service has checked stays true until it commits.
    """
    if len(reason) > MAX_REASON:
        raise InputError(f"Keep the reason within {MAX_REASON} characters.")
    with _told_if_locked(), transaction.atomic():
        with connection.cursor() as cursor:
            # Unless its setting exists, each of pgtrigger's triggers raises and catches an error,
            # at a cost that grows with the rows written so far.
            cursor.execute(
                "SELECT set_config('pgtrigger.ignore', '{}', true),"
                " set_config('phytoscore.actor', %s, true),"
                " set_config('phytoscore.reason', %s, true), pg_advisory_xact_lock(%s::bigint)",
                [str(by), reason, trial_id],
            )
        yield


@contextmanager
def _told_if_locked() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlstate", None) == LOCKED_SQLSTATE:
            raise LockedError(LOCKED) from None
        raise


def require_reason(trial: Trial, reason: str) -> None:
    if not reason and trial.scores.exists():
        raise InputError("The trial has scores, so give a reason for the change.")


def amended(record: M, values: Mapping[str, Any], reason: str, *, settled: bool = True) -> M:
    """A gap in a record can be filled at any time. Changing what it says needs a reason."""
    for name, value in values.items():
        old = getattr(record, name)
        if settled and not reason and old not in (None, "", value):
            label = record._meta.get_field(name).verbose_name  # type: ignore[union-attr]
            raise InputError(f"Give a reason for changing what is on record: {label}.")
        setattr(record, name, value)
    return record


def saved(record: M, only: str = "") -> M:
    with _told():
        record.full_clean()
    record.save(update_fields=[only] if only else None)
    return record


def validated(record: M, of: str) -> M:
    """Checks the record's own fields with no query, for rows that are written in bulk."""
    with _told(f"{of}: "):
        record.clean_fields({field.name for field in record._meta.fields if field.is_relation})
    return record


@contextmanager
def _told(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        where = "" if field == NON_FIELD_ERRORS else f"{field.replace('_', ' ').capitalize()}: "
        raise InputError(prefix + where + messages[0]) from None
