"""Exports of annotation programs, made for tests."""

import io
import json
import zipfile

import numpy as np
from PIL import Image

from models_ml.exchange.bundle import Bundle
from models_ml.exchange.reading import read_export
from tests.pictures import saved_as

SIZE, SPOT = (120, 80), (16, 8, 48, 32)
# What a camera does to the upright picture, for each EXIF orientation to undo.
STORED = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def spotted(orientation=1, format="JPEG", caption=""):
    """A photo that, upright, is dark but for a red `SPOT`. Also its pixels as stored."""
    pixels = np.full((*SIZE[::-1], 3), 20, np.uint8)
    pixels[SPOT[1] : SPOT[3], SPOT[0] : SPOT[2], 0] = 250
    stored, exif = STORED[orientation](pixels).copy(), Image.Exif()
    exif[0x0112], exif[0x010E] = orientation, caption
    return saved_as(stored, format, exif=exif.tobytes()), stored


def spot_in(pixels):
    rows, columns = np.nonzero(np.asarray(pixels)[..., 0] > 135)
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in dict(files).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def bundle(files):
    return Bundle.of_file("export.zip", io.BytesIO(zipped(files)))


def read(files, **options):
    return read_export(bundle(files), **options)


def box(corners=SPOT, label="BRSNN", damage=None, more=""):
    x0, y0, x1, y1 = corners
    inside = "" if damage is None else f'<attribute name="damage">{damage}</attribute>'
    return f'<box label="{label}" xtl="{x0}" ytl="{y0}" xbr="{x1}" ybr="{y1}" {more}>{inside}</box>'


def cvat(images, size=SIZE):
    """`images` has each one's shapes, by name."""
    frame = f'width="{size[0]}" height="{size[1]}"'
    inside = "".join(f'<image name="{n}" {frame}>{shapes}</image>' for n, shapes in images.items())
    return f"<annotations>{inside}</annotations>"


def coco(*annotations):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "a.jpg", "width": SIZE[0], "height": SIZE[1]}],
            "categories": [{"id": 3, "name": "rape"}],
            "annotations": [{"image_id": 7, "category_id": 3} | each for each in annotations],
        }
    )


def result(kind, region="r", name="label", **value):
    size = {"original_width": SIZE[0], "original_height": SIZE[1]}
    return {"id": region, "type": kind, "from_name": name, "to_name": "i", "value": value, **size}


def label_studio(*results, image="a.jpg"):
    return json.dumps([{"data": {"image": image}, "annotations": [{"result": results}]}])
