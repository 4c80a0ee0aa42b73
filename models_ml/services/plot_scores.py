"""From a plot's accepted photos to its digital scores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from imaging.models import PhotoSet
from models_ml.frames import Frame
from models_ml.models import AnnotationSet, ProposalSet
from models_ml.plants import Annotated, damage_of
from models_ml.selectors.photos import frames_in, plants_in
from models_ml.selectors.pot_days import PHYTOTOXICITY
from trials.crops import ALL_PLANTS
from trials.models import Assessment, Score, Unit
from trials.services.assessments import variable_of
from trials.services.scores import DigitalScore, record_digital_scores
from trials.variables import ALL_SPECIES, ALL_SPECIES_DENSITY, DAMAGE, DENSITY, STAND, Scale

NO_DAMAGE = "No crop plant with a damage score in the photos"
NO_AREA = "No photo of the plot has a frame of known size"
COUNTS = STAND, DENSITY, ALL_SPECIES, ALL_SPECIES_DENSITY
WHY_MISSING = {DAMAGE: NO_DAMAGE, DENSITY: NO_AREA, ALL_SPECIES_DENSITY: NO_AREA}


@dataclass(frozen=True)
class _Photo:
    """As it was accepted. `counted` has the crop plants in its frame, lost ones too."""

    annotations: AnnotationSet
    version: int
    crop: str
    scores_damage: bool
    frame: Frame | None
    counted: list[Annotated]

    @property
    def stand(self) -> int:
        return sum(not plant.lost for plant in self.counted)

    @property
    def area_m2(self) -> float:
        return (self.frame and self.frame.area_m2) or 0

    def evidence(self) -> dict[str, Any]:
        accepted = self.annotations
        where_so = {
            "lost": len(self.counted) - self.stand,
            "by_hand": sum(plant.rated for plant in self.counted),
            "framed": self.frame is not None,
            "area_m2": self.area_m2,
            "method": accepted.method_at(self.version),
        }
        return {
            "photo": accepted.capture_id,
            "name": accepted.capture.name,
            "sha256": accepted.capture.asset.sha256,
            "version": self.version,
            "job": accepted.job_id,
            "reviewer": accepted.accepted_by_id,
            "in_bulk": accepted.accepted_in_bulk,
            "plants": self.stand,
        } | {key: value for key, value in where_so.items() if value}


def settle(photo_set: PhotoSet, units: Iterable[Unit | None], reason: str) -> None:
    """Bring these plots' scores in line with their accepted photos. Call within `changing`.

    A plot gets its first scores once all its photos are accepted, and then follows every change.
    """
    photo_set.refresh_from_db()
    if photo_set.kind != PhotoSet.Kind.PLOTS:
        return
    plots = list(dict.fromkeys(filter(None, units)))
    accepted, earlier = _accepted_photos(photo_set, plots), _current_scores(photo_set, plots)
    photos = photo_set.captures.filter(removed=False, annotations__accepted_version=None)
    waiting = set(photos.values_list("unit", flat=True))
    assessment_of = cache(partial(digital_assessment, photo_set))
    scores: list[DigitalScore] = []
    for unit in plots:
        own, before = accepted[unit.pk], earlier[unit.pk]
        if unit.pk in waiting and not before:
            continue
        values = _measured(own, had=before.keys()) if own else {}
        why = "Other plants are counted now" if own else "The plot has no accepted photo"
        ended = [scale for scale in before if scale not in values and (scale in COUNTS or not own)]
        scores += [_withdrawn(before[scale], why, reason) for scale in ended]
        evidence = [photo.evidence() for photo in own]
        for scale, value in values.items():
            last = own[-1].annotations
            assert last.accepted_by
            scores.append(
                DigitalScore(
                    assessment=assessment_of(scale),
                    unit=unit,
                    value=value,
                    missing_reason=WHY_MISSING.get(scale, ""),
                    job=last.job,
                    reviewer=last.accepted_by,
                    evidence=evidence,
                    reason=reason,
                )
            )
    record_digital_scores(scores)


def _accepted_photos(photo_set: PhotoSet, units: list[Unit]) -> dict[int | None, list[_Photo]]:
    sets = list(
        AnnotationSet.objects.filter(
            capture__photo_set=photo_set,
            capture__unit__in=units,
            capture__removed=False,
            accepted_version__isnull=False,
        )
        .select_related("capture__asset")
        .prefetch_related("job", "accepted_by")
        .order_by("capture__uploaded_at")
    )
    plants, frames = plants_in(sets, accepted=True), frames_in(sets, accepted=True)
    by_unit = defaultdict(list)
    for each in sets:
        assert each.accepted_version
        version, frame = each.accepted_version, frames.get(each.pk)
        crop, scores_damage = each.counted_at(version)
        counted = [
            plant
            for plant in plants[each.pk]
            if plant.species == crop and (frame is None or frame.holds(plant.box))
        ]
        photo = _Photo(each, version, crop, scores_damage, frame, counted)
        by_unit[each.capture.unit_id].append(photo)
    return by_unit


def _current_scores(photo_set: PhotoSet, units: list[Unit]) -> dict[int, dict[Scale, Score]]:
    scores = (
        Score.objects.filter(
            unit__in=units, assessment__date=photo_set.date, rater=None, successor=None
        )
        .exclude(assessment__variable__code=PHYTOTOXICITY.code)
        .prefetch_related("assessment__variable", "unit", "job", "reviewer")
    )
    by_unit: dict[int, dict[Scale, Score]] = defaultdict(dict)
    for score in scores:
        by_unit[score.unit_id][score.assessment.variable.scale] = score
    return by_unit


def _measured(photos: Sequence[_Photo], had: Iterable[Scale]) -> dict[Scale, float | None]:
    """Damage is the mean over the plot's plants, not over its photos. The count is per photo.

    Density is over the photos whose frame has a size, since the others show an unknown area.
    """
    values: dict[Scale, float | None] = {}
    damage = damage_of([plant for photo in photos for plant in photo.counted])
    if damage is not None or DAMAGE in had or any(photo.scores_damage for photo in photos):
        values[DAMAGE] = damage
    weeds_too = any(photo.crop == ALL_PLANTS for photo in photos)
    count, density = (ALL_SPECIES, ALL_SPECIES_DENSITY) if weeds_too else (STAND, DENSITY)
    values[count] = sum(photo.stand for photo in photos) / len(photos)
    if sized := [photo for photo in photos if photo.area_m2]:
        values[density] = sum(p.stand for p in sized) / sum(p.area_m2 for p in sized)
    elif density in had:
        values[density] = None
    return values


def _withdrawn(score: Score, why: str, reason: str) -> DigitalScore:
    assert score.job
    assert score.reviewer
    return DigitalScore(
        assessment=score.assessment,
        unit=score.unit,
        value=None,
        missing_reason=why,
        job=score.job,
        reviewer=score.reviewer,
        evidence=[],
        reason=reason,
    )


def digital_assessment(day: PhotoSet | ProposalSet, scale: Scale) -> Assessment:
    """Call within `changing`."""
    return Assessment.objects.get_or_create(
        trial=day.trial,
        variable=variable_of(day.trial, scale),
        date=day.date,
        method=Assessment.Method.DIGITAL,
        defaults={"application": day.application, "growth_stage": day.growth_stage},
    )[0]
