"""Some of a trial's plants, or their number, for pages that must not read tens of thousands."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import Random, RowNumber

from models_ml.models import AnnotationSet, Box, PlantMark, PlantScore, Reading, Specimen
from models_ml.models.plants import PLANT_COLUMNS, plant_from
from models_ml.specimens import CORNERS, Single
from trials.models import Trial

PHOTO = "capture__annotations"
BOX = f"{PHOTO}__boxes"
IS_CROP = Q(**{f"{BOX}__species": F(f"{PHOTO}__crop")})


def _standing(trial: Trial, *conditions: Q) -> QuerySet[Specimen]:
    """Those of `singles_of`, each joined to its `BOX` in the latest version of its photo."""
    box: dict[str, Any] = {corner: F(corner) for corner in CORNERS}
    box |= {"removed_in": None, "lost": False}
    joined = {f"{BOX}__{name}": value for name, value in box.items()}
    return trial.specimens.filter(*conditions, capture__removed=False, **joined)


def _singles(standing: QuerySet[Specimen]) -> list[Single]:
    plant = (f"{BOX}__{column}" for column in PLANT_COLUMNS)
    rows = list(standing.values_list(PHOTO, "pk", "is_crop", "damage", "grade", *plant))
    photos = AnnotationSet.objects.select_related("capture").in_bulk({row[0] for row in rows})
    return [Single(photos[row[0]], plant_from(*row[5:]), *row[1:5]) for row in rows]


def singles_among(trial: Trial, ids: Collection[int]) -> list[Single]:
    return _singles(_standing(trial, Q(pk__in=ids)))


def spoken_of(trial: Trial, also: Collection[int] = ()) -> list[Single]:
    """Those that anyone has scored or marked, which are all that `marks_of` can name."""
    ids = set(also)
    for said in (PlantScore.objects, PlantMark.objects):
        ids.update(said.filter(trial=trial).values_list("specimen", flat=True))
    ids.update(_standing(trial, Q(**{f"{BOX}__marked": True})).values_list("pk", flat=True))
    return singles_among(trial, ids)


def drawn(trial: Trial, count: int, *, of_each: Any, where: Q | None = None) -> list[int]:
    """The ids of up to `count` for each value of an expression, at random."""
    place = Window(RowNumber(), partition_by=F("kind"), order_by=Random())
    rows = _standing(trial, where or Q()).annotate(kind=of_each).annotate(place=place)
    return list(rows.filter(place__lte=count).values_list("pk", flat=True))


def plant_counts(trial: Trial, model: str) -> tuple[int, int]:
    """The lengths of `singles_of`, and of all the lists of `unread`."""
    from models_ml.teaching.descriptor import descriptor_hash

    readings = Reading.objects.filter(trial=trial, specimen=OuterRef("pk"), model=model)
    singles = _standing(trial).count()
    read = _standing(trial, Q(Exists(readings), descriptor=descriptor_hash())).count()
    living = Box.objects.filter(removed_in=None, lost=False, annotations__capture__removed=False)
    return singles, living.filter(annotations__trial=trial).count() - read
