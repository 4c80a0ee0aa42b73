"""A photo as it was uploaded, read back from storage."""

from typing import TYPE_CHECKING

from imaging.models import Capture
from trials.errors import InputError
from trials.services.files import intact

if TYPE_CHECKING:
    from imaging.pixels import Array


def pixels_of(capture: Capture) -> "Array":
    """Upright. An error names the photo by its plot, since a file's name may tell a treatment."""
    from imaging.cameras.photos import decode_photo

    if (data := intact(capture.asset)) is None:
        day = capture.photo_set.date
        raise InputError(f"The file of {capture} on {day} is lost or damaged in storage.")
    return decode_photo(data, str(capture))
