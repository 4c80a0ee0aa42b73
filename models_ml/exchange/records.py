"""What every format is read into, and written from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

DAMAGE = "damage"
FORMATS = {"cvat": "CVAT XML", "coco": "COCO", "yolo": "YOLO", "label-studio": "Label Studio JSON"}
WRITTEN = ("cvat", "coco", "yolo")
DATASETS = ("detector", "damage")
# These would break a line of a message, or XML.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")

Size = tuple[int, int]
Files = Iterator[tuple[str, bytes]]
"""Paths in an export, with their content."""


@dataclass(frozen=True)
class Shape:
    label: str
    box: tuple[float, ...]
    """x0, y0, x1, y1 as shares of the image's width and height."""
    damage: float | None = None

    def box_px(self, size: Size) -> tuple[float, ...]:
        return tuple(round(share * side, 2) for share, side in zip(self.box, size * 2, strict=True))

    @classmethod
    def of(cls, label: str, box_px: Sequence[float], size: Size, damage: float | None) -> "Shape":
        return cls(
            label, tuple(px / side for px, side in zip(box_px, size * 2, strict=True)), damage
        )


@dataclass(frozen=True)
class LabelledImage:
    name: str
    size: Size | None
    """None where the format does not say."""
    shapes: tuple[Shape, ...] = ()
    subset: str = ""
    group: str = ""
    """Images of one group, such as a plot, stay in one split."""

    @property
    def path(self) -> str:
        """Subsets may repeat a name."""
        return f"{self.subset}/{self.name}" if self.subset else self.name


@dataclass(frozen=True)
class Reading:
    format: str
    images: tuple[LabelledImage, ...]
    labels: tuple[str, ...]
    """Those that the file declares, in its order, then any others that it uses."""
    attributes: tuple[str, ...]
    notes: tuple[str, ...]
    """All that was changed or left out."""
