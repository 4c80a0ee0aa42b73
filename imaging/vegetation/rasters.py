"""GeoTIFFs, read one pot at a time so that memory does not grow with the bench."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader
from rasterio.windows import Window

from imaging.photogrammetry.crs import crs_name, moved
from imaging.photogrammetry.products import files, placing
from imaging.photogrammetry.products.checks import check_stored, readable
from imaging.pixels import Array
from imaging.vegetation.outlines import Outline
from imaging.vegetation.views import RGB, SKIP, View, band_names, to_pixels, within
from trials.errors import InputError
from trials.wording import listed

MAX_WINDOW_PX = 25_000_000


@dataclass(frozen=True)
class Raster:
    dataset: DatasetReader
    role: str
    bands: dict[str, int]

    @property
    def crs(self) -> CRS | None:
        """None for local coordinates."""
        crs = self.dataset.crs
        return crs if crs and (crs.is_projected or crs.is_geographic) else None

    @property
    def is_placed(self) -> bool:
        return not self.dataset.transform.is_identity

    @property
    def corners(self) -> Array:
        width, height = self.dataset.width, self.dataset.height
        pixels = (0, 0), (width, 0), (width, height), (0, height)
        return np.array([self.dataset.transform @ pixel for pixel in pixels])

    @cached_property
    def pixel_m(self) -> float:
        """With no georeference it is taken, like a photo, as 1 m on its longer side."""
        if not self.is_placed:
            return 1 / max(self.dataset.shape)
        place = placing.placement(self.dataset)
        return abs(placing.north_up(place, placing.metric_crs(place)).transform.determinant) ** 0.5

    @property
    def white(self) -> float:
        kind, band = np.dtype(self.dataset.dtypes[0]), next(iter(self.bands.values()))
        measured = kind.kind == "f" or self.dataset.scales[band - 1] != 1
        return 1 if measured else np.iinfo(kind).max

    def own(self, xy: Array, crs: CRS | None) -> Array:
        """Points in this raster's coordinates. Local ones are taken to be so already."""
        return moved(xy, crs, self.crs) if crs and self.crs and crs != self.crs else xy

    def window(self, xy: Array, margin_px: int = 0) -> Window | None:
        """The part of the raster that holds these points, or None if they are off it."""
        pixels = to_pixels(xy, self.dataset.transform)
        size = self.dataset.width, self.dataset.height
        left, top = np.clip(np.floor(pixels.min(axis=0)) - margin_px, 0, size).astype(int).tolist()
        right, bottom = np.clip(np.ceil(pixels.max(axis=0)) + margin_px, 0, size).tolist()
        width, height = int(right) - left, int(bottom) - top
        return Window(left, top, width, height) if width > 0 and height > 0 else None

    def view(self, outline: Outline, margin_px: int = 0) -> View | None:
        window = self.window(outline.xy, margin_px)
        if window is None:
            return None
        if window.width * window.height > MAX_WINDOW_PX:
            raise InputError(
                f"The outline of {outline.name} spans over {MAX_WINDOW_PX // 10**6} megapixels of "
                f"the {self.role}. Divide it, or use a coarser {self.role}."
            )
        return self.read(window, outline.xy)

    def read(
        self, window: Window, xy: Array | None = None, *, shape: tuple[int, int] | None = None
    ) -> View:
        shape = shape or (window.height, window.width)
        indexes = list(self.bands.values())
        how = {"window": window, "resampling": Resampling.average}
        with readable(self.role):
            values = self.dataset.read(
                indexes, out_shape=(len(indexes), *shape), out_dtype="float32", **how
            )
            valid = self.dataset.dataset_mask(window=window, out_shape=shape) > 0
        valid &= np.isfinite(values).all(axis=0)
        for band, index in zip(values, indexes, strict=True):
            band *= self.dataset.scales[index - 1]
            band += self.dataset.offsets[index - 1]
        if not valid.all():
            values[:, ~valid] = 0
        step = Affine.scale(window.width / shape[1], window.height / shape[0])
        transform = self.dataset.transform @ Affine.translation(*window.flatten()[:2]) @ step
        if xy is not None:
            valid &= within(xy, transform, shape)
        pixel_mm2 = (1000 * self.pixel_m) ** 2 * step.determinant
        bands = dict(zip(self.bands, values, strict=True))
        return View(bands, valid, transform, pixel_mm2, self.white)

    @property
    def extent(self) -> str:
        local = "local metres" if self.is_placed else "pixels, having no georeference"
        return f"{span(self.corners)} in {crs_name(self.crs)[:40] if self.crs else local}"


@contextmanager
def open_raster(
    path: Path,
    bands: Sequence[str] | None = None,
    *,
    role: str = "orthomosaic",
    placed: bool = True,
) -> Iterator[Raster]:
    """`bands` names the channels in order, for a file that does not name them itself."""
    with ExitStack() as stack:
        with readable(role), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            dataset = stack.enter_context(files.opened(path))
            check_stored(dataset, role)
            raster = Raster(dataset, role, _bands(dataset, bands))
            if placed and not raster.is_placed:
                raise InputError(f"The {role} is a TIFF with no georeference. Export a GeoTIFF.")
            if not raster.pixel_m > 0:
                raise InputError(f"The {role}'s pixels have no size. Export it again.")
        yield raster


def check_on_raster(raster: Path, outlines: Sequence[Outline]) -> None:
    with open_raster(raster) as opened:
        require_on(opened, outlines)


def require_on(raster: Raster, outlines: Sequence[Outline]) -> None:
    off = [outline for outline in outlines if raster.window(outline.xy) is None]
    if not off:
        return
    which = f"The outlines of {listed([outline.name for outline in off], 5)} are"
    if len(off) == 1:
        which = f"The outline of {off[0].name} is"
    hint = " Check that both are in one coordinate system." if len(off) == len(outlines) else ""
    raise InputError(
        f"{which} off the {raster.role}, at {span(np.vstack([outline.xy for outline in off]))}. "
        f"The {raster.role} covers {raster.extent}.{hint}"
    )


def span(xy: Array) -> str:
    digits = 2 if np.ptp(xy, axis=0).max() > 0.05 else 6
    axes = zip("xy", xy.min(axis=0), xy.max(axis=0), strict=True)
    return ", ".join(f"{axis} {low:.{digits}f} to {high:.{digits}f}" for axis, low, high in axes)


def _bands(dataset: DatasetReader, given: Sequence[str] | None) -> dict[str, int]:
    names = []
    for description, colour in zip(dataset.descriptions, dataset.colorinterp, strict=True):
        name = description or ("" if colour.name in ("gray", "undefined") else colour.name)
        name = re.sub(r"\W+", "_", name.lower()).strip("_")[:40]
        names.append(re.sub(r"^near_?(ir|infra_?red)$", "nir", name).replace("rededge", "red_edge"))
    indexes = [index for index, name in enumerate(names, 1) if name != "alpha" or index == 1]
    if given:
        indexes = list(dataset.indexes) if len(given) == dataset.count else indexes
        names = band_names(given, len(indexes))
    elif len(indexes) == 3 and dataset.dtypes[0] == "uint8" and not any(names[:3]):
        names = list(RGB)
    else:
        names = [names[index - 1] for index in indexes]
        names = [
            name if name and names.count(name) == 1 else f"band_{index}"
            for index, name in zip(indexes, names, strict=True)
        ]
    return {name: index for name, index in zip(names, indexes, strict=True) if name != SKIP}
