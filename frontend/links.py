"""Addresses for long lists. `reverse` takes twenty times as long, since it checks each."""

from functools import cache

from django.urls import reverse

ANY_ID = 987_654_321


def link(name: str, pk: int, *rest: str) -> str:
    """`rest` are the address's fixed words, never a user's."""
    before, after = _around_id(name, *rest)
    return f"{before}{pk:d}{after}"


@cache
def _around_id(name: str, *rest: str) -> list[str]:
    return reverse(name, args=[ANY_ID, *rest]).split(str(ANY_ID))
