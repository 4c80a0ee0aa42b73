"""An export's files, made one at a time so that they can be streamed."""

from collections.abc import Callable, Iterator, Sequence

from models_ml.exchange import coco, cvat, yolo
from models_ml.exchange.names import safely_named
from models_ml.exchange.records import Files, LabelledImage
from models_ml.exchange.splits import in_splits
from trials.archive.packing import Member, packed

JPEG_QUALITY = 95

Photo = Callable[[], bytes]


def export_files(
    format: str,
    images: Sequence[LabelledImage],
    labels: Sequence[str],
    photos: Sequence[Photo | None],
) -> Files:
    """`photos` has an entry for each image. All formats but YOLO need the images' sizes."""
    images = safely_named(in_splits(images) if format == "yolo" else images)
    if format == "yolo":
        yield from yolo.write(images, labels, listed=not all(photos))
    else:
        yield from {"cvat": cvat, "coco": coco}[format].write(images, labels)
    for image, photo in zip(images, photos, strict=True):
        if photo:
            folder = "images/default" if format == "coco" and not image.subset else "images"
            yield f"{folder}/{image.path}", photo()


def zipped(files: Files, *, compress: bool) -> Iterator[bytes]:
    return packed((Member(name, [data], len(data)) for name, data in files), compress=compress)
