"""Two photos in, and a verified alignment out, or none."""

import numpy as np

from models_ml.tracking.geometry import Alignment, Basis
from models_ml.tracking.ground import borne_out, ground_guess
from models_ml.tracking.pattern import Candidate, candidates
from models_ml.tracking.scene import Scene

MIN_PAIRS, MIN_LEAD, LEAD_SHARE = 8, 25.0, 0.3


def align(before: Scene, after: Scene) -> Alignment | None:
    """Either the soil bears the match out, or the plants leave no doubt of it."""
    found = candidates(before, after)
    for candidate in found:
        if alignment := borne_out(before, after, candidate.homography):
            return alignment
    guess = ground_guess(before, after)
    if guess is not None and (alignment := borne_out(before, after, guess)):
        return alignment
    if not _decisive(found):
        return None
    best = found[0]
    return Alignment(best.homography, Basis.PLANTS, best.plants, np.zeros_like(best.plants))


def _decisive(found: list[Candidate]) -> bool:
    """Drilled rows fit each other in many ways. The runner-up shows what chance gives here."""
    if len(found) < 2 or len(found[0].plants) < MIN_PAIRS:
        return False
    best, rival = found[0].evidence, max(found[1].evidence, 0)
    return best - rival > max(MIN_LEAD, LEAD_SHARE * best)
