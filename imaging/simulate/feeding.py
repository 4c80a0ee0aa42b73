"""Feeding painted on a plant in three styles, so that the damaged area is known exactly."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from imaging.pixels import Array
from imaging.simulate.sprite import Sprite
from imaging.simulate.texture import blur, colour, log_uniform, mix, noise

PIT, HOLE, BITE, PATCH = range(4)

Style = Callable[[Sprite, Generator, float], Sprite]


def eaten(sprite: Sprite, rng: Generator, damage: float) -> Sprite:
    """Add pits, shot holes, eaten margins and dead patches to about `damage` % of the leaves.

    The exact figure is the result's `damage`. Wounds get brown rims, which count.
    """
    if damage <= 0:
        return sprite
    shape = sprite.alpha.shape
    size = float(np.sqrt(sprite.leaf.sum()))
    rim_px = round(size * rng.uniform(0, 0.022))
    wounds, rims = _wounds(sprite.leaf > 0.5, rng, damage / 100, size, rim_px)
    gone, scarred, harmed = (
        blur(field.astype(np.float32), 0.5) for field in (wounds == 2, wounds == 1, rims)
    )
    mottle = 1 + 0.12 * noise(rng, shape, size / 25)[..., None]
    brown = colour(rng.uniform(22, 55), rng.uniform(0.3, 0.65), rng.uniform(0.25, 0.7))
    pale = colour(rng.uniform(35, 62), rng.uniform(0.12, 0.5), rng.uniform(0.55, 0.95))
    rim, scar = (brown if rng.random() < 0.55 else pale for _ in range(2))
    rgb = mix(sprite.rgb, rim * mottle, harmed * rng.uniform(0.65, 1))
    rgb = mix(rgb, scar * mottle, scarred * 0.9)
    return Sprite(rgb, sprite.alpha * (1 - gone), sprite.leaf, sprite.leaf * harmed)


def nibbled(sprite: Sprite, rng: Generator, damage: float) -> Sprite:
    """Wounds that spread from a few spots or many until they join, as in photos of real feeding.

    Each is a hole, with or without a halo, a pale window that may have torn, or a dead patch.
    """
    leaf = sprite.leaf > 0.5
    anywhere, margin = _blades(leaf)
    if damage <= 0 or not len(margin):
        return sprite
    shape, size = leaf.shape, float(np.sqrt(leaf.sum()))
    most = min(3 + 4 * damage, 70, damage * size**2 / 900 + 1)
    count = round(most * log_uniform(rng, 0.1 + damage / 400, 1)) + 1
    at_margin = rng.binomial(count, rng.choice([0.1, 0.4, 0.95], p=[0.5, 0.35, 0.15]))
    appetite = np.exp(noise(rng, shape, size / 2) * rng.uniform(0, 1.3))
    unbitten = np.ones(shape, np.uint8)
    for places, number in ((anywhere, count - at_margin), (margin, at_margin)):
        unbitten[tuple(_favoured(rng, places, appetite, number).T)] = 0
    distance, spot = cv2.distanceTransformWithLabels(unbitten, cv2.DIST_L2, 5)
    raggedness = rng.uniform(0, 0.3) * noise(rng, shape, size / rng.uniform(6, 20))
    order = (distance + 0.5) * np.exp(0.3 * noise(rng, shape, size / 4) + raggedness)
    wound = order <= np.quantile(order[leaf], min(damage / 100, 1))

    hole, window, torn, dead = range(4)
    kind = rng.choice(4, spot.max() + 1, p=rng.dirichlet([1.3, 0.5, 0.8, 0.4]))[spot]
    depth = cv2.distanceTransform(wound.astype(np.uint8), cv2.DIST_L2, 3)
    halo_px = size * rng.uniform(0.008, 0.04) * (rng.random() < 0.65)
    ragged = depth * (1 + 0.4 * noise(rng, shape, size / 14))
    gone = wound & (
        (kind == hole) & (ragged >= halo_px) | (kind == torn) & (ragged > size * 0.035 + halo_px)
    )
    cream = colour(rng.uniform(40, 75), rng.uniform(0.05, 0.35), rng.uniform(0.8, 1))
    brown = colour(rng.uniform(15, 50), rng.uniform(0.25, 0.8), log_uniform(rng, 0.15, 0.8))
    mottle = 1 + rng.uniform(0.02, 0.14) * noise(rng, shape, size / 25)[..., None]
    browned = (kind == dead) | (kind != window) & (rng.random() < 0.3)
    paint = mix(cream * mottle, brown * mottle, blur(browned.astype(np.float32), 1))
    harmed = blur(wound.astype(np.float32), 0.5)
    rgb = mix(sprite.rgb, paint, blur(harmed, size * rng.uniform(0, 0.01)) * rng.uniform(0.55, 1))
    # The soil under a small hole lies in the leaf's shadow.
    opening, shadow = blur(gone.astype(np.float32), 0.5), max(rng.uniform(-0.5, 0.8), 0)
    shadow *= np.clip(blur(sprite.leaf * (1 - opening), size / 14) * 3 - 1, 0, 1)
    rgb = mix(rgb, 12.0, opening * (shadow > 0))
    return Sprite(
        rgb, sprite.alpha * (1 - opening * (1 - shadow)), sprite.leaf, sprite.leaf * harmed
    )


def mined(sprite: Sprite, rng: Generator, damage: float) -> Sprite:
    """Winding trails, as of a leaf miner or a slug: grey with a line of frass, or cut through.

    No shipped model is trained on this style. It tests them on damage that they have not met.
    """
    leaf = sprite.leaf > 0.5
    anywhere, _ = _blades(leaf)
    if damage <= 0 or not len(anywhere):
        return sprite
    size = float(np.sqrt(leaf.sum()))
    trails, cut, frass = np.zeros((3, *leaf.shape), np.uint8)
    width_px = max(2, round(size * rng.uniform(0.035, 0.07) * (1 + damage / 100)))
    cut_share, steps = rng.random(), 0
    while steps < 3000 and trails[leaf].mean() < damage / 100:
        fresh = anywhere[trails[tuple(anywhere.T)] == 0]
        if not len(fresh):
            break
        start = complex(*rng.choice(fresh)[::-1])
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.45, 20))
        path = start + np.cumsum([0, *np.exp(1j * heading)]) * size / 20
        points = np.column_stack([path.real, path.imag]).round().astype(int).tolist()
        inner = (cut, width_px) if rng.random() < cut_share else (frass, 1)
        for here, there in pairwise(points):
            steps += 1
            for layer, thickness in ((trails, width_px), inner):
                cv2.line(layer, here, there, 1, thickness)
            if trails[leaf].mean() >= damage / 100:
                break
    harmed, gone, line = (blur(layer.astype(np.float32), 0.5) for layer in (trails, cut, frass))
    silver = colour(rng.uniform(20, 60), rng.uniform(0, 0.2), rng.uniform(0.55, 0.85))
    rgb = mix(mix(sprite.rgb, silver, harmed * 0.85), 40.0, line * 0.6)
    return Sprite(rgb, sprite.alpha * (1 - gone), sprite.leaf, sprite.leaf * harmed)


def _blades(leaf: Array) -> tuple[Array, Array]:
    """The rows and columns of the blades' pixels, and of their margins. Stalks are not eaten."""
    depth = cv2.distanceTransform(leaf.astype(np.uint8), cv2.DIST_L2, 3)
    near_blade = cv2.dilate((depth > 0.4 * depth.max()).astype(np.uint8), np.ones((3, 3)), None,
                            iterations=int(depth.max() * 0.6) + 1)  # fmt: skip
    anywhere = np.argwhere(leaf & (near_blade > 0))
    return anywhere, anywhere[depth[tuple(anywhere.T)] < 2]


