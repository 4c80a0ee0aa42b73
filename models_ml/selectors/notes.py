"""What the results page and the report say of how an assessment's scores were made."""

from collections.abc import Iterator
from dataclasses import dataclass

from models_ml.models import ProposalSet
from models_ml.selectors.geometry_notes import geometry_notes
from models_ml.selectors.lessons import lesson_notes
from models_ml.selectors.photos import open_reviews
from models_ml.selectors.plant_notes import plant_notes
from models_ml.selectors.pot_days import MEASUREMENTS, PHYTOTOXICITY, measured_days, visual_scores
from models_ml.selectors.proposed import ACCEPTED, CORRECTED, gallery_of, sets_on_offer
from models_ml.selectors.tracking_notes import tracking_notes
from trials.models import Assessment, Score
from trials.reports.figures import fixed
from trials.selectors.agreement import pairings
from trials.selectors.exclusions import counted
from trials.selectors.report import method_notes
from trials.selectors.scored import ScoredTrial, scored_around

NOT_CHECKED = "Agreement with this trial's raters was not checked on this day."


@dataclass(frozen=True)
class Notes:
    caveat: str = ""
    """Why the results may still change."""
    method: tuple[str, ...] = ()


def notes_on(
    assessment: Assessment, scored: ScoredTrial | None = None, *, for_report: bool = False
) -> Notes:
    if assessment.method != Assessment.Method.DIGITAL:
        return Notes()
    if assessment.variable.code != PHYTOTOXICITY.code:
        caveat = open_reviews(assessment.trial).get(assessment.date, "")
        lines = (
            *method_notes(assessment, scored),
            *plant_notes(assessment),
            *lesson_notes(assessment),
            *tracking_notes(assessment),
        )
        return Notes(caveat, lines)
    scores = list(counted(assessment.scores.all()).select_related("unit"))
    reviewed = [score for score in scores if score.evidence]
    reviewed.sort(key=lambda score: (score.unit.row, score.unit.column))
    lines = *_models(reviewed), *_review(reviewed)
    # The report has a table of agreement, which says the same unless scores were corrected.
    is_corrected = any(score.evidence[0]["decision"] == CORRECTED for score in reviewed)
    if is_corrected or not (for_report and pairings(scored_around(assessment), assessment, {})):
        lines += (_agreement(assessment, reviewed),)
    return Notes(_caveat(assessment), lines)


def report_notes(assessment: Assessment) -> tuple[str, ...]:
    notes = notes_on(assessment, for_report=True)
    return (notes.caveat, *notes.method) if notes.caveat else notes.method


def _caveat(assessment: Assessment) -> str:
    trial = assessment.trial
    offered = sets_on_offer(trial).filter(date=assessment.date).first()
    gallery = offered and gallery_of(offered, measured_days(trial))
    if not gallery or gallery.changes:
        changes = ", ".join(gallery.changes) if gallery else MEASUREMENTS
        return f"These scores are out of date. Changed since the model made them: {changes}."
    if gallery.waiting:
        return (
            f"Only {gallery.done} of this day's {gallery.size} pots are reviewed as they "
            "stand, so these results may change."
        )
    return ""


def _models(scores: list[Score]) -> list[str]:
    """A model that has only overruled scores left in the assessment gave it no value."""
    accepted = [score for score in scores if score.evidence[0]["decision"] == ACCEPTED]
    used = {score.evidence[0]["proposal_set"] for score in accepted or scores}
    sets = ProposalSet.objects.filter(pk__in=used)
    lines = (line for each in sets for line in each.method)
    return [*dict.fromkeys(lines), *geometry_notes(used)]


def _review(scores: list[Score]) -> Iterator[str]:
    decided = {score.unit.label: score.evidence[0] for score in scores}
    in_bulk = sum(each["in_bulk"] for each in decided.values())
    yield (
        "A reviewer accepted or corrected the scores on a page that shows no treatments."
        + (f" {in_bulk} of the {len(decided)} were accepted in bulk." if in_bulk else "")
    )
    flagged = [pot for pot, each in decided.items() if each["flags"] and each["value"] is not None]
    if flagged:
        yield f"Empty or unlike what the model had seen, and reviewed singly: {', '.join(flagged)}."
    for pot, each in decided.items():
        if each["decision"] == CORRECTED:
            change = f"{each['value']:g} in place of the model's {each['proposed']['score']:g}"
            yield f"The reviewer gave pot {pot} a score of {change}: {each['reason']}"


def _agreement(assessment: Assessment, scores: list[Score]) -> str:
    """Of the model's own scores, before any correction, with the visual ones as they are now."""
    import numpy as np

    from models_ml.phygen.validation import metrics

    observed = visual_scores(assessment.trial).get(assessment.date, {})
    both = [score for score in scores if score.unit_id in observed and score.value is not None]
    if not both:
        return NOT_CHECKED
    found = metrics(
        np.array([score.evidence[0]["proposed"]["score"] for score in both]),
        np.array([observed[score.unit_id] for score in both]),
    )
    return (
        f"Agreement with this trial's raters on this day, before corrections: MAE "
        f"{fixed(found.mae, 1)} points, R² {fixed(found.r2, 2)} about the 1:1 line, slope "
        f"{fixed(found.slope, 2)}, n = {found.n}."
    )
