"""From an adjusted block to its products."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rasterio.windows import Window

from imaging.photogrammetry.block import Block
from imaging.photogrammetry.products import files
from imaging.photogrammetry.products.cloud import point_cloud
from imaging.photogrammetry.products.depth import measure_layers
from imaging.photogrammetry.products.ground import Grid, lay_out, relative, scaled
from imaging.photogrammetry.products.light import findings
from imaging.photogrammetry.products.mosaic import NO_COLOUR, Mosaic, paint
from imaging.photogrammetry.products.pairs import choose_pairs
from imaging.photogrammetry.products.summary import summary
from imaging.photogrammetry.products.surface import GUESSED, INTERPOLATED, MEASURED, Surface, fuse
from imaging.photogrammetry.products.views import Views, choose_views
from imaging.pixels import Array
from imaging.progress import Progress

STAGES = ("depth", "surface", "orthomosaic")
SCRATCH_BYTES_PER_CELL = 160
MIN_MEASURED, WELL_MEASURED = 0.2, 0.8


def write_products(block: Block, out: Path, *, heights: bool, progress: Progress) -> dict[str, Any]:
    def stage(name: str, start: float = 0, end: float = 1) -> Callable[[float], None]:
        return lambda share: progress(name, start + share * (end - start))

    ground = lay_out(block)
    pairs = choose_pairs(block, ground)
    with files.staged(out, SCRATCH_BYTES_PER_CELL * math.prod(ground.grid.shape)) as folder:
        layers = measure_layers(block, ground, pairs, folder, stage("depth"))
        surface = fuse(ground, layers, folder, stage("surface"))
        del layers
        views = choose_views(block, ground, surface, folder, stage("orthomosaic", 0, 0.15))
        mosaic = paint(block, ground, surface, views, folder, stage("orthomosaic", 0.15, 0.6))
        points = _write(
            block, surface, views, mosaic, folder, heights, stage("orthomosaic", 0.6, 0.9)
        )
        shares, used = _shares(block, ground.grid, surface, views)
        light, reasons, notes = findings(block, mosaic.light, used)
        if shares["measured_share"] < MIN_MEASURED:
            reasons.append(
                f"Heights were measured on only {shares['measured_share']:.0%} of the orthomosaic. "
                "Raise the overlap, and keep the photos sharp and the scene still."
            )
        elif shares["measured_share"] < WELL_MEASURED:
            notes.append(
                f"{shares['missing_share']:.0%} of the orthomosaic has no measured height, as at "
                "its rim, on water or in moving leaves. Tall things there may be out of place."
            )
        if ground.left_out:
            notes.append(
                "Much lower ground beside the block, such as a floor, is left out to the "
                f"{', '.join(ground.left_out)}. To keep pots or a panel there, pass the camera "
                "over them."
            )
        unused = [f.name for photo, f in enumerate(block.frames) if photo not in ground.footprints]
        if unused:
            notes.append(
                "Not in the products, for looking sideways or from far from the others: "
                f"{', '.join(unused)}."
            )
        progress("orthomosaic", 1)
        return summary(
            folder,
            reasons=reasons,
            notes=notes,
            points=points if heights else None,
            surface=shares | {"pairs": len(pairs)},
            light=light | {"scale": mosaic.scale},
        )


def _write(
    block: Block,
    surface: Surface,
    views: Views,
    mosaic: Mosaic,
    folder: Path,
    heights: bool,
    done: Callable[[float], None],
) -> int:
    """Returns the number of points."""
    grid, shrink = mosaic.grid, mosaic.grid.shrink

    def raster(name: str, bands: tuple[str, ...], fine: int, **profile: Any) -> Any:
        window = Window.from_slices(*scaled(views.extent, fine))
        transform = grid.transform(block.origin, views.extent, fine)
        profile |= {"crs": block.crs, "width": window.width, "height": window.height}
        return stack.enter_context(
            files.cloud_optimized(folder / name, bands, transform, **profile)
        )

    tiles, points = list(grid.tiles(views.extent)), 0
    with ExitStack() as stack:
        bands = block.frames[0].bands
        ortho = raster(files.ORTHOMOSAIC, bands, shrink, dtype="uint16", nodata=NO_COLOUR)
        if heights:
            dsm = raster(files.DSM, (files.HEIGHT,), 1, dtype="float32", nodata=files.NO_HEIGHT)
            dsm.units = ["metre"]
            add_points = stack.enter_context(point_cloud(folder / files.POINTS, block, grid))
        for number, tile in enumerate(tiles):
            done(number / len(tiles))
            if not views.covered[tile].any():
                continue
            colours, place = mosaic.colours(tile), relative(tile, views.extent)
            window = Window.from_slices(*scaled(place, shrink))
            ortho.write(np.array(cv2.split(colours)), window=window)
            if heights:
                z, kinds = surface.heights[tile], surface.kinds[tile] * views.covered[tile]
                known = np.where(
                    kinds == GUESSED, files.NO_HEIGHT, z.astype(float) + block.origin[2]
                )
                dsm.write(known.astype(np.float32), 1, window=Window.from_slices(*place))
                keep = kinds == MEASURED
                means = cv2.resize(colours, z.shape[::-1], interpolation=cv2.INTER_AREA)
                add_points(tile, keep, z, means)
                points += int(keep.sum())
    return points


def _shares(
    block: Block, grid: Grid, surface: Surface, views: Views
) -> tuple[dict[str, float], Array]:
    """How the heights under the orthomosaic are known, and each photo's part of it."""
    kinds, photos = np.zeros(3), np.zeros(len(block.frames) + 1)
    for tile in grid.tiles():
        kinds += np.bincount(surface.kinds[tile][views.photos[tile] > 0], minlength=len(kinds))
        photos += np.bincount(views.photos[tile][views.covered[tile]], minlength=len(photos))
    total = max(kinds.sum(), 1)
    shares = {
        "measured_share": float(kinds[MEASURED] / total),
        "interpolated_share": float(kinds[INTERPOLATED] / total),
        "missing_share": float(kinds[GUESSED] / total),
        "hidden_share": float(photos[0] / max(photos.sum(), 1)),
    }
    return shares, photos[1:] / total
