"""What the results page and the report say of following plants between dates."""

from models_ml.models import Match
from models_ml.selectors.tracked_day import TrackedDay
from trials.models import Assessment
from trials.variables import DAMAGE


def tracking_notes(assessment: Assessment) -> tuple[str, ...]:
    if assessment.variable.scale != DAMAGE:
        return ()
    matched_days = Match.objects.filter(trial=assessment.trial_id).values("later__photo_set")
    day = assessment.trial.photo_sets.filter(date=assessment.date, pk__in=matched_days).first()
    tracking = TrackedDay(day) if day else None
    if tracking is None or not tracking.compared:
        return ()
    matched = len(tracking.compared) - len(tracking.unmatched)
    lines = [
        "Photos were matched with their plot's earlier ones by the soil's texture and the pattern "
        f"of plants: {matched} of {len(tracking.candidates)} matched. A plant with bare ground in "
        "its place was proposed as lost, and counts only if a reviewer confirmed that, on this "
        "date or an earlier one."
    ]
    if plots := dict.fromkeys(tracking.candidates[photo] for photo in tracking.unmatched):
        lines.append(
            "No losses could be found where a photo did not match, so damage may be too low in "
            f"these plots: {', '.join(plots)}."
        )
    if tracking.undecided:
        lines.append(f"Proposed losses that are undecided, and not counted: {tracking.undecided}.")
    return tuple(lines)
