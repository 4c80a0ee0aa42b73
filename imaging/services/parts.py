"""Uploads that resume. A file is sent as parts, each known by its hash, and then put together.

Parts wait in storage, so any web server can take the next, and they are no record of the trial.
"""

import contextlib
import datetime as dt
import hashlib
from collections.abc import Sequence

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from imaging.models import Survey, SurveyFile
from imaging.selectors.surveys import files_of
from imaging.services.survey_files import add_file, checked_name, require_size
from trials.access import require
from trials.errors import InputError
from trials.models import User
from trials.scratch import scratch_folder
from trials.services.files import copied_intact

PART_BYTES = 8 * 2**20
MAX_PARTS = 10_000
KEPT = dt.timedelta(days=7)
FOLDER = "parts"


class PartsMissingError(InputError):
    def __init__(self, missing: list[str]) -> None:
        super().__init__(f"{len(missing)} of the file's parts have not arrived.")
        self.missing = missing


def store_part(*, user: User, survey: Survey, sha256: str, data: bytes) -> None:
    require(user, survey.trial, "manage")
    if len(data) > PART_BYTES:
        raise InputError(f"A part is at most {PART_BYTES // 2**20} MB.")
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError("The part does not have the SHA-256 in its address. Send it again.")
    default_storage.save(_path(survey, sha256), ContentFile(data))


def add_file_from_parts(
    *, user: User, survey: Survey, role: str, name: str, parts: Sequence[str]
) -> tuple[SurveyFile, bool]:
    """The file, and whether it is new. Ask first, and send only the parts that it misses."""
    require(user, survey.trial, "manage")
    name = checked_name(name, role)
    parts_sha256 = hashlib.sha256("".join(parts).encode()).hexdigest()
    known = files_of(survey, role).filter(parts_sha256=parts_sha256).first()
    if known and role != SurveyFile.Role.CONTROL:
        return known, False
    paths = {part: _path(survey, part) for part in parts}
    if missing := [part for part, path in paths.items() if not default_storage.exists(path)]:
        raise PartsMissingError(missing)
    with scratch_folder() as folder:
        with (folder / name).open("wb") as whole:
            for part in parts:
                if not copied_intact(paths[part], part, whole):
                    default_storage.delete(paths[part])
                    raise PartsMissingError([part])
                require_size(name, role, whole.tell())
        added = add_file(
            user=user, survey=survey, role=role, path=folder / name, parts_sha256=parts_sha256
        )
    for path in paths.values():
        default_storage.delete(path)
    return added


def drop_abandoned_parts() -> None:
    """A part that an upload takes meanwhile raises an error, which differs by storage."""
    with contextlib.suppress(Exception):
        for name in default_storage.listdir(FOLDER)[1]:
            if default_storage.get_modified_time(f"{FOLDER}/{name}") < timezone.now() - KEPT:
                default_storage.delete(f"{FOLDER}/{name}")


def _path(survey: Survey, sha256: str) -> str:
    return f"{FOLDER}/{survey.pk}-{sha256}"
