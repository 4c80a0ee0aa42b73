"""Knocking at an address as each role.

A door is an address's name, a method, the record in the address, who may, and a valid body.
The body may be a function of the records.
"""

from functools import partial

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import reverse

from tests.pictures import plain_jpeg
from tests.signatures import lock

ROLES = ("manager", "rater", "reviewer", "viewer")
ALL = set(ROLES)
MANAGER, RATER, REVIEWER = {"manager"}, {"rater"}, {"reviewer"}
UNBLINDED = {"manager", "viewer"}
SEE_PHOTOS = ALL - RATER


def knock_at(client, records, door):
    address, mark, query = door[2].partition("?")
    record, *rest = address.split()
    url = reverse(door[0], args=[records[record].pk, *rest]) + mark + query
    return send(client, url, records, door)


def send(client, url, records, door):
    """The response. Whatever it changed is rolled back."""
    name, method, _, _, body = door
    body = body(records) if callable(body) else body
    with transaction.atomic():
        if body == "a file":
            field = "photo" if name == "api:photos" else "file"
            response = client.post(url, {field: SimpleUploadedFile("x.jpg", plain_jpeg(9))})
        elif isinstance(body, SimpleUploadedFile):
            body.seek(0)
            response = client.post(url, {"file": body})
        elif isinstance(body, dict) and SimpleUploadedFile in map(type, body.values()):
            response = client.post(url, body)
        else:
            response = getattr(client, method)(url, body, content_type="application/json")
        transaction.set_rollback(True)
    return response


def check_locked(client, people, records, doors):
    """In a signed trial, each door still reads, or says why it does not write."""
    lock(records["trial"])
    refused = 0
    for door in doors:
        client.force_login(getattr(people, min(door[3])))
        response = knock_at(client, records, door)
        if response.status_code == 423:
            assert door[1] != "get", door
            assert "The trial is signed" in response.json()["detail"], door
            refused += 1
        else:
            assert response.status_code in (200, 201, 202, 204), door
        # A page that only a manager can open is itself for editing.
        if door[1] == "get" and door[3] != MANAGER and not door[0].startswith("api:"):
            assert "data-call=" not in response.text, door
            if "reviewer" in door[3]:
                client.force_login(people.reviewer)
                page = knock_at(client, records, door)
                assert "data-call=" not in page.text, door
                assert not page.context.get("editable"), door
    assert refused


def check_door(client, people, records, door):
    client.logout()
    name, _, _, allowed, _ = door
    knock = partial(knock_at, client, records, door)
    assert knock().status_code == (401 if name.startswith("api:") else 302)
    client.force_login(people.outsider)
    assert knock().status_code == 404, door
    for role in ROLES:
        client.force_login(getattr(people, role))
        response = knock()
        expected = (200, 201, 202, 204) if role in allowed else (403,)
        assert response.status_code in expected, (role, door)
        if role not in UNBLINDED:
            seen = (response.getvalue() + response.serialize_headers()).decode("latin-1")
            for secret in ("Secretox", "Untreated", "987654321", '"treatment"', ">T2<", "#f5cf7a"):
                assert secret not in seen, role
