"""Some of a trial's plants, or their number, for pages that must not read tens of thousands."""

import random
from collections.abc import Collection
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from models_ml.models import AnnotationSet, Box, PlantMark, PlantScore, Reading, Specimen
from models_ml.models.plants import CORNERS, PLANT_COLUMNS, plant_from
from models_ml.selectors.specimens import Single, Source
from trials.lookups import among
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


def singles_where(trial: Trial, condition: Q) -> list[Single]:
    plant = (f"{BOX}__{column}" for column in PLANT_COLUMNS)
    columns = PHOTO, "pk", "is_crop", "damage", "grade", *plant
    rows = list(_standing(trial, condition).values_list(*columns))
    sets = AnnotationSet.objects.filter(among("pk", {row[0] for row in rows}))
    sources = sets.values_list("pk", "capture", "capture__unit", "crop")
    photos = {row[0]: Source(*row) for row in sources}
    return [Single(photos[row[0]], plant_from(*row[5:]), *row[1:5]) for row in rows]


def spoken_of(trial: Trial, also: Collection[int] = ()) -> list[Single]:
    """Those that anyone has scored or marked, which are all that `marks_of` can name."""
    ids = set(also)
    for said in (PlantScore.objects, PlantMark.objects):
        ids.update(said.filter(trial=trial).values_list("specimen", flat=True))
    ids.update(_standing(trial, Q(**{f"{BOX}__marked": True})).values_list("pk", flat=True))
    return singles_where(trial, among("pk", ids))


def crop_of_each_grade(trial: Trial, count: int) -> list[int]:
    return _drawn(_standing(trial, IS_CROP), count, of_each="grade")


def some_of_each_species(trial: Trial, count: int) -> list[Single]:
    """Drawn among the boxes of the photos that were read, which spares joining all of them."""
    read = Exists(Specimen.objects.filter(capture=OuterRef("annotations__capture")))
    boxes = _drawn(_living(trial).filter(read), count, of_each="species")
    return singles_where(trial, among(f"{BOX}__pk", boxes))


def _drawn(rows: QuerySet[Any], count: int, *, of_each: str) -> list[int]:
    """The ids of up to `count` for each value of a column, at random."""
    every = rows.values(of_each).annotate(ids=ArrayAgg("pk")).values_list("ids", flat=True)
    return [pk for ids in every for pk in random.sample(ids, min(count, len(ids)))]


def _living(trial: Trial) -> QuerySet[Box]:
    living = Box.objects.filter(removed_in=None, lost=False, annotations__capture__removed=False)
    return living.filter(annotations__trial=trial)


def plant_counts(trial: Trial, model: str) -> tuple[int, int]:
    """The lengths of `singles_of`, and of all the lists of `unread`."""
    from models_ml.teaching.descriptor import descriptor_hash

    readings = Reading.objects.filter(trial=trial, specimen=OuterRef("pk"), model=model)
    # Asked of the join instead, PostgreSQL would look up each plant's reading by itself.
    stale = trial.specimens.exclude(Exists(readings), descriptor=descriptor_hash())
    read = ~among("pk", stale.values_list("pk", flat=True))
    counts = _standing(trial).aggregate(singles=Count("pk"), read=Count("pk", filter=read))
    return counts["singles"], _living(trial).count() - counts["read"]
