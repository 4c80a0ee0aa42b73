"""Run a module as a program, within limits, on a file that could stall or crash the process."""

import contextlib
import os
import resource
import runpy
import signal
import subprocess
import sys

TOO_LARGE = 3
MAX_CORES = 4


def run_bounded(
    module: str, *arguments: str, memory_bytes: int, seconds: int, data: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """`data` is its standard input. Its status is `TOO_LARGE` if it ran out of time or memory."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(memory_bytes), str(seconds), module, *arguments],
        input=data,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )
    # Rust and C++ abort when they get no memory, and the kernel kills when it has none.
    if -done.returncode in (signal.SIGALRM, signal.SIGABRT, signal.SIGKILL):
        done.returncode = TOO_LARGE
    return done


def _limit(memory_bytes: int, seconds: int) -> None:
    # Unlike a wait in the parent, this also ends a process whose parent has been killed.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    if sys.platform == "linux":
        # Libraries start a thread for each core, and its stack and buffers count as memory.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-MAX_CORES:])


if __name__ == "__main__":
    _limit(int(sys.argv[1]), int(sys.argv[2]))
    del sys.argv[:3]
    try:
        runpy.run_module(sys.argv[0], run_name="__main__")
    except MemoryError:
        sys.exit(TOO_LARGE)
