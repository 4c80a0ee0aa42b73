"""What a fuzzer has found, each fault once."""

import traceback
from collections import Counter
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


class Findings:
    def __init__(self):
        self.counts = Counter()

    def add(self, fault, cause):
        """Whether the fault is new."""
        self.counts[fault] += 1
        if self.counts[fault] == 1:
            print(f"FOUND {fault}\n      {cause}", flush=True)
        return self.counts[fault] == 1


def fault_of(error):
    """An error is known by its type and by the last line of ours that it passed."""
    frames = [(Path(f.filename), f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    ours = [
        f"{path.relative_to(PROJECT)}:{line}"
        for path, line in frames
        if path.is_relative_to(PROJECT) and "site-packages" not in path.parts
    ]
    return f"{type(error).__name__} at {' < '.join(ours[:-3:-1])}"
