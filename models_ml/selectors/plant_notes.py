"""What the results and the report say of frames, lost plants and damage scored by hand."""

from collections.abc import Iterator
from typing import Any

from models_ml.frames import EDGE_RULE
from trials.models import Assessment, Score
from trials.variables import ALL_SPECIES, ALL_SPECIES_DENSITY, DAMAGE, DENSITY, STAND
from trials.wording import listed

Photos = list[dict[str, Any]]


def plant_notes(assessment: Assessment) -> tuple[str, ...]:
    scores = assessment.scores.filter(successor=None).order_by("unit__row", "unit__column")
    plots: dict[str, Photos] = dict(scores.values_list("unit__label", "evidence"))
    photos = [photo for of_plot in plots.values() for photo in of_plot]
    lines = [line for photo in photos for line in photo.get("method", ())]
    scale = assessment.variable.scale
    if framed := sum("framed" in photo for photo in photos):
        lines.append(f"{framed} of the {len(photos)} photos have a counting frame. {EDGE_RULE}")
    if scale in (DENSITY, ALL_SPECIES_DENSITY):
        lines += _of_density(assessment, plots)
    elif scale == DAMAGE:
        lines += _of_damage(photos)
    elif len({(photo.get("area_m2"), "framed" in photo) for photo in photos}) > 1:
        lines.append(
            "The photos were counted over different areas, so their counts are not comparable. "
            "Read the density instead, where the frames have a size."
        )
    return tuple(dict.fromkeys(lines))


def _of_density(assessment: Assessment, plots: dict[str, Photos]) -> Iterator[str]:
    areas = [p["area_m2"] for photos in plots.values() for p in photos if "area_m2" in p]
    if not areas:
        return
    size = f"{areas[0]:g}" if len(set(areas)) == 1 else f"{min(areas):g} to {max(areas):g}"
    yield (
        "A plot's density is the number of living plants in its frames, over their total area. "
        f"A frame has {size} m²."
    )
    counts = Score.objects.filter(
        trial=assessment.trial_id,
        assessment__date=assessment.date,
        assessment__method=Assessment.Method.DIGITAL,
        assessment__variable__name__in=(STAND.name, ALL_SPECIES.name),
        successor=None,
    ).order_by("unit__row", "unit__column")
    # A plot with no sized frame has no density, so only its count knows of its photos.
    counted = counts.values_list("unit__label", "evidence")
    if partly := [label for label, own in counted if any("area_m2" not in p for p in own)]:
        yield f"Plots with photos left out for want of a sized frame: {listed(partly, 20)}."


def _of_damage(photos: Photos) -> Iterator[str]:
    plants, by_hand, lost = (
        sum(photo.get(key, 0) for photo in photos) for key in ("plants", "by_hand", "lost")
    )
    if by_hand:
        yield f"People gave the damage of {by_hand} of the {plants} living plants."
    if lost:
        yield f"Plants confirmed as lost count as 100 % damaged, and not in the stand: {lost}."
