"""The exports of a trial with 30 treatments, 4 blocks, 40 assessments and long names.

Usage: python -m benchmarks.exports [FOLDER]

The signed files are saved to FOLDER. CPU seconds are those of all the server's processes.
"""

import datetime as dt
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.analysis import ASSESSMENTS, BLOCKS, TREATMENTS, VARIABLES, value
from benchmarks.timing import cpu_seconds, row
from tests.servers import Server, run

LONG_NAMES = (
    "Μυκητοκτόνο ευρέος φάσματος για διαφυλλική εφαρμογή στην ελαιοκράμβη, {} ml/ha",
    "Środek grzybobójczy o działaniu układowym do opryskiwania łanu, {} ml/ha",
    "高效氯氟氰菊酯微囊悬浮剂与吡虫啉可湿性粉剂混合叶面喷雾处理 {} 毫升/公顷",
)


def large_trial(server: Server) -> str:
    rng, start = random.Random(0), dt.date(2026, 9, 1)
    names = ["Untreated", "=1+1", "<b>", '#read("x")']
    names += [LONG_NAMES[n % 3].format(10 * n) for n in range(len(names), TREATMENTS)]
    plan = {"title": "Large", "crop": "BRSNW", "blocks": BLOCKS, "application_date": str(start)}
    trial = server.api("POST", "trials", json=plan | {"treatments": names})
    for n in range(ASSESSMENTS):
        date = start + dt.timedelta(3 * (n // len(VARIABLES)))
        new = {"variable": VARIABLES[n % len(VARIABLES)], "date": str(date)}
        assessment = server.api("POST", f"trials/{trial['id']}/assessments", json=new)["id"]
        scores = [
            {"plot": p["plot"], "value": value(rng, p["treatment"], n)} for p in trial["plots"]
        ]
        server.api("POST", f"assessments/{assessment}/scores", json=scores)
    return f"trials/{trial['id']}"


def timed(server: Server, name: str, work: Callable[[], object], repeats: int = 1) -> None:
    def now() -> tuple[float, float]:
        return time.perf_counter(), cpu_seconds(server.processes())

    runs = []
    for _ in range(repeats):
        before = now()
        work()
        runs.append([end - start for start, end in zip(before, now(), strict=True)])
    row(name, *map(statistics.median, zip(*runs, strict=True)))


if __name__ == "__main__":
    with Server() as server:
        trial = large_trial(server)

        def download(name: str) -> bytes:
            response = server.request("GET", f"{trial}/exports/{name}")
            response.raise_for_status()
            return response.content

        row("Request", "Seconds", "CPU seconds")
        download("dictionary.csv")
        timed(server, "Reading and analysing alone", partial(download, "dictionary.csv"), 3)
        timed(server, "Draft report.pdf", partial(download, "report.pdf"), 3)
        signature = {
            "meaning": "responsibility",
            "shown": server.api("GET", f"{trial}/checklist")["shown"],
            "password": server.access["password"],
            "remark": "A benchmark has no records.",
        }
        sign = partial(server.api, "POST", f"{trial}/signatures", json=signature)
        timed(server, "Signing, which makes every file", sign)
        timed(server, "Signed report.pdf", partial(download, "report.pdf"), 3)
        archive = server.folder / "archive.zip"
        archive.write_bytes(download("archive.zip"))
        run("verify", archive).check_returncode()
        for folder in sys.argv[1:]:
            for name in ("report.pdf", "archive.zip"):
                Path(folder, name).write_bytes(download(name))
