"""One pot as an orthomosaic or a photo shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from rasterio import Affine
from rasterio.features import rasterize

from imaging.pixels import Array, scaled
from imaging.vegetation.labels import BANDS, VISIBLE
from imaging.vegetation.outlines import Outline
from trials.errors import InputError

RGB = ("red", "green", "blue")
SKIP = "skip"
PHOTO_PX = 1600
"""A longer side adds time, and nothing that a pot's leaves need."""


@dataclass(frozen=True)
class View:
    bands: Mapping[str, Array]
    """As float32, in the file's own units."""
    inside: Array
    """The pixels that have a value, and whose centres are in the outline."""
    transform: Affine
    """From pixels to the coordinates of outlines and strokes."""
    pixel_mm2: float
    white: float = 255
    """Full scale. At 255 the values are gamma-encoded, and otherwise they are linear."""

    @property
    def is_colour(self) -> bool:
        """Whether plants are told by their colour, for want of near infrared."""
        return "nir" not in self.bands

    @property
    def telling(self) -> tuple[str, str, str]:
        """The band in which leaves are brightest, that in which they are darkest, and a third."""
        lead = "green" if self.is_colour else "nir"
        others = [band for band in VISIBLE if band in self.bands and band != lead]
        if lead not in self.bands or not others:
            raise InputError(
                "Finding plants needs near infrared and a visible band, or red and green. "
                f"The bands are {', '.join(self.bands)}. Name them, as in red,green,nir."
            )
        return lead, others[0], others[:2][-1]

    @property
    def tones(self) -> list[Array]:
        return [self.toned(self.bands[name]) for name in self.telling]

    def toned(self, values: Array) -> Array:
        """From 0 to about 1, in steps that look even, and so with about even noise."""
        share = np.maximum(values * np.float32(1 / self.white), 0)
        return share if self.white == 255 else np.sqrt(share)

    @property
    def shape(self) -> tuple[int, int]:
        return self.inside.shape[0], self.inside.shape[1]


def band_names(given: Sequence[str], count: int) -> list[str]:
    """A name for each of a file's channels, from those that a user gave."""
    names = ["_".join(name.lower().replace("-", " ").split()) for name in given]
    if unknown := [name for name in names if name not in (*BANDS, SKIP)]:
        raise InputError(f"{unknown[0][:40]!r} is no band. Use {', '.join(BANDS)} or {SKIP}.")
    if len(names) != count:
        raise InputError(f"{len(names)} bands are named, but the image has {count}.")
    used = [name for name in names if name != SKIP]
    if not used or len(set(used)) < len(used):
        raise InputError(f"Name each band once, and write {SKIP} for a channel to leave out.")
    return names


def photo_view(
    pixels: Array,
    outline: Outline | None = None,
    bands: Sequence[str] | None = None,
    longest_px: int = PHOTO_PX,
) -> View:
    """Of an upright 8-bit photo. Having no scale, it is taken as 1 m on its longer side."""
    height, width = pixels.shape[:2]
    if min(height, width) < 16:
        raise InputError(f"The photo has only {width} × {height} pixels.")
    names = band_names(bands, 3) if bands else RGB
    small = scaled(pixels, min(1, longest_px / max(height, width)))
    transform = Affine.scale(width / small.shape[1], height / small.shape[0])
    shape = small.shape[0], small.shape[1]
    inside = within(outline.xy, transform, shape) if outline else np.ones(shape, bool)
    if not inside.any():
        raise InputError("The pot's outline is off the photo.")
    channels = zip(names, cv2.split(small), strict=True)
    named = {name: channel.astype(np.float32) for name, channel in channels if name != SKIP}
    return View(named, inside, transform, (1000 / max(shape)) ** 2)


def to_pixels(xy: Array, transform: Affine) -> Array:
    """A pixel's centre is at 0.5."""
    return np.column_stack(~transform @ (xy[:, 0], xy[:, 1]))


def within(xy: Array, transform: Affine, shape: tuple[int, int]) -> Array:
    ring = to_pixels(xy, transform).tolist()
    polygon = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    return rasterize([polygon], shape, dtype="uint8").view(bool)
