"""What the models make of single plants, stored for teaching."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from models_ml.models import AnnotationSet, Reading, Specimen
from models_ml.models.plants import CORNERS
from models_ml.plants import Annotated, Origin, Plant

if TYPE_CHECKING:
    from imaging.pixels import Array
    from models_ml.scoring import Scorer


@dataclass(frozen=True)
class Study:
    """All that teaching needs of some plants, so that it never opens their photo again."""

    model: str
    damage: "Array"
    outputs: "Array"
    looks: "Array"


def study(scorer: "Scorer", pixels: "Array", plants: Sequence[Plant]) -> Study:
    """Weeds too, since teaching may find that they are the crop."""
    import numpy as np

    from models_ml.teaching.descriptor import describe

    boxes = [plant.box for plant in plants]
    read = scorer.read(pixels, boxes)
    outputs = np.column_stack([read.amount, read.chance, read.features])
    looks = describe(pixels, np.array(boxes, float))
    model = scorer.estimator.network.sha256
    return Study(model, read.damage.round(1), outputs.astype("<f4"), looks.astype("<f4"))


def store_study(photo: AnnotationSet, plants: Sequence[Plant], found: Study, covered: bool) -> None:
    """`covered` says whether the damage model knows the trial's crop. Call within `changing`."""
    from models_ml.teaching.choosing import grades_of
    from models_ml.teaching.descriptor import descriptor_hash

    known = {each.box: each for each in Specimen.objects.filter(capture=photo.capture_id)}
    old = list(known.values())
    new, readings, grades = [], [], grades_of(found.damage)
    for row, plant in enumerate(map(Annotated.of, plants)):
        if plant.box not in known:
            damage = plant.damage if plant.origin == Origin.MODEL else None
            known[plant.box] = Specimen(
                trial_id=photo.trial_id,
                capture_id=photo.capture_id,
                **dict(zip(CORNERS, plant.box, strict=True)),
                is_crop=plant.species == photo.crop,
                damage=float(found.damage[row]) if damage is None and covered else damage,
                grade=grades[row],
            )
            new.append(known[plant.box])
        known[plant.box].looks = found.looks[row].tobytes()
        known[plant.box].descriptor = descriptor_hash()
        stored = {"model": found.model, "outputs": found.outputs[row].tobytes()}
        readings.append(Reading(trial_id=photo.trial_id, specimen=known[plant.box], **stored))
    Specimen.objects.bulk_create(new)
    Specimen.objects.bulk_update(old, ["looks", "descriptor"], batch_size=500)
    Reading.objects.bulk_create(readings, ignore_conflicts=True)
