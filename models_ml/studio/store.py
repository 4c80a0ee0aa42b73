"""An organisation's files, known by their hashes."""

import hashlib
import io
from pathlib import Path
from typing import IO

from django.core.files.base import File
from django.core.files.storage import default_storage

from trials.errors import InputError
from trials.services.files import copied_intact


def stored_name(organisation_id: int, sha256: str) -> str:
    return f"organisations/{organisation_id}/{sha256[:2]}/{sha256}"


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep(organisation_id: int, content: Path | bytes) -> str:
    """Store a file before any row names it, and give its hash."""
    file: IO[bytes]
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        default_storage.save(stored_name(organisation_id, sha256), File(file))
    return sha256


def fetch_to(path: Path, name: str, sha256: str, what: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        if not copied_intact(name, sha256, file):
            raise InputError(f"{what} is lost or damaged in storage.")
    return path


def fetch_kept(path: Path, organisation_id: int, sha256: str, what: str) -> Path:
    return fetch_to(path, stored_name(organisation_id, sha256), sha256, what)
