"""Drawn ground: a seedbed, and what lies on it in a trial."""

import cv2
import numpy as np
from numpy.random import Generator

from imaging.pixels import Array, resized
from imaging.simulate.texture import blur, colour, noise, to_bytes


def draw_soil(
    rng: Generator, width: int, height: int, crumb_px: float, sun: Array | None = None
) -> Array:
    """Crumbs and clods as a lit height field. `crumb_px` is the size of the smallest.

    `sun` is the light's slant in x and y, each about ±1, to light the same soil another way.
    """
    fine = min(1, 2.2 / crumb_px)
    shape = max(round(height * fine), 8), max(round(width * fine), 8)
    crumb = crumb_px * fine
    relief = np.zeros(shape, np.float32)
    for size, cover in ((1, 0.5), (2.2, 0.4), (4.5, rng.uniform(0.1, 0.4)), (10, rng.random() / 4)):
        grain = crumb * size * 1.7
        lumps = noise(rng, shape, grain) + 0.3 * noise(rng, shape, grain / 2.5)
        relief += np.sqrt(np.clip(lumps - (1.3 - 2.6 * cover), 0, None)) * size**0.8
    slant = rng.normal(0, 0.022, 2)
    dx, dy = (slant if sun is None else 0.022 * sun) * crumb
    light = dx * cv2.Sobel(relief, cv2.CV_32F, 1, 0) + dy * cv2.Sobel(relief, cv2.CV_32F, 0, 1)
    light += (relief - blur(relief, crumb * 2.5)) * rng.uniform(0.12, 0.4)
    light = 1 + 0.6 * np.tanh(light * 1.4) + 0.05 * noise(rng, shape, crumb * 60)
    light = resized(light, width, height) + 0.07 * noise(rng, (height, width), crumb_px / 3)
    earth = colour(rng.uniform(20, 42), rng.uniform(0.12, 0.45), rng.uniform(0.3, 0.66))
    return cv2.merge([to_bytes(light * band) for band in earth])


def scatter_litter(ground: Array, rng: Generator, plant_px: float) -> None:
    """Straw and stones, sized against a plant that is `plant_px` across."""
    height, width = ground.shape[:2]
    count = min(rng.poisson(rng.uniform(0.02, 0.35) * height * width / plant_px**2), 3000)
    for centre in rng.uniform(0, 1, (count, 2)) * (width, height):
        straw = rng.random() < 0.7
        paint = colour(rng.uniform(25, 48), rng.uniform(0.05, 0.4), rng.uniform(0.5, 0.88))
        length = plant_px * (rng.uniform(0.1, 0.8) if straw else rng.uniform(0.04, 0.18))
        breadth = plant_px * rng.uniform(0.008, 0.035) if straw else length * rng.uniform(0.6, 1)
        turn = np.linspace(0, 2 * np.pi, 9, endpoint=False)
        edge = (length * np.cos(turn) + 1j * breadth * np.sin(turn)) * rng.normal(1, 0.1, 9)
        edge = edge * np.exp(1j * rng.uniform(0, np.pi))
        for shrink, shift, gain in ((1, 0.025, 0.35), (1, 0, 0.85), (0.7, -0.004, 1)):
            points = np.column_stack([edge.real, edge.imag]) * shrink + centre + shift * plant_px
            path = [(points * 16).astype(np.int32)]
            cv2.fillPoly(ground, path, (paint * gain).tolist(), cv2.LINE_AA, 4)


def lay_label(ground: Array, rng: Generator, text: str, x: float, y: float, width: float) -> None:
    """A white plot label with a square code and a line of text."""
    label = np.full((150, 240, 4), (*colour(215, rng.uniform(0, 0.15), 0.95), 255), np.uint8)
    code = cv2.QRCodeEncoder.create().encode(text)
    label[10:90, 80:160, :3] = cv2.resize(code, (80, 80), interpolation=cv2.INTER_AREA)[..., None]
    (text_px, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.8, 2)
    origin = 120 - text_px // 2, 128
    cv2.putText(label, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.8, (25, 25, 25, 255), 2)
    matrix = cv2.getRotationMatrix2D((120, 75), rng.normal(0, 12), width / 240)
    matrix[:, 2] += (x - 120, y - 75)
    placed = cv2.warpAffine(label, matrix, ground.shape[1::-1])
    covered = placed[..., 3] > 200
    ground[covered] = placed[covered, :3]


def lay_bar(ground: Array, rng: Generator, width_px: float) -> None:
    """One side of a counting frame, a string or a stake, in any colour."""
    ends = (rng.uniform(-0.5, 1.5, (2, 2)) * ground.shape[1::-1]).astype(int)
    paint = colour(rng.uniform(0, 360), rng.choice([0.05, 0.8]), rng.uniform(0.3, 1))
    for gain, share in ((0.6, 1), (1, 0.6)):
        thickness = max(1, round(width_px * share))
        cv2.line(ground, *ends.tolist(), (paint * gain).tolist(), thickness, cv2.LINE_AA)
