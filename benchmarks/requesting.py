"""Time every address of the access table, as someone who has every role in every trial.

Reads go through a running server, each for the record on which it is slowest. Writes run in this
process and are rolled back, so that the installation stays as it was filled.
"""

import math
import re
import shutil
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import sync_playwright

from benchmarks.filling import PASSWORD, Records
from benchmarks.timing import cpu_seconds, row, seconds
from tests.addresses import DOORS, Address, addresses
from tests.doors import send
from tests.frontend.test_plans import PROTOCOL
from tests.pictures import plain_jpeg
from tests.pipelines import plan
from tests.servers import Server, family
from trials.models import User

TARGET_MS = 150
REPEATS, FILE_REPEATS = 20, 3
SLOW_S = 0.5
"""What takes longer is asked once."""
PAGES_AND_LISTS = ("text/html", "application/json")
CHECKS = {"api:audit-chain"}
"""They answer in JSON, but are neither page nor list: their job is to read everything again."""


@dataclass(frozen=True)
class Timed:
    label: str
    record: str
    wall_ms: list[float]
    cpu_ms: float
    queries: int
    kb: int
    probes_s: list[float]

    @property
    def p95_ms(self) -> float:
        return sorted(self.wall_ms)[math.ceil(0.95 * len(self.wall_ms)) - 1]


def time_addresses(folder: Path, records: Records, only: re.Pattern[str], browser: bool) -> bool:
    """Whether every address answered, and every page and list met the target."""
    chosen = [a for a in addresses(records, [*_bulk(records), *DOORS]) if only.search(a.label)]
    server = Server(folder=folder)
    server.start()
    try:
        visitor = Visitor(server, records)
        for address in chosen:
            (visitor.read if address.method == "get" else visitor.write)(address)
        _table("Pages and lists", visitor.pages)
        _table("Files and checks", visitor.files)
        _table("Writes", visitor.writes)
        if browser:
            visitor.load_pages()
    finally:
        server.stop()
    slow = [each for each in visitor.pages if each.p95_ms > TARGET_MS]
    print(f"\n{len(slow)} of {len(visitor.pages)} pages and lists are over {TARGET_MS} ms.")
    for line in visitor.refused:
        print(f"Not timed: {line}")
    return not slow and not visitor.refused


