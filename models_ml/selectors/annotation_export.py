"""A day's plants as CVAT XML, COCO or YOLO, in a ZIP that tells the blind nothing."""

from collections.abc import Iterator
from functools import partial

from django.core.files.storage import default_storage

from imaging.models import Capture, PhotoSet
from imaging.selectors.originals import pixels_of
from imaging.services.photos import decoding
from models_ml.exchange.records import LabelledImage, Shape
from models_ml.models import AnnotationSet
from models_ml.selectors.photos import crop_of, photos_of, plants_in
from trials.access import require
from trials.crops import WEED
from trials.errors import InputError
from trials.models import User


def export_annotations(
    *,
    user: User,
    photo_set: PhotoSet,
    format: str,
    photos: bool = False,
    accepted: bool = False,
    original_names: bool = False,
) -> Iterator[bytes]:
    """In pieces, with one photo in memory at a time. Lost plants are not there to be seen."""
    from models_ml.exchange.names import split_suffix
    from models_ml.exchange.writing import export_files, zipped

    require(user, photo_set.trial, "see_treatments" if original_names else "see_photos")
    captures = day_in_order(photo_set)
    sets = AnnotationSet.objects.filter(capture__in=captures)
    if accepted:
        sets = sets.exclude(accepted_version=None)
    by_set = plants_in(sets, accepted)
    plants = {each.capture_id: by_set[each.pk] for each in sets}
    # To YOLO, an image without boxes shows no plants, which nobody has said of these.
    if accepted or format == "yolo":
        captures = [capture for capture in captures if capture.pk in plants]
    if not captures:
        kind = "accepted " if accepted else "annotated " if format == "yolo" else ""
        raise InputError(f"This day has no {kind}photos.")
    images = []
    for capture in captures:
        if photos and not default_storage.exists(str(capture.asset.file)):
            raise InputError(f"{str(capture).capitalize()} is lost from storage.")
        name, size = blind_name(capture), (capture.width, capture.height)
        if original_names:
            name = f"{split_suffix(capture.name)[0]}.jpg" if photos else capture.name
        there = [plant for plant in plants.get(capture.pk, []) if not plant.lost]
        shapes = tuple(Shape.of(p.species, p.box, size, p.damage) for p in there)
        images.append(LabelledImage(name, size, shapes, group=str(capture.unit or capture.pk)))
    species = sorted({shape.label for image in images for shape in image.shapes})
    labels = list(dict.fromkeys([crop_of(captures[0]), WEED, *species]))
    pictures = [partial(_upright, capture) if photos else None for capture in captures]
    return zipped(export_files(format, images, labels, pictures), compress=not photos)


def day_in_order(photo_set: PhotoSet) -> list[Capture]:
    """By place in the field, then by the random id, since the order of upload can tell."""
    if photo_set.kind != PhotoSet.Kind.PLOTS:
        raise InputError("These are photos of pots, which are measured and have no boxes.")
    return list(photos_of(photo_set).order_by("unit__row", "unit__column", "pk"))


def blind_name(capture: Capture) -> str:
    """An import knows the photo again by the id at its end."""
    plot = capture.unit.label.replace("/", "_").replace("\\", "_") if capture.unit else "none"
    return f"plot-{plot}-{capture.pk}.jpg"


def _upright(capture: Capture) -> bytes:
    """With no tags: a time or a caption could betray the treatment."""
    from imaging.cameras.photos import encode_jpeg
    from models_ml.exchange.writing import JPEG_QUALITY

    with decoding:
        return encode_jpeg(pixels_of(capture), quality=JPEG_QUALITY)
