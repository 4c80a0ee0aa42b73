"""A reviewer refines a pot's mask with strokes, and the pot is measured again."""

from collections.abc import Sequence
from typing import Any

from imaging.models import Measurement
from imaging.selectors.measured import latest_of, strokes_version
from imaging.services.pots import Gauge
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import User
from trials.services.changes import changing

MAX_STROKES = 200
CHANGED = "Someone else has changed this pot's mask. Load their version before you go on."


def save_strokes(
    *, user: User, measurement: Measurement, version: str, strokes: Sequence[Any]
) -> Measurement:
    """Replace the strokes of `version` in the pot's latest measurement. A repeat is harmless."""
    from imaging.vegetation.strokes import Stroke

    require(user, measurement.trial, "review")
    if len(strokes) > MAX_STROKES:
        raise InputError(f"A pot has at most {MAX_STROKES} strokes.")
    wanted = [Stroke.from_json(stroke).as_json() for stroke in strokes]
    if measurement.capture_id and any(stroke["everywhere"] for stroke in wanted):
        raise InputError("A stroke on a photo can teach only its own pot.")
    while (latest := latest_of(measurement)).strokes != wanted:
        if version != strokes_version(latest):
            raise ConflictError(CHANGED)
        if latest.missing_reason:
            raise InputError(f"This pot has no mask. {latest.missing_reason}")
        among = latest.measurement_set
        refined = Measurement(
            trial=among.trial,
            measurement_set=among,
            unit=latest.unit,
            ring=latest.ring,
            capture=latest.capture,
            strokes=wanted,
            refined_by=user,
            supersedes=latest,
        )
        others = among.measurements.filter(successor=None).order_by("unit__row", "unit__column")
        each = [
            wanted if pk == latest.pk else own for pk, own in others.values_list("pk", "strokes")
        ]
        # Measuring takes a moment, in which the trial's other writers must not wait.
        taken = Gauge(among, each).take(refined)
        with changing(among.trial_id, by=user):
            if latest_of(measurement) == latest:
                taken.row().save()
                return refined
    return latest
