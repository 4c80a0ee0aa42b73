"""The pictures that the editor asks for only when it needs them. They carry none of the tags."""

from imaging.models import Capture
from imaging.selectors.originals import pixels_of
from imaging.services.photos import COPIES_PX, decoding
from models_ml.selectors.photos import annotations_of, plants_at, version_among
from models_ml.studio.in_use import card_for, scorer_for
from trials.access import require
from trials.crops import describe
from trials.errors import InputError
from trials.models import User

MAX_MARKED = 2000


def full_size(user: User, capture: Capture) -> bytes:
    """An upright JPEG with every pixel of the original."""
    from imaging.cameras.photos import encode_jpeg

    require(user, capture.trial, "see_photos")
    with decoding:
        return encode_jpeg(pixels_of(capture))


def damage_is_seen(capture: Capture, crop: str) -> bool:
    return card_for(capture.trial, "damage", crop).covers(crop)


def damage_seen(user: User, capture: Capture, version: int | None = None) -> bytes:
    """A JPEG with the marks of the trial's damage model on each crop plant of a version."""

    from imaging.cameras.photos import encode_jpeg
    from imaging.pixels import scaled
    from models_ml.damage.marks import mark_plants

    require(user, capture.trial, "see_photos")
    annotations = annotations_of(capture)
    version = version_among(annotations, version)
    crop, _ = annotations.counted_at(version)
    if not damage_is_seen(capture, crop):
        raise InputError(f"The damage model does not cover {describe(crop)}.")
    boxes = [p.box for p in plants_at(annotations, version) if p.species == crop and not p.lost]
    if len(boxes) > MAX_MARKED:
        raise InputError(f"Damage is shown on photos of up to {MAX_MARKED:,} crop plants.")
    scale = min(1, COPIES_PX["large"] / max(capture.width, capture.height))
    with decoding:
        pixels = pixels_of(capture)
        readings = scorer_for(capture.trial, crop).read(pixels, boxes)
        picture = scaled(pixels, scale).copy()
        mark_plants(picture, boxes, readings, scale)
        return encode_jpeg(picture)
