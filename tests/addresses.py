"""Every door of the access table, as an address of each record that could fit it."""

import re
from dataclasses import dataclass

from django.urls import reverse

from frontend import urls as pages
from frontend.api import urls as api
from tests.frontend import test_access as table

ROUTES = {url.name: str(url.pattern) for url in pages.urlpatterns}
ROUTES |= {f"api:{name}": route for route, _, name in api.ENDPOINTS}
NOT_READ = {"sign-out", "sign-in-link"}
NOT_READ |= {f"api:{name}" for _, view, name in api.ENDPOINTS if not hasattr(view, "get")}
EXPORTS = ("report.pdf", "archive.zip", "plots.csv", "means.csv")
RESTS = {"api:outlook": "any ?design=rcb&treatments=10&blocks=4&cv_percent=15"}
DOORS = [
    *table.DOORS,
    *table.SURVEY_DOORS,
    *table.POT_DOORS,
    *table.OTHER_DOORS,
    *(("api:export", "get", f"trial {name}", (), None) for name in EXPORTS),
    *(
        (name, "get", RESTS.get(name, "any" + " 0" * ROUTES[name].count("<int:number>")), (), None)
        for name in sorted((table.OF_NO_TRIAL | table.PUBLIC) - NOT_READ)
        if "<" not in ROUTES[name] or "<int:pk>" in ROUTES[name]
    ),
]


@dataclass(frozen=True)
class Address:
    label: str
    """Such as `GET /trials/{id}/`."""
    method: str
    kind: str
    """Of its records."""
    urls: dict
    """By the record's name. The door's own record comes first."""
    door: tuple


def addresses(records, doors=DOORS):
    """`records` has them by the first word of their address and then by name."""
    found = {}
    for door in doors:
        name, method, address, *_ = door
        address, mark, query = address.partition("?")
        own, *rest = address.split()
        kind = ROUTES[name].partition("/")[0]
        if ":pk>" in ROUTES[name]:
            assert kind in records, f"tests/installations.py makes no record for {kind}/"
            named = sorted(records[kind].items(), key=lambda each: each[0] != own)
            urls = {key: reverse(name, args=[r.pk, *rest]) + mark + query for key, r in named}
        else:
            urls = {"": reverse(name) + mark + query}
        route = ("/api/v1/" if name.startswith("api:") else "/") + ROUTES[name]
        label = f"{method.upper()} {_filled(route, rest)}{mark}{query}"
        found.setdefault(label, Address(label, method, kind, urls, door))
    return list(found.values())


def _filled(route, rest):
    words = iter(["{id}", *(word[:24] for word in rest)])
    return re.sub("<.+?>", lambda _: next(words), route)
