"""The web server."""

import gc
import os
import signal
import threading
import time
from typing import Any

from gunicorn.app.base import BaseApplication

from phytoscore.running.resting import LOOK_EVERY_S, WEB, Rest, Served

LOOKS_CONNECTED = 3
YOUNG_OBJECTS = 20_000


class WebServer(BaseApplication):
    def __init__(self, served: Served | None = None, **options: Any) -> None:
        # The GPU, and the memory that torch takes, are the workers'.
        os.environ["PHYTOSCORE_DEVICE"] = "cpu"
        # A page's matrices are small, and threads for them only spin. Networks have their own.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        idling = Idling(served)
        hooks = {"post_worker_init": idling.watch, "pre_request": idling.interrupt}
        usual = {"threads": 8, "timeout": 120, "graceful_timeout": 3, "loglevel": "warning"}
        # `frontend.proxies` decides whom to believe.
        closed = {"control_socket_disable": True, "forwarded_allow_ips": ""}
        self.options = usual | closed | hooks | options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from django.core.wsgi import get_wsgi_application
        from django.urls import reverse

        application = get_wsgi_application()
        # This loads the pages' code, for which the first request would otherwise wait.
        reverse("home")
        # A page of thousands of rows would otherwise make the collector walk all loaded code.
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        return application


class Idling:
    """A process that nobody uses gives back its database connections, and then its memory."""

    def __init__(self, served: Served | None) -> None:
        self.served, self.lock = served, threading.Lock()
        self.was_used = False
        self.connections: set[Any] = set()

    def watch(self, worker: Any) -> None:
        threading.Thread(target=self._rest_when_idle, args=[worker], daemon=True).start()

    def interrupt(self, worker: Any, request: Any) -> None:
        from django.db import connections

        with self.lock:
            self.connections.add(connections["default"])
            self.was_used |= request.path != "/healthz"

    def _rest_when_idle(self, worker: Any) -> None:
        rest = Rest(WEB, self.served)
        while True:
            time.sleep(LOOK_EVERY_S)
            with self.lock:
                was_used, self.was_used = self.was_used, False
            is_due = rest.is_due(was_used=was_used)
            with self.lock:
                if worker.nr_conns or self.was_used:
                    continue
                if rest.unused >= LOOKS_CONNECTED:
                    self._disconnect()
                if is_due:
                    # gunicorn starts another process, for which a request then waits.
                    os.kill(os.getpid(), signal.SIGTERM)

    def _disconnect(self) -> None:
        """Each belongs to a thread, whose next request finds it closed and opens another."""
        while self.connections:
            if opened := self.connections.pop().connection:
                opened.close()
