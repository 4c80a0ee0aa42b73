"""What a frozen, pretrained backbone sees in a pot's picture."""

from collections.abc import Sequence

import numpy as np

from imaging.pixels import Array, scaled
from imaging.progress import Progress
from models_ml.cards import SHIPPED, weights_hash
from models_ml.phygen.formula import Floats
from models_ml.phygen.rows import Pictures, Row
from models_ml.runtime import openvino_core
from models_ml.training.augment import recoloured

FOLDER = SHIPPED / "pots"
VIEW_PX = 384
FEATURES = 384
PLAIN_VIEWS = 4
RECOLOURING = 0.15
"""Mild, since colour is itself a symptom."""


def backbone_hash() -> str:
    return weights_hash(FOLDER)


def features_of(
    rows: Sequence[Row], pictures: Pictures, progress: Progress, seed: int | None = None
) -> Floats:
    """By row, view and feature. The plain views are the picture's four flips.

    With a seed, four more follow for training: turned by a quarter, and recoloured.
    """
    core = openvino_core()
    # In float32, a frozen model gives the same scores on every processor.
    options = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    network = core.compile_model(str(FOLDER / "model.onnx"), "CPU", options)
    rng, found = np.random.default_rng(seed), []
    for done, row in enumerate(rows):
        progress("pictures", done / len(rows))
        picture = pictures(row)
        picture = scaled(picture, VIEW_PX / max(picture.shape[:2]))
        batches = [_flips(picture)]
        if seed is not None:
            batches.append(
                [recoloured(view, rng, RECOLOURING) for view in _flips(np.rot90(picture))]
            )
        found.append(np.concatenate([network(np.stack(views))[0] for views in batches]))
    return np.array(found, float)


def _flips(picture: Array) -> list[Array]:
    return [np.ascontiguousarray(picture[::y, ::x]) for y in (1, -1) for x in (1, -1)]
