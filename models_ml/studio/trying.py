"""A program that tries the weights of an uploaded model, and prints what is wrong with them."""

import json
import re
import sys
from pathlib import Path

from models_ml.cards import read_card
from trials.errors import InputError

MAX_HEADER_BYTES = 2**24
OUTSIDE_WEIGHTS = re.compile(rb"[\x08\x00]location")
"""The key by which an ONNX tensor names a file to read, after the last byte of its length."""
NO_MEMORY = re.compile("Failed to allocate|bad_alloc")
REFUSED = 4


def try_weights(folder: Path) -> None:
    if (folder / "model.safetensors").exists():
        _check_safetensors(folder / "model.safetensors")
    # OpenVINO would look for that file among the server's own, and the hash would not cover it.
    if OUTSIDE_WEIGHTS.search((folder / "model.onnx").read_bytes()):
        raise InputError("model.onnx keeps weights in another file. Export it as one file.")
    try:
        _score(folder)
    except RuntimeError as error:
        if NO_MEMORY.search(str(error)):
            raise MemoryError from None
        raise


def _check_safetensors(path: Path) -> None:
    """Its library is in the training extra. A file opens with a length and that much JSON."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            json.loads(file.read(length if length <= MAX_HEADER_BYTES else 0))
        except (ValueError, RecursionError):
            raise InputError("model.safetensors is damaged, or is not safetensors.") from None


def _score(folder: Path) -> None:
    """A small picture shows that its outputs fit, and the largest input what it will cost."""
    import numpy as np

    from models_ml.damage.estimator import BATCH, DamageEstimator
    from models_ml.detection.detector import Detector
    from models_ml.detection.tiling import TILE_PX
    from trials.crops import ALL_PLANTS

    card, pixels = read_card(folder), np.zeros((64, 64, 3), np.uint8)
    if card.kind == "detector":
        (detector := Detector(folder)).detect(pixels, ALL_PLANTS, 0.5)
        detector.network(np.zeros((1, TILE_PX, TILE_PX, 3), np.uint8))
    else:
        (estimator := DamageEstimator(folder)).estimate([pixels])
        estimator.network(np.zeros((BATCH, card.view_px, card.view_px, 3), np.uint8))


if __name__ == "__main__":
    try:
        try_weights(Path(sys.argv[1]))
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(REFUSED)
