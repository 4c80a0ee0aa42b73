"""Add a backup to a folder, while the installation is in use."""

import datetime as dt
import fcntl
import gzip
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage

from phytoscore.backups import stored, tables
from phytoscore.backups.findings import LOST, Findings, Told
from phytoscore.backups.folder import (
    DATED,
    DRAFT,
    FILES,
    INDEX,
    MANIFEST,
    SUMS,
    Backup,
    Entry,
    Manifest,
    Table,
    copy_in,
    hash_of,
    latest_in,
)
from phytoscore.backups.inventory import Inventory, Item
from phytoscore.backups.named import named_files
from phytoscore.backups.pool import side_by_side
from trials.errors import InputError
from trials.outages import require_room
from trials.storage import flush

STAGES = ("database", "files")


def back_up(folder: Path, told: Told, *, recheck: bool = False) -> tuple[Path, Findings]:
    """The problems found are files that storage has lost or damaged. All else is in the backup."""
    with _draft_in(folder) as draft, closing(Inventory()) as inventory:
        with tables.snapshot():
            taken_at = dt.datetime.now(dt.UTC)
            migrations, dumped = tables.applied_migrations(), list(_dumped(draft, told))
            inventory.expect(named_files())
        inventory.find(stored.listing())
        # An earlier backup only saves reading, so one that is damaged must not stop this one.
        with suppress(InputError):
            inventory.remember(Backup(folder).entries())
        found = _copy_files(inventory, Copier(folder, recheck), told)
        manifest = Manifest(
            release=version("phytoscore"),
            taken_at=taken_at.isoformat(timespec="seconds"),
            migrations=migrations,
            tables=dumped,
            files=found.files,
            bytes=found.bytes,
        )
        return _finished(draft, manifest, taken_at), found


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    _require_suitable(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(folder / ".lock", "w", opener=_private) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another backup is being made in {folder}.") from None
        draft = folder / DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        for each in (folder / FILES, draft, draft / "tables"):
            each.mkdir(mode=0o700, exist_ok=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _require_suitable(folder: Path) -> None:
    if not stored.bucket() and folder.resolve().is_relative_to(default_storage.path("")):
        raise InputError(f"{folder} is among the stored files. Give a folder outside them.")
    if (folder / ".lock").exists() or latest_in(folder):
        return
    if any(path.name != "lost+found" for path in folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files. Give the backups a folder of their own.")


def _dumped(draft: Path, told: Told) -> Iterator[Table]:
    names = tables.kept_tables()
    for done, name in enumerate(names):
        told("database", done / len(names))
        require_room(draft)
        with _written(draft / Table.file_of(name)) as file:
            yield tables.dump(name, file)


@dataclass(frozen=True)
class Kept:
    """`fault` is that of the file in storage, even where the folder has a sound copy."""

    entry: Entry
    is_copied: bool = False
    fault: str = ""


@dataclass(frozen=True)
class Copier:
    folder: Path
    recheck: bool

    def keep(self, item: Item) -> Kept | None:
        """None for a file that went away meanwhile, and that no row needs."""
        listed = item.listed
        # A name that is a hash finds its copy even if the backup that made it was interrupted.
        known = item.earlier or replace(listed, sha256=stored.hash_in(listed.name))
        copy = copy_in(self.folder, known.sha256) if known.sha256 else None
        is_unchanged = not listed.fault and (known.size, known.stamp) == (listed.size, listed.stamp)
        if is_unchanged and not self.recheck and copy and _size_of(copy) == listed.size:
            return Kept(known)
        entry, is_copied = self._copied(listed)
        if entry.fault == LOST and not item.is_named:
            return None
        if entry.fault and copy and hash_of(copy) == known.sha256:
            # With no stamp, the next backup looks at it again.
            sound = Entry(listed.name, copy.stat().st_size, known.sha256)
            return Kept(sound, fault=f"{entry.fault}, but the backup has a sound copy")
        return Kept(entry, is_copied, entry.fault)

    def _copied(self, listed: Entry) -> tuple[Entry, bool]:
        """A copy gets its name only once it is whole and on the disk."""
        require_room(self.folder, listed.size)
        partial = self.folder / DRAFT / secrets.token_hex(8)
        with _written(partial) as file:
            entry = replace(stored.read(listed.name, file), stamp=listed.stamp)
        copy = copy_in(self.folder, entry.sha256)
        if not entry.sha256 or hash_of(copy) == entry.sha256:
            partial.unlink()
            return entry, False
        copy.parent.mkdir(mode=0o700, exist_ok=True)
        partial.replace(copy)
        return entry, True


def _size_of(path: Path) -> int | None:
    return path.stat().st_size if path.exists() else None


def _copy_files(inventory: Inventory, copier: Copier, told: Told) -> Findings:
    found, total = Findings(), max(inventory.total_bytes(), 1)
    with (
        _written(copier.folder / DRAFT / INDEX) as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) as index,
        closing(side_by_side(copier.keep, inventory)) as all_kept,
    ):
        for kept in filter(None, all_kept):
            index.write(json.dumps(vars(kept.entry)).encode() + b"\n")
            if kept.entry.sha256:
                found.count(kept.entry.size, copied=kept.is_copied)
            if kept.fault:
                found.fault(kept.entry.name, kept.fault)
            told("files", min(found.bytes / total, 1))
    return found


def _finished(draft: Path, manifest: Manifest, taken_at: dt.datetime) -> Path:
    """Only this last renaming makes it a backup."""
    folder = draft.parent
    with _written(draft / MANIFEST) as file:
        file.write(json.dumps(asdict(manifest), indent=1).encode())
    with _written(draft / SUMS) as file:
        for name in (MANIFEST, INDEX, *(table.file for table in manifest.tables)):
            file.write(f"{hash_of(draft / name)}  {name}\n".encode())
    for each in (*(folder / FILES).iterdir(), folder / FILES, draft / "tables", draft):
        flush(each)
    # `restore` takes the last name, so that must be this one even after a clock was set back.
    if latest := latest_in(folder):
        named_at = dt.datetime.strptime(latest.name, DATED).replace(tzinfo=dt.UTC)
        taken_at = max(taken_at, named_at + dt.timedelta(seconds=1))
    dated = draft.rename(folder / taken_at.strftime(DATED))
    flush(folder)
    return dated


@contextmanager
def _written(path: Path) -> Iterator[IO[bytes]]:
    with open(path, "xb", opener=_private) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
