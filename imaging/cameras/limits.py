"""What counts as a photo or a TIFF. Kept apart from the decoders, which are slow to import."""

from pathlib import Path

MAX_PIXELS = 120_000_000
MAX_SIDE_PX = 65_500
"""The most that libjpeg writes."""
MAX_BYTES = 200 * 2**20
SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".tif", ".tiff", ".webp")


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
