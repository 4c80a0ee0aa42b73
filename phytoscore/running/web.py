"""The web server."""

import gc
import os
import signal
import threading
import time
from typing import Any

import psutil
from gunicorn.app.base import BaseApplication

IDLE_S = 10
YOUNG_OBJECTS = 20_000
MAX_IDLE_BYTES = 220 * 2**20


class WebServer(BaseApplication):
    def __init__(self, **options: Any) -> None:
        # The GPU, and the memory that torch takes, are the workers'.
        os.environ["PHYTOSCORE_DEVICE"] = "cpu"
        idling = Idling()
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
    """A process that nobody uses gives back its database connections and its memory."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.used_at = 0.0
        self.connections: set[Any] = set()

    def watch(self, worker: Any) -> None:
        threading.Thread(target=self._rest_when_idle, args=[worker], daemon=True).start()

    def interrupt(self, worker: Any, request: Any) -> None:
        from django.db import connections

        with self.lock:
            self.connections.add(connections["default"])
            if request.path != "/healthz":
                self.used_at = time.monotonic()

    def _rest_when_idle(self, worker: Any) -> None:
        while True:
            time.sleep(1)
            with self.lock:
                if (
                    not worker.nr_conns
                    and self.used_at
                    and time.monotonic() > self.used_at + IDLE_S
                ):
                    self.used_at = 0
                    self._rest()

    def _rest(self) -> None:
        # Each belongs to a thread, whose next request finds it closed and opens another.
        for each in self.connections:
            if each.connection:
                each.connection.close()
        if psutil.Process().memory_info().rss > MAX_IDLE_BYTES:
            # Loaded models keep their memory. gunicorn starts another process, and a request
            # that comes meanwhile waits for it.
            os.kill(os.getpid(), signal.SIGTERM)
