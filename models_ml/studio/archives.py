"""Folders that travel as ZIP files."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePosixPath
from typing import IO

from trials.archive.packing import MANIFEST, Member, chunks_of, packed
from trials.errors import InputError
from trials.zips import open_zip

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 2**30
Members = dict[str, zipfile.ZipInfo]


@contextmanager
def opened(file: Path | IO[bytes], name: str) -> Iterator[zipfile.ZipFile]:
    damaged = f"{name} is damaged, or is not a ZIP file."
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
        try:
            with open_zip(stream, name, max_files=MAX_FILES, damaged=damaged) as archive:
                yield archive
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
            raise InputError(damaged) from None


def members_beside(archive: zipfile.ZipFile, landmark: str, name: str) -> Members:
    """An upload's files by their paths from the folder that holds `landmark`, however deep it is.

    Hidden files, such as those that macOS adds, are left out.
    """
    files = {
        PurePosixPath(info.filename.replace("\\", "/")): info
        for info in archive.infolist()
        if not info.filename.endswith(("/", "\\"))
    }
    if sum(info.file_size for info in files.values()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**30} GB.")
    for path in files:
        if path.is_absolute() or ".." in path.parts or not str(path).isprintable():
            raise InputError(f"{name} holds a file outside its own folder: {str(path)!r}.")
    shown = [path for path in files if not any(part.startswith(".") for part in path.parts)]
    roots = [path.parent for path in shown if path.name == landmark]
    if len(roots) != 1:
        raise InputError(f"{name} must hold one {landmark}, and holds {len(roots)}.")
    inside = {str(p.relative_to(roots[0])): files[p] for p in shown if p.is_relative_to(roots[0])}
    return {path: info for path, info in inside.items() if path != MANIFEST}


def extract(
    archive: zipfile.ZipFile, members: Members, folder: Path, only: Mapping[str, int] | None = None
) -> None:
    """`only` names the files to take, each with its most bytes."""
    for name, info in members.items():
        if only and name not in only:
            continue
        if only and info.file_size > only[name]:
            raise InputError(f"{name} is over the limit of {only[name] // 2**20} MB.")
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            target = (folder / name).open("wb")
        except OSError as error:
            raise InputError(f"{name} cannot be unpacked: {error.strerror}.") from None
        with target, archive.open(info) as source:
            shutil.copyfileobj(source, target)


def zipped(folder: Path) -> Iterator[bytes]:
    """The same files always give the same bytes. `manifest.sha256` lists their hashes."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    members = (
        Member(path.relative_to(folder).as_posix(), chunks_of(path.open("rb")), path.stat().st_size)
        for path in files
    )
    return packed(members, compress=False)
