"""From an orthomosaic and outlines, or from one photo of a pot, to predictors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from imaging.pixels import Array
from imaging.progress import Progress, silent
from imaging.vegetation import predictors
from imaging.vegetation.benches import Bench, Masked, open_bench
from imaging.vegetation.blanks import fault_of_photo, fill_in
from imaging.vegetation.heights import RAISED_M, Relief
from imaging.vegetation.masks import vegetation_mask
from imaging.vegetation.outlines import Outline, check_outlines, signed_area
from imaging.vegetation.pictures import Picture, picture_of
from imaging.vegetation.predictors import Measurement, Predictors
from imaging.vegetation.rasters import require_on
from imaging.vegetation.strokes import Stroke
from imaging.vegetation.views import View, photo_view, to_pixels

Shown = Callable[[str, Picture], None]
"""Given a pot's name and its picture, with the very mask that was measured."""
STAGE = "measuring"
MIN_COVERED, WELL_COVERED = 0.85, 0.95
MIN_HEIGHTS = 0.5
MOST_MISFITS = 1 / 3
"""Of the pots with plants."""
TALLEST = 10
"""In sides of the outline."""
MISFIT = (
    "No heights: the surface model (DSM) does not fit the orthomosaic. What stands up in it is "
    "not where the plants are, so it is shifted or from another date."
)


def measure(
    raster: Path,
    outlines: Sequence[Outline],
    *,
    dsm: Path | None = None,
    dtm: Path | None = None,
    bands: Sequence[str] | None = None,
    method: str = "auto",
    strokes: Sequence[Stroke] = (),
    shown: Shown | None = None,
    progress: Progress = silent,
) -> list[Measurement]:
    """One for each outline, in order, and all with the same predictors.

    Height is over the DTM if there is one, and else over the pot's own soil. A DSM that many pots
    contradict is used for none, and there are then no predictors of height.
    """
    check_outlines(outlines)
    with open_bench(raster, dsm, dtm, bands, method, strokes) as bench:
        if not any(bench.raster.window(outline.xy) for outline in outlines):
            require_on(bench.raster, outlines)
        done = _measure_pots(bench, outlines, shown, progress)
        misfits = sum(MISFIT in pot.notes for pot in done.values())
        planted = sum(bool(pot.predictors.get("area")) for pot in done.values())
        if misfits > max(MOST_MISFITS * planted, 1):
            # The other pots have too few leaves to tell by, or agree with it by chance.
            done = _measure_pots(replace(bench, surfaces=None), outlines, shown, progress)
            done = {name: replace(pot, notes=(*pot.notes, MISFIT)) for name, pot in done.items()}
    blank = dict.fromkeys(name for pot in done.values() for name in pot.predictors)
    measured = (done[outline.name] for outline in outlines)
    return [replace(pot, predictors=blank | pot.predictors) for pot in measured]


def measure_photo(
    pixels: Array,
    name: str = "",
    *,
    outline: Outline | None = None,
    bands: Sequence[str] | None = None,
    method: str = "auto",
    strokes: Sequence[Stroke] = (),
    shown: Shown | None = None,
) -> Measurement:
    """Of one pot in an upright 8-bit photo, in whose pixels any outline and strokes are."""
    view = photo_view(pixels, outline, bands)
    mask = vegetation_mask(view, method, strokes=strokes)
    if shown:
        shown(name, picture_of(view, mask))
    if fault := fault_of_photo(view, mask):
        return Measurement(name, {}, fault)
    return Measurement(name, predictors.spectral(view, mask) | _of_plants(view, mask, method))


def _measure_pots(
    bench: Bench, outlines: Sequence[Outline], shown: Shown | None, progress: Progress
) -> dict[str, Measurement]:
    done: dict[str, Measurement] = {}
    # From the top down, so that each of the file's tiles is decoded once.
    for outline in sorted(outlines, key=lambda outline: -outline.centre[1]):
        progress(STAGE, len(done) / len(outlines))
        done[outline.name] = _measure_pot(bench, outline, shown)
    return done


