"""Which plants look like the few whose species a person has corrected."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances

from imaging.pixels import Array
from models_ml.teaching.descriptor import SHAPE_FEATURES

COLOUR_WEIGHTS = (0.6, 2.0, 1.4)
MARK_WEIGHT = 5
LANDMARKS = 200
SPLITTING_ROUNDS = 6
ROUNDS = 2
KEEP_ODDS = 2
"""How much surer a change must be than leaving things. The most eaten plants look the least like
the crop, and losing them would flatter a treatment."""


def crop_chances(features: Array, is_crop: Array, marked: Array) -> Array:
    """Each plant's chance of being the crop. `is_crop` is sure only where `marked`."""
    looks = features * np.append(np.ones(SHAPE_FEATURES), COLOUR_WEIGHTS)
    chances = is_crop.astype(float)
    for called in (True, False):
        doubted, unlike = (is_crop == called) & ~marked, marked & (is_crop != called)
        if doubted.any() and unlike.any():
            among = doubted | marked
            strays = _stray_chances(looks[among], unlike[among], marked[among])[doubted[among]]
            chances[doubted] = 1 - strays if called else strays
    return chances


def _stray_chances(looks: Array, unlike: Array, marked: Array) -> Array:
    """The unmarked plants were all called one thing, which those marked `unlike` are not.

    Ten marks are too few to draw a border, so they only start two groups, and the border is then
    drawn between all of the plants.
    """
    theirs, stray = looks[unlike].mean(axis=0), unlike
    for _ in range(SPLITTING_ROUNDS):
        centres = np.array([theirs, looks[~stray].mean(axis=0)])
        nearest = euclidean_distances(looks, centres, squared=True).argmin(axis=1)
        stray = np.where(marked, unlike, nearest == 0)
        if stray.all():
            return np.ones(len(looks))
    # Nearness to each mark lets further marks bend the border around further species.
    nearness = np.exp(-2 * euclidean_distances(looks, looks[marked][-LANDMARKS:], squared=True))
    inputs, weights = np.hstack([looks, nearness]), np.where(marked, MARK_WEIGHT, 1)
    for _ in range(ROUNDS):
        border = LogisticRegression(C=1, max_iter=300).fit(inputs, stray, weights)
        odds = np.exp(border.decision_function(inputs).clip(-30, 30))
        stray = np.where(marked, unlike, odds > 1)
        if stray.all():
            break
    return odds / (odds + KEEP_ODDS)
