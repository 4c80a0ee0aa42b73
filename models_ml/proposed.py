"""Where each pot stands between a model's proposal and its score. This only reads.

Reviewers see all that `Gallery` gives, so it holds no treatment, control, visual score or file
name, and its pots are in field order.
"""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import BigIntegerField, Count, Exists, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from imaging.models import Measurement, MeasurementSet
from models_ml.models import Proposal, ProposalSet
from models_ml.pot_days import PHYTOTOXICITY, PotDay, changes_under, phytotoxicity_assessments
from trials.models import Assessment, Job, Score, Trial

FIT_JOB, APPLY_JOB = "fit_phygen", "apply_phygen"
ACCEPTED, CORRECTED, MISSING = DECISIONS = ("accepted", "corrected", "missing")
STATES = {
    "proposed": "To review",
    "changed": "Changed, accept again",
    "unmeasured": "Not measured",
    ACCEPTED: "Accepted",
    CORRECTED: "Corrected",
    MISSING: "Missing",
}
DRIVERS_SHOWN = 3


@dataclass(frozen=True)
class Pot:
    proposal: Proposal
    score: Score | None
    """The current one in the day's digital assessment."""
    measurement: Measurement | None
    """The current one, which is newer than the proposal's once its mask has been refined."""

    @property
    def decided(self) -> dict[str, Any]:
        """The score's evidence. A pot that was not measured has none."""
        return self.score.evidence[0] if self.score and self.score.evidence else {}

    @property
    def state(self) -> str:
        """A key of `STATES`. What a reviewer overruled stands for as long as the picture does."""
        proposal, decided = self.proposal, self.decided
        if proposal.prediction is None:
            return MISSING if self.score and self.score.value is None else "unmeasured"
        if self.score is None:
            return "proposed"
        same_picture = decided.get("measurement") == proposal.measurement_id
        if same_picture and (self.overruled or decided["key"] == proposal.proposal_set.key):
            return str(decided["decision"])
        return "changed"

    @property
    def state_text(self) -> str:
        return STATES[self.state]

    @property
    def overruled(self) -> bool:
        return self.decided.get("decision") in (CORRECTED, MISSING)

    @property
    def done(self) -> bool:
        return self.state in DECISIONS

    @property
    def remeasured(self) -> bool:
        return bool(self.measurement and self.measurement.pk != self.proposal.measurement_id)

    @property
    def proposed(self) -> dict[str, float] | None:
        """The score and its interval, as they are shown and stored."""
        found = self.proposal.prediction
        return found and {name: round(found[name], 1) for name in ("score", "low", "high")}

    @property
    def flags(self) -> list[str]:
        return list((self.proposal.prediction or {}).get("flags", ()))

    @property
    def for_bulk(self) -> bool:
        return self.state in ("proposed", "changed") and not self.flags and not self.overruled

    @property
    def drivers(self) -> list[dict[str, Any]]:
        """The largest, in whole points: exact ones would give away the controls' ratios."""
        largest = (self.proposal.prediction or {}).get("drivers", ())[:DRIVERS_SHOWN]
        return [
            {"label": driver["label"], "points": points}
            for driver in largest
            if (points := round(driver["points"]))
        ]


@dataclass(frozen=True)
class Gallery:
    proposal_set: ProposalSet
    pots: tuple[Pot, ...]
    changes: tuple[str, ...]
    """What has changed since the proposals were made. With any, they are stale."""
    assessment: Assessment | None

    @property
    def done(self) -> int:
        return sum(pot.done for pot in self.pots)

    @property
    def waiting(self) -> int:
        return len(self.pots) - self.done

    @property
    def flagged(self) -> int:
        return sum(bool(pot.flags) and not pot.done for pot in self.pots)

    @property
    def for_bulk(self) -> list[Pot]:
        return [pot for pot in self.pots if pot.for_bulk]


def sets_on_offer(trial: Trial) -> QuerySet[ProposalSet]:
    """The one under review on each day, by date."""
    return _latest(trial.proposal_sets.select_related("application"))