def _favoured(rng: Generator, places: Array, appetite: Array, count: int) -> Array:
    weights = appetite[tuple(places.T)].astype(float)
    return rng.choice(places, count, p=weights / weights.sum())


def _wounds(
    leaf: Array, rng: Generator, share: float, size: float, rim_px: int
) -> tuple[Array, Array]:
    """A map of scars (1) and missing tissue (2), and a map of both with their rims."""
    wounds, rims = np.zeros(leaf.shape, np.uint8), np.zeros(leaf.shape, np.uint8)
    inside = leaf.astype(np.uint8)
    anywhere, margin = _blades(leaf)
    if not len(margin):
        return wounds, rims
    appetite = np.exp(noise(rng, leaf.shape, size / 2.5) * rng.uniform(0, 1.5))
    odds = rng.dirichlet([1.2, 1.5, 0.6 + share, 0.15 + 0.6 * share])
    spots = [_favoured(rng, places, appetite, 500) for places in (anywhere, margin)]
    grain = size * log_uniform(rng, 0.018, 0.045) * (1 + share)
    area = int(inside.sum())
    missing = share * area
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    for n, kind in enumerate(rng.choice(4, 500, p=odds)):
        y, x = spots[int(kind == BITE)][n]
        radius = grain * rng.lognormal(0, 0.35) * (0.8, 1, 2.4, 2.4)[kind] * (1 + n / 120)
        radius = max(min(radius, np.sqrt(missing / 2)), 1)
        edge = (np.cos(turn) + 1j * np.sin(turn) * rng.uniform(0.6, 1)) * rng.normal(1, 0.13, 12)
        edge = x + 1j * y + radius * edge * np.exp(1j * rng.uniform(0, np.pi))
        path = [(np.column_stack([edge.real, edge.imag]) * 16).astype(np.int32)]
        cv2.fillPoly(wounds, path, 2 if kind in (HOLE, BITE) else 1, shift=4)
        cv2.fillPoly(rims, path, 1, shift=4)
        if rim_px:
            cv2.polylines(rims, path, True, 1, 2 * rim_px, shift=4)
        missing = share * area - cv2.countNonZero(rims & inside)
        if missing <= 0:
            break
    return wounds, rims
