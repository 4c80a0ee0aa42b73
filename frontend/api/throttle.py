"""The limit on requests to the API."""

import datetime as dt
from typing import Any

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from trials.counters import count

MAX_REQUESTS = 6000
WINDOW = dt.timedelta(minutes=1)


class RequestLimit(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        who = request.user.pk or request.META.get("REMOTE_ADDR")
        return count(f"requests:{who}", WINDOW) <= MAX_REQUESTS

    def wait(self) -> float:
        return WINDOW.total_seconds()
