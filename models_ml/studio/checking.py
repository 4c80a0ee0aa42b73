"""Whether an uploaded folder is a model that can score."""

import logging
import re
import threading
from pathlib import Path

from models_ml.cards import Card, read_card
from models_ml.datasets import storable, texts
from models_ml.studio import trying
from models_ml.training.settings import TIMM_NAME
from trials.bounded import TOO_LARGE, run_bounded
from trials.errors import InputError, TooOftenError

SPECIES = re.compile(r"[\w .-]{1,100}")
MEMORY_BYTES = 3 * 2**30
MAX_SECONDS = 60
MAX_WAIT_S = 10
_one_at_a_time = threading.Lock()


def check_model(folder: Path) -> None:
    """A graph of a few bytes can loop for ever, or ask for all memory."""
    card = checked_card(folder)
    if not _one_at_a_time.acquire(timeout=MAX_WAIT_S):
        raise TooOftenError("Another model is being checked. Try again in a minute.")
    try:
        done = run_bounded(
            trying.__name__, str(folder), memory_bytes=MEMORY_BYTES, seconds=MAX_SECONDS
        )
    finally:
        _one_at_a_time.release()
    if done.returncode == trying.REFUSED:
        raise InputError(done.stdout.decode(errors="replace"))
    if done.returncode == TOO_LARGE:
        raise InputError(
            f"model.onnx did not run within the limit of {MAX_SECONDS} s and "
            f"{MEMORY_BYTES / 2**30:g} GB of memory."
        )
    if done.returncode:
        logging.getLogger(__name__).info("An uploaded model failed: %r", done.stderr[-1000:])
        raise InputError(f"model.onnx is not the {card.kind} model that its card says.")


def checked_card(folder: Path) -> Card:
    card = read_card(folder)
    if wrong := [name for name, sound in _verdicts(card).items() if not sound]:
        raise InputError(f"card.json is not as `phytoscore train` writes it: see its {wrong[0]}.")
    return card


def _verdicts(card: Card) -> dict[str, bool]:
    return {
        "species": texts(card.species) and all(map(SPECIES.fullmatch, card.species)),
        "threshold": isinstance(card.threshold, int | float) and 0 <= card.threshold <= 1,
        "training": isinstance(card.training, dict),
        "metrics": isinstance(card.metrics, list) and all(type(m) is dict for m in card.metrics),
        "limits": isinstance(card.limits, dict) and all(map(texts, card.limits.values())),
        "credits": texts(card.credits),
        "backbone": isinstance(card.backbone, str) and bool(TIMM_NAME.fullmatch(card.backbone)),
        "view_px": isinstance(card.view_px, int),
        "views": isinstance(card.views, int),
        "text": storable(vars(card)),
    }
