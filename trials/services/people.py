"""Accounts, roles and API tokens."""

import hashlib
import secrets
from collections.abc import Collection

from django.db import transaction
from django.utils.crypto import get_random_string

from trials.access import require
from trials.errors import InputError
from trials.models import ApiToken, Membership, Organisation, Role, Trial, User
from trials.services.changes import changing, saved


def new_password() -> str:
    return "-".join(get_random_string(5, "abcdefghjkmnpqrstuvwxyz23456789") for _ in range(3))


def create_account(
    *, username: str, organisation: Organisation, name: str = ""
) -> tuple[User, str]:
    """The new user, and a first password to hand over."""
    password = new_password()
    user = User(username=username, name=name, organisation=organisation)
    user.set_password(password)
    return saved(user), password


@transaction.atomic
def close_account(user: User) -> None:
    """Sessions depend on the password, so none comes back if the account is opened again."""
    user.is_active = False
    user.set_unusable_password()
    user.save(update_fields=["is_active", "password"])
    user.tokens.all().delete()


def reopen_account(user: User) -> None:
    user.is_active = True
    user.save(update_fields=["is_active"])


def set_roles(
    *, user: User, trial: Trial, username: str, roles: Collection[str], name: str = ""
) -> tuple[User, str | None]:
    """Give a person exactly these roles. With a `name`, a newcomer gets an account and password."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        password = None
        person = trial.organisation.people.filter(username__iexact=username).first()
        if person is None:
            if not (name and roles):
                raise InputError(
                    f"Your organisation has no user “{username}”. "
                    "To create the account, give a full name and a role."
                )
            person, password = create_account(
                username=username, name=name, organisation=trial.organisation
            )
        trial.memberships.filter(user=person).exclude(role__in=roles).delete()
        for role in roles:
            Membership.objects.get_or_create(trial=trial, user=person, role=Role(role))
        if not trial.memberships.filter(role=Role.MANAGER).exists():
            raise InputError("A trial needs a manager. Make someone else one first.")
    return person, password


def create_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    secret = secrets.token_urlsafe(32)
    return saved(ApiToken(user=user, name=name, sha256=token_hash(secret))), secret


def token_hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def founded_organisation(user: User) -> bool:
    return user == user.organisation.people.earliest("id")


def rename(*, user: User, name: str, organisation: str) -> None:
    """Anyone can set their own name, and the organisation's first user its name too."""
    with changing(None, by=user):
        user.name = name
        user.save(update_fields=["name"])
        if founded_organisation(user):
            user.organisation.name = organisation
            saved(user.organisation)
