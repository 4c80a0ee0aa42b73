"""Resetting a forgotten password, and the email address that a link for it goes to."""

import contextlib
import datetime as dt
import logging
import threading
from collections.abc import Callable, Sequence

from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.signing import BadSignature, TimestampSigner
from django.db import transaction
from django.db.models import Q

from trials import counters, sign_in
from trials.errors import InputError, TooOftenError
from trials.models import User
from trials.services.changes import saved

logger = logging.getLogger(__name__)

HOUR = dt.timedelta(hours=1)
MAX_REQUESTS, MAX_REQUESTS_PER_ADDRESS = 3, 20
MAX_ACCOUNTS_PER_EMAIL = 5
CLOSED = "This link has expired or has been used. Ask for a new one."
NO_MAIL = (
    "This server sends no email. Ask whoever runs it to reset your password, "
    "with: phytoscore reset-password NAME"
)
LETTER = """\
Someone asked to reset the password of the account “{username}” at {server}.

To choose a new one, open this link within an hour:

{link}

If you did not ask for this, do nothing. Your password stays as it is.
"""


def can_mail() -> bool:
    return bool(settings.EMAIL_HOST and settings.PUBLIC_URL)


def request_reset(*, account: str, address: str, link_to: Callable[[User], str]) -> None:
    """`account` is a user name or an email address. Nothing tells whether it is known."""
    if not can_mail():
        raise InputError(NO_MAIL)
    name_key = sign_in.key_of("resets", account)
    network = sign_in.network_of(address)
    if (network and counters.count(f"resets-from:{network}", HOUR) > MAX_REQUESTS_PER_ADDRESS) or (
        counters.count(name_key, HOUR) > MAX_REQUESTS
    ):
        raise TooOftenError("Too many links were asked for. Try again in an hour.")
    named = Q(username__iexact=account) | Q(email__iexact=account)
    people = User.objects.filter(named, is_active=True).exclude(email="").order_by("id")
    letters = [_letter(user, link_to(user)) for user in people[:MAX_ACCOUNTS_PER_EMAIL]]
    # A wait for the mail server, or its refusal, would give away that the account exists.
    threading.Thread(target=_send, args=[letters], name="letters").start()


def _letter(user: User, link: str) -> EmailMessage:
    text = LETTER.format(username=user.username, server=settings.PUBLIC_URL, link=link)
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage("Reset your Phytoscore password", text, to=[user.email], headers=headers)


def _send(letters: Sequence[EmailMessage]) -> None:
    for letter in letters:
        try:
            letter.send()
        except (OSError, ValueError) as error:
            logger.error("A link to reset a password could not be sent: %s", error)


def reset_secret(user: User) -> str:
    """It lasts an hour, or until the password or the email address changes."""
    return _signer(user).sign(str(user.pk))


def _signer(user: User) -> TimestampSigner:
    return TimestampSigner(sep=".", salt=f"reset:{user.password}:{user.email}")


def user_with(secret: str) -> User | None:
    with contextlib.suppress(ValueError, User.DoesNotExist, BadSignature):
        user = User.objects.get(pk=int(secret.partition(".")[0]), is_active=True)
        _signer(user).unsign(secret, max_age=HOUR)
        return user
    return None


@transaction.atomic
def reset_password(*, user: User, password: str) -> None:
    """Whoever had the old password is shut out: sessions depend on it, and tokens are revoked."""
    require_strong(password, user)
    old = user.password
    user.set_password(password)
    # Of two requests with one link, only the first still finds the old password.
    if not User.objects.filter(pk=user.pk, password=old).update(password=user.password):
        raise InputError(CLOSED)
    user.tokens.all().delete()
    sign_in.forget_guesses(user.username)


def require_strong(password: str, user: User) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InputError(error.messages[0]) from None


def require_password(user: User, password: str) -> None:
    """A wrong one counts as a guess at signing in."""
    if authenticate(None, username=user.username, password=password) != user:
        raise InputError("The password is wrong.")


def set_email(*, user: User, email: str, password: str) -> None:
    """Whoever sets the address can take the account, so being signed in is not enough."""
    require_password(user, password)
    user.email = email
    # Saving all of it would undo a reset of the password that was made meanwhile.
    saved(user, only="email")
