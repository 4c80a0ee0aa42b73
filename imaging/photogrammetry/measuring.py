"""Every target's marks: those that the user gave, and coded targets found in the photos."""

import math
from collections import Counter
from dataclasses import replace
from itertools import chain

from imaging.cameras.frames import Frame
from imaging.photogrammetry.alignment import each_frame
from imaging.photogrammetry.block import Block
from imaging.photogrammetry.control import Control, Distance, Mark
from imaging.photogrammetry.marking import DETECTED_SD_PX, Seen
from imaging.photogrammetry.targets import Found, find_targets, labels_of
from imaging.progress import Progress

CORNER = " corner "
SPANS = ((0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 0, 1), (0, 2, 2**0.5), (1, 3, 2**0.5))
SAME_PX = 30
FAR = (math.inf, math.inf)


def with_coded_targets(
    block: Block, control: Control, clicked: list[Seen], progress: Progress
) -> tuple[list[Seen], Control]:
    """The control gains the sides and diagonals of printed targets, if their size is known."""

    def search(frame: Frame) -> list[Found]:
        return find_targets(frame.grey())

    clicks = Counter(seen.mark.label for seen in clicked)
    from_files = {mark.label for mark in control.marks if mark.line}
    if control.labels and from_files.issuperset(control.labels):
        return clicked, control
    found = dict(each_frame(search, block.frames, {}, "targets", progress))
    spotted = [(n, t) for n, frame in enumerate(block.frames) for t in found.get(frame, [])]
    labels, control = _labels([target for _, target in spotted], control)
    by_hand = {(seen.mark.label, seen.photo): (seen.mark.x, seen.mark.y) for seen in clicked}
    # A label that was clicked, but never on this target, is of something else.
    confirmed = {
        target.name
        for photo, target in spotted
        if math.dist(by_hand.get((labels[target.name], photo), FAR), target.centre) < SAME_PX
    }
    marks, sides, side_m = list(clicked), {}, control.target_side_m
    for photo, target in spotted:
        label = labels[target.name]
        label = label if clicks[label] < 2 or target.name in confirmed else target.name
        spots = {} if (label, photo) in by_hand else {label: target.centre}
        if side_m and target.corners is not None and target.printable:
            corners = [f"{label}{CORNER}{n}" for n in range(4)]
            spots |= dict(zip(corners, target.corners, strict=True))
            sides[label] = [
                Distance(corners[a], corners[b], side_m * span, printed=True)
                for a, b, span in SPANS
            ]
        for name, (x, y) in spots.items():
            mark = Mark(name, block.frames[photo].name, float(x), float(y))
            marks.append(Seen(mark, photo, DETECTED_SD_PX))
    return marks, replace(control, distances=(*control.distances, *chain(*sides.values())))


def _labels(targets: list[Found], control: Control) -> tuple[dict[str, str], Control]:
    """Each target's label. A distance may call a control point's target by another spelling."""
    as_points = labels_of(targets, [point.label for point in control.points])
    as_ends = labels_of(targets, replace(control, points=()).labels)
    points = {point.label for point in control.points}
    labels = {name: own if own in points else as_ends[name] for name, own in as_points.items()}
    same = {as_ends[name]: label for name, label in labels.items() if as_ends[name] not in points}
    distances = (
        replace(d, start=same.get(d.start, d.start), end=same.get(d.end, d.end))
        for d in control.distances
    )
    return labels, replace(control, distances=tuple(distances))
