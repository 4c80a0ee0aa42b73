"""What matching needs to know of one photo, worked out once on reduced copies."""

from functools import cached_property

import cv2
import numpy as np

from imaging.pixels import Array, scaled
from models_ml.tracking.geometry import centres, widths

GROUND_PX, SPOTS_PX = 768, 560
PLANT_PX, MAX_WORKING_PX = 40, 3000
RINGS, HARMONICS = (0.15, 0.3, 0.45), 6
CELLS = 8


class Scene:
    """A photo and the boxes of its living plants, weeds included. It keeps no full-size copy."""

    def __init__(self, pixels: Array, boxes: Array) -> None:
        self.height, self.width = pixels.shape[:2]
        self.longest = max(self.width, self.height)
        self.boxes = np.asarray(boxes, float).reshape(-1, 4)
        self.centres, self.widths = centres(self.boxes), widths(self.boxes)
        self.plant_px = float(np.median(self.widths)) if len(self.boxes) else self.longest / 20
        wanted = PLANT_PX / self.plant_px * self.longest
        self.factor = min(float(np.clip(wanted, GROUND_PX, MAX_WORKING_PX)) / self.longest, 1)
        self.working = scaled(pixels, self.factor)

    def shows(self, points: Array, margin_px: Array | float = 0) -> Array:
        across = abs(points.real - self.width / 2) < self.width / 2 - margin_px
        return np.asarray(
            across & (abs(points.imag - self.height / 2) < self.height / 2 - margin_px)
        )

    @cached_property
    def green(self) -> Array:
        """Greener than this photo's own soil, by a ratio that shadows hardly change."""
        logs = np.log(cv2.blur(self.working, (2, 2)).astype(np.float32) + 12)
        greenness = cv2.transform(logs, np.array([[-0.8, 1, -0.2]]))
        low, soil = np.percentile(greenness[::3, ::3], (10, 35))
        inside = self.inside(self.boxes)
        leaf = np.percentile(greenness[inside], 85) if inside.any() else soil + 0.4
        return np.asarray(greenness > soil + max(0.45 * (leaf - soil), 3 * (soil - low), 0.05))

    @cached_property
    def foreign(self) -> Array:
        """Colours found in only a few parts of the photo: a label, a boot, a flag."""
        soft = cv2.GaussianBlur(self.working, (0, 0), self.plant_px * self.factor / 20)
        logs = np.log(soft.astype(np.float32) + 12)
        red, green, blue = cv2.split(logs)
        bins = [(green - 2.4) * 7, (red - green) * 14 + 12, (blue - green) * 14 + 12]
        colour = np.ravel_multi_index([b.astype(np.intp) for b in bins], (24,) * 3, mode="clip")
        rows, columns = (np.arange(n) * CELLS // n for n in colour.shape)
        cell = rows[:, None] * CELLS + columns
        counts = np.bincount((colour * CELLS**2 + cell).ravel(), minlength=24**3 * CELLS**2)
        spread = (counts.reshape(-1, CELLS**2) > colour.size / CELLS**2 / 1000).sum(axis=1)
        return np.asarray((spread <= 4)[colour])

    def share(self, mask: Array, points: Array, radii_px: Array) -> Array:
        """Of each disc, as far as it is in the photo."""
        steps = np.arange(300)
        disc = np.sqrt((steps + 0.5) / 300) * np.exp(2.39996j * steps)  # a sunflower's spiral
        places = points[:, None] + radii_px[:, None] * disc
        shown = self.shows(places)
        return np.asarray((self._at(mask, places) * shown).sum(axis=1) / shown.sum(axis=1).clip(1))

    @cached_property
    def shapes(self) -> Array:
        """Each plant's leaves as harmonics around its middle, so that turning shifts a phase."""
        around = np.outer(RINGS, np.exp(2j * np.pi * np.arange(32) / 32))
        places = self.centres[:, None, None] + self.widths[:, None, None] * around
        side = max(round(self.plant_px * self.factor / 10), 1)
        leaves = self._at(cv2.blur(self.green.astype(np.float32), (side, side)), places)
        spectrum = np.fft.rfft(leaves * np.sqrt(RINGS)[:, None])[..., 1 : HARMONICS + 1]
        return np.asarray(spectrum / (np.linalg.norm(spectrum, axis=(1, 2), keepdims=True) + 1e-6))

    @cached_property
    def ground(self) -> tuple[Array, float]:
        """The soil's fine texture at even contrast, without the plants, and the copy's scale."""
        factor = min(GROUND_PX / self.longest, self.factor)
        grey = cv2.cvtColor(scaled(self.working, factor / self.factor), cv2.COLOR_RGB2GRAY)
        light = np.log(grey.astype(np.float32) + 12)
        detail = cv2.GaussianBlur(light, (0, 0), 0.8) - cv2.GaussianBlur(light, (0, 0), 3)
        detail /= np.sqrt(cv2.blur(detail * detail, (11, 11)).clip(0) + 1e-4)
        plants = cv2.resize(self.green.astype(np.uint8), grey.shape[::-1])
        detail[cv2.dilate(cv2.medianBlur(plants, 3), np.ones((5, 5), np.uint8)) > 0] = 0
        return detail, factor

    @cached_property
    def spots(self) -> tuple[Array, Array]:
        """SIFT features of the soil: their places and descriptors."""
        detail, factor = self.ground
        shrink = min(SPOTS_PX / max(detail.shape), 1)
        grey = (scaled(detail, shrink) * 45 + 128).clip(0, 255).astype(np.uint8)
        found, descriptors = cv2.SIFT.create(1500).detectAndCompute(grey, None)
        places = np.array([complex(*spot.pt) for spot in found]) / (factor * shrink)
        return places, descriptors

    def _at(self, image: Array, points: Array) -> Array:
        rows = (points.imag * self.factor).clip(0, image.shape[0] - 1).astype(int)
        columns = (points.real * self.factor).clip(0, image.shape[1] - 1).astype(int)
        return np.asarray(image[rows, columns])

    def inside(self, boxes: Array) -> Array:
        inside = np.zeros(self.working.shape[:2], bool)
        for x0, y0, x1, y1 in (boxes * self.factor).round().astype(int).clip(0):
            inside[y0:y1, x0:x1] = True
        return inside
