"""Compare a trial's rows with what its audit trail last recorded of each."""

from django.apps import apps
from django.db import connection
from django.db.models import Model
from psycopg.sql import SQL, Composed, Identifier, Literal

from trials.models import Score, Trial
from trials.models.audit import EVERY_CHANGE

LATEST = SQL("""
WITH latest AS (
    SELECT DISTINCT ON (table_name, id) table_name, coalesce(after, before) ->> 'id' AS id, after
    FROM trials_auditentry WHERE trial_id = %(trial)s ORDER BY table_name, id, number DESC
)
""")
# The entry is read through the row's own types, so that a time zone's spelling is no difference.
DIFFERING = SQL("""
SELECT {noun}, count(*)
FROM (SELECT id::text, _row FROM {table} _row WHERE {trial} = %(trial)s) stored
FULL JOIN (SELECT * FROM latest WHERE table_name = {name} AND after IS NOT NULL) entry USING (id)
WHERE stored.id IS NULL OR entry.id IS NULL
    OR to_jsonb(_row) <> to_jsonb(jsonb_populate_record(_row, {defaults} || after))
""")
# An entry that is older than a column says nothing of it, and that column is then not compared.
DEFAULTS: dict[type[Model], str] = {Score: '{"text": ""}'}


class Comparison:
    """Of each table whose every change is recorded. One statement sees them all at one moment."""

    def __init__(self) -> None:
        present = connection.introspection.table_names()
        models = [m for m in apps.get_models() if m._meta.db_table in present and _is_audited(m)]
        self.query = (LATEST + SQL("UNION ALL").join(map(_differing, models))).as_string()

    def differences(self, trial: Trial) -> dict[str, int]:
        """The numbers of rows that were changed, added or removed, by what they are called."""
        with connection.cursor() as cursor:
            cursor.execute(self.query, {"trial": trial.pk})
            return {noun: count for noun, count in cursor.fetchall() if count}


def _is_audited(model: type[Model]) -> bool:
    triggers = getattr(model._meta, "triggers", ())
    return any(each.name == "audit" and each.operation is EVERY_CHANGE for each in triggers)


def _differing(model: type[Model]) -> Composed:
    return DIFFERING.format(
        noun=Literal(str(model._meta.verbose_name_plural)),
        table=Identifier(model._meta.db_table),
        name=Literal(model._meta.db_table),
        trial=Identifier("id" if model is Trial else "trial_id"),
        defaults=Literal(DEFAULTS.get(model, "{}")),
    )
