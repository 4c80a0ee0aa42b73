"""Boxes from an annotation program become the next version of a day's plants."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from django.db import transaction

from imaging.models import Capture, PhotoSet
from models_ml.exchange.fitting import fitted, same_shape
from models_ml.exchange.names import Finder, split_suffix
from models_ml.exchange.records import DAMAGE, FORMATS, LabelledImage, Reading
from models_ml.exchange.species import CODE, species_named
from models_ml.models import AnnotationSet
from models_ml.plants import Annotated, Origin, Plant
from models_ml.selectors.annotation_export import day_in_order
from models_ml.selectors.photos import crop_of, plants_in
from models_ml.services.revising import revise_plants
from trials.access import Rights, require
from trials.crops import ALL_PLANTS, WEED, canonical
from trials.errors import InputError
from trials.models import Trial, User
from trials.services.changes import changing
from trials.services.files import intact

LEAVE_OUT = "none"
# Formats round their numbers. A box that has moved by less than this has not been touched.
UNMOVED_PX = 0.1
OUTCOMES = {
    "matched": "Matched",
    "changed": "Changed",
    "unchanged": "No change",
    "empty": "No boxes, so left as it is",
    "unmatched": "No such photo",
    "error": "Error",
}


@dataclass(frozen=True)
class Label:
    name: str
    boxes: int
    scored: int
    species: str | None
    """None until someone says which."""


@dataclass
class Match:
    image: LabelledImage
    capture: Capture | None = None
    outcome: str = "unmatched"
    error: str = ""
    added: int = 0
    removed: int = 0
    withheld: int = 0


@dataclass
class Imported:
    reading: Reading
    crop: str
    labels: list[Label]
    matches: list[Match]
    errors: list[str]
    notes: list[str] = field(default_factory=list)
    stored: bool = False

    @property
    def questions(self) -> list[str]:
        return [f"Say which species “{x.name}” is." for x in self.labels if x.species is None]

    @property
    def ready(self) -> bool:
        return not self.errors and not self.questions

    @property
    def changed(self) -> int:
        return sum(match.outcome == "changed" for match in self.matches)


def require_importer(user: User, trial: Trial) -> Rights:
    """A manager may too, since only a reviewer's acceptance turns plants into scores."""
    rights = require(user, trial, "see_photos")
    return rights if rights.manage else require(user, trial, "review")


def import_annotations(
    *,
    user: User,
    photo_set: PhotoSet,
    name: str,
    file: IO[bytes],
    labels: Mapping[str, str] | None = None,
    damage_attribute: str = DAMAGE,
    empty_images: bool = False,
    store: bool = False,
) -> Imported:
    """What the file changes. It is stored only if asked for, and only if it is `ready`.

    `labels` gives species, or `LEAVE_OUT`. With `empty_images`, one without boxes has no plants.
    """
    from models_ml.exchange.bundle import Bundle
    from models_ml.exchange.reading import read_export

    rights = require_importer(user, photo_set.trial)
    if not (captures := day_in_order(photo_set)):
        raise InputError("Upload this day's photos first.")
    reading = read_export(Bundle.of_file(name, file), damage_attribute)
    # Which plot a file name belongs to is just what the blind must not learn.
    matches = _matched(reading.images, captures, by_name=rights.see_treatments)
    notes = Counter(_fit(match) for match in matches if match.outcome == "matched")
    errors = [match.error for match in matches if match.error]
    if all(match.outcome == "unmatched" for match in matches):
        names = "the names of this day's photos, or " if rights.see_treatments else ""
        errors.append(f"No image matches. They must have {names}the names that an export gives.")
    crop = crop_of(captures[0])
    found = _labels(reading, matches, labels or {}, crop, canonical(photo_set.trial.crop))
    notes["Damage left out, as it is not scored for weeds"] += sum(
        label.scored for label in found if label.species == WEED
    )
    result = Imported(reading, crop, found, matches, errors)
    result.notes = [
        *reading.notes,
        *(f"{what} ({n:,})." for what, n in notes.items() if what and n),
    ]
    if result.ready:
        with changing(photo_set.trial_id, by=user, reason=f"Imported {name[-200:]}"):
            _revise(user, result, empty_images)
            # A preview is the import itself, undone, so the two cannot differ.
            result.stored = store and result.ready
            transaction.set_rollback(not result.stored)
    return result


