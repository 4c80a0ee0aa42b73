"""A pot's picture, and its mask to lay over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imaging.cameras.photos import encode_jpeg
from imaging.cameras.tones import to_display
from imaging.pixels import Array, Bounds, resized
from imaging.vegetation.shapes import grown, sample
from imaging.vegetation.views import RGB, View

LONGEST_PX = 900
EDGE = (255, 0, 255)
"""Magenta, which no leaf or soil is."""
VEIL = 70
WHITE_REFLECTANCE = 0.6
SOIL_SHOWN = 0.2


@dataclass(frozen=True)
class Picture:
    pixels: Array
    mask: Array
    bounds: Bounds
    """Its left, top, right and bottom, in the coordinates of the outline and the strokes."""

    def jpeg(self) -> bytes:
        return encode_jpeg(self.pixels)

    def layer(self) -> Array:
        """RGBA: a line round the plants, and a veil over all else. Leaves keep their colour.

        A small picture's layer is enlarged, so that the line does not drown a seedling.
        """
        factor = max(LONGEST_PX // max(self.mask.shape), 1)
        mask = _fitted(self.mask, factor * np.array(self.mask.shape))
        layer = np.zeros((*mask.shape, 4), np.uint8)
        layer[..., 3] = VEIL * ~mask
        layer[grown(mask) & ~mask] = *EDGE, 255
        return layer

    def overlay(self) -> Array:
        layer = self.layer()
        pixels, opacity = (
            resized(self.pixels, *layer.shape[1::-1]),
            layer[..., 3:] / np.float32(255),
        )
        return (pixels * (1 - opacity) + layer[..., :3] * opacity).round().astype(np.uint8)

    def overlay_jpeg(self) -> bytes:
        return encode_jpeg(self.overlay())


def picture_of(view: View, mask: Array, longest_px: int = LONGEST_PX) -> Picture:
    """What lies outside the outline is black, since a label there could tell the treatment."""
    height, width = view.shape
    factor = min(longest_px / max(height, width), 1)
    pixels = resized(_shown(view) * view.inside[..., None], width * factor, height * factor)
    bounds = (*(view.transform @ (0, 0)), *(view.transform @ (width, height)))
    return Picture(pixels, _fitted(mask, pixels.shape), bounds)


def _shown(view: View) -> Array:
    """As near to the eye's colours as the bands allow, so that yellow and brown look so."""
    bands = view.bands
    if set(RGB) <= bands.keys():
        channels = [bands[name] for name in RGB]
    elif {"red", "green"} <= bands.keys() and (view.white == 1 or view.is_colour):
        channels = [bands["red"], bands["green"], 0.6 * np.minimum(bands["red"], bands["green"])]
    elif {"red", "nir"} <= bands.keys():
        channels = [bands["red"], bands["nir"], bands.get("green", bands["red"])]
        if view.white != 255 and view.inside.any():
            # False colours, in which the soil is grey whatever the camera's gains.
            levels = [max(float(np.median(sample(c, view.inside))), 1e-6) for c in channels]
            channels = [c * (levels[0] / level) for c, level in zip(channels, levels, strict=True)]
    else:
        channels = [*bands.values()][:3] if len(bands) > 2 else [next(iter(bands.values()))] * 3
    values = np.dstack(channels)
    if view.white == 255:
        return values.round().astype(np.uint8)
    typical = float(np.median(sample(values, view.inside))) if view.inside.any() else 0
    # Reflectance is shown on one scale, so that pots and dates can be compared by eye.
    reflectance = view.white == 1 and typical < 1
    return to_display(values, WHITE_REFLECTANCE if reflectance else max(typical / SOIL_SHOWN, 1))


def _fitted(mask: Array, shape: Sequence[int] | Array) -> Array:
    return resized(mask.view(np.uint8) * np.uint8(255), shape[1], shape[0]) > 127