def _bulk(records: Records) -> list[tuple[Any, ...]]:
    """The access table writes as little as it can. These take the place of its doors, or add."""
    trial: Any = records["trials"]["field"]
    scores = [{"plot": unit.label, "value": 1} for unit in trial.units.all()]
    treatments = trial.treatments.count()
    sheet = "".join(["plot,date,Height\n", *(f"{s['plot']},2026-09-30,5\n" for s in scores)])

    def photo(_: object) -> dict[str, object]:
        return {"plot": "101", "photo": SimpleUploadedFile("1.jpg", plain_jpeg(99))}

    return [
        ("api:imports", "post", "field", (), SimpleUploadedFile("heights.csv", sheet.encode())),
        ("api:rating-photos", "post", "assessment", (), photo),
        ("api:trials", "post", "any", (), plan(treatments, len(scores) // treatments)),
        ("api:scores", "post", "empty", (), scores),
        ("api:protocols", "post", "any", (), PROTOCOL),
        ("api:protocol-trials", "post", "any", (), {"application_date": "2026-09-01"}),
    ]


class Visitor:
    def __init__(self, server: Server, records: Records) -> None:
        self.server, self.records, self.web = server, records, server.child("web")
        server.sign_in({"username": "manager", "password": PASSWORD})
        self.client = Client(headers={"host": "localhost"})
        self.client.force_login(User.objects.get(username="manager"))
        server.http.cookies.update({name: each.value for name, each in self.client.cookies.items()})
        self.pages: list[Timed] = []
        self.files: list[Timed] = []
        self.writes: list[Timed] = []
        self.refused: list[str] = []
        self.html: dict[str, str] = {}
        self.probes_s: list[float] = []

    def read(self, address: Address) -> None:
        answers: dict[str, Any] = {}

        def get(record: str) -> None:
            answers[record] = self.server.http.get(self.server.url + address.urls[record])

        first = {record: self._timed(partial(get, record), 1) for record in address.urls}
        if not (fitting := self._fitting(address, answers)):
            return
        # The first request may have had to load a library.
        again = {
            record: first[record] if first[record][1] > 4000 * SLOW_S else None
            for record in fitting
        }
        runs = {r: run or self._timed(partial(get, r), 1) for r, run in again.items()}
        record = max(runs, key=lambda r: min(runs[r][0] + first[r][0]))
        answer, (wall_ms, cpu_ms) = answers[record], runs[record]
        kind = answer.headers["Content-Type"]
        is_page = kind.startswith(PAGES_AND_LISTS) and address.door[0] not in CHECKS
        is_page &= "attachment" not in answer.headers.get("Content-Disposition", "")
        queries = 0
        if cpu_ms < 1000 * SLOW_S:
            repeats = REPEATS if is_page else FILE_REPEATS
            wall_ms, cpu_ms = self._timed(partial(get, record), repeats)
        if is_page:
            with CaptureQueriesContext(connection) as made:
                self.client.get(address.urls[record])
            queries = len(made)
        kb = len(answer.content) // 1000
        timed = Timed(address.label, record, wall_ms, cpu_ms, queries, kb, self.probes_s)
        (self.pages if is_page else self.files).append(timed)
        if kind.startswith("text/html"):
            self.html[address.label] = address.urls[record]

    def write(self, address: Address) -> None:
        """On the first record that takes it."""
        answers: dict[str, Any] = {}
        known = {name: r for own in reversed(self.records.values()) for name, r in own.items()}

        def post(record: str) -> None:
            own = {address.door[2].split()[0]: self.records.get(address.kind, {}).get(record)}
            answers[record] = send(self.client, address.urls[record], known | own, address.door)

        for record in address.urls:
            with CaptureQueriesContext(connection) as made:
                wall_ms, cpu_ms = self._timed(partial(post, record), 1, psutil.Process())
            if answers[record].status_code < 300:
                queries = len(made)
                if cpu_ms < 1000 * SLOW_S:
                    wall_ms, cpu_ms = self._timed(partial(post, record), 1, psutil.Process())
                self.writes.append(
                    Timed(address.label, record, wall_ms, cpu_ms, queries, 0, self.probes_s)
                )
                return
        self._fitting(address, answers)

    def _fitting(self, address: Address, answers: dict[str, Any]) -> list[str]:
        """The records that the address is for. A photo of a pot has no plants, for example."""
        statuses = {record: answer.status_code for record, answer in answers.items()}
        fitting = [record for record, status in statuses.items() if status < 300]
        if not fitting or max(statuses.values()) >= 500:
            said = " ".join(next(iter(answers.values())).text.split())[:120]
            self.refused.append(f"{address.label}: {statuses} {said}")
        return fitting

    def _timed(
        self, work: Callable[[], object], repeats: int, *more: psutil.Process
    ) -> tuple[list[float], float]:
        """Each run's wall time, and the mean CPU time of the web server and PostgreSQL."""
        processes = [*more, *family(self.web), *self.server.database()]
        before = cpu_seconds(processes)
        wall_ms, self.probes_s = [], []
        for _ in range(repeats):
            wall_ms.append(1000 * seconds(work))
            self.probes_s.append(seconds(_probe))
        return wall_ms, 1000 * (cpu_seconds(processes) - before) / repeats

    def load_pages(self) -> None:
        """Each once, with its scripts, styles and pictures."""
        with sync_playwright() as playwright:
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page, requests = chromium.new_page(base_url=self.server.url), []
            page.context.add_cookies(
                [
                    {"name": name, "value": each.value, "url": self.server.url}
                    for name, each in self.client.cookies.items()
                ]
            )
            page.goto("/")
            page.on("request", requests.append)

            def load(url: str) -> None:
                answer = page.goto(url)
                if not (answer and answer.ok and "?next=" not in page.url):
                    self.refused.append(f"{url} in Chromium")

            rows = []
            for label, url in self.html.items():
                page.goto("about:blank")
                requests.clear()
                took_ms = round(1000 * seconds(partial(load, url)))
                rows.append((f"`{label}`", took_ms, len(requests)))
        _print("In Chromium", ("ms", "Requests"), rows)


def _probe() -> None:
    """Always the same work, so its time tells when others were using the processor."""
    sum(number % 7 for number in range(20_000))


def _table(title: str, timed: Sequence[Timed]) -> None:
    heads = "Record", "Median ms", "95% ms", "Least ms", "CPU ms", "Queries", "kB", "Slowed"
    quickest_s = min((min(each.probes_s) for each in timed), default=1)
    rows = [
        (
            *(f"`{each.label}`", each.record),
            *map(round, (statistics.median(each.wall_ms), each.p95_ms, min(each.wall_ms))),
            round(each.cpu_ms),
            *(each.queries or "", each.kb or ""),
            f"{statistics.fmean(each.probes_s) / quickest_s:.1f}×",
        )
        for each in timed
    ]
    _print(title, heads, rows, by=3)


def _print(title: str, heads: Sequence[str], rows: Sequence[Any], by: int = 1) -> None:
    if rows:
        print()
        row(title, *heads)
        row(*["---"] * (1 + len(heads)))
        for cells in sorted(rows, key=lambda cells: -cells[by]):
            row(*cells)
