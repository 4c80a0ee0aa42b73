"""Small rendered benches, each made once in a run of the tests. Copy one before changing it."""

import csv
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from imaging.simulate.bench.output import render_bench
from imaging.simulate.bench.overhead import render_overhead
from imaging.simulate.bench.plan import Plan
from tests.once import made_once


@dataclass(frozen=True)
class Bench:
    folder: Path

    @property
    def images(self):
        return self.folder / "images"

    @property
    def truth(self):
        """Its `lens`, `cameras`, `targets`, `panel`, `cards` and `radiometry`."""
        return json.loads((self.folder / "truth/cameras.json").read_text())

    @property
    def pots(self):
        lines = (self.folder / "truth.csv").read_text().splitlines()
        return {row["pot"]: row for row in csv.DictReader(lines)}

    def project(self, camera, points):
        """Where world points truly fall in the photo of one of `truth["cameras"]`, by OpenCV."""
        lens, rotation = self.truth["lens"], np.array(camera["rotation"])
        focal = lens["focal_px"]
        matrix = np.array([[focal, 0, lens["cx"]], [0, focal, lens["cy"]], [0, 0, 1]])
        distortion = np.array([lens[term] for term in ("k1", "k2", "p1", "p2", "k3")])
        rays = (np.reshape(points, (-1, 3)) - camera["centre"]) @ rotation.T
        return cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix, distortion)[0][:, 0]


def small_bench(**changes):
    """Twelve pots in 12 photos of 1000 × 750. The changes are to fields of `Plan`."""
    return _rendered(render_bench, {"scale": 0.25, "strips": 3, "photos_per_strip": 4} | changes)


def overhead_bench(**changes):
    """Twelve pots as an orthomosaic and a DSM in pixels of 1.6 mm, with a photo of each pot."""
    return _rendered(render_overhead, {"scale": 0.4, "colour_cards": True} | changes)


def _rendered(render, fields):
    name = f"{render.__name__}-{zlib.crc32(repr(fields).encode())}"
    return Bench(made_once(name, lambda folder: render(Plan(**fields), folder)))
