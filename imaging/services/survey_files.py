"""Take in a survey's photos, control files and imported rasters, and take them out again."""

import re
import shutil
from pathlib import Path
from typing import IO, Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from imaging.cameras import limits
from imaging.models import Survey, SurveyFile
from imaging.selectors.surveys import files_of
from imaging.services.control import forget_file, load_control
from imaging.services.photos import COPIES_PX, decoding
from trials.access import require
from trials.errors import ConflictError, InputError, check_size
from trials.models import User
from trials.scratch import scratch_folder
from trials.services.changes import changing, saved
from trials.services.files import store_large

Role = SurveyFile.Role
PHOTO_SUFFIXES = (*limits.SUFFIXES, ".raw")
MAX_PHOTOS = 4000
MAX_NAME_BYTES = 200
MAX_BYTES = {
    Role.PHOTO.value: limits.MAX_BYTES,
    Role.CONTROL.value: 2 * 2**20,
    Role.ORTHOMOSAIC.value: 20 * 2**30,
    Role.DSM.value: 20 * 2**30,
}


def checked_name(name: str, role: str) -> str:
    """Without its folders. A job writes the file to its own disk under this name."""
    name = re.split(r"[/\\]", name)[-1].strip()
    if not name or name.startswith(".") or re.search(r"[\x00-\x1f]", name):
        raise InputError("A file needs a name that is not hidden and has no control characters.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(f"The name {name[:40]}… is longer than {MAX_NAME_BYTES} bytes.")
    if role == Role.PHOTO and not name.lower().endswith(PHOTO_SUFFIXES):
        raise InputError(f"{name} is not a photo, going by its name.")
    return name


def require_size(name: str, role: str, size: int) -> None:
    check_size(name, size, MAX_BYTES[role])


def add_whole_file(
    *, user: User, survey: Survey, role: str, name: str, content: IO[bytes]
) -> tuple[SurveyFile, bool]:
    require(user, survey.trial, "manage")
    with scratch_folder() as folder:
        path = folder / checked_name(name, role)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        return add_file(user=user, survey=survey, role=role, path=path)


def add_file(
    *, user: User, survey: Survey, role: str, path: Path, parts_sha256: str = ""
) -> tuple[SurveyFile, bool]:
    """The file, and whether it is new. `path` has the name that `checked_name` gave.

    A raster replaces the one before it, and a control file the one of the same name.
    """
    from imaging.photogrammetry.control_files import read_control

    trial, name = survey.trial, path.name
    require(user, trial, "manage")
    require_size(name, role, path.stat().st_size)
    control, thumbnail = None, None
    details: dict[str, Any] = {"parts_sha256": parts_sha256}
    if role == Role.CONTROL:
        control = read_control(path.read_bytes(), name)
        details["notes"] = list(control.notes)
    elif role != Role.PHOTO:
        if not limits.is_tiff(path):
            raise InputError(f"{name} is not a GeoTIFF. Export it as one.")
    elif path.suffix.lower() in limits.SUFFIXES:
        thumbnail, details["width"], details["height"] = _looked_at(path)
    stored = store_large(trial, path)
    with changing(trial.pk, by=user):
        survey.refresh_from_db()
        present = files_of(survey, role)
        twins = present.filter(asset__sha256=stored.sha256)
        namesakes = present.filter(name__iexact=name)
        if role != Role.CONTROL and (twin := twins.first()):
            if parts_sha256 and not twin.parts_sha256:
                twins.update(parts_sha256=parts_sha256)
            return twin, False
        if role == Role.PHOTO:
            _require_room(name, taken=namesakes.exists(), count=present.count())
        replaced = list(twins | namesakes if role in (Role.PHOTO, Role.CONTROL) else present)
        SurveyFile.objects.filter(pk__in=[old.pk for old in replaced]).update(removed=True)
        file = SurveyFile(
            trial=trial, survey=survey, role=role, name=name, uploaded_by=user, **details
        )
        file.asset = stored.asset()
        if thumbnail:
            default_storage.save(file.thumbnail_path, ContentFile(thumbnail))
        saved(file)
        if control:
            load_control(file, control, replacing=replaced)
        return file, True


def remove_file(*, user: User, file: SurveyFile) -> None:
    """What it gave goes with it: a control file's rows, or the marks clicked in a photo."""
    require(user, file.trial, "manage")
    with changing(file.trial_id, by=user):
        if SurveyFile.objects.filter(pk=file.pk, removed=False).update(removed=True):
            forget_file(file)


def _looked_at(path: Path) -> tuple[bytes, int, int]:
    """A thumbnail and the photo's size. Decoding it shows at once whether it is damaged."""
    from imaging.cameras.photos import encode_jpeg
    from imaging.pictures import as_stored

    with decoding:
        pixels = as_stored(path.read_bytes(), path.name)
        return encode_jpeg(pixels, longest_px=COPIES_PX["small"]), pixels.shape[1], pixels.shape[0]


def _require_room(name: str, *, taken: bool, count: int) -> None:
    if taken:
        raise ConflictError(
            f"The survey has a different photo called {name}. Remove that one, or rename this."
        )
    if count >= MAX_PHOTOS:
        raise InputError(f"A survey holds at most {MAX_PHOTOS:,} photo files, so {name} is left.")
