"""What people have vouched for in trials' photos. A model's unreviewed guess is never a label."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from models_ml.detection.boxes import iou
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, PlantScore
from models_ml.plants import Plant
from models_ml.selectors import frames_in, plants_in
from models_ml.studio.writing import Labelled
from trials.crops import ALL_PLANTS, canonical
from trials.errors import InputError
from trials.models import Trial

SAME_PLANT_IOU = 0.5


def labelled_in(trials: Sequence[Trial], kind: str, with_bulk: bool) -> list[Labelled]:
    """A photo with no plot cannot be split by plot, and is left out."""
    sets = list(
        AnnotationSet.objects.filter(
            trial__in=trials, capture__removed=False, capture__unit__isnull=False
        )
        .select_related("capture__asset", "trial")
        .order_by("capture__asset__sha256", "trial")
    )
    photos = _boxed(sets, with_bulk) if kind == "detector" else _scored(sets)
    # The same photo in two trials could otherwise be on both sides of the split.
    return list({photo.sha256: photo for photo in photos}.values())


def _boxed(sets: list[AnnotationSet], with_bulk: bool) -> list[Labelled]:
    accepted = [each for each in sets if each.accepted_version]
    usable = [each for each in accepted if with_bulk or not each.accepted_in_bulk]
    # A count of all plants does not tell crop from weed, and would contradict those that do.
    usable = [each for each in usable if each.crop != ALL_PLANTS] or usable
    plants, frames = plants_in(usable, accepted=True), frames_in(usable, accepted=True)
    photos = []
    for each in usable:
        frame = frames.get(each.pk)
        there = [p for p in plants[each.pk] if not p.lost and (not frame or frame.holds(p.box))]
        photos.append(_labelled(each, there, frame))
    if not any(photo.plants for photo in photos):
        bulk = len(accepted) - len(usable)
        raise InputError(
            "These trials have no plants in photos that a reviewer has accepted"
            + (
                f" one by one. {bulk} were accepted in bulk, which you can include."
                if bulk
                else "."
            )
        )
    return photos


def _scored(sets: list[AnnotationSet]) -> list[Labelled]:
    """A plant's score is the mean of all that people gave it, in the editor and in the gallery."""
    gallery = defaultdict(list)
    standing = PlantScore.objects.filter(
        trial__in={each.trial_id for each in sets}, successor=None, damage__isnull=False
    )
    for capture, box, damage in standing.values_list("capture", "box", "damage"):
        gallery[capture].append((box, damage))
    plants, photos = plants_in(sets), []
    for each in sets:
        crop = [plant for plant in plants[each.pk] if plant.species == each.crop and not plant.lost]
        scores = [
            [plant.damage] if plant.rated and plant.damage is not None else [] for plant in crop
        ]
        boxes = np.array([plant.box for plant in crop]).reshape(-1, 4)
        for box, damage in gallery[each.capture_id]:
            overlaps = iou(np.array([box]), boxes)[0]
            if overlaps.max(initial=0) > SAME_PLANT_IOU:
                scores[overlaps.argmax()].append(damage)
        species = canonical(each.trial.crop)
        scored = [
            Plant(plant.box, species, damage=round(fmean(given), 2))
            for plant, given in zip(crop, scores, strict=True)
            if given
        ]
        if scored:
            photos.append(_labelled(each, scored))
    if not photos:
        raise InputError(
            "No person has scored a plant in these trials. Score some in the gallery or the editor."
        )
    return photos


def _labelled(of: AnnotationSet, plants: Sequence[Plant], frame: Frame | None = None) -> Labelled:
    asset, unit = of.capture.asset, of.capture.unit_id
    assert unit
    ordered = tuple(sorted(plants, key=lambda plant: plant.box))
    return Labelled(asset.sha256, str(asset.file), (of.trial_id, unit), ordered, frame)
