"""Parts of photos, turned and scaled alike so that dates can be compared. SVG draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from imaging.models import Capture
from models_ml.models import Loss, Match
from models_ml.selectors.followed import Photo, Seen

SIDE = 100
"""The width of a picture, in its own units."""


@dataclass(frozen=True)
class Cutout:
    """The photo's point z is drawn at (z - centre) * turn, and the picture's middle is 0."""

    capture: Capture
    centre: complex
    turn: complex

    @property
    def transform(self) -> str:
        a, b = self.turn, self.at(0)
        return f"matrix({a.real:f} {a.imag:f} {-a.imag:f} {a.real:f} {b.real:f} {b.imag:f})"

    def at(self, point: complex) -> complex:
        return (point - self.centre) * self.turn

    def ring(self, box: Sequence[float]) -> dict[str, str]:
        """Its number goes on the side towards the middle, where no edge cuts it off."""
        place, radius = self.at(_middle(box)), 0.62 * _width(box) * abs(self.turn)
        number = place.imag + (radius + 3 if place.imag < 0 else -radius - 0.7)
        values = {"x": place.real, "y": place.imag, "r": radius, "number_y": number}
        return {name: f"{value:.2f}" for name, value in values.items()}


def _middle(box: Sequence[float]) -> complex:
    return complex(box[0] + box[2], box[1] + box[3]) / 2


def _width(box: Sequence[float]) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def _as_later(match: Match, earlier: Capture, later: Cutout, centre: complex | None) -> Cutout:
    """The earlier photo around `centre`, or else around the same ground as `later`."""
    import numpy as np

    from models_ml.tracking.geometry import carried, turns

    assert match.alignment
    homography = np.array(match.alignment["homography"])
    if centre is None:
        centre = complex(carried(np.linalg.inv(homography), np.array([later.centre]))[0])
    return Cutout(earlier, centre, later.turn * complex(turns(homography, np.array([centre]))[0]))


def before_and_after(loss: Loss, capture: Capture) -> tuple[Cutout, Cutout]:
    after = Cutout(capture, _middle(loss.box), SIDE / 3.5 / _width(loss.box))
    return _as_later(loss.match, loss.match.earlier, after, _middle(loss.earlier_box)), after


def side_by_side(photo: Photo) -> list[dict[str, Any]]:
    """The whole photo beside each earlier one that has something to show, with numbered losses."""

    def whole(capture: Capture, height: float) -> Cutout:
        scale = min(SIDE / capture.width, height / capture.height)
        return Cutout(capture, complex(capture.width, capture.height) / 2, scale)

    height = SIDE * photo.capture.height / photo.capture.width
    after, pairs = whole(photo.capture, height), []
    sources = {each.loss.match.earlier_id for each in photo.proposals}
    for n, (match, earlier) in enumerate(photo.matched or photo.matches):
        if n and match.earlier_id not in sources:
            continue
        before = whole(earlier.capture, height)
        if match.alignment:
            before = _as_later(match, earlier.capture, after, None)
        own = [
            (number, each)
            for number, each in enumerate(photo.proposals, 1)
            if each.loss.match.earlier_id == match.earlier_id
        ]
        rings = (
            [(number, each.state, before.ring(each.loss.earlier_box)) for number, each in own],
            [(number, each.state, after.ring(each.loss.box)) for number, each in own],
        )
        view = f"{-SIDE / 2} {-height / 2:f} {SIDE} {height:f}"
        sides = list(zip((before, after), rings, strict=True))
        pairs.append({"match": match, "view": view, "sides": sides})
    return pairs


def over_time(seen: list[Seen]) -> list[Cutout]:
    """At one scale on the ground, so that growth shows."""
    widest = max(_width(plant.box) / abs(turn) for _, plant, turn in seen)
    return [
        Cutout(photo.capture, _middle(plant.box), SIDE / 1.4 / widest / turn)
        for photo, plant, turn in seen
    ]
