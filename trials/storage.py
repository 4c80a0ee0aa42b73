"""The default storage: a folder."""

import errno
import os
import secrets
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage

from trials.models import Asset
from trials.outages import require_room


class DurableFolder(FileSystemStorage):
    """A saved file is on the disk before the database is told of it, even if the power fails.

    It appears whole, so storing it again does not disturb those who are reading it.
    """

    def path(self, name: str) -> str:
        """A folder that is gone as a whole has not lost its files, and must not be begun anew."""
        if not Path(self.location).is_dir() and Asset.objects.exists():
            raise OSError(errno.ENODEV, "The folder of stored files is gone", str(self.location))
        return super().path(name)

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        require_room(path.parent, content.size)
        partial = f"{name}.{secrets.token_hex(4)}.partial"
        try:
            super()._save(partial, content)  # type: ignore[misc]
            flush(self.path(partial))
            Path(self.path(partial)).replace(path)
        finally:
            self.delete(partial)
        flush(path.parent)
        return name


def flush(path: Path | str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
