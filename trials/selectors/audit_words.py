"""The audit trail in words. Records that an entry points to go by the names that they have now."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.apps import apps
from django.db.models import DateTimeField, Field, Model
from django.utils.text import capfirst

from trials.models import AuditEntry, Trial
from trials.sheets.writing import csv_bytes

Row = dict[str, Any]
Names = dict[tuple[Any, str], str]

VERBS = {"insert": "Added", "update": "Changed", "delete": "Removed"}
NOUNS = {
    "trials_asset": "stored file",
    "trials_component": "product",
    "trials_membership": "role",
    "trials_timing": "planned date",
    "trials_unit": "plot",
    "imaging_capture": "photo",
    "imaging_photoset": "day of photos",
    "imaging_region": "outline",
    "imaging_product": "survey product",
    "models_ml_annotationset": "review of a photo",
    "models_ml_box": "plant",
}
DEEDS = {
    ("trials_trial", "insert"): "Created the trial",
    ("trials_exclusion", "insert"): "Excluded a plot",
    ("trials_exclusion", "update"): "Undid an exclusion",
    ("trials_signature", "insert"): "Signed",
    ("trials_version", "insert"): "Locked the trial",
    ("trials_amendment", "insert"): "Reopened the trial",
}
# The tables whose rows are shown by name, each with what its name needs.
NAMED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("trials_unit", "trials_treatment", "trials_application", "trials_user"), ()),
    **dict.fromkeys(("trials_variable", "trials_score", "trials_version", "trials_asset"), ()),
    **dict.fromkeys(("trials_organisation", "trials_signature", "imaging_target"), ()),
    **dict.fromkeys(("imaging_survey", "imaging_photoset"), ()),
    "trials_assessment": ("variable",),
    "imaging_capture": ("unit",),
}
PLACES = (
    *("unit_id", "assessment_id", "treatment_id", "capture_id", "survey_id", "user_id"),
    *("version_id", "signature_id"),
)
TITLES = ("label", "name", "title", "product", "date")
# The entry's own time, actor and reason say the same, and a file's path is its hash.
UNTOLD = {"id", "trial_id", "recorded_at", "created_at", "excluded_at", "opened_at", "signed_at"}
UNTOLD |= {"correction_reason", "supersedes_id", "reason", "undone_reason", "undone_at"}
UNTOLD |= {"signer_id", "opened_by_id", "excluded_by_id", "undone_by_id", "file"}
LABELS = {"pH": "pH", "sha256": "SHA-256", "asset": "File"}
SCORED = ("value", "text", "missing_reason")
BLANK: tuple[object, ...] = (None, "", [])
CSV_HEADER = ("entry", "when", "who", "what", "record", "field", "old", "new", "why", "hash")


@dataclass(frozen=True)
class Change:
    field: str
    old: str
    new: str


@dataclass(frozen=True)
class Told:
    entry: AuditEntry
    what: str
    record: str
    changes: tuple[Change, ...]
    why: str


@cache
def noun_of(table: str) -> str:
    model = _models().get(table)
    return NOUNS.get(table) or (str(model._meta.verbose_name) if model else table)


def told(trial: Trial, entries: Iterable[AuditEntry]) -> list[Told]:
    """With one query for each kind of record that they name."""
    entries = list(entries)
    names = _names(entries)
    return [_told(trial, entry, names) for entry in entries]


def trail_csv(trial: Trial, entries: Iterable[AuditEntry]) -> bytes:
    """A row for each value that changed."""
    rows = (
        (
            each.entry.number,
            trial.local(each.entry.at).isoformat(timespec="seconds"),
            *(each.entry.actor, each.what, each.record, change.field, change.old, change.new),
            *(each.why, each.entry.hash),
        )
        for each in told(trial, entries)
        for change in each.changes or [Change("", "", "")]
    )
    return csv_bytes(CSV_HEADER, rows)


@cache
def _models() -> dict[str, type[Model]]:
    return {model._meta.db_table: model for model in apps.get_models()}


@cache
def _fields(table: str) -> dict[str, "Field[Any, Any]"]:
    """By column, in the model's order. A table may have lost some since an entry was written."""
    model = _models().get(table)
    return {field.attname: field for field in model._meta.fields} if model else {}


@cache
def _relations(table: str) -> dict[str, Any]:
    return {name: f.related_model for name, f in _fields(table).items() if f.related_model}


@cache
def _label(table: str, column: str) -> str:
    field = _fields(table).get(column)
    label = str(field.verbose_name) if field else column
    return LABELS.get(label) or str(capfirst(label))


def _names(entries: list[AuditEntry]) -> Names:
    wanted: dict[Any, set[Any]] = defaultdict(set)
    for entry in entries:
        for row in filter(None, (entry.before, entry.after)):
            for column, model in _relations(entry.table_name).items():
                if key := row.get(column):
                    wanted[model].add(key)
    return {
        (model, str(record.pk)): str(record)
        for model, keys in wanted.items()
        if (related := NAMED.get(model._meta.db_table)) is not None
        for record in (model.objects.select_related(*related) if related else model.objects).filter(
            pk__in=keys
        )
    }


def _told(trial: Trial, entry: AuditEntry, names: Names) -> Told:
    table, fields = entry.table_name, _fields(entry.table_name)
    before, after = entry.before or {}, entry.after or {}
    row = after or before

    def words(column: str, side: Row) -> str:
        value, field = side.get(column), fields.get(column)
        if value is None:
            return ""
        if field and field.related_model:
            return names.get((field.related_model, str(value)), f"no. {value}")
        if value and isinstance(field, DateTimeField):
            return f"{trial.local(dt.datetime.fromisoformat(value)):%Y-%m-%d %H:%M:%S}"
        return _plain(value)

    places = [column for column in PLACES if row.get(column)]
    titled = [column for column in TITLES if row.get(column)][:1]
    parts = [("Plot " if column == "unit_id" else "") + words(column, row) for column in places]
    what = DEEDS.get((table, entry.action), f"{VERBS[entry.action]} {noun_of(table)}")
    skipped = {*UNTOLD} if before and after else {*UNTOLD, *titled, *places}

    def changes() -> Iterator[Change]:
        if table == "trials_score":
            new = next(filter(None, (_plain(row.get(column)) for column in SCORED)), "")
            label = "Missing" if row["missing_reason"] else "Score"
            yield Change(label, words("supersedes_id", row), new)
            skipped.update(SCORED)
        for column in fields | row:
            was, now = before.get(column), after.get(column)
            if was != now and column not in skipped and not (was in BLANK and now in BLANK):
                old, new = words(column, before), words(column, after)
                if old or new:
                    yield Change(_label(table, column), old, new)

    if table == "trials_score" and row["supersedes_id"]:
        what = "Corrected score"
    why = row.get("correction_reason") or entry.reason
    record = " · ".join([*(_plain(row[column]) for column in titled), *parts]) or f"no. {row['id']}"
    return Told(entry, what, record, tuple(changes()), why)


def _plain(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.15g}"
        case list():
            return ", ".join(map(_nested, value))
        case dict():
            return "; ".join(f"{k.replace('_', ' ')}: {_nested(v)}" for k, v in value.items())
    return str(value)


def _nested(value: Any) -> str:
    return f"({_plain(value)})" if isinstance(value, list | dict) else _plain(value)
