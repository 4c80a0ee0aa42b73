"""Both pipelines on a server, a phone's photo beside a reconstruction, and the memory afterwards.

Usage: python -m benchmarks.deployment [serve] [compose]
"""

import json
import sys
import time
from functools import cache, partial
from pathlib import Path

import pytest
import redis
import requests
from requests.adapters import HTTPAdapter

from benchmarks.stack import Stack
from benchmarks.timing import cpu_seconds, row, seconds
from imaging.cameras.photos import encode_jpeg
from imaging.simulate.bench.output import render_bench
from imaging.simulate.bench.plan import Plan
from tests.benches import Bench
from tests.pictures import rendered
from tests.pipelines import DAY, finished, new_trial, started, with_files, with_photo
from tests.servers import Api, Server, eventually

PLAN = Plan(scale=0.25, strips=3, photos_per_strip=4)
BENCH = Path(__file__).parents[1] / "build/deployment"
REST_S, PAUSE_S = 30, 120
PHONE_PX = 4000
LIMIT_MB = 600
GUESSES_PER_ADDRESS = 30


def bench() -> Path:
    if not (BENCH / "whole").exists():
        render_bench(PLAN, BENCH)
        (BENCH / "whole").touch()
    return BENCH


@cache
def phone_photo() -> bytes:
    return encode_jpeg(rendered(0, PHONE_PX).pixels)


def score_photo(server: Api) -> None:
    photo_set = with_photo(server, phone_photo())
    finished(server, started(server, f"{photo_set}/score"))
    assert server.api("POST", f"{photo_set}/accept") == {"accepted": 1}


def pipelines(server: Api) -> None:
    field = partial(score_photo, server)
    trial = new_trial(server, len(PLAN.doses), PLAN.units // len(PLAN.doses), unit_kind="pot")
    files = [("photo", path) for path in sorted((bench() / "images").iterdir())]
    files.append(("control", BENCH / "control.csv"))
    survey = with_files(server, trial, [(r, path.name, path.read_bytes()) for r, path in files])
    jpeg = phone_photo()
    row("A photo, from a new trial to its score, s", seconds(field))
    job = started(server, f"{survey}/reconstructions")
    eventually(lambda: server.api("GET", job)["stage"] not in ("", "fetching"), every_s=0.2)
    row("A photo during a reconstruction, s", seconds(field))
    meanwhile = server.api("GET", job)
    assert meanwhile["status"] == "running"
    row("The reconstruction's stage by then", meanwhile["stage"])
    finished(server, job, 1800)
    row("Pots with an accepted score", _score_pots(server, trial, survey))
    server.api("POST", "score", data={"crop": "BRSNN"}, files={"photo": ("a.jpg", jpeg)})
    server.request("GET", f"trials/{trial['id']}/exports/report.pdf").raise_for_status()


def _score_pots(server: Api, trial: dict, survey: str) -> int:
    (made,) = server.api("GET", f"{survey}/reconstructions")
    assert made["usable"], made["verdict"]
    result, here = f"reconstructions/{made['id']}", f"trials/{trial['id']}"
    server.request("GET", f"{result}/tiles/orthomosaic/0/0/0").raise_for_status()
    finished(server, started(server, f"{result}/calibrations"))
    # The pots take the plots in order of their damage, so that they suit the treatments.
    pots = json.loads((BENCH / "pots.geojson").read_text())["features"]
    truth = {name: float(pot["rater_score"]) for name, pot in Bench(BENCH).pots.items()}
    pots.sort(key=lambda pot: truth[pot["properties"]["id"]])
    plots = sorted(trial["plots"], key=lambda plot: plot["treatment"])
    pairs = [(plot["plot"], pot) for plot, pot in zip(plots, pots, strict=True)]
    outlines = [{"plot": plot, "ring": pot["geometry"]["coordinates"][0]} for plot, pot in pairs]
    server.api("PUT", f"{result}/outlines", json={"outlines": outlines})
    finished(server, started(server, f"{survey}/measure"))
    visual = server.api("POST", f"{here}/assessments", json=DAY | {"variable": "phytotoxicity"})
    scores = [{"plot": plot, "value": round(truth[p["properties"]["id"]])} for plot, p in pairs]
    server.api("POST", f"assessments/{visual['id']}/scores", json=scores)
    finished(server, started(server, f"{here}/fits"))
    (proposals,) = server.api("GET", f"{here}/proposal-sets")
    return server.api("POST", f"proposal-sets/{proposals['id']}/accept")["accepted"]


class FromAddress(HTTPAdapter):
    def __init__(self, address: str) -> None:
        self.address = address
        super().__init__()

    def init_poolmanager(self, *arguments: object, **options: object) -> None:
        super().init_poolmanager(*arguments, source_address=(self.address, 0), **options)


def guards(stack: Stack) -> None:
    assert "no issues (0 silenced)" in stack.run("check", "--deploy").stdout
    page = stack.http.get(f"{stack.url}/sign-in/")
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert "Strict-Transport-Security" in page.headers
    form = stack.access | {"csrfmiddlewaretoken": page.cookies["phytoscore_csrf"]}
    signed_in = stack.http.post(page.url, form, headers={"Origin": stack.url})
    assert signed_in.url == f"{stack.url}/"
    stack.http.cookies.clear()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(stack.addresses["broker"]).ping()
    files = requests.get(f"http://{stack.addresses['storage']}:8333/phytoscore", timeout=60)
    assert files.status_code == 403

    def sign_in(address: int, claimed: int, **credentials: str) -> int:
        client = Api()
        client.url, client.http.verify = stack.url, stack.http.verify
        client.http.mount("https://", FromAddress(f"{stack.network}.{address}"))
        headers = {"X-Forwarded-For": f"192.0.2.{claimed}"}
        return client.request("POST", "tokens", json=credentials, headers=headers).status_code

    wrong = {"username": "nobody", "password": "wrong"}
    answers = [sign_in(200, n, **wrong) for n in range(GUESSES_PER_ADDRESS)]
    row("Wrong passwords that two web processes checked", len(answers) - answers.count(429))
    right = {name: stack.access[name] for name in wrong}
    assert (sign_in(200, 99, **right), sign_in(201, 99, **right)) == (429, 201)


def photo_cost(server: Server, when: str) -> None:
    worker = [server.child("short")]
    before = cpu_seconds(worker)
    score_photo(server)
    row(f"The worker's CPU s for a photo {when}", cpu_seconds(worker) - before)


def idle_memory(server: Server, after_s: int) -> None:
    time.sleep(after_s)
    memory = [process.memory_full_info() for process in set(server.processes())]
    pss, rss = (sum(getattr(m, kind) for m in memory) // 2**20 for kind in ("pss", "rss"))
    row("Idle, MB: shared pages once (PSS); in each process (RSS)", f"{pss}; {rss}")
    assert pss <= LIMIT_MB


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["serve", "compose"]
    if "serve" in chosen:
        row("phytoscore serve", "")
        with Server() as server:
            idle_memory(server, REST_S)
            photo_cost(server, "at first")
            pipelines(server)
            idle_memory(server, PAUSE_S)
            photo_cost(server, f"after a pause of {PAUSE_S} s")
            idle_memory(server, PAUSE_S)
    if "compose" in chosen:
        row("compose.yaml", "")
        with Stack() as stack:
            pipelines(stack)
            guards(stack)
