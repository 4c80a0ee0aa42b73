"""A Celery worker, which does one job at a time."""

import logging
import os
import sys
import threading
import time
from collections.abc import Sequence

import django
import psutil
from django.db import connection

from trials.queues import SHORT

LOOK_EVERY_S = 3
IDLE_S = 10
MAX_GROWTH_BYTES = 20 * 2**20
HEAVY_NICENESS = 5


def work(queues: Sequence[str]) -> None:
    # Django's checks would load every page's code.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    django.setup()
    from phytoscore.celery import app, kinds_in

    if SHORT not in queues:
        os.nice(max(HEAVY_NICENESS - os.nice(0), 0))
    threading.Thread(target=_while_idle, args=[kinds_in(queues)], daemon=True).start()
    # Messages are JSON, so Celery's warning about pickles under root does not apply.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").addFilter(lambda r: "superuser" not in r.getMessage())
    quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(queues=list(queues), pool="solo", loglevel="WARNING", quiet=True, **quiet).start()


def _while_idle(kinds: list[str]) -> None:
    """Only an idle worker sends waiting jobs again, and only its own kinds, or queues would fill.

    Libraries and models keep their memory, so after its last job the worker starts afresh. The
    next photos of a series come sooner than that, and find the models loaded.
    """
    from celery.worker import state

    from trials.counters import drop_expired
    from trials.services.jobs import revive_jobs

    memory = psutil.Process().memory_info
    most_bytes, jobs, busy_at = memory().rss + MAX_GROWTH_BYTES, 0, time.monotonic()
    while True:
        if state.active_requests or jobs != state.all_total_count[0]:
            jobs, busy_at = state.all_total_count[0], time.monotonic()
        elif jobs and time.monotonic() > busy_at + IDLE_S and memory().rss > most_bytes:
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        try:
            if not state.active_requests:
                revive_jobs(kinds)
                drop_expired()
        except Exception as error:
            logging.getLogger(__name__).warning("Could not look for stalled jobs: %s", error)
            connection.close()
        time.sleep(LOOK_EVERY_S)
