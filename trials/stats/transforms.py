"""The scales on which plot values can be analysed."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trials.errors import InputError
from trials.stats.columns import Plots
from trials.stats.linear_model import Floats
from trials.stats.settings import TRANSFORMS


@dataclass(frozen=True)
class Transform:
    forward: Callable[[Floats], Floats]
    back: Callable[[float], float]
    highest: float = math.inf


INVERTIBLE = {
    "log": Transform(lambda x: np.log10(x + 1), lambda y: 10 ** min(y, 300) - 1),
    "sqrt": Transform(lambda x: np.sqrt(x + 0.5), lambda y: max(y, 0) ** 2 - 0.5),
    "arcsine": Transform(
        lambda x: np.degrees(np.arcsin(np.sqrt(x / 100))),
        lambda y: 100 * math.sin(math.radians(min(max(y, 0), 90))) ** 2,
        highest=100,
    ),
}


def transformed(plots: Plots, name: str) -> Floats:
    transform = INVERTIBLE[name]
    if outside := plots.where((plots.value < 0) | (plots.value > transform.highest)):
        allowed = "from 0 to 100" if transform.highest == 100 else "of 0 or more"
        raise InputError(
            f"The transformation {TRANSFORMS[name]} needs values {allowed}, but a plot of "
            f"treatment {outside.treatment[0]!r} has {outside.value[0]:g}."
        )
    return transform.forward(plots.value)
