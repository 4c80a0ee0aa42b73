"""An organisation's logo, for its reports."""

import io
from typing import IO

import numpy as np
from django.core.exceptions import PermissionDenied
from PIL import Image

from imaging.cameras.exif import orientation
from imaging.cameras.photos import opened, upright
from trials.errors import check_size
from trials.models import Logo, User
from trials.services.people import founded_organisation

MAX_MB = 10
MAX_PIXELS = 30_000_000
# 300 dpi in the room that a report gives it.
ROOM_PX = (720, 260)


def set_logo(*, user: User, name: str, content: IO[bytes]) -> None:
    """It is drawn again as a plain PNG on white, so no report can fail on an odd file."""
    _require_founder(user)
    data = content.read(MAX_MB * 2**20 + 1)
    check_size(name, len(data), MAX_MB * 2**20)
    with opened(data, name, MAX_PIXELS) as image:
        wide = image.mode.startswith("I;16")
        logo = (image.point(lambda value: value / 256) if wide else image).convert("RGBA")
        logo = Image.fromarray(upright(np.asarray(logo), orientation(image)))
    logo.thumbnail(ROOM_PX, Image.Resampling.LANCZOS)
    page, png = Image.new("RGB", logo.size, "white"), io.BytesIO()
    page.paste(logo, mask=logo)
    page.save(png, "PNG")
    Logo.objects.update_or_create(organisation=user.organisation, defaults={"png": png.getvalue()})


def remove_logo(*, user: User) -> None:
    _require_founder(user)
    Logo.objects.filter(organisation=user.organisation).delete()


def _require_founder(user: User) -> None:
    if not founded_organisation(user):
        raise PermissionDenied("Only the organisation's first user can change its logo.")
