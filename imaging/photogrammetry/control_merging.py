"""One control from those of several files, which may spell labels and name places differently."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from imaging.photogrammetry.control import Control, ControlPoint, Distance, Mark
from imaging.photogrammetry.crs import moved, parse_crs
from trials.errors import InputError

UNNAMED = "unnamed "
"""Begins the label of a point that its file gave none."""


def combined(controls: Iterable[Control]) -> Control:
    """One control, in the first one's projection. Labels match whatever their letter case."""
    controls = list(controls)
    systems = [control.crs for control in controls if control.points]
    if None in systems and any(systems):
        raise InputError(
            "Some control points are on a map, and others name no coordinate system. "
            "Name it on the first line of each file."
        )
    sides = {control.target_side_m for control in controls} - {None}
    if len(sides) > 1:
        raise InputError("The targets are given two different sizes.")
    crs = systems[0] if systems else None
    spellings: dict[str, str] = {}
    points: dict[str, ControlPoint] = {}
    marks: dict[tuple[str, str], Mark] = {}
    distances: list[Distance] = []
    for control in controls:
        renamed = _unnamed_after(control, points.values())

        def spelt(label: str, renamed: dict[str, str] = renamed) -> str:
            label = renamed.get(label, label)
            return spellings.setdefault(label.casefold(), label)

        for point in _points_in(control, crs):
            label = spelt(point.label)
            points[label] = _merged(points.get(label, replace(point, label=label)), point)
        for mark in control.marks:
            mark = replace(mark, label=spelt(mark.label))
            first = marks.setdefault((mark.label, mark.image.casefold()), mark)
            if (first.x, first.y) != (mark.x, mark.y):
                lines = (
                    f", on lines {first.line} and {mark.line}" if first.line and mark.line else ""
                )
                raise InputError(f"{mark.label!r} is marked at two places in {mark.image}{lines}.")
        distances += [replace(d, start=spelt(d.start), end=spelt(d.end)) for d in control.distances]
    return Control(
        tuple(points.values()),
        tuple(marks.values()),
        tuple(dict.fromkeys(distances)),
        crs,
        sides.pop() if sides else None,
        tuple(dict.fromkeys(note for control in controls for note in control.notes)),
    )


def _unnamed_after(control: Control, earlier: Iterable[ControlPoint]) -> dict[str, str]:
    """Each file counts its unnamed points from 1, so only their coordinates identify them."""
    labels = {point.xyz[:2]: point.label for point in earlier}
    count = sum(label.startswith(UNNAMED) for label in labels.values())
    renamed = {}
    for point in control.points if labels else ():
        if point.label.startswith(UNNAMED):
            count += point.xyz[:2] not in labels
            renamed[point.label] = labels.get(point.xyz[:2], f"{UNNAMED}{count}")
    return renamed


def _points_in(control: Control, crs: str | None) -> Iterable[ControlPoint]:
    if not (control.points and control.crs and crs) or control.crs == crs:
        return control.points
    xy = np.array([point.xyz[:2] for point in control.points])
    xy = moved(xy, parse_crs(control.crs)[0], parse_crs(crs)[0])
    pairs = zip(control.points, xy.tolist(), strict=True)
    return [replace(point, xyz=(x, y, point.xyz[2])) for point, (x, y) in pairs]


def _merged(first: ControlPoint, second: ControlPoint) -> ControlPoint:
    if not same_place(first, second):
        raise InputError(f"Two files give different coordinates for {first.label[:40]!r}.")
    xyz = second.xyz if math.isnan(first.xyz[2]) else first.xyz
    accuracy_m = first.accuracy_m or second.accuracy_m
    return ControlPoint(first.label, xyz, accuracy_m, first.check or second.check)


def same_place(first: ControlPoint, second: ControlPoint) -> bool:
    pairs = zip(first.xyz, second.xyz, strict=True)
    return not any(abs(one - other) > 1e-6 for one, other in pairs)
