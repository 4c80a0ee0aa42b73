"""Faults of the installation, which pass: a full disk, and a database or storage that is away."""

import errno
import shutil
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError

DISK_FULL = "The server's disk is full."
NO_DATABASE = "The database cannot be reached."
NO_STORAGE = "The file storage cannot be reached, or refuses the request."
NO_BROKER = "The job queue cannot be reached."
RESERVE_BYTES = 256 * 2**20
DISK_FULL_SQLSTATE = "53100"
FOLDER_AWAY = errno.ENODEV, errno.ESTALE, errno.EROFS


def outage(error: BaseException | None) -> str | None:
    """The line that names the fault behind this error, if it is one of these."""
    while error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return DISK_FULL
        if isinstance(error, OperationalError | InterfaceError):
            return _of_database(getattr(error.__cause__, "sqlstate", None))
        if isinstance(error, OSError) and error.errno in FOLDER_AWAY:
            return NO_STORAGE
        # By name, since boto3 is an extra.
        if type(error).__module__.partition(".")[0] in ("boto3", "botocore", "s3transfer"):
            return NO_STORAGE
        error = error.__cause__
    return None


def _of_database(sqlstate: str | None) -> str | None:
    if sqlstate == DISK_FULL_SQLSTATE:
        return DISK_FULL
    # These classes are connections, resources, shutdowns and the system. The rest blame the query.
    if sqlstate and not sqlstate.startswith(("08", "53", "57P", "58")):
        return None
    # PostgreSQL stops when it cannot write its log, and cannot say so to those who come later.
    private = settings.DATA / "postgres"
    return DISK_FULL if private.exists() and not has_room(private) else NO_DATABASE


def has_room(folder: Path, size: int = 0) -> bool:
    """Files leave a reserve, so that a database on the same disk can go on taking scores."""
    disk = shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists()))
    return disk.free - size >= min(RESERVE_BYTES, disk.total // 10)


def require_room(folder: Path, size: int = 0) -> None:
    if not has_room(folder, size):
        raise OSError(errno.ENOSPC, "The disk is full", str(folder))
