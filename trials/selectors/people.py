"""Who takes part in a trial, and who is invited to."""

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from trials.access import require
from trials.errors import InputError
from trials.models import Invitation, Membership, Role, Trial, User


def team(trial: Trial) -> dict[User, list[str]]:
    roles: dict[User, list[str]] = {}
    for membership in trial.memberships.select_related("user"):
        roles.setdefault(membership.user, []).append(membership.role)
    return roles


def open_invitations() -> QuerySet[Invitation]:
    """A link is no stronger than its maker, or a removed manager could come back by their own."""
    manages = Membership.objects.filter(
        trial=OuterRef("trial"), user=OuterRef("invited_by"), role=Role.MANAGER
    )
    return Invitation.objects.filter(
        Exists(manages),
        invited_by__is_active=True,
        revoked=False,
        expires_at__gt=timezone.now(),
        joined__lt=F("places"),
    ).select_related("trial", "invited_by")


def invitations_of(user: User, trial: Trial) -> QuerySet[Invitation]:
    require(user, trial, "manage")
    return open_invitations().filter(trial=trial)


def account_named(username: str) -> User:
    if not (user := User.objects.filter(username__iexact=username).first()):
        raise InputError(f"There is no account “{username}”.")
    return user


def managed_only_by(user: User) -> QuerySet[Trial]:
    """Closed accounts do not count as managers."""
    managers = Membership.objects.filter(role=Role.MANAGER)
    others = managers.filter(user__is_active=True).exclude(user=user).values("trial")
    own = Trial.objects.filter(pk__in=managers.filter(user=user).values("trial"))
    return own.exclude(pk__in=others)
