"""An orthomosaic that another program has calibrated, as our own reflectance GeoTIFF."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from imaging.pixels import Array
from imaging.progress import Progress
from imaging.radiometry.calibrating import MAX_IMPOSSIBLE
from imaging.radiometry.fitting import Fit
from imaging.radiometry.profiles import SEPARATE
from imaging.radiometry.sources import Shape, Source
from imaging.radiometry.writing import TOO_BRIGHT, write_reflectance
from imaging.vegetation.rasters import Raster, open_raster
from trials.errors import InputError

OVERVIEW_PX = 512
DARKEST_SCENE = 0.03
"""Even wet peat reflects more in its brightest band."""


def take_reflectance(
    path: Path, out: Path, *, full_scale: float, bands: Sequence[str] | None, progress: Progress
) -> str:
    """`full_scale` stands for a reflectance of 1, after the file's own scale. Gives the method."""
    with open_raster(path, bands) as raster:
        _check_scale(raster, full_scale)
        dataset, names = raster.dataset, tuple(raster.bands)
        values = partial(_values, raster)
        source = Source(
            names, dataset.shape, dataset.transform, dataset.crs, SEPARATE, "linear", values
        )
        none = np.zeros((len(names), len(names)))
        fit = Fit(none, np.full(len(names), 1 / full_scale), none[0], none > 0)
        method = (
            f"The orthomosaic was stated to be reflectance of {', '.join(names)}, with "
            f"{full_scale:g} for 100 %. Its calibration was not checked here."
        )
        write_reflectance(source, fit, out, method, partial(progress, "reflectance"))
    return method


def _values(raster: Raster, window: Window, cells: Shape) -> tuple[Array, Array]:
    view = raster.read(window, shape=cells)
    return np.array(list(view.bands.values())), view.inside


def _check_scale(raster: Raster, full_scale: float) -> None:
    height, width = raster.dataset.shape
    step = math.ceil(max(height, width) / OVERVIEW_PX)
    cells = math.ceil(height / step), math.ceil(width / step)
    values, valid = _values(raster, Window(0, 0, width, height), cells)
    if not valid.any():
        return
    bright = float(np.quantile(values.max(axis=0)[valid], 1 - MAX_IMPOSSIBLE))
    if not DARKEST_SCENE <= bright / full_scale <= TOO_BRIGHT:
        raise InputError(
            f"{full_scale:g} cannot stand for 100 %: the orthomosaic's bright parts have values of "
            f"about {bright:.5g}, which would be {100 * bright / full_scale:.3g} %."
        )
