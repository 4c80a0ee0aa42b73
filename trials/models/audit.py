"""The audit trail, and the triggers that write it and that keep records from being rewritten."""

from typing import Any

import pgtrigger
from django.db import models

# Plain SQL, so that the chain can be checked with psql alone.
ENTRY_TEXT = """jsonb_build_array(
        {entry}.previous_hash, {entry}.trial_id, {entry}.number,
        to_char({entry}.at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
        {entry}.actor, {entry}.table_name, {entry}.action, {entry}.before, {entry}.after,
        {entry}.reason
    )::text"""
ENTRY_HASH = f"""
    encode(sha256(convert_to({ENTRY_TEXT}, 'UTF8')), 'hex')
"""
EVERY_CHANGE = pgtrigger.Insert | pgtrigger.Update | pgtrigger.Delete
LOCKED_SQLSTATE = "PS001"
# What can change in a signed trial: who has access, and the signing itself with its files.
NEVER_LOCKED = (
    *("trials_membership", "trials_invitation", "trials_user", "trials_organisation"),
    *("trials_signature", "trials_signedfile", "trials_asset", "trials_amendment"),
)
REFUSE_IF_SIGNED = f"""
    IF EXISTS (
        SELECT FROM trials_version signed WHERE signed.trial_id IN ({{trials}}) {{unless}}
        AND NOT EXISTS (SELECT FROM trials_amendment WHERE version_id = signed.id)
    ) THEN
        RAISE EXCEPTION 'pgtrigger: Cannot change % of a signed trial', {{table}}
            USING ERRCODE = '{LOCKED_SQLSTATE}';
    END IF;
"""
# A change stands only with its entry, so refusing the entry locks every audited table, also one
# that is added later. `before` names the trial that a row is being moved out of.
REFUSE_ENTRY = REFUSE_IF_SIGNED.format(
    trials="NEW.trial_id, (NEW.before ->> 'trial_id')::bigint",
    unless=f"AND NEW.table_name NOT IN {NEVER_LOCKED}"
    " AND NOT (NEW.table_name = 'trials_version' AND NEW.after ->> 'id' = signed.id::text)",
    table="NEW.table_name",
)
CHAIN = f"""
    PERFORM pg_advisory_xact_lock(NEW.trial_id);
    {REFUSE_ENTRY}
    SELECT number + 1, hash INTO NEW.number, NEW.previous_hash FROM trials_auditentry
        WHERE trial_id = NEW.trial_id ORDER BY number DESC LIMIT 1;
    NEW.number := coalesce(NEW.number, 1);
    NEW.previous_hash := coalesce(NEW.previous_hash, '');
    NEW.at := clock_timestamp();
    NEW.hash := {ENTRY_HASH.format(entry="NEW")};
    RETURN NEW;
"""
ACTOR = "coalesce(nullif(current_setting('phytoscore.actor', true), ''), 'sql:' || session_user)"
RECORD = """
    IF to_jsonb(OLD) IS DISTINCT FROM to_jsonb(NEW) THEN
        INSERT INTO trials_auditentry (trial_id, actor, table_name, action, before, after, reason)
        VALUES (
            coalesce(NEW.{trial}, OLD.{trial}),
            {actor},
            TG_TABLE_NAME, lower(TG_OP), to_jsonb(OLD), to_jsonb(NEW),
            coalesce(current_setting('phytoscore.reason', true), '')
        );
    END IF;
    RETURN NULL;
"""


RECORD_RENAMING = """
    INSERT INTO trials_auditentry (trial_id, actor, table_name, action, before, after, reason)
    SELECT trial_id, {actor}, TG_TABLE_NAME, 'update',
        jsonb_build_object({old}), jsonb_build_object({new}), ''
    FROM ({trials}) concerned ORDER BY trial_id;
    RETURN NULL;
"""


def recording_renames(fields: tuple[str, ...], trials: str) -> Any:
    """For names that reports print. `trials` selects each `trial_id` whose trail should tell."""
    old, new = (", ".join(f"'{f}', {row}.{f}" for f in ("id", *fields)) for row in ("OLD", "NEW"))
    return pgtrigger.Trigger(
        name="audit_renames",
        when=pgtrigger.After,
        operation=pgtrigger.Update,
        condition=pgtrigger.AnyChange(*fields),
        func=RECORD_RENAMING.format(actor=ACTOR, old=old, new=new, trials=trials),
    )


def recording(name: str, operation: Any, when: str = "", trial: str = "trial_id") -> Any:
    return pgtrigger.Trigger(
        name=name,
        when=pgtrigger.After,
        operation=operation,
        condition=pgtrigger.Condition(f"({when})") if when else None,
        func=RECORD.format(trial=trial, actor=ACTOR),
    )


def no_truncate() -> Any:
    return pgtrigger.Trigger(
        name="no_truncate",
        when=pgtrigger.Before,
        operation=pgtrigger.Truncate,
        level=pgtrigger.Statement,
        func="RAISE EXCEPTION 'pgtrigger: Cannot truncate % table', TG_TABLE_NAME;",
    )


def audited(trial: str = "trial_id") -> list[Any]:
    """Triggers that put every change to a table in its trial's audit trail."""
    return [recording("audit", EVERY_CHANGE, trial=trial), no_truncate()]


def locked() -> Any:
    """For a table with changes that the trail leaves out, and so cannot refuse."""
    refusal = REFUSE_IF_SIGNED.format(
        trials="NEW.trial_id, OLD.trial_id", unless="", table="TG_TABLE_NAME"
    )
    return pgtrigger.Trigger(
        name="locked",
        when=pgtrigger.After,
        operation=EVERY_CHANGE,
        func="PERFORM pg_advisory_xact_lock(coalesce(NEW.trial_id, OLD.trial_id));"
        f"{refusal} RETURN NULL;",
    )


def append_only() -> Any:
    return pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)


def only_changing(*columns: str) -> Any:
    rest = "".join(f" - '{column}'" for column in columns)
    condition = pgtrigger.Condition(f"(to_jsonb(OLD){rest} <> to_jsonb(NEW){rest})")
    return pgtrigger.Protect(name="only_changing", operation=pgtrigger.Update, condition=condition)


class AuditEntry(models.Model):
    """One changed row. `hash` covers the entry and the trial's entry before it."""

    trial = models.ForeignKey("Trial", models.PROTECT, related_name="audit", db_index=False)
    number = models.PositiveBigIntegerField()
    at = models.DateTimeField()
    actor = models.TextField()
    table_name = models.TextField()
    action = models.TextField()
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    reason = models.TextField(blank=True)
    previous_hash = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["trial", "number"], name="audit_in_line")]
        triggers = [
            pgtrigger.Trigger(
                name="chain", when=pgtrigger.Before, operation=pgtrigger.Insert, func=CHAIN
            ),
            append_only(),
            no_truncate(),
        ]

    def __str__(self) -> str:
        return f"{self.action} in {self.table_name}"
