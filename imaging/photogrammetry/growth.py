"""Place the photos one ring after another, starting from the pair that shows depth best.

The result is a free network: its shape is right, and its place, heading and scale are arbitrary.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from imaging.cameras.frames import Frame
from imaging.photogrammetry.adjustment import LensPrior, Problem, adjust
from imaging.photogrammetry.block import Block, Sightings
from imaging.photogrammetry.lens import TERMS, Lens
from imaging.photogrammetry.matching import Pair
from imaging.photogrammetry.triangulation import triangulate
from imaging.pixels import Array
from imaging.progress import Progress

LEAST_POINTS = 15
STARTS_TRIED = 12
START_ANGLE_DEG = 4
CELLS = 14
"""While the block grows, a photo is adjusted on one point in each cell of a grid this wide."""


def grow(
    frames: Sequence[Frame],
    tracks: Sightings,
    pairs: Sequence[Pair],
    prior: LensPrior,
    step_px: float,
    progress: Progress,
) -> Block | None:
    """`pairs` has the best matched first. None if no pair shows depth."""
    lens = Lens(frames[0].width, frames[0].height, *prior.terms.tolist())
    shapes = (len(frames), 3, 3), (len(frames), 3), (tracks.point.max() + 1, 3)
    rotations, centres, points = (np.full(shape, np.nan) for shape in shapes)
    unplaced = Block(tuple(frames), lens, rotations, centres, points, tracks)
    spread = pairs[:: max(len(pairs) // (2 * STARTS_TRIED), 1)][:STARTS_TRIED]
    starts = (start for pair in spread for start in _starts(unplaced, pair, step_px))
    block = max(starts, key=lambda start: len(_fitting(start, 2 * step_px)), default=None)
    if block is None or len(_fitting(block, 2 * step_px)) < 2 * LEAST_POINTS:
        return None

    problem, last_whole = Problem(prior, step_px / 4), 0
    new = _placed(block)
    while True:
        placed = _placed(block)
        progress("alignment", float(placed.mean()))
        whole = placed.sum() >= 1.5 * last_whole or not new.any()
        block = _adjusted(block, placed if whole else new, problem, 6 * step_px)
        block = _with_points(block, placed if whole else new, 3 * step_px)
        # Photos that would not fit get one more try after an adjustment of the whole.
        stuck = not new.any() or last_whole == placed.sum()
        last_whole = placed.sum() if whole else last_whole
        block = _with_more_photos(block, 4 * step_px)
        new = _placed(block) & ~placed
        if not new.any() and (stuck or whole):
            return refined(block, prior, 1.5 * step_px, rounds=1)


def _placed(block: Block) -> Array:
    return ~np.isnan(block.centres[:, 0])


def _fitting(block: Block, limit_px: float, seen: Sightings | None = None) -> Sightings:
    seen = block.sightings[_placed(block)[block.sightings.photo]] if seen is None else seen
    return seen[replace(block, sightings=seen).errors_px() < limit_px].of_shared_points()


def _around(block: Block, photos: Array) -> Sightings:
    """All sightings, in placed photos, of the points that these photos see."""
    seen, wanted = block.sightings, np.zeros(len(block.points), bool)
    wanted[seen.point[photos[seen.photo]]] = True
    return seen[wanted[seen.point] & _placed(block)[seen.photo]].of_shared_points()


def _starts(block: Block, pair: Pair, step_px: float) -> Iterator[Block]:
    """Flat ground leaves the essential matrix ambiguous, so a homography's poses compete too."""
    seen = block.sightings[np.isin(block.sightings.photo, pair)].of_shared_points()
    a, b = (block.lens.rays(seen.pixels[seen.photo == photo])[:, :2] for photo in pair)
    if len(a) < LEAST_POINTS:
        return
    limit, poses = 1.5 * step_px / block.lens.focal_px, []
    essential, _ = cv2.findEssentialMat(a, b, np.eye(3), cv2.USAC_DEFAULT, 0.999, limit, 200)
    if essential is not None:
        poses.append(cv2.recoverPose(essential[:3], a[:50], b[:50])[1:3])
    homography, _ = cv2.findHomography(a, b, cv2.USAC_DEFAULT, 2 * limit, maxIters=200)
    if homography is not None:
        _, *found = cv2.decomposeHomographyMat(homography, np.eye(3))
        poses += [(turn, shift) for turn, shift, up in zip(*found, strict=True) if up[2, 0] > 0.5]
    for rotation, shift in poses:
        rotations, centres = block.rotations.copy(), block.centres.copy()
        rotations[list(pair)] = np.eye(3), rotation
        centres[list(pair)] = np.zeros(3), -rotation.T @ shift.ravel()
        start = replace(block, rotations=rotations, centres=centres)
        yield replace(start, points=triangulate(start, seen, len(block.points), START_ANGLE_DEG))


