"""A Celery worker, which does one job at a time."""

import datetime as dt
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence

import django
from django.db import connection

from phytoscore.running.resting import LOOK_EVERY_S, WARM_S, Rest, Served
from trials.queues import HEAVY, SHORT

HEAVY_NICENESS = 5
# Set by a worker for the one that takes its place.
WARM = "PHYTOSCORE_WARM"


def work(queues: Sequence[str], served: Served | None = None) -> None:
    # Django's checks would load every page's code.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    django.setup()
    from phytoscore.celery import app, kinds_in

    if SHORT not in queues:
        os.nice(max(HEAVY_NICENESS - os.nice(0), 0))
    kinds, rest = kinds_in(queues), Rest(SHORT if SHORT in queues else HEAVY, served)
    if os.environ.get(WARM):
        _load_models()
    threading.Thread(target=_while_idle, args=[kinds, rest], daemon=True).start()
    # Messages are JSON, so Celery's warning about pickles under root does not apply.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").addFilter(lambda r: "superuser" not in r.getMessage())
    quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(queues=list(queues), pool="solo", loglevel="WARNING", quiet=True, **quiet).start()


def _load_models() -> None:
    from models_ml.services.warming import load_recent_models

    try:
        load_recent_models(dt.timedelta(seconds=WARM_S))
    except Exception as error:
        logging.getLogger(__name__).warning("The models are left to the next job: %s", error)
    connection.close()


def _while_idle(kinds: list[str], rest: Rest) -> None:
    """Only an idle worker sends waiting jobs again, and only its own kinds, or queues fill."""
    from celery.worker import state

    from models_ml.selectors.photos import SCORE_JOB
    from trials.counters import drop_expired
    from trials.services.jobs import revive_jobs

    jobs = 0
    while True:
        before, jobs = jobs, state.all_total_count[0]
        is_due = rest.is_due(was_used=bool(state.active_requests) or jobs != before)
        if is_due and (jobs or os.environ.get(WARM)) and jobs == state.all_total_count[0]:
            # Fresh models take less room than used ones. With no job since, even those must go.
            os.environ[WARM] = "1" if jobs and SCORE_JOB in kinds else ""
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        try:
            if not state.active_requests:
                revive_jobs(kinds)
                drop_expired()
        except Exception as error:
            logging.getLogger(__name__).warning("Could not look for stalled jobs: %s", error)
            connection.close()
        time.sleep(LOOK_EVERY_S)
