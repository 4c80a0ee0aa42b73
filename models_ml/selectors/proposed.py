"""Where each pot stands between a model's proposal and its score. This only reads.

Reviewers see all that `Gallery` gives, so it holds no treatment, control, visual score or file
name, and its pots are in field order.
"""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import BigIntegerField, Count, Exists, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from imaging.models import Measurement, MeasurementSet
from imaging.selectors.measured import Measured, all_sets, hash_of
from models_ml.models import Proposal, ProposalSet
from models_ml.selectors.pot_days import (
    PHYTOTOXICITY,
    PotDay,
    changes_under,
    phytotoxicity_assessments,
)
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
_MEASUREMENT = Cast(KT("evidence__0__measurement"), BigIntegerField())


def _state(
    key: str, measurement: int | None, *, predicted: bool, scored: bool, missing: bool, decided: Any
) -> str:
    """A key of `STATES`. What a reviewer overruled stands for as long as the picture does."""
    if not predicted:
        return MISSING if missing else "unmeasured"
    if not scored:
        return "proposed"
    stands = decided.get("decision") in (CORRECTED, MISSING) or decided.get("key") == key
    return decided["decision"] if stands and decided["measurement"] == measurement else "changed"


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

    @cached_property
    def state(self) -> str:
        return _state(
            self.proposal.proposal_set.key,
            self.proposal.measurement_id,
            predicted=self.proposal.prediction is not None,
            scored=self.score is not None,
            missing=self.score is not None and self.score.value is None,
            decided=self.decided,
        )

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

    @cached_property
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
    changes: tuple[str, ...]
    """What has changed since the proposals were made. With any, they are stale."""
    assessment: Assessment | None
    measured: Sequence[Measured]
    size: int
    done: int
    flagged: int
    """Of those waiting."""

    @property
    def waiting(self) -> int:
        return self.size - self.done

    @cached_property
    def pots(self) -> tuple[Pot, ...]:
        """In field order. Most pages show only the counts, so these are read when asked for."""
        among = self.proposal_set
        rows = among.proposals.select_related("unit").order_by("unit__row", "unit__column")
        current = Score.objects.filter(assessment=self.assessment, successor=None)
        scores = {score.unit_id: score for score in current} if self.assessment else {}
        now = {pot.unit.id: pot.id for pot in self.measured}
        ids = {*now.values(), *(each.measurement_id for each in rows)} - {None}
        shown = Measurement.objects.select_related("overlay").defer("predictors", "ring", "bounds")
        known = shown.in_bulk(ids)
        sets = all_sets().in_bulk({each.measurement_set_id for each in known.values()})
        for each in rows:
            if measurement := known.get(each.measurement_id or 0):
                measurement.measurement_set = sets[measurement.measurement_set_id]
                measurement.unit, each.measurement = each.unit, measurement
        return tuple(
            Pot(
                each,
                scores.get(each.unit_id),
                known.get(now.get(each.unit_id, 0), each.measurement),
            )
            for each in rows
        )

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
        measurement=_MEASUREMENT,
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
    counts = _counts(sets, digital)
    # The days of one fit share their basis.
    bases = {hash_of(each.basis): each.basis for each in sets}
    changes = {key: tuple(changes_under(basis, days)) for key, basis in bases.items()}
    measured = {(day.date, day.kind): day.pots for day in days}
    return [
        Gallery(
            each,
            changes[hash_of(each.basis)],
            digital.get(each.date),
            measured.get((each.date, each.basis["kind"]), ()),
            *counts[each.pk],
        )
        for each in sets
    ]


def _counts(
    sets: Sequence[ProposalSet], digital: dict[dt.date, Assessment]
) -> dict[int, list[int]]:
    """By set: its pots, those that are done, and the flagged among the rest."""
    by_id = {each.pk: (each.key, getattr(digital.get(each.date), "pk", None)) for each in sets}
    current = Score.objects.filter(assessment__in=[pk for _, pk in by_id.values()], successor=None)
    said = KT("evidence__0__decision"), KT("evidence__0__key"), _MEASUREMENT
    scores = {
        (assessment, unit): (value, {"decision": decision, "key": key, "measurement": measurement})
        for assessment, unit, value, decision, key, measurement in current.values_list(
            "assessment", "unit", "value", *said
        )
    }
    proposals = Proposal.objects.filter(proposal_set__in=by_id).order_by()
    found = KT("prediction__score"), KT("prediction__flags__0")
    counts = {pk: [0, 0, 0] for pk in by_id}
    for among, unit, measurement, score, flag in proposals.values_list(
        "proposal_set", "unit", "measurement", *found
    ):
        key, assessment = by_id[among]
        value, decided = scores.get((assessment, unit), (None, None))
        state = _state(
            key,
            measurement,
            predicted=score is not None,
            scored=decided is not None,
            missing=decided is not None and value is None,
            decided=decided,
        )
        counts[among][0] += 1
        counts[among][1] += state in DECISIONS
        counts[among][2] += flag is not None and state not in DECISIONS
    return counts


def phygen_job(trial: Trial) -> Job | None:
    return trial.jobs.filter(kind__in=(FIT_JOB, APPLY_JOB)).last()
