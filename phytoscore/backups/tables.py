"""The database's rows, out and in. Migrations make the schema, so any PostgreSQL takes them."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from psycopg.sql import Identifier

from phytoscore.backups.folder import Manifest, Table
from phytoscore.migrating import apply_migrations
from phytoscore.running.preparation import MIGRATING
from trials.errors import InputError
from trials.services.files import CHUNK_BYTES

# A session's key would let whoever reads the backup sign in.
LEFT_OUT = ("django_migrations", "django_session", "trials_counter")
FILLED_BY_DJANGO = ("auth_permission", "django_content_type")
# Whatever the server's own settings, values are written exactly, and long work is not cut off.
SETTINGS = """
SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0
"""
COLUMNS = """
SELECT attname FROM pg_attribute
WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
ORDER BY attnum
"""
FOREIGN_KEYS = """
SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])
"""
SEQUENCE = "pg_get_serial_sequence(%s, 'id')::regclass"


def own_tables() -> list[str]:
    """Asked of the database, which may be older than this program, or shared with another."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


def kept_tables() -> list[str]:
    return [name for name in own_tables() if name not in LEFT_OUT]


def applied_migrations() -> list[str]:
    return sorted(map(".".join, MigrationRecorder(connection).applied_migrations()))


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query sees the same moment. Nobody waits for it but a server that must migrate."""
    if not applied_migrations():
        raise InputError("The database is empty. Is this the right installation?")
    is_outermost = not connection.in_atomic_block
    _run(f"SELECT pg_advisory_lock_shared({MIGRATING})")
    try:
        with transaction.atomic():
            if is_outermost:
                _run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            _run(SETTINGS)
            yield
    finally:
        _run(f"SELECT pg_advisory_unlock_shared({MIGRATING})")


def dump(name: str, to: IO[bytes]) -> Table:
    """Call within `snapshot`."""
    columns = [column for (column,) in _run(COLUMNS, name)]
    with connection.cursor() as cursor, connection.wrap_database_errors:
        with (
            gzip.GzipFile("", "wb", 3, to, mtime=0) as packed,
            cursor.copy(f"COPY {_target(name, columns)} TO STDOUT") as copy,
        ):
            waiting = bytearray()
            for row in copy:
                waiting += row
                if len(waiting) > CHUNK_BYTES:
                    packed.write(waiting)
                    waiting.clear()
            packed.write(waiting)
        rows = cursor.rowcount
    # Not the largest id: the audit trail also names rows that were deleted.
    last = f"SELECT pg_sequence_last_value({SEQUENCE})"
    return Table(name, columns, rows, _run(last, name)[0][0] if "id" in columns else None)


def require_empty() -> None:
    for name in kept_tables():
        if name not in FILLED_BY_DJANGO and _run(f"SELECT 1 FROM {_quoted(name)} LIMIT 1"):
            raise InputError(
                "This installation has accounts or trials, and restoring never overwrites. "
                "Give --data a new folder, or DATABASE_URL an empty database."
            )


def require_known(manifest: Manifest) -> None:
    known = set(map(".".join, MigrationExecutor(connection).loader.graph.nodes))
    if unknown := set(manifest.migrations) - known:
        raise InputError(
            f"The backup is of a newer release ({manifest.release}, with {min(unknown)}). "
            "Upgrade Phytoscore first."
        )


def load(manifest: Manifest, folder: Path) -> None:
    """All or nothing. The schema is left as it was when the backup was made."""
    with transaction.atomic():
        _run(f"SELECT pg_advisory_xact_lock({MIGRATING}); {SETTINGS}")
        if present := own_tables():
            _run(f"LOCK {', '.join(map(_quoted, present))}")
        require_empty()
        _migrate_to(manifest.migrations)
        names = [table.name for table in manifest.tables]
        if strange := set(names) ^ set(kept_tables()):
            raise InputError(f"The backup and its release differ in the table {min(strange)}.")
        with _unguarded(names):
            for table in manifest.tables:
                _fill(table, folder / table.file)
        _run(f"ANALYZE {', '.join(map(_quoted, names))}")


def _migrate_to(wanted: list[str]) -> None:
    if set(applied_migrations()) - set(wanted):
        _run(f"DROP TABLE {', '.join(map(_quoted, own_tables()))} CASCADE")
    apply_migrations(wanted)


@contextmanager
def _unguarded(names: list[str]) -> Iterator[None]:
    """Triggers would write the audit trail anew, and refuse the rows of signed trials.

    Foreign keys are checked in bulk afterwards. Deferred ones would hold every row in memory.
    """
    keys = _run(FOREIGN_KEYS, names)
    for table, key, _ in keys:
        _run(f"ALTER TABLE {table} DROP CONSTRAINT {_quoted(key)}")
    for name in names:
        _run(f"ALTER TABLE {_quoted(name)} DISABLE TRIGGER USER")
    yield
    for name in names:
        _run(f"ALTER TABLE {_quoted(name)} ENABLE TRIGGER USER")
    for table, key, definition in keys:
        _run(f"ALTER TABLE {table} ADD CONSTRAINT {_quoted(key)} {definition}")


def _fill(table: Table, path: Path) -> None:
    _run(f"DELETE FROM {_quoted(table.name)}")
    with connection.cursor() as cursor, connection.wrap_database_errors:
        target = _target(table.name, table.columns)
        with gzip.open(path) as rows, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            while chunk := rows.read(CHUNK_BYTES):
                copy.write(chunk)
        if cursor.rowcount != table.rows:
            raise InputError(f"{path} has {cursor.rowcount} rows, and should have {table.rows}.")
    if table.last_id:
        _run(f"SELECT setval({SEQUENCE}, %s)", table.name, table.last_id)


def _target(name: str, columns: list[str]) -> str:
    return f"{_quoted(name)} ({', '.join(map(_quoted, columns))})"


def _quoted(name: str) -> str:
    return Identifier(name).as_string()


def _run(query: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return cursor.fetchall() if cursor.description else []
