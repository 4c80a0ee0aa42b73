"""Room on this machine's disk, for libraries that need a path. Nothing in it is a record."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from trials.errors import InputError
from trials.models import Asset
from trials.outages import require_room
from trials.services.files import copied_intact

COPIES_BYTES = 20 * 2**30
UNCLAIMED_S = 5
_copying = threading.Lock()


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder. It is locked while in use, so one that a killed process left is cleared."""
    root = _folder("work")
    for other in root.iterdir():
        with contextlib.suppress(OSError), _locked(other, fcntl.LOCK_NB):
            if time.time() - other.stat().st_mtime > UNCLAIMED_S:
                shutil.rmtree(other)
    require_room(root)
    with tempfile.TemporaryDirectory(dir=root) as name, _locked(Path(name)):
        try:
            yield Path(name)
        except Exception:
            # Libraries have many words for a full disk, and it is full only until this is cleared.
            require_room(root)
            raise


def local_path(asset: Asset) -> Path:
    """The file itself, or where storage has no paths, a copy that is kept while there is room."""
    with contextlib.suppress(NotImplementedError):
        if (path := Path(default_storage.path(str(asset.file)))).exists():
            return path
    copy = _folder("copies") / asset.sha256
    if not copy.exists():
        with _copying, scratch_folder() as folder:
            if not copy.exists():
                _make_room(copy.parent, asset.size)
                fetch(asset, folder / "file", "The file").replace(copy)
    os.utime(copy, (time.time(), copy.stat().st_mtime))
    return copy


def fetch(asset: Asset, path: Path, what: str) -> Path:
    return fetch_to(path, str(asset.file), asset.sha256, what)


def fetch_to(path: Path, name: str, sha256: str, what: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        if not copied_intact(name, sha256, file):
            raise InputError(f"{what} is lost or damaged in storage.")
    return path


def _make_room(folder: Path, needed: int) -> None:
    for copy in sorted(folder.iterdir(), key=lambda path: -path.stat().st_atime):
        needed += copy.stat().st_size
        if needed > COPIES_BYTES:
            copy.unlink(missing_ok=True)


def _folder(name: str) -> Path:
    settings.SCRATCH.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder: Path = settings.SCRATCH / name
    folder.mkdir(exist_ok=True)
    return folder


@contextlib.contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)
