"""New versions of a photo's plants. Call all of these within `changing`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import compress

from imaging.models import Capture, PhotoSet
from models_ml.exchange.species import CODE
from models_ml.models import AnnotationSet, Box
from models_ml.plants import LOST_DAMAGE, SAME_PLANT_IOU, Annotated, Origin, Plant
from models_ml.selectors.photos import annotations_if_any, crop_of
from trials.crops import WEED, canonical
from trials.errors import InputError
from trials.models import Job, User

MAX_PLANTS = 20_000
BY_HAND = "annotate"
NO_MODEL = (
    "No model proposed the plants in some or all photos: people boxed them, and a reviewer "
    "accepted them on a page that shows no treatments."
)


@dataclass(frozen=True)
class Revision:
    annotations: AnnotationSet
    added: int
    removed: int
    withheld: int
    """Plants that were not taken, since a person has decided otherwise in their place."""


def revise_plants(
    *,
    user: User,
    capture: Capture,
    origin: Origin,
    plants: Iterable[Plant],
    method: str = "",
    topic: str = "",
    crop: str = "",
    scores_damage: bool | None = None,
) -> Revision:
    """Make `plants` the photo's next version, but for what people have decided.

    `method` is a line for the report, where it replaces the last of its `topic`. `crop` and
    `scores_damage` change what is counted and scored from this version on.
    """
    annotations = annotations_if_any(capture) or begin(user, capture)
    present = {box.plant: box for box in annotations.boxes_at(annotations.version)}
    deciding = {Origin.PERSON} if origin == Origin.IMPORT else {Origin.PERSON, Origin.IMPORT}
    decided = [plant for plant in present if plant.origin in deciding]
    before = annotations.crop, annotations.scores_damage
    after = crop or before[0], before[1] if scores_damage is None else scores_damage
    if after != before:
        annotations.earlier.append([annotations.version, *before])
        annotations.crop, annotations.scores_damage = after
        decided = [replace(p, species=after[0]) if p.species == before[0] else p for p in decided]
    offered = checked(plants, capture, annotations.crop)
    by_box = {plant.box: plant for plant in offered}
    if origin == Origin.IMPORT:
        by_box = {box: plant for box, plant in by_box.items() if plant.damage is not None}
    kept = [_with_damage_of(by_box.get(plant.box), plant, origin) for plant in decided]
    agreed = {plant.content for plant in kept}
    offered = [plant for plant in offered if plant.content not in agreed]
    # A plant that already stands beside a person's box is another plant, however they overlap.
    standing = {plant.box for plant in present} - {plant.box for plant in kept}
    new = [plant for plant in offered if plant.box not in standing]
    taken = [plant for plant in offered if plant.box in standing]
    deleted = _deleted(annotations, present) if new else []
    # To delete a box on a plant's remains is no word against its being lost, nor the reverse.
    for lost in (False, True):
        decided_here = kept + [plant for plant in deleted if plant.lost == lost]
        taken += _clear_of([plant for plant in new if plant.lost == lost], decided_here)
    same = {plant.content: plant for plant in present}
    wanted = kept + [same.get(plant.content) or _from(origin, plant) for plant in taken]
    added, removed = len(set(wanted) - set(present)), len(set(present) - set(wanted))
    if added or removed or after != before:
        if method:
            annotations.method.append([annotations.version + 1, topic or origin.value, method])
        add_version(annotations, present.values(), wanted, by_person=False)
    return Revision(annotations, added, removed, len(offered) - len(taken))


def _from(origin: Origin, plant: Annotated) -> Annotated:
    imported = origin == Origin.IMPORT
    rated = imported and plant.damage is not None
    return replace(plant, origin=origin, marked=imported, rated=rated)


def _with_damage_of(offered: Annotated | None, decided: Annotated, origin: Origin) -> Annotated:
    """Whoever only moved a box or named its species has not decided its damage."""
    if offered is None or decided.rated or offered.damage == decided.damage:
        return decided
    if (offered.species, offered.lost) != (decided.species, decided.lost):
        return decided
    return replace(decided, damage=offered.damage, rated=origin == Origin.IMPORT)


def _deleted(annotations: AnnotationSet, present: Collection[Plant]) -> list[Annotated]:
    """The plants that a person took away, and in whose place nothing stands now."""
    gone = annotations.boxes.filter(removed_in__isnull=False, overtaken=False)
    return _clear_of([box.plant for box in gone], present)


def _clear_of(plants: list[Annotated], there: Collection[Plant]) -> list[Annotated]:
    """Those that are not the same plant as any that is `there`."""
    if not plants or not there:
        return plants
    import numpy as np

    from models_ml.detection.boxes import iou

    others = np.array([plant.box for plant in there])
    ordered = sorted(plants, key=lambda plant: plant.box[1])
    taken = set()
    # Each strip of the photo meets only the boxes that reach into it.
    for start in range(0, len(ordered), 100):
        strip = ordered[start : start + 100]
        own = np.array([plant.box for plant in strip])
        near = others[(others[:, 3] > own[0, 1]) & (others[:, 1] < own[:, 3].max())]
        taken |= set(compress(strip, (iou(own, near) > SAME_PLANT_IOU).sum(axis=1)))
    return [plant for plant in plants if plant not in taken]


def begin(user: User, capture: Capture) -> AnnotationSet:
    """An empty first version. A digital score names a job, so a finished one stands for people."""
    require_plots(capture)
    own = {"kind": BY_HAND, "parameters": {"photo_set": capture.photo_set_id}}
    job = capture.trial.jobs.filter(**own).first() or Job.objects.create(
        trial=capture.trial,
        status=Job.Status.DONE,
        summary={"models": [], "method": [NO_MODEL]},
        created_by=user,
        **own,
    )
    return AnnotationSet.objects.create(
        trial=capture.trial, capture=capture, job=job, crop=crop_of(capture), scores_damage=False
    )


def require_plots(capture: Capture) -> None:
    if capture.photo_set.kind != PhotoSet.Kind.PLOTS:
        raise InputError("This is a photo of a pot, which is measured and has no boxes.")


def add_version(
    annotations: AnnotationSet,
    present: Iterable[Box],
    wanted: Iterable[Annotated],
    *,
    by_person: bool,
) -> None:
    annotations.version += 1
    annotations.save()
    new = dict.fromkeys(wanted)
    there = [(box.pk, box.plant) for box in present]
    gone = Box.objects.filter(pk__in=[pk for pk, plant in there if plant not in new])
    gone.update(removed_in=annotations.version, overtaken=not by_person)
    for _, plant in there:
        new.pop(plant, None)
    Box.objects.bulk_create(Box.of(annotations, plant) for plant in new)


def checked(plants: Iterable[Plant], capture: Capture, crop: str) -> list[Annotated]:
    """Each plant once, with its species in the spelling that is stored."""
    each = (_checked(Annotated.of(plant), capture, crop) for plant in plants)
    unique = {plant.content: plant for plant in each}
    if len(unique) > MAX_PLANTS:
        raise InputError(f"A photo has at most {MAX_PLANTS:,} plants.")
    return list(unique.values())


def _checked(plant: Annotated, capture: Capture, crop: str) -> Annotated:
    x0, y0, x1, y1 = plant.box
    if not (0 <= x0 < x1 <= capture.width and 0 <= y0 < y1 <= capture.height):
        size = f"{capture.width} × {capture.height}"
        raise InputError(f"The box {list(plant.box)} is empty, or leaves the photo of {size} px.")
    species = plant.species if plant.species == crop else canonical(plant.species)
    if species not in (crop, WEED) and not CODE.fullmatch(species):
        raise InputError(f"A plant is {crop}, {WEED} or an EPPO code, not “{plant.species}”.")
    if plant.lost and species != crop:
        raise InputError(f"Only a crop plant is counted as lost, not {species}.")
    damage = LOST_DAMAGE if plant.lost else plant.damage
    if damage is not None:
        if species == WEED:
            raise InputError(f"Damage is not scored for {species}.")
        if not 0 <= damage <= 100:
            raise InputError(f"Damage runs from 0 to 100 %, so it cannot be {damage:g}.")
    if (species, damage) == (plant.species, plant.damage):
        return plant
    return replace(plant, species=species, damage=damage)
