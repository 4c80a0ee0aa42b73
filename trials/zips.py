"""A ZIP from anyone, opened within limits."""

import zipfile
import zlib
from typing import IO, Any, cast

from trials.errors import InputError

MAX_DIRECTORY_BYTES = 40 * 2**20
ENTRY = b"PK\x01\x02"
# zipfile cannot limit how much the other methods unpack at once.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    OverflowError,
)


def open_zip(file: IO[bytes], name: str, *, max_files: int, damaged: str) -> zipfile.ZipFile:
    """`damaged` is the message for a file that cannot be read."""
    rationed = _Rationed(file, name, max_files)
    try:
        archive = zipfile.ZipFile(cast(IO[bytes], rationed))
    except InputError:
        raise
    except DAMAGED:
        raise InputError(damaged) from None
    rationed.lifted = True
    if any(each.flag_bits & 1 for each in archive.infolist()):
        raise InputError(f"{name} has a password. Pack it again without one.")
    if any(each.compress_type not in METHODS for each in archive.infolist()):
        raise InputError(f"{name} has an unusual compression. Pack it again with Deflate.")
    return archive


def member_bytes(archive: zipfile.ZipFile, member: zipfile.ZipInfo, damaged: str) -> bytes:
    """`ZipFile.read` would unpack up to a gigabyte before it looked at the stated size."""
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except DAMAGED:
        raise InputError(damaged) from None


class _Rationed:
    """zipfile makes an object for each entry of the directory, before they can be counted."""

    def __init__(self, file: IO[bytes], name: str, max_files: int) -> None:
        self._file, self._name, self._max_files, self.lifted = file, name, max_files, False

    def read(self, size: int = -1) -> bytes:
        if self.lifted:
            return self._file.read(size)
        data = self._file.read(min(size, MAX_DIRECTORY_BYTES + 1))
        if len(data) > MAX_DIRECTORY_BYTES or data.count(ENTRY) > self._max_files:
            raise InputError(f"{self._name} has more than the limit of {self._max_files:,} files.")
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
