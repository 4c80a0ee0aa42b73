"""What a pass over an installation or a backup has found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from trials.archive.checking import Problem

MAX_PROBLEMS, NAMED = 1000, 20
LOST, DAMAGED, REFUSED = "is lost", "is damaged", "cannot be read"

Told = Callable[[str, float], None]
"""Hears the stage, and what share of it is done."""


@dataclass
class Findings:
    """`faults` counts all problems, of which only the first are kept."""

    files: int = 0
    bytes: int = 0
    copied_files: int = 0
    copied_bytes: int = 0
    faults: int = 0
    problems: list[Problem] = field(default_factory=list)

    def count(self, size: int, *, copied: bool = False) -> None:
        self.files += 1
        self.bytes += size
        self.copied_files += copied
        self.copied_bytes += size * copied

    def fault(self, file: str, fault: str) -> None:
        self.faults += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(Problem(file, fault))


def in_a_line(problems: Sequence[Problem], count: int) -> str:
    named = "; ".join(f"{each.file} {each.fault}" for each in problems[:NAMED])
    return plain(named + f"; and {count - NAMED} more" * (count > NAMED) + ".")


def plain(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def amount(files: int, size: int) -> str:
    unit = min(max(len(str(size)) - 1, 3) // 3, 4)
    return f"{counted(files, 'file')} ({size / 1000**unit:.1f} {' kMGT'[unit]}B)"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
