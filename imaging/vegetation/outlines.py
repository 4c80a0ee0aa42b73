"""The outline of a pot or plot, in the coordinates of the raster that it lies on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from imaging.pixels import Array
from trials.errors import InputError

Point = tuple[float, float]
Ring = tuple[Point, ...]
MAX_OUTLINES = 10_000
MAX_CORNERS = 5_000
MAX_NAME = 80
FARTHEST = 1e9
"""No map has larger coordinates, and their squares still fit a float."""


@dataclass(frozen=True)
class Outline:
    name: str
    ring: Ring
    """Its corners in order. The first is not repeated at the end."""

    @classmethod
    def of(cls, name: str, corners: Any) -> Self:
        """From what a user gave, which is checked."""
        if not 0 < len(name) <= MAX_NAME:
            raise InputError(f"An outline's name needs 1 to {MAX_NAME} characters.")
        xy = points_of(corners, f"The outline of {name}", MAX_CORNERS)
        if len(xy) > 1 and (xy[0] == xy[-1]).all():
            xy = xy[:-1]
        if len(xy) < 3 or abs(signed_area(xy)) <= 1e-6 * np.ptp(xy, axis=0).max() ** 2:
            raise InputError(f"The outline of {name} encloses nothing, or crosses itself.")
        return cls(name, ring_of(xy))

    @property
    def xy(self) -> Array:
        return np.array(self.ring)

    @property
    def centre(self) -> Array:
        return (self.xy.min(axis=0) + self.xy.max(axis=0)) / 2

    @property
    def area(self) -> float:
        return abs(signed_area(self.xy))

    def at(self, xy: Array) -> "Outline":
        return Outline(self.name, ring_of(xy))


def points_of(given: Any, what: str, most: int) -> Array:
    """Rows of x and y. Any heights are dropped."""
    try:
        if len(given) > most:
            raise InputError(f"{what} has more than the limit of {most} points.")
        xy = np.array([(point[0], point[1]) for point in given], float)
        if xy.ndim == 2 and (np.abs(xy) < FARTHEST).all():
            return xy
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, OverflowError):
        pass
    raise InputError(f"{what} is not a list of points, each with a number for x and for y.")


def ring_of(xy: Array) -> Ring:
    return tuple((x, y) for x, y in xy.tolist())


def signed_area(xy: Array) -> float:
    """Positive if anticlockwise. Taken about a corner, since map coordinates are large."""
    x, y = (xy - xy[0]).T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def check_outlines(outlines: Sequence[Outline]) -> None:
    if not 0 < len(outlines) <= MAX_OUTLINES:
        raise InputError(f"There are {len(outlines)} outlines. Give 1 to {MAX_OUTLINES}.")
    name, uses = Counter(outline.name for outline in outlines).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} outlines are named {name}. Give each its own name.")


def as_geojson(outlines: Sequence[Outline], crs: str | None = None) -> dict[str, Any]:
    """For a GIS, or to be read again. `crs` is such as EPSG:32632, or None for local metres."""
    features = [
        {
            "type": "Feature",
            "properties": {"pot": outline.name},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[list(corner) for corner in (*outline.ring, outline.ring[0])]],
            },
        }
        for outline in outlines
    ]
    named = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    return {"type": "FeatureCollection", **named, "features": features}
