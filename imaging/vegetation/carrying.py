"""Outlines carried to another date's orthomosaic, by the soil and the bench that both show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from rasterio import Affine
from scipy.spatial import KDTree

from imaging.pixels import Array
from imaging.progress import Progress, silent
from imaging.vegetation.outlines import Outline, check_outlines
from imaging.vegetation.rasters import Raster, open_raster, require_on
from imaging.vegetation.sketches import Sketch, matches
from imaging.vegetation.views import to_pixels
from trials.errors import InputError
from trials.wording import listed

STAGE = "carrying"
POT_PX = 130
"""A typical pot is searched at about this size, which still shows its soil's cracks."""
MOST_PIXELS = 40_000_000
BENCH_MATCHES, POT_MATCHES = 15, 8
BENCH_STRETCH, POT_STRETCH = 0.7, 0.05
"""Logarithms. A block without control has a scale of its own, but a pot keeps its size."""
RIM, REACH = 0.12, 0.25
"""What is taken for a pot's rim, and how far that is looked for, as shares of the pot's size."""
LIKENESS = 0.35
MOVED_M = 0.005


@dataclass(frozen=True)
class Carried:
    outlines: list[Outline]
    doubtful: tuple[str, ...]
    """Pots that were not recognised for certain, and must be checked by eye."""
    note: str


def carry(
    outlines: Sequence[Outline],
    source: Path,
    target: Path,
    progress: Progress = silent,
) -> Carried:
    """The two need not share their coordinates, and pots may have been moved or turned."""
    check_outlines(outlines)
    with open_raster(source) as old, open_raster(target) as new:
        require_on(old, outlines)
        step_m = _step_m(outlines, old, new)
        progress(STAGE, 0)
        before, after = Sketch.of(old, step_m), Sketch.of(new, step_m)
        starts, ends = matches(before, after, lambda share: progress(STAGE, 0.9 * share))
        bench = _motion(starts, ends, BENCH_MATCHES, 3, BENCH_STRETCH)
        # Pots look alike, so a rim names one only if the bench as a whole is in its place.
        anchored = bool(bench or (old.crs and new.crs))
        scale = abs(bench.determinant) ** 0.5 if bench else 1
        placed, by_soil, by_rim, moved = [], set(), set(), 0
        for number, outline in enumerate(outlines):
            progress(STAGE, 0.9 + 0.1 * number / len(outlines))
            ring = to_pixels(outline.xy, before.transform)
            unmoved = to_pixels(new.own(outline.xy, old.crs), after.transform)
            expected = _applied(bench, ring) if bench else unmoved
            if (found := _by_soil(ring, starts, ends, scale)) is not None:
                by_soil.add(outline.name)
            elif (found := _by_rim(ring, expected, before, after)) is not None:
                by_rim.add(outline.name)
            else:
                found = expected
            moved += np.linalg.norm(found - expected, axis=1).max() > max(MOVED_M / step_m, 1.5)
            placed.append(outline.at(_applied(after.transform, found)))
        if not anchored and 2 * len(by_soil | by_rim) < len(outlines):
            raise InputError(
                "The outlines cannot be carried over: the two orthomosaics have too little in "
                "common to be laid on each other. Lay a grid on this one."
            )
        if not any(new.window(outline.xy) for outline in placed):
            require_on(new, placed)
    sure = by_soil | (by_rim - _crowded(placed) if anchored else set())
    doubtful = [outline.name for outline in outlines if outline.name not in sure]
    note = f"Recognised {len(by_soil)} of {len(outlines)} pots by their soil."
    note += f" Placed {len(by_rim)} by the rim, which cannot show a swap." if by_rim else ""
    note += f" {moved} had moved." if moved else ""
    note += f" Check {listed(doubtful, 5)} by eye." if doubtful else ""
    return Carried(placed, tuple(doubtful), note)


def _step_m(outlines: Sequence[Outline], old: Raster, new: Raster) -> float:
    area = np.median([outline.area for outline in outlines])
    pot_m = old.pixel_m * math.sqrt(area / abs(old.dataset.transform.determinant))
    finest = (
        raster.pixel_m * max(1, math.sqrt(math.prod(raster.dataset.shape) / MOST_PIXELS))
        for raster in (old, new)
    )
    return max(pot_m / POT_PX, *finest)


def _motion(
    starts: Array, ends: Array, least: int, within_px: float, stretch: float, scale: float = 1
) -> Affine | None:
    """A turn and a shift that enough matches agree on."""
    if len(starts) < least:
        return None
    matrix, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=within_px)
    if matrix is None or agree.sum() < least:
        return None
    likely = abs(math.log(math.hypot(*matrix[:, 0]) / scale + 1e-9)) < stretch
    return Affine(*matrix.ravel()) if likely else None


def _by_soil(ring: Array, starts: Array, ends: Array, scale: float) -> Array | None:
    """Wherever the pot now stands, and however it is turned. `starts` are in the order of x."""
    low, high = ring.min(axis=0), ring.max(axis=0)
    near = np.arange(*np.searchsorted(starts[:, 0], [low[0], high[0]]))
    near = near[(starts[near, 1] > low[1]) & (starts[near, 1] < high[1])]
    contour = ring.astype(np.float32)
    own = [n for n in near if cv2.pointPolygonTest(contour, starts[n].tolist(), False) > 0]
    motion = _motion(starts[own], ends[own], POT_MATCHES, 1.5, POT_STRETCH, scale)
    return _applied(motion, ring) if motion else None


def _by_rim(ring: Array, expected: Array, before: Sketch, after: Sketch) -> Array | None:
    """Near where it is expected, for a pot whose soil has changed or is hidden."""
    size = np.ptp(ring, axis=0).clip(max=before.grey.shape[::-1])
    rim, reach = math.ceil(RIM * size.min()), math.ceil(REACH * size.min())
    turn = cv2.estimateAffinePartial2D(ring, expected, method=cv2.LMEDS)[0]
    if turn is None or size.min() < 12:
        return None
    motion, corner, size = Affine(*turn.ravel()), ring.min(axis=0) - rim, np.ceil(size) + 2 * rim
    pot = before.cut(Affine.translation(*corner), size)
    area = after.cut(motion @ Affine.translation(*(corner - reach)), size + 2 * reach)
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(area, pot, cv2.TM_CCOEFF_NORMED))
    if best < LIKENESS or min(place) == 0 or max(place) == 2 * reach:
        return None
    return _applied(motion, ring + place - reach)


def _crowded(outlines: Sequence[Outline]) -> set[str]:
    """Those that ended on the same pot as another."""
    within = min(float(np.ptp(outline.xy, axis=0).min()) for outline in outlines) / 3
    pairs = KDTree([outline.centre for outline in outlines]).query_pairs(within)
    return {outlines[number].name for pair in pairs for number in pair}


def _applied(transform: Affine, xy: Array) -> Array:
    return np.column_stack(transform @ (xy[:, 0], xy[:, 1]))
