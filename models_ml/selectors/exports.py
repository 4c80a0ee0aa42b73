"""A trial's exports, with the method notes and the photos, of which `trials` knows nothing."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from imaging.models import SurveyFile
from models_ml.selectors.notes import report_notes
from trials.access import require
from trials.archive.originals import Original, with_originals
from trials.errors import InputError
from trials.models import Trial, User, Version
from trials.selectors.exports import (
    EXPORTS,
    LOGO,
    exports_of,
    original,
    signature_for,
    signed_file,
    stored_members,
)


@dataclass(frozen=True)
class Exported:
    """`version` is None for a draft."""

    content: bytes | Iterator[bytes]
    version: int | None


def export(
    user: User, trial: Trial, name: str, *, version: int | None = None, photos: bool = False
) -> Exported:
    """One of `EXPORTS`. An archive with `photos` comes in pieces, and is never whole in memory."""
    require(user, trial, "see_treatments")
    if photos and name != "archive.zip":
        raise InputError("Only archive.zip can hold the photos.")
    if signature := signature_for(trial, version):
        content, version = signed_file(signature, name), signature.version.number
    else:
        content = exports_of(user, trial, report_notes, _photos).file(name)
    if photos:
        return Exported(
            with_originals(io.BytesIO(content), partial(stored_members, trial)), version
        )
    return Exported(content, version)


def version_files(user: User, version: Version) -> dict[str, bytes]:
    """Of the version that locks its trial, with the signatures that it has by now."""
    exports = exports_of(user, version.trial, report_notes, _photos)
    exports.file("archive.zip")  # It makes most of the others, two at a time.
    files, logo = {name: exports.file(name) for name in EXPORTS}, exports.report.logo
    return files | {LOGO: logo} if logo else files


def _photos(trial: Trial) -> list[Original]:
    captures = trial.captures.filter(removed=False).select_related("asset", "unit", "photo_set")
    of_surveys = SurveyFile.objects.filter(trial=trial, removed=False)
    return [
        *(
            original(c.asset, "photos", "photo", c.name, c.photo_set.date, str(c.unit or ""))
            for c in captures.order_by("photo_set__date", "name", "pk")
        ),
        *(
            original(f.asset, "surveys", f"survey {f.role}", f.name, f.survey.date)
            for f in of_surveys.select_related("asset", "survey").order_by("survey", "name", "pk")
        ),
    ]
