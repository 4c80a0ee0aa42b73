"""Put files in storage, and get them back unchanged."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage

from trials.models import Asset, Trial
from trials.outages import outage, require_room

CHUNK_BYTES = 2**20
PROBE = "probe"


@dataclass(frozen=True)
class Stored:
    """A file that is in storage, and may have no row yet."""

    trial: Trial
    sha256: str
    size: int

    @property
    def name(self) -> str:
        return f"trials/{self.trial.pk}/{self.sha256[:2]}/{self.sha256}"

    def asset(self) -> Asset:
        """Call within `changing`."""
        row = {"size": self.size, "file": self.name}
        return self.trial.assets.get_or_create(sha256=self.sha256, defaults=row)[0]


def store(trial: Trial, data: bytes, sha256: str = "") -> Asset:
    """The file is written before its row, so a row never names a partial file.

    Storing a known file again mends it if it was lost. Call within `changing`.
    """
    sha256 = sha256 or hashlib.sha256(data).hexdigest()
    known, stored = trial.assets.filter(sha256=sha256).first(), Stored(trial, sha256, len(data))
    if known is None or intact(known) is None:
        default_storage.save(stored.name, ContentFile(data))
    return known or stored.asset()


def store_large(trial: Trial, path: Path) -> Stored:
    """Call before `changing`: this can take minutes, and others must not wait for it."""
    # GDAL can leave a file cut short on a full disk, and raise nothing.
    require_room(path.parent)
    with path.open("rb") as file:
        stored = Stored(trial, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
        file.seek(0)
        default_storage.save(stored.name, File(file))
    return stored


def can_store() -> bool:
    """False while this machine has no room to work in, or storage is away."""
    try:
        require_room(settings.SCRATCH)
        default_storage.delete(default_storage.save(PROBE, ContentFile(b"?")))
    except Exception as error:
        return not outage(error)
    return True


def intact(asset: Asset) -> bytes | None:
    """The file's content, or None if it is gone or is no longer what was stored."""
    try:
        with asset.file.open("rb") as file:
            data: bytes = file.read()
    except FileNotFoundError:
        return None
    return data if hashlib.sha256(data).hexdigest() == asset.sha256 else None


def copied_intact(name: str, sha256: str, to: IO[bytes]) -> bool:
    """Write a stored file out in pieces. False if it is gone or is no longer what was stored."""
    digest = hashlib.sha256()
    try:
        with default_storage.open(name) as file:
            while chunk := file.read(CHUNK_BYTES):
                digest.update(chunk)
                to.write(chunk)
    except FileNotFoundError:
        return False
    return digest.hexdigest() == sha256
