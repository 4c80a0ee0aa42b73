"""Put an export's boxes on the upright photo."""

from dataclasses import replace

from models_ml.exchange.records import LabelledImage, Shape, Size
from trials.errors import InputError

SAME_SHAPE = 0.01
SCALED = "Images annotated at another size, whose boxes were scaled"
TURNED = "Images annotated as stored and not as EXIF turns them, whose boxes were turned"


def same_shape(first: Size | None, second: Size) -> bool:
    """Whether one may be a smaller copy of the other."""
    return not first or abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= SAME_SHAPE


def fitted(image: LabelledImage, size: Size, orientation: int) -> tuple[LabelledImage, str]:
    """The image at the photo's upright `size`, and what had to be done to its boxes."""
    if image.size is None or same_shape(image.size, size):
        return replace(image, size=size), "" if image.size in (None, size) else SCALED
    if orientation >= 5 and same_shape(image.size[::-1], size):
        shapes = tuple(_turned(shape, orientation) for shape in image.shapes)
        return replace(image, size=size, shapes=shapes), TURNED
    raise InputError(
        f"{image.path} was annotated at {image.size[0]} × {image.size[1]} px, "
        f"but the photo is {size[0]} × {size[1]} px."
    )


def _turned(shape: Shape, orientation: int) -> Shape:
    y0, x0, y1, x1 = shape.box
    if orientation in (6, 7):
        x0, x1 = 1 - x1, 1 - x0
    if orientation in (7, 8):
        y0, y1 = 1 - y1, 1 - y0
    return replace(shape, box=(x0, y0, x1, y1))