def _matched(
    images: Sequence[LabelledImage], captures: list[Capture], by_name: bool
) -> list[Match]:
    by_id = {str(capture.pk): capture for capture in captures}
    finder = Finder((capture.name, capture) for capture in captures if by_name)
    claims: dict[Capture, list[tuple[float, Match]]] = defaultdict(list)
    matches = [Match(image) for image in images]
    for match in matches:
        own = by_id.get(re.split(r"\D", split_suffix(match.image.name)[0])[-1])
        found, depth = ([own], 0) if own else finder.find(match.image.path)
        if len(found) > 1:
            _fail(match, f"{match.image.path} could be any of {len(found)} photos of that name.")
        elif found:
            claims[found[0]].append((depth, match))
    for capture, rivals in claims.items():
        deepest = max(depth for depth, _ in rivals)
        first, *others = (match for depth, match in rivals if depth in (0, deepest))
        first.capture, first.outcome = capture, "matched"
        for other in others:
            _fail(other, f"{other.image.path} names the same photo as {first.image.path}.")
    return matches


def _fail(match: Match, error: str) -> None:
    match.outcome, match.error = "error", error


def _fit(match: Match) -> str:
    from imaging.cameras.photos import upright_size

    capture, orientation = match.capture, 1
    assert capture
    size, stated = (capture.width, capture.height), match.image.size
    if stated and not same_shape(stated, size) and (data := intact(capture.asset)):
        orientation = upright_size(data, str(capture))[1]
    try:
        match.image, note = fitted(match.image, size, orientation)
    except InputError as error:
        _fail(match, str(error))
        return ""
    return note


def _labels(
    reading: Reading, matches: list[Match], given: Mapping[str, str], crop: str, sown: str
) -> list[Label]:
    """Those on the images that matched."""
    if unknown := sorted(given.keys() - set(reading.labels)):
        raise InputError(f"The file has no label “{unknown[0][:80]}”.")
    shapes = [shape for match in matches if match.capture for shape in match.image.shapes]
    boxes = Counter(shape.label for shape in shapes)
    scored = Counter(shape.label for shape in shapes if shape.damage is not None)

    def species(name: str) -> str | None:
        if given.get(name) == LEAVE_OUT:
            return LEAVE_OUT
        said = given.get(name) or name
        named = crop if said.lower() in ("crop", crop.lower()) else species_named(said)
        if named in (crop, sown):
            return crop
        if named == WEED or (named != ALL_PLANTS and CODE.fullmatch(named or "")):
            return named
        if given.get(name):
            raise InputError(f"“{name}” can be crop, weed, an EPPO code or {LEAVE_OUT}.")
        return None

    return [Label(n, boxes[n], scored[n], species(n)) for n in reading.labels if boxes[n]]


def _revise(user: User, result: Imported, empty_images: bool) -> None:
    species = {label.name: label.species or LEAVE_OUT for label in result.labels}
    sets = AnnotationSet.objects.filter(
        capture__in=[m.capture for m in result.matches if m.capture]
    )
    by_set = plants_in(sets)
    present = {each.capture_id: by_set[each.pk] for each in sets}
    method = f"Plants were imported from {FORMATS[result.reading.format]} before the review."
    for match in result.matches:
        if (capture := match.capture) is None:
            continue
        plants = [
            Plant(box, kind, None, None if kind == WEED else shape.damage)
            for shape in match.image.shapes
            if (kind := species[shape.label]) != LEAVE_OUT
            if (box := shape.box_px((capture.width, capture.height)))[0] < box[2]
            and box[1] < box[3]
        ]
        if not plants and not empty_images:
            match.outcome = "empty"
            continue
        before = present.get(capture.pk, [])
        plants = _snapped(plants, before) + [plant for plant in before if plant.lost]
        try:
            done = revise_plants(
                user=user, capture=capture, origin=Origin.IMPORT, plants=plants, method=method
            )
        except InputError as error:
            _fail(match, f"{match.image.path}: {error}")
            result.errors.append(match.error)
            continue
        match.added, match.removed, match.withheld = done.added, done.removed, done.withheld
        changed = done.added or done.removed or capture.pk not in present
        match.outcome = "changed" if changed else "unchanged"


def _snapped(plants: list[Plant], present: Sequence[Annotated]) -> list[Plant]:
    """A box that comes back as it went out is the same box."""
    from scipy.spatial import KDTree

    if not plants or not present:
        return plants
    tree = KDTree([plant.box for plant in present])
    gaps, nearest = tree.query([plant.box for plant in plants], distance_upper_bound=UNMOVED_PX)
    return [
        Plant(present[at].box, plant.species, None, plant.damage) if gap <= UNMOVED_PX else plant
        for plant, gap, at in zip(plants, gaps, nearest, strict=True)
    ]
