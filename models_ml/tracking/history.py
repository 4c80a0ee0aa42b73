"""Each plant's sightings in a plot's matched photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from imaging.pixels import Array
from models_ml.tracking.geometry import Alignment, centres, turns
from models_ml.tracking.links import linked


@dataclass(frozen=True)
class Sighting:
    row: int
    """Among the photo's boxes."""
    turn: complex
    """The scale and rotation from the plant's first photo to this one."""


def tracks(
    boxes: Mapping[int, Array], matches: Sequence[tuple[int, int, Alignment]]
) -> list[dict[int, Sighting]]:
    """For each plant, its sighting by photo.

    `boxes` is by photo, the oldest first. A match is an earlier photo, a later one and their
    alignment. The nearest dates come first, and the others bridge a date that missed a plant.
    """
    found: list[dict[int, Sighting]] = []
    of: dict[tuple[int, int], dict[int, Sighting]] = {}
    for photo, own in boxes.items():
        for earlier, _, alignment in (match for match in matches if match[1] == photo):
            turn = turns(alignment.homography, centres(boxes[earlier]))
            for old, new in linked(alignment.boxes(boxes[earlier]), own).items():
                track = of[earlier, old]
                if (photo, new) not in of and photo not in track:
                    track[photo] = Sighting(new, track[earlier].turn * complex(turn[old]))
                    of[photo, new] = track
        for row in range(len(own)):
            if (photo, row) not in of:
                of[photo, row] = {photo: Sighting(row, 1)}
                found.append(of[photo, row])
    return found
