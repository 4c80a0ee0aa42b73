"""Check an archive against its manifest, its audit trail and its seal."""

import csv
import hashlib
import io
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trials.archive.chain import MAX_TEXT_BYTES, Signer, followed, signer_of
from trials.archive.packing import (
    CHUNK_BYTES,
    HASH_LENGTH,
    MANIFEST,
    SEAL,
    chunks_of,
    listed,
    stamp_of,
)
from trials.errors import InputError, check_json

RECORD, TRAIL, SCORES = "record.json", "audit.jsonl", "scores.csv"
# What zipfile raises on a damaged member, and what reading a damaged text does.
UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, OverflowError, csv.Error),
)
DAMAGED = "is damaged and cannot be read"
# Past this size, an archive may unpack to only so many times its own.
FREELY_UNPACKED_BYTES, MAX_EXPANSION = 2**28, 100


@dataclass(frozen=True)
class Problem:
    file: str
    fault: str


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`repacked` tells that another program has zipped the files again, so there is no seal."""

    problems: tuple[Problem, ...]
    sha256: str
    files: int = 0
    repacked: bool = False
    record: dict[str, Any] = field(default_factory=dict)


def check(path: Path, told: Callable[[float], None] = lambda share: None) -> Verdict:
    """Nothing is unpacked to the disk. `told` hears what share of the files is done."""
    sha256, seal_holds = _sealed(path)
    try:
        archive = zipfile.ZipFile(path)
    except UNREADABLE:
        raise InputError(f"{path.name} is not a ZIP file, or is cut short or damaged.") from None
    with archive:
        problems, record = list(_unbounded(archive, path.stat().st_size)), {}
        problems = problems or list(_against_manifest(archive, told))
        if not problems:
            try:
                check_json(RECORD, text := _text(archive, RECORD))
                record = json.loads(text, parse_float=str, parse_constant=str)
                head = (record["audit"]["entries"], record["audit"]["head"])
                signers = tuple(map(signer_of, record.get("signatures", ())))
            except UNREADABLE:
                problems.append(Problem(RECORD, "is missing or is not a trial's record"))
            else:
                problems += _against_trail(archive, *head, signers)
        repacked = seal_holds is None and not archive.comment
        if not (problems or seal_holds or repacked):
            problems = [Problem(name, "is changed as packed") for name in _restamped(path, archive)]
            problems = problems or [Problem(path.name, "is changed in the ZIP's own directory")]
        return Verdict(
            problems=tuple(problems),
            sha256=sha256,
            files=len(_files(archive)),
            repacked=repacked,
            record={} if problems else record,
        )


def check_trail(path: Path) -> Verdict:
    """Of an audit trail that was exported by itself."""
    with path.open("rb") as file:
        chain = followed(file)
    sha256, _ = _sealed(path)
    if chain.fault:
        return Verdict(problems=(Problem(path.name, chain.fault),), sha256=sha256)
    audit = {"entries": chain.entries, "head": chain.head}
    return Verdict(problems=(), sha256=sha256, record={"audit": audit})


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """`ZipInfo.is_dir` fails on an empty name."""
    return [each for each in archive.infolist() if not each.filename.endswith("/")]


def _sealed(path: Path) -> tuple[str, bool | None]:
    """The file's hash, and whether its seal holds, if it has one."""
    digest, left = hashlib.sha256(), path.stat().st_size - HASH_LENGTH - len(SEAL)
    with path.open("rb") as file:
        while left > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
            digest.update(chunk)
            left -= len(chunk)
        digest.update(mark := file.read(len(SEAL)))
        expected = digest.hexdigest().encode()
        digest.update(seal := file.read())
    return digest.hexdigest(), seal == expected if mark == SEAL else None


def _restamped(path: Path, archive: zipfile.ZipFile) -> Iterator[str]:
    """The members whose header or packed bytes have changed, though their content has not."""
    members = archive.infolist()
    ends = [*(each.header_offset for each in members[1:]), archive.start_dir]
    with path.open("rb") as file:
        for member, end in zip(members, ends, strict=True):
            crc = 0
            while (left := end - file.tell()) > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
                crc = zlib.crc32(chunk, crc)
            if stamp_of(crc) not in member.extra:
                yield member.filename


def _text(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        text = file.read(MAX_TEXT_BYTES)
        if file.read(1):
            raise ValueError(name)
    return text


def _unbounded(archive: zipfile.ZipFile, size: int) -> Iterator[Problem]:
    """zipfile stops at a member's stated size, but unpacks bzip2 and LZMA with no limit first."""
    members = archive.infolist()
    for each in members:
        if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            yield Problem(each.filename, "is compressed, but not by Deflate, so it is not read")
    limit = max(FREELY_UNPACKED_BYTES, MAX_EXPANSION * size)
    if sum(each.file_size for each in members) > limit:
        largest = max(members, key=lambda each: each.file_size)
        yield Problem(largest.filename, f"takes the unpacked size past {limit // 2**20:,} MB")


def _against_manifest(archive: zipfile.ZipFile, told: Callable[[float], None]) -> Iterator[Problem]:
    present = Counter(each.filename for each in _files(archive))
    try:
        hashes = listed(_text(archive, MANIFEST))
    except UNREADABLE:
        yield Problem(MANIFEST, DAMAGED if MANIFEST in present else "is missing")
        return
    for done, (name, sha256) in enumerate(hashes.items()):
        told(done / len(hashes))
        if name not in present:
            yield Problem(name, f"is listed in {MANIFEST}, but missing")
            continue
        digest = hashlib.sha256()
        try:
            for chunk in chunks_of(archive.open(name)):
                digest.update(chunk)
        except UNREADABLE:
            yield Problem(name, DAMAGED)
        else:
            if digest.hexdigest() != sha256:
                yield Problem(name, f"does not have the hash that {MANIFEST} gives it")
    for name, count in present.items():
        if name not in hashes and name != MANIFEST:
            yield Problem(name, f"is not listed in {MANIFEST}")
        elif count > 1:
            yield Problem(name, "is in the archive more than once")


def _against_trail(
    archive: zipfile.ZipFile, entries: int, head: str, signers: tuple[Signer, ...]
) -> Iterator[Problem]:
    if TRAIL not in archive.namelist():
        yield Problem(TRAIL, "is missing")
        return
    with archive.open(TRAIL) as file:
        chain = followed(file)
    if chain.fault:
        yield Problem(TRAIL, chain.fault)
    elif (chain.entries, chain.head) != (entries, head):
        yield Problem(TRAIL, f"does not end at the head that {RECORD} gives")
    elif chain.signers != signers:
        yield Problem(RECORD, f"does not give the signatures that {TRAIL} records")
    else:
        yield from _against_scores(archive, chain.scores)


def _against_scores(
    archive: zipfile.ZipFile, recorded: dict[str, float | None]
) -> Iterator[Problem]:
    csv.field_size_limit(MAX_TEXT_BYTES)
    try:
        with io.TextIOWrapper(archive.open(SCORES), "utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                value = float(row["value"]) if row["value"] else None
                if recorded.pop(row["score_id"], "absent") != value:
                    yield Problem(SCORES, f"differs from {TRAIL} in score {row['score_id']}")
                    return
    except UNREADABLE:
        yield Problem(SCORES, DAMAGED)
        return
    if recorded:
        yield Problem(SCORES, f"lacks score {next(iter(recorded))}, which {TRAIL} records")
