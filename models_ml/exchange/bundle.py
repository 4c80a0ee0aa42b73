"""The files of an export: a folder, a ZIP or one file. Nothing is unpacked to disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from imaging.cameras.limits import MAX_BYTES, SUFFIXES
from models_ml.exchange.records import UNPRINTABLE
from trials.archive.packing import chunks_of
from trials.errors import InputError
from trials.zips import DAMAGED, open_zip

MAX_FILES = 100_000
MAX_TEXT_BYTES = 50 * 2**20

Opener = Callable[[], IO[bytes]]


class Bundle:
    def __init__(self, name: str, files: Mapping[str, Opener]) -> None:
        if len(files) > MAX_FILES:
            raise InputError(f"{name} has more than the limit of {MAX_FILES:,} files.")
        self.name = name
        self._files = {
            UNPRINTABLE.sub(" ", path): files[path] for path in sorted(files) if not _hidden(path)
        }
        self._text_left = MAX_TEXT_BYTES

    @classmethod
    def of_paths(cls, folder: Path, paths: Iterable[Path]) -> "Bundle":
        def opened(path: Path) -> IO[bytes]:
            return path.open("rb")

        files = {path.relative_to(folder).as_posix(): partial(opened, path) for path in paths}
        return cls(str(folder), files)

    @classmethod
    def of_file(cls, name: str, file: IO[bytes]) -> "Bundle":
        """`file` must stay open while the bundle is read."""
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if not is_zip:
            return cls(name, {name: lambda: file})
        damaged = f"{name} is a truncated or damaged ZIP. Copy it again."
        archive = open_zip(file, name, max_files=MAX_FILES, damaged=damaged)
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        paths = {member.filename.replace("\\", "/"): member for member in members}
        if len(paths) < len(members):
            raise InputError(f"{name} holds two files of the same name.")
        return cls(name, {path: partial(archive.open, member) for path, member in paths.items()})

    def ending(self, *suffixes: str) -> list[str]:
        return [path for path in self._files if path.lower().endswith(suffixes)]

    def photos(self) -> list[str]:
        return self.ending(*SUFFIXES)

    def annotations(self, path: str) -> bytes:
        """All of a bundle's annotation files share one limit."""
        limit = f"The annotations are larger than the limit of {MAX_TEXT_BYTES // 2**20} MB."
        data = b"".join(self._chunks(path, self._text_left, limit))
        self._text_left -= len(data)
        return data

    def photo(self, path: str) -> bytes:
        limit = f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB."
        return b"".join(self._chunks(path, MAX_BYTES, limit))

    def _chunks(self, path: str, left: int, limit: str) -> Iterator[bytes]:
        try:
            for chunk in chunks_of(self._files[path]()):
                if (left := left - len(chunk)) < 0:
                    break
                yield chunk
        except DAMAGED:
            raise InputError(f"{path} in {self.name} cannot be read. Copy it again.") from None
        if left < 0:
            raise InputError(limit)


def _hidden(path: str) -> bool:
    return any(part[0] == "." or part == "__MACOSX" for part in PurePosixPath(path).parts)
