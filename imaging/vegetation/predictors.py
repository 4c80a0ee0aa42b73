"""What is measured on a pot's plants. A predictor that cannot be measured is None, never 0."""

from dataclasses import dataclass

import cv2
import numpy as np

from imaging.pixels import Array
from imaging.vegetation.shapes import Blobs, grown, shrunk
from imaging.vegetation.views import RGB, View

Predictors = dict[str, float | None]
SHAPE = ("plant_area", "leaf_width", "compactness")
SHARES = ("yellow_share", "dead_share", "discoloured_share")
YELLOW, BROWN, SPOT = 0.02, -0.04, 0.08
"""In greenness, which is about 0.12 on a healthy leaf and 0 where red equals green."""
BROWN_DEGREES, SPOT_DEGREES = 85, 10
"""In CIELAB hue, which is about 120 on a healthy leaf and falls through yellow to brown."""


@dataclass(frozen=True)
class Measurement:
    name: str
    predictors: Predictors
    reason: str = ""
    """Why the pot was not measured. Every predictor is then None."""
    notes: tuple[str, ...] = ()


def mean_and_sd(name: str, values: Array) -> Predictors:
    return {
        f"{name}_mean": float(values.mean(dtype=float)) if len(values) else None,
        f"{name}_sd": float(values.std(ddof=1, dtype=float)) if len(values) > 1 else None,
    }


def spectral(view: View, mask: Array) -> Predictors:
    """The paper's: each band, and the two indices where there is near infrared."""
    values = {name: band[mask] for name, band in view.bands.items()}
    if {"red", "nir"} <= values.keys():
        red, nir = (np.maximum(values[name], 0) / view.white for name in ("red", "nir"))
        lit = red + nir > 0
        values["ndvi"] = (nir - red)[lit] / (nir + red)[lit]
        values["savi"] = 1.5 * (nir - red) / (nir + red + 0.5)
    return {k: v for name, some in values.items() for k, v in mean_and_sd(name, some).items()}


def stature(heights_m: Array, area_mm2: float) -> Predictors:
    heights = 1000 * heights_m
    if not len(heights):
        return mean_and_sd("height", heights) | {
            "height_p90": None,
            "volume": None if area_mm2 else 0,
        }
    return mean_and_sd("height", heights) | {
        "height_p90": float(np.percentile(heights, 90)),
        "volume": float(heights.mean()) * area_mm2 / 1000,
    }


def extent(view: View, mask: Array) -> Predictors:
    pixels = int(np.count_nonzero(mask))
    cover = 100 * pixels / max(int(np.count_nonzero(view.inside)), 1)
    return {"area": pixels * view.pixel_mm2, "cover": cover}


def form(view: View, mask: Array) -> Predictors:
    """Thinning, stunting and deformation."""
    if not mask.any():
        return {"count": 0.0} | dict.fromkeys(SHAPE)
    padded = np.pad(mask, 1).view(np.uint8)
    depths = cv2.distanceTransform(padded, cv2.DIST_L2, 5)[1:-1, 1:-1][mask]
    # The mean distance to the edge of a disc is a sixth of its width.
    width_px = 6 * (float(depths.mean()) - 0.5)
    # Stalks are too thin to be seen, so leaves about their own width apart are one plant.
    clumps = Blobs.of(grown(mask, int(np.clip(round(0.6 * width_px), 1, 15))))
    count = _plants_in(np.sort(clumps.total(mask)[1:]))
    plant_px = len(depths) / count
    return {
        "count": count,
        "plant_area": plant_px * view.pixel_mm2,
        "leaf_width": width_px * view.pixel_mm2**0.5,
        "compactness": min(np.pi / 4 * width_px**2 / plant_px, 1),
    }


def _plants_in(areas: Array) -> float:
    """Scraps are left out, and a clump of twice the usual size is two plants that touch."""
    typical = areas[np.searchsorted(np.cumsum(areas), areas.sum() / 2)]
    plants = areas[areas >= typical / 4]
    return float(np.maximum(np.round(plants / (1.1 * np.median(plants))), 1).sum())


def discolouration(view: View, mask: Array) -> Predictors:
    """From the inner pixels, since those at a leaf's edge are part soil."""
    if not ({"red", "green"} <= view.bands.keys()):
        return {}
    inner = shrunk(mask)
    inner = inner if 4 * np.count_nonzero(inner) > np.count_nonzero(mask) else mask
    red, green = (view.toned(view.bands[name][inner]) for name in ("red", "green"))
    greenness = (green - red) / (green + red + 0.01)
    if not len(greenness):
        return mean_and_sd("greenness", greenness) | dict.fromkeys(SHARES)
    dead = greenness < BROWN
    yellow = ~dead & (greenness < YELLOW)
    shares = zip(SHARES, (yellow, dead, _discoloured(view, inner, greenness)), strict=True)
    return mean_and_sd("greenness", greenness) | {k: 100 * float(v.mean()) for k, v in shares}


def _discoloured(view: View, inner: Array, greenness: Array) -> Array:
    """Against the pot's own leaves: one that is light green all over has no spots. One that is
    brown all over counts in full."""
    if not set(RGB) <= view.bands.keys():
        return greenness < np.clip(np.median(greenness) - SPOT, BROWN, YELLOW)
    rgb = np.column_stack([view.toned(view.bands[name][inner]) for name in RGB])
    _, a, b = cv2.cvtColor(rgb[None] / max(rgb.max(), 1), cv2.COLOR_RGB2Lab)[0].T
    # Purple is damage too, so the circle is cut at blue.
    hue = (np.degrees(np.arctan2(b, a)) + 90) % 360 - 90
    return hue < max(np.median(hue) - SPOT_DEGREES, BROWN_DEGREES)
