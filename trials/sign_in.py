"""Checking passwords, with a limit on guesses that the pages and the API share."""

import datetime as dt
import hashlib
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from trials import counters
from trials.errors import TooOftenError
from trials.models import User

MAX_GUESSES = 10
MAX_GUESSES_PER_ADDRESS = 30
WINDOW_MINUTES = 5


class LimitedBackend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **kwargs: Any,
    ) -> User | None:
        username = (username or "").lower()
        name_key = "guesses:" + hashlib.sha256(username.encode()).hexdigest()
        address = request.META.get("REMOTE_ADDR", "") if request else ""
        # Behind a proxy on this machine, everyone would share the loopback's count.
        address_key = None if address in ("", "127.0.0.1", "::1") else f"guesses-from:{address}"
        if address_key:
            _count(address_key, MAX_GUESSES_PER_ADDRESS)
        _count(name_key, MAX_GUESSES)
        # Phones put a capital on the first letter.
        known = User.objects.filter(username__iexact=username).first()
        user = super().authenticate(request, known.username if known else username, password)
        if user:
            counters.forget(name_key)
        if user and address_key:
            counters.take_back(address_key)
        return user


def _count(key: str, limit: int) -> None:
    """Before the password is checked, so that guesses sent side by side all count."""
    if counters.count(key, dt.timedelta(minutes=WINDOW_MINUTES)) > limit:
        raise TooOftenError(f"Too many wrong passwords. Try again in {WINDOW_MINUTES} minutes.")
