"""The counting frame: the part of a photo whose plants count, and its real size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from math import prod

from trials.errors import InputError

Point = tuple[float, ...]
MAX_CORNERS = 100
AREAS_M2 = 0.0001, 10_000
EDGE_RULE = "A plant counts if the centre of its box lies inside the frame."


@dataclass(frozen=True)
class Frame:
    corners: tuple[Point, ...]
    """x and y in pixels of the upright photo, in order around the frame."""
    area_m2: float | None = None
    """Without it, the frame limits what is counted and gives no density."""
    sides_m: tuple[float, ...] | None = None
    """A rectangular frame's length and width, if its area came from them."""

    @classmethod
    def of(
        cls,
        corners: Sequence[Sequence[float]],
        area_m2: float | None = None,
        sides_m: Sequence[float] | None = None,
    ) -> "Frame":
        area_m2 = round(prod(sides_m), 8) if sides_m else area_m2
        return cls(tuple(map(tuple, corners)), area_m2, tuple(sides_m) if sides_m else None)

    @property
    def _sides(self) -> list[tuple[Point, Point]]:
        return list(pairwise((*self.corners, self.corners[0])))

    def holds(self, box: Sequence[float]) -> bool:
        """By the even-odd rule, which gives a centre on a line to one of two adjoining frames."""
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        inside = False
        for (x0, y0), (x1, y1) in self._sides:
            if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
                inside = not inside
        return inside

    def scaled(self, factor: float, width: int, height: int) -> "Frame":
        corners = ((min(x * factor, width), min(y * factor, height)) for x, y in self.corners)
        return replace(self, corners=tuple(corners))

    def check(self, width: int, height: int) -> None:
        if not 3 <= len(self.corners) <= MAX_CORNERS:
            raise InputError(f"A frame has 3 to {MAX_CORNERS} corners.")
        if not all(0 <= x <= width and 0 <= y <= height for x, y in self.corners):
            raise InputError(f"A corner of the frame leaves the photo of {width} × {height} px.")
        if self._tangled():
            raise InputError("The frame's sides cross, or enclose nothing. Go around it in order.")
        if self.sides_m and min(self.sides_m) <= 0:
            raise InputError("The frame's sides must be longer than 0 m.")
        least, most = AREAS_M2
        if self.area_m2 is not None and not least <= self.area_m2 <= most:
            raise InputError(f"A frame has {least:g} to {most:,} m², not {self.area_m2:g}.")

    def _tangled(self) -> bool:
        twice_the_area_px = sum(_turn(side, self.corners[0]) for side in self._sides)
        crossing = (_parts(a, b) and _parts(b, a) for a, b in combinations(self._sides, 2))
        return abs(twice_the_area_px) < 2 or any(crossing)


def _turn(side: tuple[Point, Point], point: Point) -> float:
    """Its sign tells on which side of the line the point lies."""
    (x0, y0), (x1, y1), (x, y) = *side, point
    return (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)


def _parts(side: tuple[Point, Point], other: tuple[Point, Point]) -> bool:
    return _turn(side, other[0]) * _turn(side, other[1]) < 0
