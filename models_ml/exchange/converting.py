"""An export and its images, in another format or as a dataset to train on."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from imaging.cameras.photos import decode_photo, encode_jpeg, encode_png, upright_size
from models_ml.damage.views import window
from models_ml.exchange.bundle import Bundle
from models_ml.exchange.fitting import fitted
from models_ml.exchange.names import Finder, safely_named, split_suffix
from models_ml.exchange.records import DAMAGE, DATASETS, Files, LabelledImage, Reading
from models_ml.exchange.species import species_named
from models_ml.exchange.splits import in_splits
from models_ml.exchange.writing import JPEG_QUALITY, Photo, export_files
from trials.crops import ALL_PLANTS, WEED
from trials.errors import InputError
from trials.sheets.writing import csv_bytes
from trials.wording import listed

SIGNATURES = {b"\xff\xd8": (".jpg", ".jpeg"), b"\x89P": (".png",)}

Progress = Callable[[Sequence[LabelledImage]], Iterable[LabelledImage]]


@dataclass(frozen=True)
class Conversion:
    """`files` are made as they are asked for."""

    images: Sequence[LabelledImage]
    photos: int
    notes: Sequence[str]
    files: Files


def relabelled(reading: Reading, names: Mapping[str, str], *, as_codes: bool) -> Reading:
    """An empty name leaves a label out. With `as_codes`, the other known names become codes."""
    if unknown := sorted(names.keys() - set(reading.labels)):
        raise InputError(f"There is no label “{unknown[0]}”, only {listed(reading.labels)}.")
    new = {label: names.get(label, label) for label in reading.labels}
    if as_codes:
        new = {label: species_named(name) or name for label, name in new.items()}
    images = tuple(
        replace(i, shapes=tuple(replace(s, label=new[s.label]) for s in i.shapes if new[s.label]))
        for i in reading.images
    )
    return replace(reading, images=images, labels=tuple(dict.fromkeys(filter(None, new.values()))))


def convert(
    reading: Reading, bundle: Bundle, to: str, *, with_photos: bool, progress: Progress = iter
) -> Conversion:
    """`bundle` has the images. `to` is a format that is written, or one of `DATASETS`."""
    finder = Finder((path, path) for path in bundle.photos())
    images: list[LabelledImage] = []
    photos: list[Photo | None] = []
    notes: Counter[str] = Counter()
    absent = []
    for image in progress(reading.images):
        paths, _ = finder.find(image.path)
        if len(paths) > 1:
            raise InputError(f"{image.path} could be any of {listed(paths, 3)}.")
        photo = None
        if paths:
            image, photo, note = _with_photo(image, bundle, paths[0], with_photos)
            notes[note] += 1
        elif to in DATASETS or (image.size is None and to != "yolo"):
            absent.append(image.path)
        elif with_photos:
            notes["Images that were not found, and are only named"] += 1
        images.append(image)
        photos.append(photo)
    if absent:
        raise InputError(f"{listed(absent, 3)} cannot be found. Name their folder with --images.")
    if to == "damage":
        files = _damage_files(images, photos)
    else:
        used = {shape.label for image in images for shape in image.shapes}
        labels = [label for label in reading.labels if label in used or to != "detector"]
        if to == "detector":
            if not used:
                raise InputError("There are no boxes to train on.")
            notes["Images with no boxes, which teach that they show no plant"] += sum(
                not image.shapes for image in images
            )
        files = export_files("yolo" if to == "detector" else to, images, labels, photos)
    told = [f"{note} ({count:,})." for note, count in notes.items() if note and count]
    return Conversion(images, sum(map(bool, photos)), [*reading.notes, *told], files)


def _with_photo(
    image: LabelledImage, bundle: Bundle, path: str, wanted: bool
) -> tuple[LabelledImage, Photo | None, str]:
    """A photo that programs may turn differently, or cannot open, becomes an upright JPEG."""
    data = bundle.photo(path)
    size, orientation = upright_size(data, path)
    image, note = fitted(image, size, orientation)
    stem, suffix = split_suffix(image.name)[0], split_suffix(path)[1]
    if not wanted:
        return replace(image, name=stem + suffix), None, note
    if orientation == 1 and suffix.lower() in SIGNATURES.get(data[:2], ()):
        return replace(image, name=stem + suffix), partial(bundle.photo, path), note

    def upright() -> bytes:
        return encode_jpeg(decode_photo(bundle.photo(path), path), quality=JPEG_QUALITY)

    return replace(image, name=f"{stem}.jpg"), upright, note


def _damage_files(images: Sequence[LabelledImage], photos: Sequence[Photo | None]) -> Files:
    """Each scored plant, cut out as for scoring. The plants of one image stay in one split."""
    scored = [
        (replace(image, shapes=shapes), photo)
        for image, photo in zip(images, photos, strict=True)
        if (shapes := tuple(shape for shape in image.shapes if shape.damage is not None))
    ]
    if not scored:
        raise InputError("No box has a damage. Name its attribute with --damage-attribute.")
    rows = []
    named = safely_named(in_splits([image for image, _ in scored]))
    for image, (_, photo) in zip(named, scored, strict=True):
        assert photo
        assert image.size
        pixels, group = decode_photo(photo(), image.name), split_suffix(image.path)[0]
        for place, shape in enumerate(image.shapes, 1):
            plant = pixels[window(pixels, np.array(shape.box_px(image.size)))]
            name = f"images/{group}-{place}.png"
            yield name, encode_png(plant)
            rows.append((name, shape.damage, group, image.subset))
    yield "labels.csv", csv_bytes(("image", DAMAGE, "group", "split"), rows, for_excel=False)
    labels = {shape.label for image in named for shape in image.shapes}
    if species := sorted(set(filter(None, map(species_named, labels))) - {WEED, ALL_PLANTS}):
        yield "about.json", json.dumps({"species": species}).encode()
