"""Fill an empty installation from a backup, or mend the files of one that is in use."""

from contextlib import closing
from functools import partial
from pathlib import Path

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage, storages

from phytoscore.backups import stored, tables
from phytoscore.backups.checking import check_trails, read_all, take_stock
from phytoscore.backups.findings import Findings, Told, in_a_line
from phytoscore.backups.folder import Backup, Entry, hash_of
from phytoscore.backups.inventory import Inventory
from phytoscore.backups.pool import side_by_side
from phytoscore.running.preparation import migrate
from trials.errors import InputError
from trials.models import Job

STAGES = ("checking", "files", "database", "trails")


def restore(backup: Backup, told: Told) -> tuple[int, Findings]:
    """The number of trials, and what was already wrong in the installation that was backed up.

    The database comes last and in one transaction, so an interrupted restore can be run again.
    """
    tables.require_empty()
    tables.require_known(backup.manifest)
    if (damage := backup.check(told)).faults:
        raise InputError(f"Nothing was restored: {in_a_line(damage.problems, damage.faults)}")
    _make_storage()
    found = Findings()
    held = (entry for entry in backup.entries() if entry.sha256)
    for entry, is_copied in side_by_side(partial(_put_back, backup), held):
        found.count(entry.size, copied=is_copied)
        told("files", found.bytes / max(backup.manifest.bytes, 1))
    told("database", 0)
    tables.load(backup.manifest, backup.path)
    migrate()
    backup.note_gaps(found)
    return check_trails(found, told), found


def unfinished_jobs() -> int:
    """They need nothing done: a worker takes up any job that has fallen silent."""
    kinds = [model for model in apps.get_models() if getattr(model, "ACTIVE", None) == Job.ACTIVE]
    return sum(kind._default_manager.filter(status__in=Job.ACTIVE).count() for kind in kinds)


def mend(backup: Backup, told: Told) -> Findings:
    """Put back each file that storage has lost or damaged. The problems are those that remain."""
    found = Findings()
    _make_storage()
    with closing(Inventory()) as inventory:
        take_stock(inventory)
        inventory.remember(backup.entries())
        for item, entry in read_all(inventory, found, told):
            if not entry.fault:
                continue
            if (copy := item.earlier) and hash_of(backup.copy_of(copy)) == copy.sha256:
                _store(backup, copy)
                found.copied_files += 1
                found.copied_bytes += copy.size
            else:
                found.fault(entry.name, f"{entry.fault}, and the backup has no sound copy")
    return found


def _make_storage() -> None:
    if not (bucket := stored.bucket()):
        Path(storages["default"].location).mkdir(mode=0o700, exist_ok=True)  # type: ignore[attr-defined]
    elif not bucket.is_there():
        bucket.create()


def _put_back(backup: Backup, entry: Entry) -> tuple[Entry, bool]:
    """A sound file is never replaced. Storage may have outlived the database."""
    if is_needed := bool(stored.read(entry.name).fault):
        _store(backup, entry)
    return entry, is_needed


def _store(backup: Backup, entry: Entry) -> None:
    with backup.copy_of(entry).open("rb") as file:
        default_storage.save(entry.name, File(file))