def waiting_in(trials: Collection[int]) -> Counter[ProposalSet]:
    """The pots that have a proposal and no decision on it, for each set on offer.

    Left out is a date whose measurements were moved away.
    """
    measured = MeasurementSet.objects.filter(
        Q(photo_set__date=OuterRef("date")) | Q(reconstruction__survey__date=OuterRef("date")),
        trial=OuterRef("trial"),
    )
    standing = ProposalSet.objects.filter(Exists(measured), trial__in=trials)
    sets = {each.pk: each for each in _latest(standing.select_related("trial"))}
    # The scores with which `Pot.done` holds.
    decided = Score.objects.alias(
        measurement=Cast(KT("evidence__0__measurement"), BigIntegerField()),
        decision=KT("evidence__0__decision"),
        key=KT("evidence__0__key"),
    ).filter(
        Q(decision__in=(CORRECTED, MISSING)) | Q(key=OuterRef("proposal_set__key")),
        measurement=OuterRef("measurement"),
        unit=OuterRef("unit"),
        assessment__date=OuterRef("proposal_set__date"),
        assessment__method=Assessment.Method.DIGITAL,
        assessment__variable__code=PHYTOTOXICITY.code,
        successor=None,
    )
    proposed = Proposal.objects.filter(proposal_set__in=sets, prediction__isnull=False)
    waiting = proposed.filter(~Exists(decided)).order_by("proposal_set_id")
    counts = waiting.values_list("proposal_set").annotate(Count("pk"))
    return Counter({sets[pk]: pots for pk, pots in counts})


def _latest(sets: QuerySet[ProposalSet]) -> QuerySet[ProposalSet]:
    offered = sets.filter(offered_at__isnull=False)
    return offered.order_by("trial_id", "date", "-offered_at").distinct("trial_id", "date")


def digital_assessments(trial: Trial) -> dict[dt.date, Assessment]:
    digital = phytotoxicity_assessments(trial).filter(method=Assessment.Method.DIGITAL)
    return {each.date: each for each in digital.reverse()}


def gallery_of(proposal_set: ProposalSet, days: Sequence[PotDay]) -> Gallery:
    return _galleries(proposal_set.trial, [proposal_set], days)[0]


def galleries_of(trial: Trial, days: Sequence[PotDay]) -> list[Gallery]:
    """Left out is a date whose measurements were moved away, unless it kept scores."""
    dates = {day.date for day in days}
    galleries = _galleries(trial, list(sets_on_offer(trial)), days)
    return [each for each in galleries if each.proposal_set.date in dates or each.assessment]


def _galleries(trial: Trial, sets: Sequence[ProposalSet], days: Sequence[PotDay]) -> list[Gallery]:
    if not sets:
        return []
    digital = digital_assessments(trial)
    assessments = [digital[each.date] for each in sets if each.date in digital]
    current = Score.objects.filter(assessment__in=assessments, successor=None)
    scores = {(score.assessment_id, score.unit_id): score for score in current}
    proposals = _proposals(trial, sets, days)

    def gallery(proposal_set: ProposalSet) -> Gallery:
        basis, assessment = proposal_set.basis, digital.get(proposal_set.date)
        measured = {
            pot.measurement.unit_id: pot.measurement
            for day in days
            if (day.date, day.kind) == (proposal_set.date, basis["kind"])
            for pot in day.pots
        }
        pots = tuple(
            Pot(
                each,
                scores.get((assessment.pk, each.unit_id)) if assessment else None,
                measured.get(each.unit_id, each.measurement),
            )
            for each in proposals[proposal_set.pk]
        )
        return Gallery(proposal_set, pots, tuple(changes_under(basis, days)), assessment)

    return [gallery(each) for each in sets]


def _proposals(
    trial: Trial, sets: Sequence[ProposalSet], days: Sequence[PotDay]
) -> dict[int, list[Proposal]]:
    """By set, in field order. Their measurements are mostly those that `days` holds already."""
    by_id, units = {each.pk: each for each in sets}, trial.units.in_bulk()
    rows = Proposal.objects.filter(proposal_set__in=sets).order_by("unit__row", "unit__column")
    known = {pot.id: pot.measurement for day in days for pot in day.pots}
    earlier = {each.measurement_id for each in rows if each.measurement_id} - known.keys()
    known |= Measurement.objects.select_related("overlay", "unit").in_bulk(earlier)
    found: dict[int, list[Proposal]] = {pk: [] for pk in by_id}
    for each in rows:
        each.proposal_set, each.unit = by_id[each.proposal_set_id], units[each.unit_id]
        each.measurement = known.get(each.measurement_id or 0)
        found[each.proposal_set_id].append(each)
    return found


def latest_job(trial: Trial) -> Job | None:
    return trial.jobs.filter(kind__in=(FIT_JOB, APPLY_JOB)).last()
