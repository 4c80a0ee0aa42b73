"""What has become of each plant of the earlier photo."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from imaging.pixels import Array
from models_ml.tracking.geometry import Alignment, centres, supported, widths
from models_ml.tracking.links import linked
from models_ml.tracking.scene import Scene

CORE = 0.36
"""The radius that is searched for leaves, in widths of the plant."""
EDGE = 0.2
MIN_GREEN, GREEN_LEFT, STRAY, COVERED = 0.06, 0.25, 0.5, 0.45


class Fate(StrEnum):
    FOLLOWED = "followed"
    LOST = "lost"
    OUTSIDE = "outside"
    UNBOXED = "unboxed"
    """Leaves are there: its own, which have no box of their own, or a neighbour's."""
    COVERED = "covered"
    UNSURE = "unsure"
    """The match does not reach that far, or the earlier box was cut off or held no green."""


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
    stray = _stray_green(after, expected, links)
    tests = {
        Fate.FOLLOWED: np.isin(np.arange(len(places)), list(links)),
        Fate.OUTSIDE: ~after.shows(places, EDGE * sizes),
        Fate.UNSURE: (was_green < MIN_GREEN)
        | ~supported(alignment, before.centres, before.longest)
        | ~before.shows(before.centres, 0.3 * np.maximum(before.widths, before.plant_px)),
        Fate.UNBOXED: (is_green > GREEN_LEFT * was_green) | (stray > STRAY * was_green),
        Fate.COVERED: after.share(after.foreign, places, CORE * sizes) > COVERED,
    }
    return [
        Outcome(next((f for f, holds in tests.items() if holds[n]), Fate.LOST), box, links.get(n))
        for n, box in enumerate(map(tuple, expected.tolist()))
    ]


def _stray_green(after: Scene, expected: Array, links: dict[int, int]) -> Array:
    """The leaves near each place that belong to no followed plant, as a share of its core.

    Tall plants shift against the ground as the camera moves. The followed ones show how far.
    """
    places, cores = centres(expected), CORE * widths(expected)
    partners = after.boxes[list(links.values())]
    shifts = abs(centres(partners) - places[list(links)])
    radii = cores + (3 * np.percentile(shifts, 80) if links else 0)
    unclaimed = after.green & ~after.inside(partners)
    return np.asarray(after.share(unclaimed, places, radii) * (radii / cores) ** 2)
