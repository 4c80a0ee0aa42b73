"""Raters score damage in steps, so models are balanced and judged by grade."""

import numpy as np
from numpy.typing import ArrayLike

from imaging.pixels import Array


def grade_of(damage: ArrayLike, step: float = 5) -> Array:
    """The nearest multiple of the step, but only an undamaged plant is of grade 0."""
    damage = np.asarray(damage, float)
    return np.where(damage > 0, np.floor(damage / step + 0.5).clip(1) * step, 0)
