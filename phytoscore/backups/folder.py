"""A folder of backups, as docs/backups.md describes it. Reading one needs no database."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from phytoscore.backups.findings import DAMAGED, LOST, Findings, Told
from phytoscore.backups.pool import side_by_side
from trials.archive.checking import UNREADABLE
from trials.errors import InputError
from trials.hashes import file_hash

FORMAT = 1
MANIFEST, INDEX, SUMS, FILES = "manifest.json", "files.jsonl.gz", "SHA256SUMS", "files"
DATED, DATED_PATTERN = "%Y-%m-%dT%H%M%SZ", "????-??-??T??????Z"
DRAFT = ".unfinished"
SHA256 = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: int
    last_id: int | None

    @property
    def file(self) -> str:
        return self.file_of(self.name)

    @staticmethod
    def file_of(name: str) -> str:
        return f"tables/{name}.tsv.gz"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int = FORMAT
    release: str
    taken_at: str
    migrations: list[str]
    tables: list[Table]
    files: int
    bytes: int


@dataclass(frozen=True)
class Entry:
    """A stored file. `stamp` changes when it does. A lost one has no `sha256`."""

    name: str
    size: int = 0
    sha256: str = ""
    stamp: str = ""
    fault: str = ""


def copy_in(folder: Path, sha256: str) -> Path:
    """The folder's backups share one copy of each content."""
    return folder / FILES / sha256[:2] / sha256


def hash_of(path: Path) -> str | None:
    try:
        return file_hash(path)
    except FileNotFoundError:
        return None


def latest_in(folder: Path) -> Path | None:
    return max(folder.glob(DATED_PATTERN), default=None)


class Backup:
    def __init__(self, path: Path) -> None:
        """`path` is one backup, or a folder of them, which stands for its latest."""
        self.path = (latest_in(path) or path).resolve()
        if self.path.name == DRAFT or not any((self.path / n).exists() for n in (MANIFEST, SUMS)):
            raise InputError(f"{self.path} holds no finished backup.")
        try:
            lines = (self.path / SUMS).read_text().splitlines()
            self._sums = {line[66:]: line[:64] for line in lines}
            self._require_intact(MANIFEST)
            content = json.loads((self.path / MANIFEST).read_bytes())
            if content["format"] > FORMAT:
                raise InputError(f"{self.path} is of a newer release. Upgrade Phytoscore first.")
            tables = [Table(**table) for table in content["tables"]]
            self.manifest = Manifest(**content | {"tables": tables})
        except (InputError, PermissionError):
            raise
        except UNREADABLE:
            raise InputError(f"{self.path}: {SUMS} or {MANIFEST} is lost or damaged.") from None

    def copy_of(self, entry: Entry) -> Path:
        return copy_in(self.path.parent, entry.sha256)

    def entries(self) -> Iterator[Entry]:
        self._require_intact(INDEX)
        try:
            with gzip.open(self.path / INDEX) as lines:
                for line in lines:
                    yield _plausible(Entry(**json.loads(line)))
        except (*UNREADABLE, AttributeError):
            raise InputError(f"{self.path / INDEX} {DAMAGED}.") from None

    def check(self, told: Told) -> Findings:
        """Read every byte of it."""
        found = Findings()
        for name in (INDEX, *(table.file for table in self.manifest.tables)):
            if fault := _fault(self.path / name, self._sums.get(name)):
                found.fault(name, fault)
                if name == INDEX:
                    return found
        held = (entry for entry in self.entries() if entry.sha256)
        for entry, fault in side_by_side(self._checked, held):
            found.count(entry.size)
            if fault:
                found.fault(f"{self.copy_of(entry)}, the copy of {entry.name},", fault)
            told("checking", found.bytes / max(self.manifest.bytes, 1))
        return found

    def note_gaps(self, found: Findings) -> None:
        """The files that the installation itself had no sound copy of."""
        for entry in self.entries():
            if entry.fault:
                found.fault(entry.name, f"{entry.fault}, as it was when the backup was made")

    def _checked(self, entry: Entry) -> tuple[Entry, str]:
        return entry, _fault(self.copy_of(entry), entry.sha256)

    def _require_intact(self, name: str) -> None:
        if fault := _fault(self.path / name, self._sums.get(name)):
            raise InputError(f"{self.path / name} {fault}.")


def _fault(path: Path, sha256: str | None) -> str:
    found = hash_of(path)
    return LOST if found is None else DAMAGED * (found != sha256)


def _plausible(entry: Entry) -> Entry:
    """Its name and its hash both become paths."""
    escapes = {"", ".", ".."} & set(entry.name.split("/"))
    if escapes or not (SHA256.fullmatch(entry.sha256) if entry.sha256 else entry.fault):
        raise ValueError(entry.name)
    return entry