def _with_more_photos(block: Block, limit_px: float) -> Block:
    seen = block.sightings
    seen = seen[~_placed(block)[seen.photo] & ~np.isnan(block.points[seen.point, 0])]
    known = np.bincount(seen.photo, minlength=len(block.frames))
    rotations, centres, least = block.rotations.copy(), block.centres.copy(), LEAST_POINTS
    for photo in np.argsort(-known, kind="stable"):
        if known[photo] < least:
            break
        here = seen[np.flatnonzero(seen.photo == photo)[:: 1 + known[photo] // 300]]
        points, flat = block.points[here.point], block.lens.rays(here.pixels)[:, :2].copy()
        limit = limit_px / block.lens.focal_px
        found, turn, shift, fits = cv2.solvePnPRansac(
            points, flat, np.eye(3), None, None, None, False, 300, limit, flags=cv2.SOLVEPNP_AP3P
        )
        if not found or len(fits) < max(LEAST_POINTS, len(here) / 3):
            continue
        # The pose that comes with the consensus is from EPnP, which is poor on flat ground.
        fitting = points[fits.ravel()], flat[fits.ravel()], np.eye(3), None
        _, turn, shift = cv2.solvePnP(*fitting, flags=cv2.SOLVEPNP_SQPNP)
        turn, shift = cv2.solvePnPRefineLM(*fitting, turn, shift)
        rotations[photo] = cv2.Rodrigues(turn)[0]
        centres[photo] = -rotations[photo].T @ shift.ravel()
        least = max(least, known[photo] // 3)
    return replace(block, rotations=rotations, centres=centres)


def _with_points(block: Block, photos: Array, limit_px: float) -> Block:
    """Place what these photos see, if it has no place yet or mostly does not fit its place."""
    seen, count = _around(block, photos), len(block.points)
    fits = np.bincount(_fitting(block, limit_px, seen).point, minlength=count)
    seen = seen[(2 * fits <= np.bincount(seen.point, minlength=count))[seen.point]]
    points = block.points.copy()
    points[seen.point] = triangulate(block, seen, count)[seen.point]
    block = replace(block, points=points)
    points[np.setdiff1d(seen.point, _fitting(block, limit_px, seen).point)] = np.nan
    return block


def _adjusted(block: Block, photos: Array, problem: Problem, limit_px: float) -> Block:
    """Adjust these photos on their best points, and the lens too if they are all."""
    block = _with_points(block, photos, limit_px)
    around = _around(block, photos)
    seen = _fitting(block, limit_px, around)
    if not len(seen):
        return block
    part, numbers, _ = block.part(_thinned(block, seen, photos))
    whole = photos[numbers].all()
    held = np.r_[np.repeat(~photos[numbers], 6), [not whole or len(numbers) < 3] * len(TERMS)]
    part = adjust(part, replace(problem, held=np.flatnonzero(held)), 20 if whole else 5, 0.01)
    rotations, centres, points = block.rotations.copy(), block.centres.copy(), block.points.copy()
    rotations[numbers], centres[numbers] = part.rotations, part.centres
    block = replace(block, lens=part.lens, rotations=rotations, centres=centres, points=points)
    points[seen.point] = triangulate(block, seen, len(points))[seen.point]
    return block


def _thinned(block: Block, seen: Sightings, photos: Array) -> Sightings:
    """The longest track in each cell of each of these photos."""
    cells = (seen.pixels * CELLS / max(block.lens.width, block.lens.height)).astype(int)
    keys = (seen.photo * CELLS + cells[:, 0]) * CELLS + cells[:, 1]
    rows = np.flatnonzero(photos[seen.photo])
    rows = rows[np.argsort(-np.bincount(seen.point)[seen.point[rows]], kind="stable")]
    chosen = seen.point[rows[np.unique(keys[rows], return_index=True)[1]]]
    return seen[np.isin(seen.point, chosen)]


def refined(block: Block, prior: LensPrior, limit_px: float, rounds: int) -> Block | None:
    """Adjust on all tie points, and drop the sightings and photos that do not fit."""
    for _ in range(rounds):
        seen = _fitting(block, limit_px)
        seen = seen[np.bincount(seen.photo)[seen.photo] >= LEAST_POINTS].of_shared_points()
        if not len(seen):
            return None
        block = block.part(seen)[0]
        block = adjust(block, Problem(prior, tie_sigma_px(block)), 12, 0.003)
        limit_px = min(5 * tie_sigma_px(block), limit_px)
    return block


def tie_sigma_px(block: Block) -> float:
    """Along each axis, from the median error, allowing for what the points themselves absorb."""
    redundancy = 1 - 3 * len(block.points) / (2 * len(block.sightings))
    return max(float(np.median(block.errors_px()) / 1.177 / np.sqrt(redundancy)), 0.02)
