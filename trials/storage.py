"""The default storage: a folder."""

import os
import secrets
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage

from trials.outages import require_room


class DurableFolder(FileSystemStorage):
    """A saved file is on the disk before the database is told of it, even if the power fails.

    It appears whole, so storing it again does not disturb those who are reading it.
    """

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        require_room(path.parent, content.size)
        partial = f"{name}.{secrets.token_hex(4)}.partial"
        try:
            super()._save(partial, content)  # type: ignore[misc]
            _flush(self.path(partial))
            Path(self.path(partial)).replace(path)
        finally:
            self.delete(partial)
        _flush(path.parent)
        return name


def _flush(path: Path | str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
