"""Invite people to a trial by a link, and let them join."""

import datetime as dt
import secrets
from collections.abc import Collection

from django.utils import timezone

from trials.access import require
from trials.errors import InputError
from trials.models import Invitation, Membership, Role, Trial, User
from trials.models.invitations import MAX_DAYS
from trials.selectors.people import open_invitations
from trials.services.changes import changing, saved
from trials.services.passwords import require_strong
from trials.services.people import token_hash

USUAL_DAYS = 7
CLOSED = "This link has expired, been used or been revoked. Ask the trial's manager for a new one."


def invite(
    *,
    user: User,
    trial: Trial,
    roles: Collection[str],
    days: int = USUAL_DAYS,
    places: int = 1,
    note: str = "",
) -> tuple[Invitation, str]:
    """The invitation, and the secret for its link, which cannot be had again."""
    require(user, trial, "manage")
    if not roles or not set(roles) <= set(Role.values):
        raise InputError(f"Choose one role or more of {', '.join(Role.values)}.")
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"A link can last from 1 to {MAX_DAYS} days.")
    secret = secrets.token_urlsafe(24)
    invitation = Invitation(
        trial=trial,
        sha256=token_hash(secret),
        roles=[role for role in Role.values if role in roles],
        note=note,
        places=places,
        invited_by=user,
        expires_at=timezone.now() + dt.timedelta(days=days),
    )
    with changing(trial.pk, by=user):
        return saved(invitation), secret


def revoke(*, user: User, invitation: Invitation) -> None:
    """Those who have joined stay."""
    require(user, invitation.trial, "manage")
    with changing(invitation.trial_id, by=user):
        invitation.revoked = True
        invitation.save(update_fields=["revoked"])


def invitation_by(secret: str) -> Invitation | None:
    return open_invitations().filter(sha256=token_hash(secret)).first()


def join(*, user: User, invitation: Invitation) -> None:
    """The roles are added to any that the user has. Someone who gains none takes no place."""
    trial = invitation.trial
    if user.organisation_id != trial.organisation_id:
        raise InputError("Your account is of another organisation. Sign out, and make a new one.")
    with changing(trial.pk, by=user, reason=f"Invited by {invitation.invited_by}"):
        # Someone else may have taken the last place before this got the lock.
        if not (current := open_invitations().filter(pk=invitation.pk).first()):
            raise InputError(CLOSED)
        gained = [
            Membership.objects.get_or_create(trial=trial, user=user, role=role)[1]
            for role in current.roles
        ]
        if any(gained):
            current.joined += 1
            current.save(update_fields=["joined"])


def join_as_newcomer(
    *, invitation: Invitation, username: str, name: str, password: str, email: str = ""
) -> User:
    """Makes an account in the trial's organisation."""
    organisation = invitation.trial.organisation
    user = User(username=username, name=name, email=email, organisation=organisation)
    require_strong(password, user)
    user.set_password(password)
    with changing(invitation.trial_id, by=user):
        join(user=saved(user), invitation=invitation)
    return user
