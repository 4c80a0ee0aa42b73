"""Bring the database and the storage up to date, and make the first account."""

from typing import Any

import pgtrigger
from django.conf import settings
from django.core.files.storage import storages
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from frontend.views.account import sign_in_link
from phytoscore.migrating import apply_migrations
from phytoscore.running.installation import write_private
from trials.errors import InputError
from trials.models import ApiToken, Asset, Organisation, Role, Trial, User
from trials.outages import outage
from trials.services.changes import saved
from trials.services.people import create_account

GREENHOUSE_SEED = 7
FIRST_ORGANISATION = "My organisation"
STAND_INS = [f"simulated-{role}" for role in Role.values]
# Trials' locks have one number, and those are apart from locks that have two.
MIGRATING = "1, 1"
WORKING_TRIGGERS = """
SELECT tgname, obj_description(pg_trigger.oid, 'pg_trigger'), prosrc
FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgenabled = 'O' AND pg_table_is_visible(tgrelid)
"""


def migrate() -> None:
    """Web servers that start together take turns.

    A database that is up to date is only read. A change to a trigger locks its table against
    readers too, and would deadlock with the people who are working through another process.
    """
    if _pending_migrations() or _faulty_triggers() or pgtrigger.prunable() or _lacks_queue():
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_lock({MIGRATING})")
            _migrate()
            cursor.execute(f"SELECT pg_advisory_unlock({MIGRATING})")
    if settings.HTTPS_HOSTS:
        close_demo_accounts()


def _migrate() -> None:
    if _pending_migrations():
        apply_migrations()
        # This only adds Django's content types and permissions.
        call_command("migrate", verbosity=0)
    # The audit trail is only as good as its triggers, so any that were dropped are put back.
    for model, trigger in _faulty_triggers():
        trigger.install(model)
    pgtrigger.prune()
    if _lacks_queue():
        from pgmq.install import get_embedded_install_sql

        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(get_embedded_install_sql())


def _pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _faulty_triggers() -> list[tuple[Any, pgtrigger.Trigger]]:
    """Those that are missing, turned off, or not this release's."""
    with connection.cursor() as cursor:
        cursor.execute(WORKING_TRIGGERS)
        working = {name: (hashed, body) for name, hashed, body in cursor.fetchall()}
    faulty = []
    for model, trigger in pgtrigger.registered():
        hashed, body = working.get(trigger.get_pgid(model), ("", ""))
        wanted = trigger.compile(model)
        if hashed != wanted.hash or f"$${body}$$" not in wanted.install_sql:
            faulty.append((model, trigger))
    return faulty


def _lacks_queue() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regnamespace('pgmq')")
        return cursor.fetchone()[0] is None and not settings.BROKER_URL


def close_demo_accounts() -> None:
    """The demo's scores name them, so they stay, but with no way in that was added since."""
    stand_ins = User.objects.filter(username__in=STAND_INS, memberships__trial__rendered=True)
    stand_ins.update(is_active=False, password="!", email="")
    ApiToken.objects.filter(user__in=stand_ins).delete()


def prepare_web() -> dict[str, str]:
    """It makes no account, since nobody would see the password but the log."""
    migrate()
    _require_bucket()
    return {}


def _require_bucket() -> None:
    bucket: Any = storages["default"]
    try:
        if not hasattr(bucket, "is_there") or bucket.is_there():
            return
        if Asset.objects.exists():
            raise InputError(f"There is no bucket “{bucket.bucket_name}”, but trials have files.")
        bucket.create()
    except Exception as error:
        if not (cause := outage(error)):
            raise
        # Scores need no storage, so only a first start depends on it.
        if not Asset.objects.exists():
            raise InputError(f"{cause} {error}") from None


def open_account(
    username: str, name: str, email: str, organisation: str | None
) -> tuple[User, str]:
    migrate()
    with transaction.atomic():
        user, password = create_account(
            username=username, name=name, organisation=_organisation(organisation)
        )
        user.email = email
        return saved(user), password


def _organisation(name: str | None) -> Organisation:
    known = Organisation.objects.filter(name__iexact=name) if name else Organisation.objects.all()
    if len(known) > 1:
        raise InputError(f"Give --organisation one of: {', '.join(map(str, known))}.")
    return known[0] if known else saved(Organisation(name=name or FIRST_ORGANISATION))


def prepare(*, demo: bool) -> dict[str, str]:
    """What the person at the terminal needs in order to sign in."""
    migrate()
    password_file = settings.DATA / "first-password"
    with transaction.atomic():
        owner = User.objects.order_by("id").first()
        if owner is None:
            organisation = Organisation.objects.create(name=FIRST_ORGANISATION)
            owner, password = create_account(username="admin", organisation=organisation)
            write_private(password_file, password)
    if demo and not Trial.objects.filter(rendered=True).exists():
        from phytoscore.running.demo import create_demo

        create_demo(owner)
    access = {"username": owner.username, "data": str(settings.DATA)}
    if password_file.exists() and owner.check_password(password_file.read_text()):
        access["password"] = password_file.read_text()
    else:
        password_file.unlink(missing_ok=True)
    return access | {"link": sign_in_link(owner)}


def add_greenhouse_demo() -> None:
    """It is known by its seed, which nobody can edit."""
    if not Trial.objects.filter(rendered=True, seed=GREENHOUSE_SEED).exists():
        from phytoscore.running.demo_greenhouse import create_greenhouse_demo

        create_greenhouse_demo(User.objects.earliest("id"), GREENHOUSE_SEED)
