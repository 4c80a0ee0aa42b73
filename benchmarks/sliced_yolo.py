"""YOLO11n on SAHI's slices of 640 px, untrained. It only detects: no damage is scored."""

import models_ml.training  # noqa: F401, I001  (keeps ultralytics offline)
from pathlib import Path

from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction

SLICE = 640


class SlicedYolo:
    def __init__(self) -> None:
        self.model = AutoDetectionModel.from_pretrained(
            "ultralytics", model_path="yolo11n.yaml", device="cpu"
        )

    def detect(self, path: Path) -> None:
        get_sliced_prediction(str(path), self.model, SLICE, SLICE, verbose=0)
