"""A reviewer accepts, corrects or rejects the score that a model proposes for a pot."""

import uuid
from typing import Any

from imaging.selectors.measured import evidence_of
from models_ml.models import Proposal, ProposalSet
from models_ml.selectors.pot_days import PHYTOTOXICITY, measured_days
from models_ml.selectors.proposed import (
    ACCEPTED,
    CORRECTED,
    MISSING,
    Gallery,
    Pot,
    gallery_of,
    sets_on_offer,
)
from models_ml.services.plot_scores import digital_assessment
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import Assessment, User
from trials.services.changes import changing
from trials.services.scores import DigitalScore, record_digital_scores

RESCORED = "The model scored the pots again."


def decide_pot(
    *,
    user: User,
    proposal: Proposal,
    decision: str,
    value: float | None = None,
    reason: str = "",
    supersedes: uuid.UUID | None = None,
) -> None:
    """`supersedes` names the pot's score, if it has one. Sending a decision again is harmless."""
    require(user, proposal.trial, "review")
    _check(proposal, decision, value, reason)
    with changing(proposal.trial_id, by=user, reason=reason):
        # A pot can be given up even while its day waits for new proposals.
        gallery = _under_review(proposal.proposal_set, fresh=decision != MISSING)
        pot = next(pot for pot in gallery.pots if pot.proposal.pk == proposal.pk)
        if pot.state == decision and _says(pot, value, reason):
            return
        if supersedes != (pot.score and pot.score.pk):
            raise ConflictError(f"Someone else has just reviewed pot {proposal.unit}. Look again.")
        if pot.overruled and not reason:
            raise InputError(
                f"A reviewer overruled the model for pot {proposal.unit}, so give a reason."
            )
        assessment = digital_assessment(gallery.proposal_set, PHYTOTOXICITY)
        record_digital_scores([_score(user, assessment, pot, decision, value, reason)])


def accept_pots(*, user: User, proposal_set: ProposalSet) -> int:
    """Accept all but the pots that are flagged, or for which a reviewer overruled the model."""
    require(user, proposal_set.trial, "review")
    with changing(proposal_set.trial_id, by=user):
        pots = _under_review(proposal_set, fresh=True).for_bulk
        if pots:
            assessment = digital_assessment(proposal_set, PHYTOTOXICITY)
            record_digital_scores(
                [_score(user, assessment, pot, ACCEPTED, in_bulk=True) for pot in pots]
            )
        return len(pots)


def _check(proposal: Proposal, decision: str, value: float | None, reason: str) -> None:
    problem = None
    if proposal.prediction is None and decision != MISSING:
        problem = "it was not measured, so it can only be marked missing"
    elif (value is None) == (decision == CORRECTED):
        problem = "a correction takes a value, and nothing else does"
    elif value is not None and not 0 <= value <= 100:
        problem = f"phytotoxicity runs from 0 to 100 %, so it cannot be {value:g}"
    elif decision != ACCEPTED and not reason.strip():
        problem = "give a reason"
    if problem:
        raise InputError(f"Pot {proposal.unit}: {problem}.")


def _under_review(proposal_set: ProposalSet, *, fresh: bool) -> Gallery:
    trial = proposal_set.trial
    if proposal_set not in sets_on_offer(trial):
        raise ConflictError("The pots have been scored again. Look at the new proposals.")
    gallery = gallery_of(proposal_set, measured_days(trial))
    if fresh and gallery.changes:
        raise ConflictError(
            f"These proposals are out of date. Changed since: {', '.join(gallery.changes)}."
        )
    return gallery


def _says(pot: Pot, value: float | None, reason: str) -> bool:
    """Whether the pot's score already has the value and the reason of a like decision."""
    assert pot.score
    if pot.state == MISSING:
        return pot.score.missing_reason == reason
    return pot.state == ACCEPTED or (pot.score.value, pot.decided["reason"]) == (value, reason)


def _score(
    user: User,
    assessment: Assessment,
    pot: Pot,
    decision: str,
    value: float | None = None,
    reason: str = "",
    *,
    in_bulk: bool = False,
) -> DigitalScore:
    proposal, proposed = pot.proposal, pot.proposed
    evidence: list[dict[str, Any]] = []
    if proposal.measurement and proposed:
        among, measurement = proposal.proposal_set, proposal.measurement
        value = proposed["score"] if decision == ACCEPTED else value
        evidence.append(
            evidence_of(measurement)
            | {"proposal": proposal.pk, "proposal_set": among.pk, "key": among.key}
            | {"proposed": proposed, "flags": pot.flags}
            | {"decision": decision, "value": value, "reason": reason}
            | {"reviewer": user.pk, "in_bulk": in_bulk}
        )
    return DigitalScore(
        assessment=assessment,
        unit=proposal.unit,
        value=value,
        missing_reason=reason,
        job=proposal.proposal_set.job,
        reviewer=user,
        evidence=evidence,
        reason=reason or RESCORED,
        overrules=decision == CORRECTED,
    )
