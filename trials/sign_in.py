"""Checking passwords, with a limit on guesses that the pages and the API share."""

import datetime as dt
import hashlib
from ipaddress import ip_network
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare, salted_hmac

from trials import counters
from trials.errors import TooOftenError
from trials.models import User

MAX_GUESSES = 10
MAX_GUESSES_PER_ADDRESS = 30
WINDOW_MINUTES = 5
GUESSES, OWN_GUESSES = "guesses", "own-guesses"
BROWSER_COOKIE = "phytoscore_browser"


class LimitedBackend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **kwargs: Any,
    ) -> User | None:
        username = username or ""
        # Phones put a capital on the first letter.
        known = User.objects.filter(username__iexact=username).first()
        # Strangers' guesses must not shut people out of their own browsers. An office, or all of
        # the internet behind some of Docker's proxies, has one address.
        is_own = known and request and _is_browser_of(known, request)
        name_key = key_of(OWN_GUESSES if is_own else GUESSES, username)
        network = network_of(request.META.get("REMOTE_ADDR", "") if request and not is_own else "")
        address_key = network and f"guesses-from:{network}"
        if address_key:
            _count(address_key, MAX_GUESSES_PER_ADDRESS)
        _count(name_key, MAX_GUESSES)
        user = super().authenticate(request, known.username if known else username, password)
        if user:
            counters.forget(name_key)
        if user and address_key:
            counters.take_back(address_key)
        return user


def browser_mark(user: User) -> str:
    """For the cookie of a browser in which they have signed in. A new password voids it."""
    return salted_hmac(BROWSER_COOKIE, f"{user.pk}:{user.password}", algorithm="sha256").hexdigest()


def _is_browser_of(user: User, request: HttpRequest) -> bool:
    return constant_time_compare(request.COOKIES.get(BROWSER_COOKIE, ""), browser_mark(user))


def forget_guesses(username: str) -> None:
    for kind in (GUESSES, OWN_GUESSES):
        counters.forget(key_of(kind, username))


def key_of(what: str, name: str) -> str:
    """All spellings that the database takes for one name share a count, such as ſ, s and S."""
    return f"{what}:{hashlib.sha256(name.lower().upper().encode()).hexdigest()}"


def network_of(address: str) -> str:
    """What counts as one client. With IPv6, each has a whole /64 to choose from."""
    # Behind a proxy on this machine, everyone would share the loopback's count.
    if address in ("", "127.0.0.1", "::1"):
        return ""
    return str(ip_network((address, 64), strict=False)) if ":" in address else address


def _count(key: str, limit: int) -> None:
    """Before the password is checked, so that guesses sent side by side all count."""
    if counters.count(key, dt.timedelta(minutes=WINDOW_MINUTES)) > limit:
        # No password was checked. A team that signs in at once would otherwise stay shut out.
        counters.take_back(key)
        raise TooOftenError(f"Too many wrong passwords. Try again in {WINDOW_MINUTES} minutes.")
