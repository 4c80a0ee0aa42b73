"""When an unused process starts afresh, since libraries and models never give their memory back."""

import ctypes
import gc
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from phytoscore.running.postgres import Cluster
from trials.queues import HEAVY, SHORT

WEB = "web"
LOOK_EVERY_S = 3
WARM_S = 30 * 60
MAX_GROWTH_BYTES = 20 * 2**20
IDLE_SERVER_BYTES = 570 * 2**20
QUIET_CPU_S = 0.1 * LOOK_EVERY_S
# The quiet looks after which each weighs the server. One that starts afresh ends the quiet, so
# the models that score photos go last, and only if the others have not made room.
TURNS = {HEAVY: 3, WEB: 5, SHORT: 7}
TURNS_REPEAT = 20


class Served:
    """All processes of one `phytoscore serve`, with those of its private database."""

    def __init__(self, supervisor: int, folder: Path) -> None:
        self.supervisor, self.cluster = supervisor, Cluster(folder / "postgres")

    def cpu_s(self) -> float:
        return self._total(lambda process: sum(process.cpu_times()[:2]))

    def bytes(self) -> float:
        """Shared pages count once where the system can tell, which is on Linux."""
        if psutil.LINUX:
            return self._total(lambda process: process.memory_full_info().pss)
        return self._total(lambda process: process.memory_info().rss)

    def _total(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in self._processes():
            with suppress(psutil.Error):
                total += measure(process)
        return total

    def _processes(self) -> Iterable[psutil.Process]:
        found = set()
        for pid in filter(None, (self.supervisor, self.cluster.pid)):
            with suppress(psutil.Error):
                found |= {parent := psutil.Process(pid), *parent.children(recursive=True)}
        return found


class Rest:
    """Make it once the process has started, and call `is_due` every `LOOK_EVERY_S`."""

    def __init__(self, role: str, served: Served | None) -> None:
        self.turn, self.served = TURNS[role], served
        self.most_bytes = _own_bytes() + MAX_GROWTH_BYTES
        self.unused = self.quiet = 0
        self.cpu_s = 0.0

    def is_due(self, *, was_used: bool) -> bool:
        if was_used:
            self.unused = self.quiet = 0
            return False
        self.unused += 1
        if self.unused == 2:
            release_spare_memory()
        if _own_bytes() <= self.most_bytes:
            return False
        return self.unused * LOOK_EVERY_S > WARM_S or self._must_make_room()

    def _must_make_room(self) -> bool:
        """A server that is at work may take what it needs."""
        if not self.served:
            return False
        before, self.cpu_s = self.cpu_s, self.served.cpu_s()
        self.quiet = self.quiet + 1 if self.cpu_s - before < QUIET_CPU_S else 0
        return self.quiet % TURNS_REPEAT == self.turn and self.served.bytes() > IDLE_SERVER_BYTES


def _own_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def release_spare_memory() -> None:
    # Importing it would take memory in a process that has run no network.
    if release_buffers := getattr(sys.modules.get("models_ml.runtime"), "release_buffers", None):
        release_buffers()
    gc.collect()
    # glibc keeps freed pages until it is asked, and only glibc has this.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
