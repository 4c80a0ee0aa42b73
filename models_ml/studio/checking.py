"""Whether an uploaded folder is a model that can score."""

import json
import re
from pathlib import Path

import numpy as np

from models_ml.cards import Card, read_card
from models_ml.datasets import texts
from models_ml.scoring import Scorer
from models_ml.training.settings import TIMM_NAME
from trials.crops import ALL_PLANTS
from trials.errors import InputError

SPECIES = re.compile(r"[\w .-]{1,100}")
MAX_HEADER_BYTES = 2**24
OUTSIDE_WEIGHTS = re.compile(rb"[\x08\x00]location")
"""The key by which an ONNX tensor names a file to read, after the last byte of its length."""


def check_model(folder: Path) -> None:
    card = read_card(folder)
    if wrong := [name for name, sound in _verdicts(card).items() if not sound]:
        raise InputError(f"card.json is not as `phytoscore train` writes it: see its {wrong[0]}.")
    if (folder / "model.safetensors").exists():
        _check_safetensors(folder / "model.safetensors")
    # OpenVINO would look for that file among the server's own, and the hash would not cover it.
    if OUTSIDE_WEIGHTS.search((folder / "model.onnx").read_bytes()):
        raise InputError("model.onnx keeps weights in another file. Export it as one file.")
    scorer, pixels = Scorer([folder]), np.zeros((64, 64, 3), np.uint8)
    try:
        if card.kind == "detector":
            scorer.detector.detect(pixels, ALL_PLANTS, 0.5)
        else:
            scorer.estimator.estimate([pixels])
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, TypeError):
        raise InputError(f"model.onnx is not the {card.kind} model that its card says.") from None


def _verdicts(card: Card) -> dict[str, bool]:
    return {
        "species": texts(card.species) and all(map(SPECIES.fullmatch, card.species)),
        "threshold": isinstance(card.threshold, int | float) and 0 <= card.threshold <= 1,
        "training": isinstance(card.training, dict),
        "metrics": isinstance(card.metrics, list) and all(type(m) is dict for m in card.metrics),
        "limits": isinstance(card.limits, dict) and all(map(texts, card.limits.values())),
        "credits": texts(card.credits),
        "backbone": isinstance(card.backbone, str) and bool(TIMM_NAME.fullmatch(card.backbone)),
        "view_px": isinstance(card.view_px, int) and 32 <= card.view_px <= 512,
        "views": isinstance(card.views, int) and 1 <= card.views <= 10,
        "text": "\\u0000" not in json.dumps(vars(card)),
    }


def _check_safetensors(path: Path) -> None:
    """Its library is in the training extra. A file opens with a length and that much JSON."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            json.loads(file.read(length if length <= MAX_HEADER_BYTES else 0))
        except (ValueError, RecursionError):
            raise InputError("model.safetensors is damaged, or is not safetensors.") from None
