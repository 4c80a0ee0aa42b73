"""Which file an export means by a name, and names that are safe to write."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from imaging.cameras.limits import SUFFIXES
from models_ml.exchange.records import LabelledImage

T = TypeVar("T")
MAX_FOLDERS = 4
NAME_BYTES = 200
UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]')
# Label Studio puts this before the name of an upload.
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class Finder(Generic[T]):
    """Whatever the letter case, the spelling of spaces and accents, or the image's ending."""

    def __init__(self, things: Iterable[tuple[str, T]]) -> None:
        self._by_tail: dict[tuple[str, ...], list[T]] = defaultdict(list)
        for path, thing in things:
            for tail in _tails(_parts(path)):
                self._by_tail[tail].append(thing)

    def find(self, path: str) -> tuple[Sequence[T], int]:
        """Those that share the most folders with `path`, and how long the shared part is."""
        *folders, name = _parts(path)
        for spelling in (name, UPLOAD_PREFIX.sub("", name)):
            for tail in _tails([*folders, spelling]):
                if tail in self._by_tail:
                    return self._by_tail[tail], len(tail)
        return [], 0


def _tails(parts: list[str]) -> Iterator[tuple[str, ...]]:
    *folders, name = (re.sub(r"\s", "_", part.casefold()) for part in parts)
    stem, suffix = split_suffix(name)
    for start in range(len(folders) + 1):
        yield *folders[start:], stem, suffix
        yield *folders[start:], stem, "*"


def _parts(path: str) -> list[str]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path))
    safe = [UNSAFE.sub("_", part).strip(". ") for part in parts]
    return [part for part in safe if part][-MAX_FOLDERS - 1 :] or ["image"]


def split_suffix(name: str) -> tuple[str, str]:
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix) if stem and f".{suffix.lower()}" in SUFFIXES else (name, "")


def safely_named(images: Iterable[LabelledImage]) -> list[LabelledImage]:
    """No name leaves its folder, and no two differ only in their letter case or their ending."""
    named, taken = [], set()
    repeats: dict[tuple[str, str], int] = defaultdict(lambda: 1)
    for image in images:
        subset = _short("_".join(_parts(image.subset))) if image.subset else ""
        stem, suffix = split_suffix("/".join(_parts(image.name)))
        unique = stem = "/".join(map(_short, stem.split("/")))
        while (subset.casefold(), unique.casefold()) in taken:
            repeats[subset, stem.casefold()] += 1
            unique = f"{stem}-{repeats[subset, stem.casefold()]}"
        taken.add((subset.casefold(), unique.casefold()))
        named.append(replace(image, name=unique + (suffix or ".jpg"), subset=subset))
    return named


def _short(part: str) -> str:
    return part.encode()[-NAME_BYTES:].decode(errors="ignore").lstrip(".") or "image"
