"""The mask of a whole image, as a file."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from rasterio.io import MemoryFile
from rasterio.windows import Window, subdivide

from imaging.cameras.frames import read_frame
from imaging.cameras.limits import MAX_PIXELS, is_tiff
from imaging.cameras.photos import read_photo
from imaging.pixels import Array, resized
from imaging.progress import Progress, silent
from imaging.vegetation.masks import vegetation_mask
from imaging.vegetation.rasters import Raster, open_raster
from imaging.vegetation.views import PHOTO_PX, photo_view
from trials.errors import InputError

TIFF = (".tif", ".tiff")
FORMATS = (".png", *TIFF)
RIM_PX = 32
PLANT = 255


def write_mask(
    image: Path,
    out: Path,
    *,
    bands: Sequence[str] | None = None,
    method: str = "auto",
    progress: Progress = silent,
) -> float:
    """255 on plants and 0 elsewhere. Returns the plants' share of the image, in per cent."""
    if out.suffix.lower() not in FORMATS:
        raise InputError("A mask is written as .png or .tif, which lose nothing.")
    if out.exists() and out.samefile(image):
        raise InputError("The mask would replace the image. Give --out another name.")
    if is_raster(image):
        with open_raster(image, bands, role="image", placed=False) as raster:
            data, cover = _of_raster(raster, out, method, progress)
    else:
        pixels = read_photo(image)
        small = vegetation_mask(photo_view(pixels, bands=bands or read_frame(image).bands), method)
        mask = resized(small * np.uint8(PLANT), *pixels.shape[1::-1]) > PLANT // 2
        data, cover = _encoded(mask, out), float(mask.mean())
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(data)
    return 100 * cover


def is_raster(path: Path) -> bool:
    """Whether it is a TIFF that is more than a photo: on a map, deep, or with other bands."""
    if not is_tiff(path):
        return False
    with open_raster(path, role="image", placed=False) as raster:
        return (
            raster.is_placed or raster.white != 255 or [*raster.bands] != ["red", "green", "blue"]
        )


def _of_raster(raster: Raster, out: Path, method: str, progress: Progress) -> tuple[bytes, float]:
    height, width = raster.dataset.shape
    plants = seen = 0
    place = {"crs": raster.dataset.crs, "transform": raster.dataset.transform}
    mapped = out.suffix.lower() in TIFF and raster.is_placed
    if not mapped and width * height > MAX_PIXELS:
        raise InputError("The image is too large for such a file. Write the mask as a GeoTIFF.")
    with MemoryFile() as file:
        layout = {"tiled": True, "compress": "deflate", "dtype": "uint8", "count": 1}
        with file.open(driver="GTiff", width=width, height=height, **layout, **place) as written:
            for window, mask, valid in _tiles(raster, method, progress):
                written.write(mask * np.uint8(PLANT), 1, window=window)
                plants, seen = plants + int(mask.sum()), seen + int(valid.sum())
        if mapped:
            return file.read(), plants / max(seen, 1)
        with file.open() as written:
            return _encoded(written.read(1) > 0, out), plants / max(seen, 1)


def _tiles(
    raster: Raster, method: str, progress: Progress
) -> Iterator[tuple[Window, Array, Array]]:
    """Equal in size, so that none is a sliver with too little soil to judge by."""
    height, width = raster.dataset.shape
    sides = (-(-side // -(-side // PHOTO_PX)) for side in (height, width))
    whole = Window(0, 0, width, height)
    tiles = subdivide(whole, *sides)
    for number, tile in enumerate(tiles):
        progress("masking", number / len(tiles))
        x, y, columns, rows = tile.flatten()
        wider = Window(x - RIM_PX, y - RIM_PX, columns + 2 * RIM_PX, rows + 2 * RIM_PX)
        wider = wider.intersection(whole)
        view = raster.read(wider)
        own = Window(x - wider.col_off, y - wider.row_off, columns, rows).toslices()
        yield tile, vegetation_mask(view, method)[own], view.inside[own]


def _encoded(mask: Array, out: Path) -> bytes:
    file, picture = io.BytesIO(), Image.fromarray(mask * np.uint8(PLANT))
    picture.save(file, "TIFF" if out.suffix.lower() in TIFF else "PNG", compression="tiff_deflate")
    return file.getvalue()
