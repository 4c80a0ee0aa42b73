"""Kills among 50 raters, storage and a broker that go away, and a full disk.

Usage: python -m benchmarks.outages serve|compose
       unshare --mount python -m benchmarks.outages disk    (as root: it mounts a small tmpfs)
"""

import errno
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.stack import Stack
from benchmarks.timing import row, seconds
from tests.benches import overhead_bench
from tests.crowd import rate_at_once
from tests.pictures import plain_jpeg
from tests.pipelines import (
    finished,
    new_photo_set,
    new_trial,
    plan,
    send_photo,
    started,
    with_files,
    with_photo,
)
from tests.servers import Api, Server, eventually, family, kill, reachable_folder
from trials.outages import DISK_FULL, NO_BROKER, NO_STORAGE

DISK_MB, LEFT_MB = 200, 12
DOWN_S = 20


def crowd(server: Api, web: Callable, worker: Callable, database: Callable) -> None:
    """The worker is killed with a job in hand, which must end too."""
    photo_set, jobs = with_photo(server, plain_jpeg()), []

    def worker_in_mid_job() -> None:
        jobs.append(started(server, f"{photo_set}/score"))
        eventually(lambda: server.api("GET", jobs[0])["status"] != "queued")
        worker()

    faults: Sequence[Callable] = worker_in_mid_job, web, database
    outcome = rate_at_once(server, faults, raters=50, plots=400, batch=20)
    row("Scores acknowledged", len(outcome.acknowledged))
    row("Scores stored", len(outcome.stored))
    row("Requests sent again", outcome.repeats)
    assert outcome.stored == outcome.acknowledged
    finished(server, jobs[0])
    assert server.api("GET", f"trials/{outcome.trial}/audit-chain")["broken_at"] is None


def waiting(server: Api, job: str, cause: str) -> None:
    told = eventually(lambda: server.api("GET", job)["error"], every_s=0.5)
    assert told.startswith(cause), told


def storage_away(stack: Stack) -> None:
    photo_set, empty = (
        with_photo(stack, plain_jpeg()),
        new_photo_set(stack, trial := new_trial(stack)),
    )
    upload = partial(send_photo, stack, empty, trial["plots"][0]["plot"], plain_jpeg())
    stack.kill("storage")
    refusal = upload()
    row("An upload with no storage", f"{refusal.status_code} {refusal.json()['detail']}")
    assert refusal.json()["detail"].startswith(NO_STORAGE)
    waiting(stack, job := started(stack, f"{photo_set}/score"), NO_STORAGE)
    stack.start("storage")
    row("Until the waiting job is done, s", seconds(lambda: finished(stack, job)))
    upload().raise_for_status()


def broker_away(stack: Stack) -> None:
    photo_set = with_photo(stack, plain_jpeg())
    stack.kill("broker")
    waiting(stack, job := started(stack, f"{photo_set}/score"), NO_BROKER)
    row("A job with no broker", stack.api("GET", job)["error"])
    stack.start("broker")
    row("Until the waiting job is done, s", seconds(lambda: finished(stack, job)))


def full_disk(server: Server, ballast: Path) -> None:
    trial, raster = new_trial(server), overhead_bench().folder / "orthomosaic.tif"
    survey = with_files(server, trial, [("orthomosaic", raster.name, raster.read_bytes())])
    photo_set = new_photo_set(server, trial)
    upload = partial(send_photo, server, photo_set, trial["plots"][0]["plot"], plain_jpeg())

    _fill(ballast, LEFT_MB)
    refusal = upload()
    row("An upload to a nearly full disk", f"{refusal.status_code} {refusal.json()['detail']}")
    assert refusal.status_code == 507
    waiting(server, job := started(server, f"{survey}/reconstructions", source="import"), DISK_FULL)
    outcome = rate_at_once(server, [], raters=2, plots=16, batch=4)
    row("Scores taken meanwhile", len(outcome.stored))
    assert not outcome.repeats

    def refuse_scores_then_recover() -> None:
        _fill(ballast, 0)
        attempt = partial(server.request, "POST", "trials", json=plan(blocks=100))
        refusal = eventually(lambda: [] if (answer := attempt()).ok else [answer])[0]
        row("A write with no byte left", f"{refusal.status_code} {refusal.json()['detail']}")
        assert refusal.status_code == 507
        kill(server.database())
        time.sleep(DOWN_S)
        row("And with the database dead", attempt().json()["detail"])
        ballast.unlink()

    outcome = rate_at_once(server, [refuse_scores_then_recover], raters=4, plots=40, batch=4)
    assert outcome.stored == outcome.acknowledged
    row("Scores acknowledged and stored across that", len(outcome.stored))
    finished(server, job)
    upload().raise_for_status()


def _fill(ballast: Path, left_mb: int) -> None:
    with ballast.open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        file.truncate(file.tell() - left_mb * 2**20)


def on_small_disk() -> None:
    folder = reachable_folder()
    size = f"size={DISK_MB}m,mode=711"
    subprocess.run(["mount", "-t", "tmpfs", "-o", size, "tmpfs", folder], check=True)
    try:
        (folder / "server").mkdir(mode=0o711)
        with Server(folder=folder / "server") as server:
            full_disk(server, folder / "ballast")
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
        folder.rmdir()


def on_serve() -> None:
    with Server() as server:
        web, worker = (
            lambda role=role: kill(family(server.child(role))) for role in ("web", "short")
        )
        crowd(server, web, worker, lambda: kill(server.database()))


def on_compose(stack: Stack) -> None:
    storage_away(stack)
    broker_away(stack)
    crowd(stack, *(partial(stack.crash, name) for name in ("web", "worker-short", "database")))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve"]:
            on_serve()
        case ["compose"]:
            with Stack() as stack:
                on_compose(stack)
        case ["disk"]:
            on_small_disk()
        case _:
            sys.exit(__doc__)
