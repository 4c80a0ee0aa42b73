"""A trial's single plants as they stand, and what people have said of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from models_ml.models import AnnotationSet, Box, PlantMark, PlantScore, Reading, Specimen
from models_ml.models.plants import CORNERS
from models_ml.plants import Annotated, Origin
from models_ml.selectors.photos import plants_in
from trials.crops import WEED
from trials.lookups import among
from trials.models import Trial

if TYPE_CHECKING:
    from imaging.pixels import Array
    from models_ml.teaching.damage import Outputs
    from models_ml.teaching.marks import Marked


@dataclass(frozen=True)
class Source:
    """What single plants need of their photo's `AnnotationSet`."""

    pk: int
    capture_id: int
    unit_id: int | None
    crop: str


@dataclass(frozen=True)
class Single:
    """A plant in the latest version of its photo, with the fields of its `Specimen`."""

    photo: Source
    plant: Annotated
    id: int
    was_crop: bool
    was_damage: float | None
    grade: int

    @property
    def is_crop(self) -> bool:
        return self.plant.species == self.photo.crop

    @property
    def decided(self) -> bool:
        """Its species is a person's, and teaching cannot change it."""
        return self.plant.origin in (Origin.PERSON, Origin.IMPORT)

    @property
    def plot(self) -> int:
        """A photo that has no plot yet stands for one."""
        return self.photo.unit_id or -self.photo.capture_id


@dataclass(frozen=True)
class ScoredPlant:
    single: Single
    scores: dict[int, float]
    """By rater."""

    @property
    def damage(self) -> float:
        return fmean(self.scores.values())


def annotated_photos(trial: Trial) -> QuerySet[AnnotationSet]:
    photos = AnnotationSet.objects.filter(trial=trial, capture__removed=False)
    return photos.select_related("capture").order_by("pk")


def _with_specimens(photos: Sequence[AnnotationSet]) -> Iterator[tuple[Any, Annotated, Any]]:
    rows = Specimen.objects.filter(capture__in=[photo.capture_id for photo in photos])
    columns = "capture", *CORNERS, "pk", "is_crop", "damage", "grade"
    known = {(row[0], row[1:5]): row[5:] for row in rows.values_list(*columns)}
    plants = plants_in(photos)
    for photo in photos:
        for plant in plants[photo.pk]:
            if not plant.lost:
                yield photo, plant, known.get((photo.capture_id, plant.box))


def singles_in(photos: Sequence[AnnotationSet]) -> list[Single]:
    """But for those that were drawn since the last job read the photos."""
    sources = {p: Source(p.pk, p.capture_id, p.capture.unit_id, p.crop) for p in photos}
    return [Single(sources[p], plant, *row) for p, plant, row in _with_specimens(photos) if row]


def singles_of(trial: Trial) -> list[Single]:
    return singles_in(list(annotated_photos(trial)))


def unread(trial: Trial, model: str) -> dict[AnnotationSet, list[Annotated]]:
    """The plants that this damage model, or this release's descriptor, has not seen."""
    from models_ml.teaching.descriptor import descriptor_hash

    readings = Reading.objects.filter(model=model, specimen__descriptor=descriptor_hash())
    read = set(readings.filter(trial=trial).values_list("specimen", flat=True))
    missing = defaultdict(list)
    for photo, plant, row in _with_specimens(list(annotated_photos(trial))):
        if not row or row[0] not in read:
            missing[photo].append(plant)
    return missing


def standing_scores(trial: Trial) -> QuerySet[PlantScore]:
    scores = PlantScore.objects.filter(trial=trial, successor=None)
    return scores.exclude(verdict=PlantScore.Verdict.WITHDRAWN)


