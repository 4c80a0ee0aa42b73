"""Where a point of one photo lies in another. Points are complex numbers, x + iy."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from imaging.pixels import Array

SKEW, PERSPECTIVE = 0.05, 0.12
"""How far a hand-held camera departs from a similarity, across half a photo."""


def centres(boxes: Array) -> Array:
    return np.asarray((boxes[:, 0] + boxes[:, 2] + 1j * (boxes[:, 1] + boxes[:, 3])) / 2)


def widths(boxes: Array) -> Array:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).max(axis=1))


def xy(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=-1)


def carried(homography: Array, points: Array) -> Array:
    """By one homography, or by each of a stack. A point beyond the horizon goes far away."""
    x, y, w = (
        homography[..., n, :1] * points.real + homography[..., n, 1:2] * points.imag
        + homography[..., n, 2:]
        for n in range(3)
    )  # fmt: skip
    return np.asarray((x + 1j * y) / np.maximum(w, 1e-6))


def turns(homography: Array, points: Array) -> Array:
    """The scale and rotation around each point, as the complex number to multiply by."""
    here, across, down = (carried(homography, points + step) for step in (0, 1, 1j))
    return np.asarray((across - here + (down - here) / 1j) / 2)


def fitted(source: Array, target: Array, weights: Array, reach_px: float) -> Array:
    """A homography for each row of `target` and `weights`, which are 1 / pixels of error.

    It is held near a similarity, so that a few points or a single row of them will do.
    `reach_px` is half the size of a photo.
    """
    origin, middle = source.mean(), target.mean()
    z, w = np.broadcast_arrays((source - origin) / reach_px, (target - middle) / reach_px)
    one = np.ones_like(z)
    # w (1 + px + qy) = a + bz + c conj(z) is linear in a, b, c, p and q.
    terms = one, 1j * one, z, 1j * z, z.conj(), 1j * z.conj(), -w * z.real, -w * z.imag
    design = np.stack([*terms, w], axis=-1) * (weights * reach_px)[..., None]
    normal = (design.conj().swapaxes(-1, -2) @ design).real
    prior = np.diag(np.array([1e3] * 4 + [SKEW] * 2 + [PERSPECTIVE] * 2) ** -2)
    solved = np.linalg.solve(normal[..., :8, :8] + prior, normal[..., :8, 8:])[..., 0]
    ax, ay, bx, by, cx, cy, p, q = np.moveaxis(solved, -1, 0)
    cells = bx + cx, cy - by, ax, by + cy, bx - cx, ay, p, q, np.ones_like(p)
    unit = np.stack(cells, axis=-1).reshape(*p.shape, 3, 3)
    return np.asarray(
        similarity(reach_px, middle) @ unit @ similarity(1 / reach_px, -origin / reach_px)
    )


def similarity(turn: Array | complex, shift: Array | complex = 0) -> Array:
    """The homography of z * turn + shift."""
    a, b = np.broadcast_arrays(turn, shift)
    zero = np.zeros(a.shape)
    cells = a.real, -a.imag, b.real, a.imag, a.real, b.imag, zero, zero, zero + 1
    return np.stack(cells, axis=-1).reshape(*a.shape, 3, 3)


class Basis(StrEnum):
    GROUND = "ground"
    PLANTS = "plants"


SUPPORT = {Basis.GROUND: 0.15, Basis.PLANTS: 0.3}
"""How far from its nearest anchor a match is trusted, in lengths of the photo."""


@dataclass(frozen=True)
class Alignment:
    """A verified match, from the earlier photo's pixels to the later one's."""

    homography: Array
    basis: Basis
    anchors: Array
    """The patches of ground, or the plants, that bear it out, in the earlier photo."""
    offsets: Array
    """How far from the homography each was found, by lens distortion or uneven ground."""

    def __call__(self, points: Array) -> Array:
        nearest = np.argsort(abs(points[:, None] - self.anchors), axis=1)[:, :3]
        x, y = np.median(xy(self.offsets[nearest]), axis=1).T
        return np.asarray(carried(self.homography, points) + x + 1j * y)

    def boxes(self, boxes: Array) -> Array:
        """Where these boxes would be in the later photo, at their earlier size on the ground."""
        middle = centres(boxes)
        half = (widths(boxes) * abs(turns(self.homography, middle)) / 2)[:, None]
        there = xy(self(middle))
        return np.hstack([there - half, there + half])

    def as_json(self) -> dict[str, Any]:
        return {
            "homography": self.homography.tolist(),
            "basis": self.basis.value,
            "anchors": np.hstack([xy(self.anchors), xy(self.offsets)]).round(1).tolist(),
        }

    @classmethod
    def from_json(cls, stored: Any) -> "Alignment":
        x, y, dx, dy = np.array(stored["anchors"]).T
        return cls(np.array(stored["homography"]), Basis(stored["basis"]), x + 1j * y, dx + 1j * dy)


def supported(alignment: Alignment, points: Array, photo_px: float) -> Array:
    nearest = abs(points[:, None] - alignment.anchors).min(axis=1)
    return np.asarray(nearest < SUPPORT[alignment.basis] * photo_px)
