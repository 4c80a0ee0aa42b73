"""The processes that `phytoscore serve` starts: prepare, web and worker."""

import json
import logging
import os
import signal
import sys
import threading
import time
from typing import Any

import django
from django.db import OperationalError, ProgrammingError, connection
from django.db.migrations.exceptions import MigrationSchemaMissing

from phytoscore.running.installation import database_problem

REVIVE_EVERY_S = 3


def web(descriptor: str, certificate: str = "", key: str = "") -> None:
    from gunicorn.app.base import BaseApplication

    # The GPU, and the memory that torch takes, are the worker's.
    os.environ["PHYTOSCORE_DEVICE"] = "cpu"

    class Server(BaseApplication):
        def load_config(self) -> None:
            # One process, so the model is loaded once and the limits on rate are shared.
            options = {"bind": f"fd://{descriptor}", "workers": 1, "threads": 8, "timeout": 120}
            options |= {"graceful_timeout": 3, "loglevel": "warning"}
            if certificate:
                # Phones send slowly, and each holds a thread meanwhile.
                options |= {"certfile": certificate, "keyfile": key, "threads": 24}
            for name, value in (options | {"control_socket_disable": True}).items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            from django.core.wsgi import get_wsgi_application

            return get_wsgi_application()

    Server().run()


def worker() -> None:
    django.setup()
    from phytoscore.celery import app

    threading.Thread(target=_revive_while_idle, daemon=True).start()
    # Messages are JSON, so Celery's warning about pickles under root does not apply.
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").addFilter(lambda r: "superuser" not in r.getMessage())
    quiet = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(pool="solo", loglevel="WARNING", quiet=True, **quiet).start()


def _revive_while_idle() -> None:
    """While this worker is busy, sending waiting jobs again would only fill the queue."""
    from celery.worker.state import active_requests

    from trials.services.jobs import revive_jobs

    while True:
        try:
            if not active_requests:
                revive_jobs()
        except Exception as error:
            logging.getLogger(__name__).warning("Could not look for stalled jobs: %s", error)
            connection.close()
        time.sleep(REVIVE_EVERY_S)


def _end_with_parent(number: int) -> None:
    os.read(0, 1)
    os.kill(os.getpid(), number)


def main(role: str, *arguments: str) -> None:
    # Out of the terminal's process group, Ctrl-C reaches only the parent, which stops all in order.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    # Jobs and migrations are transactional, so only the web server needs notice.
    ending = signal.SIGTERM if role == "web" else signal.SIGKILL
    threading.Thread(target=_end_with_parent, args=[ending], daemon=True).start()
    if role == "web":
        web(*arguments)
    elif role == "worker":
        worker()
    elif role == "greenhouse-demo":
        django.setup()
        from phytoscore.running.preparation import add_greenhouse_demo

        add_greenhouse_demo()
    else:
        django.setup()
        from phytoscore.running.preparation import prepare

        try:
            print(json.dumps(prepare(demo="demo" in arguments)))
        except (OperationalError, ProgrammingError, MigrationSchemaMissing) as error:
            sys.exit(f"phytoscore: {database_problem(error)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