def marks_of(trial: Trial, singles: Sequence[Single]) -> dict[int, bool]:
    """Whether each marked plant is the crop: by the editor, else the grid, else most raters."""
    votes: dict[int, int] = defaultdict(int)
    weights = {"scored": 1, "not_crop": -1}
    for specimen, verdict in standing_scores(trial).values_list("specimen", "verdict"):
        votes[specimen] += weights.get(verdict, 0)
    marks = {specimen: False for specimen, vote in votes.items() if vote < 0}
    in_grid = PlantMark.objects.filter(trial=trial, successor=None, is_crop__isnull=False)
    marks |= {pk: bool(is_crop) for pk, is_crop in in_grid.values_list("specimen", "is_crop")}
    marks |= {each.id: each.is_crop for each in singles if each.plant.marked}
    return {each.id: marks[each.id] for each in singles if each.id in marks}


def crop_among(trial: Trial, singles: Sequence[Single]) -> list[Single]:
    marks = marks_of(trial, singles)
    return [each for each in singles if marks.get(each.id, each.is_crop)]


def consensus(
    trial: Trial, singles: Sequence[Single] | None = None, raters: Collection[int] = ()
) -> list[ScoredPlant]:
    """The crop plants that were scored in the gallery, by these raters or by any."""
    scores = standing_scores(trial).filter(damage__isnull=False)
    by_plant: dict[int, dict[int, Any]] = defaultdict(dict)
    for specimen, rater, damage in scores.values_list("specimen", "rater", "damage"):
        if not raters or rater in raters:
            by_plant[specimen][rater] = damage
    crop = crop_among(trial, singles_of(trial) if singles is None else singles)
    return [ScoredPlant(each, by_plant[each.id]) for each in crop if each.id in by_plant]


def looks_of(singles: Sequence[Single]) -> "Array":
    """Zeros for a plant that only an earlier release has described."""
    from models_ml.teaching.descriptor import FEATURES, descriptor_hash

    ids, blank = [each.id for each in singles], bytes(4 * FEATURES)
    described = Specimen.objects.filter(among("pk", ids), descriptor=descriptor_hash())
    stored = dict(described.values_list("pk", "looks"))
    return _rows([stored.get(pk, blank) for pk in ids])


def marked_plants(singles: Sequence[Single], marks: dict[int, bool]) -> "Marked":
    """As they were before any teaching, so that a lesson does not inherit the last one's errors.

    A plant that was marked in its photo is as the detector called it, or the check would be told
    the answer. If the detector never saw that box, it teaches and is not checked.
    """
    import numpy as np

    from models_ml.teaching.marks import Marked

    own = {each.id: each for each in singles if each.decided and each.id in marks}
    called = _first_calls(own.values())
    is_crop = [called.get(s.id, s.is_crop) if s.decided else s.was_crop for s in singles]
    marked = [marks.get(each.id, np.nan) for each in singles]
    unseen = np.array([each.id in own and each.id not in called for each in singles], bool)
    return Marked(looks_of(singles), np.array(is_crop, bool), np.array(marked, float), unseen)


def _first_calls(singles: Collection[Single]) -> dict[int, bool]:
    """Whether the detector called each the crop, of those whose box it proposed."""
    ids = {(each.photo.pk, *each.plant.box): each.id for each in singles}
    first = Box.objects.filter(annotations__in={each.photo.pk for each in singles}, added_in=1)
    rows = first.values_list("annotations", *CORNERS, "species")
    return {ids[row[:5]]: row[5] != WEED for row in rows if row[:5] in ids}


def outputs_of(singles: Sequence[Single], model: str) -> tuple[list[int], "Outputs"]:
    """The ids of those that the model has read, in their order, and its outputs."""
    from models_ml.teaching.damage import Outputs

    readings = Reading.objects.filter(specimen__in=[each.id for each in singles], model=model)
    stored = dict(readings.values_list("specimen", "outputs"))
    ids = [each.id for each in singles if each.id in stored]
    rows = _rows([stored[pk] for pk in ids]).astype(float)
    return ids, Outputs(rows[:, 0], rows[:, 1], rows[:, 2:])


def _rows(stored: Sequence[Any]) -> "Array":
    import numpy as np

    if not stored:
        return np.empty((0, 2), np.float32)
    return np.frombuffer(bytearray().join(stored), "<f4").reshape(len(stored), -1)
