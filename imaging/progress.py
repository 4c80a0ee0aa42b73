"""How a long computation tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Told a stage's name and the share of it that is done. It may raise, to cancel."""


def silent(stage: str, done: float) -> None:
    pass
