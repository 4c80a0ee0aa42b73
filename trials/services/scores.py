"""The two ways in which a score comes to be: from a rater, or from reviewed photos."""

import datetime as dt
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import Assessment, Job, Score, Unit, User
from trials.models.scores import MAX_NOTE
from trials.selectors.scores import current_scores, own_scores
from trials.services.changes import changing
from trials.variables import MAX_TEXT, Scale

EARLIEST = dt.datetime(1971, 1, 1, tzinfo=dt.UTC)


@dataclass(frozen=True)
class Observed:
    """It has one of `value`, `text` and `missing_reason`."""

    plot: str
    value: float | None = None
    missing_reason: str = ""
    subsample: int = 1
    text: str = ""
    note: str = ""
    observed_at: dt.datetime | None = None


@dataclass(frozen=True)
class Entry(Observed):
    """`id` comes from the client, so that sending an entry again stores nothing new."""

    id: uuid.UUID = field(default_factory=uuid.uuid4)
    supersedes: uuid.UUID | None = None
    correction_reason: str = ""


def record_scores(*, user: User, assessment: Assessment, entries: Sequence[Entry]) -> list[Score]:
    """Store all of a rater's entries or none."""
    trial = assessment.trial
    require(user, trial, "rate")
    if assessment.method == Assessment.Method.DIGITAL:
        raise InputError("A digital assessment is filled by accepting photos, not by rating.")
    with changing(trial.pk, by=user):
        units = {u.label: u for u in trial.units.filter(label__in={e.plot for e in entries})}
        sent_before = Score.objects.select_related("unit", "rater").in_bulk([e.id for e in entries])
        own = own_scores(user).filter(assessment=assessment, unit__in=units.values())
        latest = {(score.unit_id, score.subsample): score for score in own}
        scores, new = [], []
        scale, now = assessment.variable.scale, timezone.now()
        for entry in entries:
            if entry.plot not in units:
                raise InputError(f"The trial has no plot “{entry.plot}”.")
            if fault := fault_of(entry, scale, assessment.subsamples, now):
                raise InputError(f"Plot {entry.plot}: {fault}.")
            score = _rated(entry, assessment, units[entry.plot], user)
            if stored := sent_before.get(score.id):
                if _content(stored) != _content(score):
                    raise ConflictError(f"Plot {entry.plot}: that id belongs to another score.")
                scores.append(stored)
                continue
            _check_succession(score, latest.get((score.unit_id, score.subsample)))
            latest[score.unit_id, score.subsample] = sent_before[score.id] = score
            scores.append(score)
            new.append(score)
        Score.objects.bulk_create(new)
    return scores


def fault_of(score: Observed, scale: Scale, subsamples: int, now: dt.datetime) -> str | None:
    """Why it cannot be stored."""
    if fault := cell_fault(score.subsample, subsamples, score.observed_at or now, now):
        return fault
    if (score.value is not None) + bool(score.text) + bool(score.missing_reason) != 1:
        return "give either a value or the reason it is missing"
    if len(score.note) > MAX_NOTE or len(score.text + score.missing_reason) > MAX_TEXT:
        return f"keep a note within {MAX_NOTE} characters, and other text within {MAX_TEXT}"
    if "\0" in score.note + score.text + score.missing_reason:
        return "its text holds a null character"
    if score.value is not None:
        return scale.number_fault(score.value)
    return scale.text_fault(score.text) if score.text else None


def cell_fault(subsample: int, subsamples: int, when: dt.datetime, now: dt.datetime) -> str | None:
    if not 1 <= subsample <= subsamples:
        return f"the subsample must be from 1 to {subsamples}"
    if not EARLIEST <= when <= now + dt.timedelta(days=1):
        return f"it cannot have been observed on {when.date()}; check the clock"
    return None


def _rated(entry: Entry, assessment: Assessment, unit: Unit, rater: User) -> Score:
    return Score(
        id=entry.id,
        trial_id=assessment.trial_id,
        assessment=assessment,
        unit=unit,
        subsample=entry.subsample,
        value=entry.value,
        text=entry.text,
        missing_reason=entry.missing_reason,
        note=entry.note,
        rater=rater,
        observed_at=entry.observed_at or timezone.now(),
        supersedes_id=entry.supersedes,
        correction_reason=entry.correction_reason if entry.supersedes else "",
    )


def _content(score: Score) -> tuple[object, ...]:
    place = score.assessment_id, score.unit_id, score.subsample, score.rater_id
    return *place, score.value, score.text, score.missing_reason, score.note, score.supersedes_id


def _check_succession(score: Score, latest: Score | None) -> None:
    where = f"Plot {score.unit.label}"
    if latest is None and score.supersedes_id:
        raise ConflictError(f"{where}: you have no score here to correct.")
    if latest and score.supersedes_id != latest.id:
        raise ConflictError(
            f"{where}: you have already given “{latest}”. A correction must name that score."
        )
    if latest and not score.correction_reason:
        raise InputError(f"{where}: a correction needs a reason.")


@dataclass(frozen=True, kw_only=True)
class DigitalScore:
    """A value that `overrules` a model's keeps its reason even if it is the unit's first."""

    assessment: Assessment
    unit: Unit
    value: float | None
    missing_reason: str
    job: Job
    reviewer: User
    evidence: list[dict[str, Any]]
    reason: str
    overrules: bool = False


def record_digital_scores(scores: Sequence[DigitalScore]) -> None:
    """Supersede each unit's score, unless it rests on that very evidence. Call in `changing`."""
    units = {score.unit for score in scores}
    current = {
        (latest.assessment_id, latest.unit_id): latest
        for assessment in {score.assessment for score in scores}
        for latest in current_scores(assessment).filter(unit__in=units)
    }
    Score.objects.bulk_create(
        Score(
            trial_id=score.assessment.trial_id,
            assessment=score.assessment,
            unit=score.unit,
            value=score.value,
            missing_reason=score.missing_reason if score.value is None else "",
            job=score.job,
            reviewer=score.reviewer,
            evidence=score.evidence,
            observed_at=timezone.now(),
            supersedes=latest,
            correction_reason=score.reason if latest or score.overrules else "",
        )
        for score in scores
        for latest in [current.get((score.assessment.pk, score.unit.pk))]
        if latest is None or not _is_recorded(score, latest)
    )


def _is_recorded(score: DigitalScore, latest: Score) -> bool:
    """A score with no evidence says only why it is missing."""
    same_reason = latest.missing_reason == score.missing_reason
    return bool(latest.evidence == score.evidence and (score.evidence or same_reason))
