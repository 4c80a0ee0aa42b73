"""The requests of tests.fuzzing.api. Each is rolled back, so all meet the same records."""

import json
import logging
import random
import re
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from types import SimpleNamespace
from unittest import mock
from urllib.parse import parse_qsl, urlencode

import schemathesis
from django.conf import settings
from django.core import signals
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connection, transaction
from django.test import Client
from django.urls import resolve
from schemathesis.engine import events, from_schema

from phytoscore.running.preparation import migrate
from tests.addresses import DOORS, addresses
from tests.frontend.test_queries import LITTLE
from tests.fuzzing.bodies import MORE_DOORS, Request, body_of, requests_of_no_trial
from tests.fuzzing.edges import Edges
from tests.fuzzing.findings import Findings, fault_of
from tests.installations import Furnishing
from trials.models import Organisation, User

PEOPLE = ("manager", "rater", "reviewer", "viewer", "outsider")
ROUNDS = 4


def operation_of(method, path):
    route = resolve(path).route.replace(":pk>", ":id>")
    return f"{method.upper()} /" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


class Fuzzing:
    def __init__(self, only, seed):
        self.only, self.seed, self.rng = only, seed, random.Random(seed)
        self.findings, self.statuses, self.now = Findings(), defaultdict(Counter), ""
        records, self.signed_in = self._furnished(), True
        self.site = get_wsgi_application()
        logging.disable(logging.ERROR)
        signals.got_request_exception.connect(self._failed)
        self.client, self.stranger = (
            Client(raise_request_exception=False, headers={"host": "localhost"}) for _ in range(2)
        )
        self.client.force_login(User.objects.get(username="manager"))
        account = {"username": "manager", "password": "right"}
        self.token = self.client.post("/api/v1/tokens", account, "application/json").json()["token"]
        self.document = self.client.get("/api/v1/schema").json()
        self.valid = defaultdict(list)
        for address in addresses(records, [*MORE_DOORS, *DOORS]):
            self._learn(address, records)
        for request in requests_of_no_trial(records):
            if re.search(only, operation := operation_of(request.method, request.path)):
                self.valid[operation].append(request)
                with rolled_back():
                    self.send(request)
        # From here on the same weights would be tried again and again, for a second each time.
        mock.patch("models_ml.studio.checking.check_model").start()

    def _furnished(self):
        migrate()
        settings.EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
        settings.EMAIL_HOST, settings.PUBLIC_URL = "mail.invalid", "http://localhost"
        account = {"password": "right", "organisation": Organisation.objects.create(name="Fuzzed")}
        people = {name: User.objects.create_user(name, **account) for name in PEOPLE}
        return Furnishing(SimpleNamespace(**people), LITTLE).furnish()

    def _learn(self, address, records):
        """Keeps the door's request for the first record that takes it, or else for the last."""
        known = {name: r for own in reversed(records.values()) for name, r in own.items()}
        for name, url in address.urls.items():
            path, _, query = url.partition("?")
            if not re.search(self.only, operation := operation_of(address.method, path)):
                return
            own = {address.door[2].split()[0]: records.get(address.kind, {}).get(name)}
            body = body_of(address.door, known | own)
            request = Request(address.method, path, dict(parse_qsl(query)), body)
            with rolled_back():
                if self.send(request) < 300:
                    break
        self.valid[operation].append(request)

    def _failed(self, **_):
        error = sys.exception()
        self.findings.add(fault_of(error), f"{ascii(error)[:150]}\n      {self.now[:300]}")

    @contextmanager
    def _watched(self):
        """For what fails after the view: a streamed body, or a constraint checked on commit."""
        try:
            with transaction.atomic():
                yield
                if not connection.needs_rollback:
                    connection.check_constraints()
        except Exception:
            self._failed()

    def send(self, request, changed=""):
        url = f"{request.path}?{urlencode(request.query, True, errors='surrogatepass')}"
        self.now, status = f"{request.method} {url[:100]} {changed} {request.body!a}", 500
        client = self.client if request.signed_in else self.stranger
        with self._watched():
            if request.is_form:
                parts = {ascii(name)[1:-1]: _parts(value) for name, value in request.body.items()}
                response = client.post(url, parts)
            else:
                body = request.body
                if not isinstance(body, bytes):
                    # JSON has no infinity, but this number is read as one.
                    body = "" if body is None else json.dumps(body).replace("Infinity", "1e999")
                response = client.generic(request.method, url, body, "application/json")
            response.getvalue()
            status = response.status_code
        self.statuses[operation_of(request.method, request.path)][status] += 1
        return status

    def _application(self, environ, start_response):
        body = []
        if not self.signed_in:
            del environ["HTTP_AUTHORIZATION"]
        with rolled_back(), self._watched():
            body += self.site(environ, start_response)
        return body

    def generated(self, examples):
        # They would close the connection in mid-transaction.
        signals.request_started.disconnect(close_old_connections)
        signals.request_finished.disconnect(close_old_connections)
        options = {
            "seed": self.seed,
            "headers": {"Authorization": f"Bearer {self.token}"},
            "checks": {"enabled": False, "not_a_server_error": {"enabled": True}},
            "generation": {"max-examples": examples, "no-shrink": True, "database": "none"},
            "phases": {"stateful": {"enabled": False}, "coverage": {"unexpected-methods": []}},
            "cache": {"enabled": False},
            "continue-on-failure": True,
            "suppress-health-check": ["all"],
        }
        options["generation"] |= {"mode": "all", "with-security-parameters": False}
        config = schemathesis.Config.from_dict(options)
        schema = schemathesis.openapi.from_wsgi("/api/v1/schema", self._application, config=config)
        sent = set()

        @schemathesis.hook
        def before_call(context, case, kwargs):
            valid = self.rng.choice(self.valid[case.operation.label])
            self._make_real(case, valid, sent)
            self.signed_in = valid.signed_in
            self.now = f"{case.method} {case.path} {case.path_parameters!a} {case.query!a} "
            self.now += ascii(case.body)

        @schemathesis.hook
        def after_call(context, case, response):
            self.statuses[case.operation.label][response.status_code] += 1

        for event in from_schema(schema.include(name_regex=self.only or ".")).execute():
            if isinstance(event, events.NonFatalError | events.FatalError):
                error = getattr(event, "value", None) or event.exception
                self.findings.add(f"Schemathesis: {ascii(error)[:200]}", self.now[:300])

    def _make_real(self, case, valid, sent):
        """Real ids, and often a valid body under some of the generated fields."""
        if isinstance(case.body, dict) and isinstance(valid.body, dict):
            some = {k: v for k, v in case.body.items() if self.rng.random() < 0.3}
            case.body = self.rng.choice(
                [case.body, {k: _content(v) for k, v in valid.body.items()} | some]
            )
        ids = {
            name: valid.ids[name] if name == "id" or self.rng.random() < 0.5 else value
            for name, value in case.path_parameters.items()
        }
        # A request that differed only in its id would now be a repeat.
        if (key := ascii((case.operation.label, ids, case.query, case.body))) not in sent:
            sent.add(key)
            case.path_parameters = ids

    def edges(self):
        """The writes that were accepted, by operation and field."""
        edges, accepted = Edges(self.document), defaultdict(list)
        for operation, described in self._operations().items():
            for valid in self.valid.get(operation, [])[:1]:
                for place, request in _varied(valid, described, edges):
                    with rolled_back():
                        status = self.send(request, place)
                    if status < 300 and valid.method not in ("get", "delete"):
                        accepted[operation, place].append(request)
        return accepted

    def read_after(self, accepted):
        """A value that is stored without complaint can still break whatever shows it."""
        writes = [
            each for (operation, _), each in accepted.items() if "/signatures" not in operation
        ]
        reads = [r for requests in self.valid.values() for r in requests if r.method == "get"]
        for requests in list(zip_longest(*writes))[:ROUNDS]:
            with rolled_back():
                for request in (*filter(None, requests), *reads):
                    self.send(request)

    def _operations(self):
        paths = self.document["paths"]
        found = {
            f"{verb.upper()} {path}": paths[path][verb] for path in paths for verb in paths[path]
        }
        return {name: each for name, each in found.items() if re.search(self.only, name)}

    def report(self):
        """Whether all is well."""
        operations, total = self._operations(), sum(self.statuses.values(), Counter())
        unreached = [name for name in operations if min(self.statuses[name], default=300) >= 300]
        for name in unreached:
            print(f"Never succeeded: {name} {dict(self.statuses[name])}")
        print(f"{len(operations) - len(unreached)} of {len(operations)} operations succeeded.")
        print(f"{total.total():,} requests: {dict(sorted(total.items()))}")
        print(f"{len(self.findings.counts)} findings.")
        return not (self.findings.counts or unreached) and max(total) < 500


def _varied(valid, described, edges):
    asked = [each for each in described.get("parameters", []) if each["in"] == "query"]
    query = {"type": "object", "properties": {each["name"]: each["schema"] for each in asked}}
    for place, edge in edges.of(query, valid.query) if asked else ():
        yield f"?{place}", replace(valid, query=edge)
    for content in described.get("requestBody", {}).get("content", {}).values():
        for place, edge in edges.of(content["schema"], valid.body):
            yield place, replace(valid, body=edge)


def _parts(value):
    """Always a list, since the client would take bytes for a list of numbers."""
    if isinstance(value, list):
        return [part for each in value for part in _parts(each)]
    if isinstance(value, SimpleUploadedFile):
        value.seek(0)
        return [value]
    return [value.encode(errors="surrogatepass") if isinstance(value, str) else json.dumps(value)]


def _content(value):
    return value.file.getvalue() if isinstance(value, SimpleUploadedFile) else value
