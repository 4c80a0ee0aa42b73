"""What has become of each plant of the earlier photo."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from models_ml.tracking.geometry import Alignment, centres, supported, widths
from models_ml.tracking.links import linked
from models_ml.tracking.scene import Scene

CORE = 0.36
"""The radius that is searched for leaves, in widths of the plant."""
EDGE = 0.2
MIN_GREEN, GREEN_LEFT, COVERED = 0.06, 0.25, 0.45


class Fate(StrEnum):
    FOLLOWED = "followed"
    LOST = "lost"
    OUTSIDE = "outside"
    UNBOXED = "unboxed"
    """Leaves are there: its own, which have no box of their own, or a neighbour's."""
    COVERED = "covered"
    UNSURE = "unsure"
    """The match does not reach that far, or the earlier box held nothing green."""


@dataclass(frozen=True)
class Outcome:
    fate: Fate
    box: tuple[float, ...]
    """Where the plant would be in the later photo, at its earlier size."""
    partner: int | None


def outcomes(before: Scene, after: Scene, alignment: Alignment) -> list[Outcome]:
    """One for each of `before.boxes`. A plant is lost only where bare ground shows in its place."""
    expected = alignment.boxes(before.boxes)
    places, sizes = centres(expected), widths(expected)
    links = linked(expected, after.boxes)
    was_green = before.share(before.green, before.centres, CORE * before.widths)
    is_green = after.share(after.green, places, CORE * sizes)
    # A box that the earlier photo's edge cut may have its stem beyond, so its place is unsure.
    tests = {
        Fate.FOLLOWED: np.isin(np.arange(len(places)), list(links)),
        Fate.OUTSIDE: ~after.shows(places, EDGE * sizes),
        Fate.UNSURE: (was_green < MIN_GREEN)
        | ~supported(alignment, before.centres, before.longest)
        | ~before.shows(before.centres, 0.3 * np.maximum(before.widths, before.plant_px)),
        Fate.UNBOXED: is_green > GREEN_LEFT * was_green,
        Fate.COVERED: after.share(after.foreign, places, CORE * sizes) > COVERED,
    }
    return [
        Outcome(next((f for f, holds in tests.items() if holds[n]), Fate.LOST), box, links.get(n))
        for n, box in enumerate(map(tuple, expected.tolist()))
    ]
