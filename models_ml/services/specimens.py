"""What people say of single plants: their damage, and whether they are the crop."""

from typing import Any

from models_ml.models import PlantMark, PlantScore, Specimen
from trials.access import require
from trials.errors import InputError
from trials.models import User
from trials.services.changes import changing

Verdict = PlantScore.Verdict


def score_plant(
    *, user: User, specimen: Specimen, damage: float | None = None, verdict: str = Verdict.SCORED
) -> None:
    """It supersedes the rater's last word on the plant. Sending it again is harmless."""
    require(user, specimen.trial, "score_plants")
    if (damage is not None) != (verdict == Verdict.SCORED):
        raise InputError("Give either the damage, or the verdict not_crop or unclear.")
    if damage is not None and not 0 <= damage <= 100:
        raise InputError(f"Damage runs from 0 to 100 %, so it cannot be {damage:g}.")
    with changing(specimen.trial_id, by=user):
        last = PlantScore.objects.filter(specimen=specimen, rater=user, successor=None).first()
        if (verdict, damage) != (
            (last.verdict, last.damage) if last else (Verdict.WITHDRAWN, None)
        ):
            said = _said_by(user, specimen)
            PlantScore.objects.create(**said, verdict=verdict, damage=damage, supersedes=last)


def mark_plant(*, user: User, specimen: Specimen, is_crop: bool | None) -> None:
    """For teaching. The photo's plants stay as they are until a lesson is applied."""
    require(user, specimen.trial, "review")
    with changing(specimen.trial_id, by=user):
        last = PlantMark.objects.filter(specimen=specimen, successor=None).first()
        if is_crop != (last.is_crop if last else None):
            PlantMark.objects.create(**_said_by(user, specimen), is_crop=is_crop, supersedes=last)


def _said_by(user: User, specimen: Specimen) -> dict[str, Any]:
    place = {"trial_id": specimen.trial_id, "capture_id": specimen.capture_id}
    return place | {"specimen": specimen, "box": specimen.box, "rater": user}
