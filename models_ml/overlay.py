"""A photo with its plants drawn on it."""

import cv2
import numpy as np

from imaging.pixels import Array, scaled
from models_ml.damage.estimator import DamageEstimator
from models_ml.damage.marks import mark_plants
from models_ml.scoring import ScoredPhoto

LONGEST_PX = 3000
CROP, OTHER = (255, 221, 51), (120, 200, 255)


def overlay(pixels: Array, photo: ScoredPhoto, estimator: DamageEstimator | None = None) -> Array:
    """With the estimator that scored the photo, it also shows where damage was seen."""
    scale = min(1, LONGEST_PX / max(photo.width, photo.height))
    picture = scaled(pixels, scale).copy()
    if estimator:
        boxes = [plant.box for plant in photo.plants if plant.damage is not None]
        mark_plants(picture, boxes, estimator.read_boxes(pixels, boxes), scale)
    stroke = max(1, round(max(picture.shape) / 900))
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.42 * stroke
    for plant in photo.plants:
        x0, y0, x1, y1 = (np.array(plant.box) * scale).round().astype(int).tolist()
        colour = CROP if plant.species == photo.crop else OTHER
        text = plant.species if plant.damage is None else f"{plant.damage:.0f} %"
        (width, height), _ = cv2.getTextSize(text, *font, 1)
        top = max(y0 - height - 4 * stroke, 0)
        cv2.rectangle(picture, (x0, y0), (x1, y1), colour, stroke)
        cv2.rectangle(picture, (x0, top), (x0 + width + 2, top + height + 4 * stroke), colour, -1)
        cv2.putText(
            picture, text, (x0 + 1, top + height + stroke), *font, (0, 0, 0), 1, cv2.LINE_AA
        )
    return picture
