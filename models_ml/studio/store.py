"""An organisation's files, known by their hashes."""

import hashlib
import io
from pathlib import Path
from typing import IO

from django.core.files.base import File
from django.core.files.storage import default_storage

from trials.scratch import fetch_to


def stored_name(organisation_id: int, sha256: str) -> str:
    return f"organisations/{organisation_id}/{sha256[:2]}/{sha256}"


def keep(organisation_id: int, content: Path | bytes) -> str:
    """Store a file before any row names it, and give its hash."""
    file: IO[bytes]
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        default_storage.save(stored_name(organisation_id, sha256), File(file))
    return sha256


def fetch_kept(path: Path, organisation_id: int, sha256: str, what: str) -> Path:
    return fetch_to(path, stored_name(organisation_id, sha256), sha256, what)
