"""Listing and reading all that is in storage, whether that is a folder or a bucket."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import simplejpeg
from django.core.files.storage import default_storage, storages

from imaging.services import parts
from phytoscore.backups.findings import DAMAGED, LOST, REFUSED
from phytoscore.backups.folder import SHA256, Entry
from trials.outages import outage
from trials.services.files import CHUNK_BYTES, PROBE

MAX_COPY_BYTES = 2**26


def bucket() -> Any:
    storage = storages["default"]
    return storage if hasattr(storage, "bucket_name") else None


def listing() -> Iterator[Entry]:
    """With no hashes, and without what is only passing through."""
    found = _in_bucket() if bucket() else _in_folder(Path(default_storage.path("")), "")
    for entry in found:
        name = entry.name
        if not (name == PROBE or name.startswith(f"{parts.FOLDER}/") or name.endswith(".partial")):
            yield entry


def _in_bucket() -> Iterator[Entry]:
    for each in bucket().bucket.objects.all():
        # Some tools mark a folder with an empty object.
        if not each.key.endswith("/"):
            yield Entry(each.key, each.size, stamp=each.e_tag)


def _in_folder(folder: Path, prefix: str) -> Iterator[Entry]:
    with suppress(FileNotFoundError), os.scandir(folder) as found:
        for each in found:
            if each.is_dir():
                if each.name != "lost+found":
                    yield from _in_folder(Path(each.path), f"{prefix}{each.name}/")
                continue
            with suppress(FileNotFoundError):
                status = each.stat()
                yield Entry(prefix + each.name, status.st_size, stamp=str(status.st_mtime_ns))


def hash_in(name: str) -> str:
    """Uploads, results and signed files are named by their SHA-256. Other files give nothing."""
    last = name.rpartition("/")[2]
    return last if SHA256.fullmatch(last) else ""


class UnreadError(Exception):
    """Storage answers, but does not give this one file. The message is the fault."""


def read(name: str, to: IO[bytes] | None = None) -> Entry:
    """Read the file in pieces, and say what it is."""
    digest, size, jpeg = hashlib.sha256(), 0, bytearray()
    try:
        for chunk in _chunks(name):
            digest.update(chunk)
            size += len(chunk)
            if to:
                to.write(chunk)
            if name.endswith(".jpg") and size < MAX_COPY_BYTES:
                jpeg += chunk
    except UnreadError as error:
        return Entry(name, fault=str(error))
    sha256 = digest.hexdigest()
    is_sound = _decodes(jpeg) if name.endswith(".jpg") else hash_in(name) in ("", sha256)
    return Entry(name, size, sha256, fault="" if is_sound else DAMAGED)


def _chunks(name: str) -> Iterator[bytes]:
    """A bad sector or a broken object must not keep all other files out of a backup."""
    try:
        with closing(_opened(name)) as source:
            while chunk := source.read(CHUNK_BYTES):
                yield chunk
    except FileNotFoundError:
        raise UnreadError(LOST) from None
    except Exception as error:
        is_away = outage(error) and not (bucket() and bucket().is_there())
        if is_away or not (outage(error) or isinstance(error, OSError)):
            raise
        raise UnreadError(REFUSED) from None


def _opened(name: str) -> Any:
    if not bucket():
        return default_storage.open(name)
    # Django's storage would put the whole file on this machine's disk first.
    client = bucket().connection.meta.client
    try:
        return client.get_object(Bucket=bucket().bucket_name, Key=name)["Body"]
    except client.exceptions.NoSuchKey:
        raise FileNotFoundError(name) from None


def _decodes(jpeg: bytearray) -> bool:
    """A photo's copy for browsers has no hash on record."""
    try:
        simplejpeg.decode_jpeg(jpeg, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError:
        return False
    return True
