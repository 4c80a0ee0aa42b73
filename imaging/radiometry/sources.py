"""An orthomosaic or one photo, read in windows as values proportional to light."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import rasterio
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from imaging.cameras.limits import is_tiff
from imaging.cameras.tones import SATURATED, Curve, to_linear
from imaging.pixels import Array, resized
from imaging.radiometry.patches import Ring
from imaging.radiometry.photos import linear_photo
from imaging.radiometry.profiles import SEPARATE, Profile, default_profile
from imaging.radiometry.vignetting import Vignetting
from imaging.vegetation.rasters import Raster, open_raster
from imaging.vegetation.views import SKIP, band_names, to_pixels
from trials.errors import InputError

CALIBRATED = "PHYTOSCORE_CALIBRATION"
NEARLY_FULL = 0.98
"""A JPEG's ringing lowers some saturated pixels by a count or two."""
COUNTS = "uint8", "uint16"
Shape = tuple[int, int]


@dataclass(frozen=True)
class Piece:
    light: Array
    """By band, row and column. 1 is saturation, if the file holds counts."""
    valid: Array
    saturated: Array


@dataclass(frozen=True)
class Source:
    bands: tuple[str, ...]
    shape: Shape
    transform: Affine
    crs: CRS | None
    profile: Profile
    curve: Curve
    values: Callable[[Window, Shape], tuple[Array, Array]]
    """A window's linear values and their validity, in so many rows and columns."""
    calibrated: bool = False
    vignetting: Vignetting | None = None
    corrected_by: Literal["flat photo", "profile", "none"] = "none"
    notes: tuple[str, ...] = ()

    def pixels(self, outline: Ring) -> Array:
        return to_pixels(np.array(outline, float), self.transform)

    def read(self, window: Window, step: int = 1) -> Piece:
        cells = math.ceil(window.height / step), math.ceil(window.width / step)
        values, valid = self.values(window, cells)
        if values.dtype == np.uint16:
            light = values * np.float32(1 / SATURATED)
            saturated = values.max(axis=0) >= round(NEARLY_FULL * SATURATED)
        else:
            light, saturated = values.astype(np.float32, copy=False), np.zeros(cells, bool)
            valid &= (np.abs(light) < 1e12).all(axis=0)
        if not valid.all():
            np.copyto(light, 0, where=~valid)
        if self.vignetting:
            light /= self.vignetting.light(window, cells)
        return Piece(light, valid, saturated)


def covering(pixels: Array, shape: Shape) -> Window:
    """The part of an image that holds these points, and at least one pixel."""
    size = np.array(shape[::-1])
    low = np.floor(pixels.min(axis=0)).clip(0, size - 1)
    high = np.ceil(pixels.max(axis=0)).clip(low + 1, size)
    return Window(*low.astype(int).tolist(), *(high - low).astype(int).tolist())


@contextmanager
def open_source(
    path: Path, profile: Profile | None = None, flat: Path | None = None
) -> Iterator[Source]:
    if is_tiff(path):
        bands = profile.bands if profile else None
        with (
            rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"),
            open_raster(path, bands, role="image", placed=False) as raster,
        ):
            dataset = raster.dataset
            named = any(dataset.descriptions)
            if raster.is_placed or named or dataset.count != 3 or dataset.dtypes[0] not in COUNTS:
                if flat:
                    raise InputError("A flat photo corrects a single photo, not an orthomosaic.")
                yield _mosaic(raster, profile)
                return
    yield _photo(path, profile, flat)


def _mosaic(raster: Raster, profile: Profile | None) -> Source:
    dataset, bands = raster.dataset, tuple(raster.bands)
    counts = dataset.dtypes[0] in COUNTS and set(dataset.scales) == {1}
    # Other numbers have been through a program's own calibration, which will have unmixed them.
    profile = _fitting(profile or (default_profile(bands) if counts else SEPARATE), bands)
    curve: Curve = profile.curve or "linear"
    notes = []
    if dataset.dtypes[0] == "uint8" and not profile.curve:
        curve = "gamma 2.2" if "nir" in bands else "srgb"
        notes.append(
            f"The orthomosaic has 8 bits, so its curve was taken to be {curve}. Any vignetting "
            "and colour balancing in it remain."
        )
    if curve != "linear" and not counts:
        raise InputError(f"Only counts of 8 or 16 bits can have the profile's curve, {curve}.")
    values = partial(_mosaic_values, raster, curve)
    source = Source(bands, dataset.shape, dataset.transform, dataset.crs, profile, curve, values)
    return replace(source, calibrated=CALIBRATED in dataset.tags(), notes=tuple(notes))


def _mosaic_values(
    raster: Raster, curve: Curve, window: Window, cells: Shape
) -> tuple[Array, Array]:
    dataset, indexes = raster.dataset, list(raster.bands.values())
    flags = dataset.mask_flag_enums[0]
    try:
        values = dataset.read(indexes, window=window, out_shape=(len(indexes), *cells))
        if MaskFlags.nodata in flags:
            # The same as `dataset_mask` gives, without reading every band again.
            valid = (values != values.dtype.type(dataset.nodata)).any(axis=0)
        elif MaskFlags.alpha in flags and dataset.count in indexes:
            # GDAL takes a fourth 8-bit band for alpha, even one named as near infrared.
            valid = values.any(axis=0)
        else:
            valid = dataset.dataset_mask(window=window, out_shape=cells) > 0
    except RasterioError as error:
        raise InputError("The image is cut short or damaged. Copy it again.") from error
    if values.dtype.name in COUNTS:
        values = to_linear(values.reshape(-1, cells[1]), curve).reshape(values.shape)
    return values, valid


def _photo(path: Path, profile: Profile | None, flat: Path | None) -> Source:
    frame, pixels = linear_photo(path, profile.curve if profile else None)
    channels = band_names(profile.bands, 3) if profile and profile.bands else frame.bands
    bands = tuple(band for band in channels if band != SKIP)
    profile = _fitting(profile or default_profile(bands), bands)
    kept, shape = [channels.index(band) for band in bands], (pixels.shape[0], pixels.shape[1])
    values = partial(_photo_values, pixels, kept)
    source = Source(bands, shape, Affine.identity(), None, profile, frame.curve, values)
    if flat:
        sheet = linear_photo(flat, profile.curve)[1]
        if sheet.shape != pixels.shape:
            raise InputError(f"The flat photo {flat.name} is not the size of {path.name}.")
        vignetting = Vignetting.of_flat(sheet[..., kept], flat.name)
        return replace(source, vignetting=vignetting, corrected_by="flat photo")
    if profile.corner_brightness:
        vignetting = Vignetting.radial(profile.corner_brightness, shape)
        return replace(source, vignetting=vignetting, corrected_by="profile")
    note = (
        "Vignetting was not corrected, so values hold only near the panel. Give a flat photo, or "
        "corner_brightness in the camera profile."
    )
    return replace(source, notes=(note,))


def _photo_values(
    pixels: Array, kept: list[int], window: Window, cells: Shape
) -> tuple[Array, Array]:
    channels = cv2.split(resized(pixels[window.toslices()], *cells[::-1]))
    return np.array([channels[channel] for channel in kept]), np.ones(cells, bool)


def _fitting(profile: Profile, bands: Sequence[str]) -> Profile:
    """A misspelt band would silently go unmixed."""
    for band, shares in profile.cross_talk.items():
        if absent := [name for name in (band, *shares) if name not in bands]:
            raise InputError(
                f"The camera profile unmixes “{absent[0]}”, but the image's bands are "
                f"{', '.join(bands)}."
            )
    return profile
