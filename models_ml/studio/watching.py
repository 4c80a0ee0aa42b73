"""The worker's side of `child.py`."""

import contextlib
import json
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trials.errors import InputError

COMMAND = (sys.executable, "-m", "models_ml.studio.child")
QUIET_S = 2
GRACE_S = 60


class Trainer:
    """A training process, which does not outlive the `with` block."""

    def __init__(self, order: dict[str, Any]) -> None:
        self._process = subprocess.Popen(
            COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
        )
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._deadline = float("inf")
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._say(json.dumps(order, default=str))

    def __enter__(self) -> "Trainer":
        return self

    def __exit__(self, *error: object) -> None:
        self._process.kill()
        self._reader.join(QUIET_S)
        with contextlib.suppress(BrokenPipeError), self._process:
            pass

    def reports(self) -> Iterator[dict[str, Any]]:
        """An empty one comes whenever it is quiet, so that the caller can still stop it."""
        while time.monotonic() < self._deadline:
            try:
                line = self._lines.get(timeout=QUIET_S)
            except queue.Empty:
                line = b"{}\n"
            if not line.endswith(b"\n"):
                return self._ended(self._process.wait())
            report = json.loads(line)
            if "error" in report:
                raise InputError(report["error"])
            yield report

    def stop(self) -> None:
        """Ask for a last checkpoint."""
        if self._deadline == float("inf"):
            self._deadline = time.monotonic() + GRACE_S
            self._say("stop")

    def _ended(self, status: int) -> None:
        if status < 0:
            raise InputError("Training was killed. If memory is short, choose a smaller batch.")
        if status:
            raise InputError("Training failed. The worker's log has the details.")

    def _say(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(f"{line}\n".encode())
            self._process.stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._lines.put(line)
        self._lines.put(b"")
