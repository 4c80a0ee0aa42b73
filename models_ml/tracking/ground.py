"""Matching by the soil's texture."""

from itertools import product

import cv2
import numpy as np

from imaging.pixels import Array
from models_ml.tracking.geometry import Alignment, Basis, carried, fitted, similarity, xy
from models_ml.tracking.scene import Scene

PATCH_PX, SEARCH_PX = 40, 12
MIN_CORRELATION, MIN_LEAD = 0.3, 0.1
MIN_PATCHES, MIN_SHARE = 10, 0.35
"""A label or a frame that moved with the camera agrees too, but covers less of the photo."""
ERROR_PX = 1.5


def ground_guess(before: Scene, after: Scene) -> Array | None:
    """The homography on which most SIFT features agree. It is not verified."""
    (source, described), (target, others) = before.spots, after.spots
    if min(len(source), len(target)) < 2:
        return None
    neighbours = cv2.BFMatcher().knnMatch(described, others, k=2)
    pairs = [(a.queryIdx, a.trainIdx) for a, b in neighbours if a.distance < 0.85 * b.distance]
    if len(pairs) < 6:
        return None
    first, second = np.array(pairs).T
    source, target, error = source[first], target[second], after.longest / 60
    _, inliers = cv2.estimateAffinePartial2D(
        xy(source), xy(target), ransacReprojThreshold=error, maxIters=5000
    )
    if inliers is None or inliers.sum() < 5:
        return None
    return fitted(source, target, inliers[:, 0] * 4 / error, after.longest / 2)


def borne_out(before: Scene, after: Scene, guess: Array) -> Alignment | None:
    """Look for patches of soil near where the guess puts them, and refine it on those found."""
    homography, error = guess, ERROR_PX / after.ground[1]
    for least_patches, least_share in ((5, 0.0), (MIN_PATCHES, MIN_SHARE)):
        source, target, tried = _patches(before, after, homography)
        if len(source) < max(least_patches, least_share * tried):
            return None
        weights = np.full(len(source), 1 / error)
        for _ in range(4):
            homography = fitted(source, target, weights, after.longest / 2)
            offsets = target - carried(homography, source)
            weights = 1 / np.hypot(error, abs(offsets))
    return Alignment(homography, Basis.GROUND, source, offsets)


def _patches(before: Scene, after: Scene, homography: Array) -> tuple[Array, Array, int]:
    """Each patch that was found, in both photos, and the number that was looked for."""
    (old, old_factor), (new, factor) = before.ground, after.ground
    warp = similarity(factor) @ homography @ similarity(1 / old_factor)
    warped = cv2.warpPerspective(old, warp, new.shape[::-1])
    places, shifts, tried = [], [], 0
    starts = (range(SEARCH_PX, n - PATCH_PX - SEARCH_PX + 1, PATCH_PX + 8) for n in new.shape)
    for y, x in product(*starts):
        patch = warped[y : y + PATCH_PX, x : x + PATCH_PX]
        if np.count_nonzero(patch) < 0.6 * patch.size:
            continue
        tried += 1
        rows, columns = (slice(n - SEARCH_PX, n + PATCH_PX + SEARCH_PX) for n in (y, x))
        likeness = cv2.matchTemplate(new[rows, columns], patch, cv2.TM_CCORR_NORMED)
        _, best, _, peak = cv2.minMaxLoc(likeness)
        # A string or a frame's side fits all along its length, and so has no single peak.
        cv2.circle(likeness, peak, 4, 0, -1)
        if best > max(MIN_CORRELATION, likeness.max() + MIN_LEAD):
            places.append(complex(x, y) + PATCH_PX / 2 * (1 + 1j))
            shifts.append(complex(*peak) - SEARCH_PX * (1 + 1j))
    expected = np.array(places, complex) / factor
    source = carried(np.linalg.pinv(homography), expected)
    return source, expected + np.array(shifts) / factor, tried
