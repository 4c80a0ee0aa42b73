"""An open orthomosaic, with all that its pots' masks depend on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from imaging.pixels import Array
from imaging.vegetation.heights import Relief, Surfaces, open_surfaces
from imaging.vegetation.labels import VISIBLE
from imaging.vegetation.masks import vegetation_mask
from imaging.vegetation.outlines import Outline
from imaging.vegetation.rasters import MAX_WINDOW_PX, Raster, open_raster
from imaging.vegetation.strokes import Lesson, Stroke, lesson_of
from imaging.vegetation.views import View


@dataclass(frozen=True)
class Masked:
    mask: Array
    relief: Relief | None
    misfit: bool = False
    """Whether the surface model shows other plants, and was therefore set aside."""


@dataclass(frozen=True)
class Bench:
    raster: Raster
    surfaces: Surfaces | None
    method: str
    strokes: Sequence[Stroke]
    lessons: Sequence[Lesson]

    def masked(self, outline: Outline, view: View) -> Masked:
        relief = self.surfaces.relief(outline, view) if self.surfaces else None
        mask = self._mask(view, relief)
        if relief and self._contradicted(view, relief, mask):
            return Masked(self._mask(view, None), None, misfit=True)
        return Masked(mask, relief)

    def _contradicted(self, view: View, relief: Relief, mask: Array) -> bool:
        if self.method == "otsu" and len(view.bands.keys() & {*VISIBLE, "nir"}) > 1:
            # Otsu's mask holds too much soil to judge by.
            return relief.contradicts(vegetation_mask(view))
        return self.method == "auto" and relief.contradicts(mask)

    def _mask(self, view: View, relief: Relief | None) -> Array:
        return vegetation_mask(
            view, self.method, relief=relief, strokes=self.strokes, lessons=self.lessons
        )


@contextmanager
def open_bench(
    raster: Path,
    dsm: Path | None,
    dtm: Path | None,
    bands: Sequence[str] | None,
    method: str,
    strokes: Sequence[Stroke],
) -> Iterator[Bench]:
    with (
        open_raster(raster, bands, placed=bool(dsm)) as opened,
        open_surfaces(opened, dsm, dtm) as surfaces,
    ):
        lessons = (_lesson(opened, stroke) for stroke in strokes if stroke.everywhere)
        yield Bench(opened, surfaces, method, strokes, [lesson for lesson in lessons if lesson])


def _lesson(raster: Raster, stroke: Stroke) -> Lesson | None:
    points = np.array(stroke.points)
    window = raster.window(np.vstack([points - stroke.radius, points + stroke.radius]), 2)
    if window is None or window.width * window.height > MAX_WINDOW_PX:
        return None
    return lesson_of(stroke, raster.read(window))