def _measure_pot(bench: Bench, outline: Outline, shown: Shown | None) -> Measurement:
    view = bench.raster.view(outline)
    if view is None:
        return Measurement(outline.name, {}, "The outline is off the orthomosaic.")
    covered = _covered(outline, view)
    coverage = f"The orthomosaic covers only {covered:.0%} of the outline."
    if covered < MIN_COVERED:
        return Measurement(outline.name, {}, coverage)
    notes = [coverage] if covered < WELL_COVERED else []
    if bench.method != "none" and (filled := fill_in(view)):
        return Measurement(outline.name, {}, filled)
    masked = bench.masked(outline, view)
    if shown:
        shown(outline.name, picture_of(view, masked.mask))
    values = predictors.spectral(view, masked.mask)
    plants = _of_plants(view, masked.mask, bench.method)
    if bench.surfaces:
        heights_m, note = _heights(view, masked, bench.method)
        values |= predictors.stature(heights_m, plants["area"] or 0)
        notes += [note] if note else []
    values |= plants
    if bench.method == "none":
        values |= _zonal(view, masked.relief, values)
    return Measurement(outline.name, values, notes=tuple(notes))


def _covered(outline: Outline, view: View) -> float:
    ring = to_pixels(outline.xy, view.transform)
    # Whether a pixel on the outline counts is chance, which matters in a small one.
    chance = np.abs(ring - np.roll(ring, 1, axis=0)).sum() / 2
    pixels = np.count_nonzero(view.inside)
    return min(float(pixels / max(abs(signed_area(ring)) - chance, 1)), 1)


def _of_plants(view: View, mask: Array, method: str) -> Predictors:
    size = predictors.extent(view, mask)
    if method == "none":
        return {"area": size["area"]}
    return size | predictors.form(view, mask) | predictors.discolouration(view, mask)


def _heights(view: View, masked: Masked, method: str) -> tuple[Array, str]:
    """Of the plants over the ground, with any doubt, or none and why."""
    none, mask, relief = np.empty(0), masked.mask, masked.relief
    if not mask.any():
        return none, ""
    if relief is None:
        unreached = "No heights: the surface model (DSM) does not reach this outline."
        return none, MISFIT if masked.misfit else unreached
    ground = relief.terrain_m
    if ground is None:
        soil = relief.soil(vegetation_mask(view, relief=relief) if method == "none" else mask)
        if soil is None and np.isfinite(relief.surface_m).any():
            return none, "No heights: no soil is seen between the plants. Give a terrain model."
        ground = np.array(soil[0] if soil else np.nan)
    # With no mask, the outline alone says which cells count.
    heights_m = (relief.surface_m - ground)[... if method == "none" else relief.cells(mask)]
    heights_m = heights_m[np.isfinite(heights_m)]
    if len(heights_m) * relief.cell_mm**2 < MIN_HEIGHTS * np.count_nonzero(mask) * view.pixel_mm2:
        return none, "No heights: the surface or terrain model has none for most of the plants."
    mean_m = heights_m.mean()
    if mean_m > TALLEST * max(view.shape) * view.pixel_mm2**0.5 / 1000:
        return heights_m, "The plants are too tall. Check that the surface model is in metres."
    if method == "auto" and relief.terrain_m is not None and mean_m < -RAISED_M:
        return heights_m, "The plants lie below the terrain. Check that it is not the DSM."
    return heights_m, ""


def _zonal(view: View, relief: Relief | None, values: Predictors) -> Predictors:
    """What a GIS would also report for a plot."""
    facts: Predictors = {"ortho_pixels": float(np.count_nonzero(view.inside))}
    if relief is None or (height_mm := values["height_mean"]) is None:
        return facts
    facts["dsm_pixels"] = float(np.isfinite(relief.surface_m).sum())
    facts["dsm_mean_m"] = float(np.nanmean(relief.surface_m))
    if relief.terrain_m is not None:
        facts["dtm_mean_m"] = float(np.nanmean(relief.terrain_m[np.isfinite(relief.surface_m)]))
    return facts | {"height_mean_m": height_mm / 1000}
