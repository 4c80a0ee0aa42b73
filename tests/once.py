"""Folders that are costly to make, shared by all the processes of one run of the tests."""

import atexit
import fcntl
import os
import shutil
import tempfile
from pathlib import Path

# pytest's workers inherit it from the process that starts them.
VARIABLE = "TESTS_RUN_FOLDER"


def run_folder():
    if VARIABLE not in os.environ:
        os.environ[VARIABLE] = tempfile.mkdtemp(prefix="phytoscore-run-")
        atexit.register(shutil.rmtree, os.environ[VARIABLE], ignore_errors=True)
    return Path(os.environ[VARIABLE])


def made_once(name, fill):
    """The first to ask fills the folder, and any other waits for that."""
    folder = run_folder() / name
    with (run_folder() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=run_folder()))
            fill(draft)
            draft.rename(folder)
    return folder
