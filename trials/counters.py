"""Counting attempts within a window of time, which begins with the first of them."""

import datetime as dt
from typing import Any

from django.db import connection
from django.db.models import F
from django.db.models.functions import Now

from trials.models import Counter

COUNT = """
INSERT INTO trials_counter AS old (key, count, expires)
VALUES (%(key)s, 1, statement_timestamp() + %(window)s)
ON CONFLICT (key) DO UPDATE SET
    count = CASE WHEN old.expires > statement_timestamp() THEN old.count + 1 ELSE 1 END,
    expires = CASE WHEN old.expires > statement_timestamp() THEN old.expires
        ELSE excluded.expires END
RETURNING count, CASE WHEN %(alone)s THEN set_config('synchronous_commit', 'off', true) END
"""


def count(key: str, window: dt.timedelta) -> int:
    """Add one, and give the total. Attempts that are made side by side all count."""
    # A count is not worth a wait for the disk, but the rest of a transaction would be.
    values: dict[str, Any] = {"key": key, "window": window, "alone": not connection.in_atomic_block}
    with connection.cursor() as cursor:
        cursor.execute(COUNT, values)
        total: int = cursor.fetchone()[0]
    return total


def take_back(key: str) -> None:
    Counter.objects.filter(key=key, count__gt=0).update(count=F("count") - 1)


def forget(key: str) -> None:
    Counter.objects.filter(key=key).delete()


def drop_expired() -> None:
    Counter.objects.filter(expires__lt=Now()).delete()
