"""The processes that `phytoscore serve` starts: prepare, web and worker."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import django

from phytoscore.running.resting import Served
from trials.errors import InputError


def _served() -> Served:
    return Served(os.getppid(), Path(os.environ["PHYTOSCORE_DATA"]))


def _web(descriptor: str, certificate: str = "", key: str = "") -> None:
    from phytoscore.running.web import WebServer

    # Phones send slowly, and each holds a thread meanwhile.
    tls = {"certfile": certificate, "keyfile": key, "threads": 24} if certificate else {}
    # One process, so the model is loaded once.
    WebServer(_served(), bind=f"fd://{descriptor}", workers=1, **tls).run()


def _prepare(purpose: str) -> None:
    django.setup()
    from django.db import OperationalError, ProgrammingError
    from django.db.migrations.exceptions import MigrationSchemaMissing

    from phytoscore.running.installation import database_problem
    from phytoscore.running.preparation import prepare, prepare_web

    try:
        print(json.dumps(prepare_web() if purpose == "web" else prepare(demo=purpose == "demo")))
    except (OperationalError, ProgrammingError, MigrationSchemaMissing) as error:
        sys.exit(f"phytoscore: {database_problem(error)}")
    except InputError as error:
        sys.exit(f"phytoscore: {error}")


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
        _web(*arguments)
    elif role == "worker":
        from phytoscore.running.worker import work

        work(arguments, _served())
    elif role == "greenhouse-demo":
        django.setup()
        from phytoscore.running.preparation import add_greenhouse_demo

        add_greenhouse_demo()
    else:
        _prepare(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
