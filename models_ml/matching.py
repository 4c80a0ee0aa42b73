"""Pair a detector's plants with the labelled ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from imaging.cameras.photos import read_photo
from imaging.pixels import Array
from models_ml.datasets import BoxedImage
from models_ml.detection.boxes import iou
from models_ml.detection.detector import FLOOR, Detector
from models_ml.plants import SAME_PLANT_IOU
from trials.crops import ALL_PLANTS, NAMES, WEED

Outcomes = list[tuple[float, bool]]
"""Each detection's confidence, and whether it was a labelled plant."""


@dataclass(frozen=True)
class Matched:
    """One image. Its detections go from the surest down."""

    path: Path
    size_px: tuple[int, int]
    labels: Array
    labelled_as: Array
    boxes: Array
    found_as: Array
    confidence: Array
    label_of: Array
    """For each detection, the row of the label of its species that it found, or -1."""

    def sure(self, threshold: float) -> int:
        return int((self.confidence >= threshold).sum())

    def found(self, threshold: float) -> Array:
        """Which labels were found."""
        return np.isin(np.arange(len(self.labels)), self.label_of[: self.sure(threshold)])


def match_images(
    detector: Detector, images: Sequence[BoxedImage], crop: str | None = None
) -> list[Matched]:
    """As in a trial, the detector is told the crop: by default the image's commonest, else the
    set's. Labels of any other species are weeds."""
    known = set(detector.card.species) - {WEED}
    known = {crop} if crop else known & NAMES.keys() or known

    def commonest(names: Sequence[str], default: str) -> str:
        counts = Counter(name for name in names if name in known)
        return counts.most_common(1)[0][0] if counts else default

    usual = commonest([name for image in images for name in image.species], crop or ALL_PLANTS)
    matches = []
    for image in images:
        pixels, grown = read_photo(image.path), commonest(image.species, usual)
        truth = np.array([grown if grown in (n, ALL_PLANTS) else WEED for n in image.species], str)
        found, labels = detector.detect(pixels, grown, FLOOR), image.boxes_px(pixels)
        order = np.argsort(-found.confidence, kind="stable")
        boxes, species = found.boxes[order], np.array(found.species, str)[order]
        label_of = paired(iou(boxes, labels) * (species[:, None] == truth))
        size_px, confidence = (pixels.shape[1], pixels.shape[0]), found.confidence[order]
        matches.append(
            Matched(image.path, size_px, labels, truth, boxes, species, confidence, label_of)
        )
    return matches


def paired(overlaps: Array) -> Array:
    """Each row in turn takes the free column that it overlaps most, or gets -1."""
    free, columns = np.ones(overlaps.shape[1]), np.full(len(overlaps), -1)
    for row, fits in enumerate(overlaps):
        if (fits * free).max(initial=0) >= SAME_PLANT_IOU:
            columns[row] = (fits * free).argmax()
            free[columns[row]] = 0
    return columns


def labelled_species(matches: Sequence[Matched]) -> list[str]:
    return sorted({str(name) for image in matches for name in image.labelled_as})


def crops_in(matches: Sequence[Matched]) -> list[str]:
    """The species that a trial would count. Weeds stand in where nothing else is labelled."""
    return [name for name in labelled_species(matches) if name != WEED] or [WEED]


def outcomes_of(matches: Sequence[Matched], species: Sequence[str]) -> tuple[Outcomes, int]:
    """Pooled over these species, with the number of their labels."""
    outcomes = [
        (float(confidence), bool(label >= 0))
        for image in matches
        for name, confidence, label in zip(
            image.found_as, image.confidence, image.label_of, strict=True
        )
        if name in species
    ]
    return outcomes, sum(int(np.isin(image.labelled_as, species).sum()) for image in matches)


def curve(outcomes: Outcomes, labelled: int) -> tuple[Array, Array, Array]:
    """Confidence, precision and recall, from the surest detection down."""
    confidence, hits = np.array(sorted(outcomes, key=lambda o: -o[0]), float).reshape(-1, 2).T
    right = hits.cumsum()
    return confidence, right / np.arange(1, len(hits) + 1), right / max(labelled, 1)


def average_precision(precision: Array, recall: Array) -> float:
    """The area under the precision envelope, as in PASCAL VOC since 2010."""
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float((np.diff(recall, prepend=0) * envelope).sum())


def ap50(matches: Sequence[Matched], species: Sequence[str]) -> float:
    """The mean over these species."""
    each = [average_precision(*curve(*outcomes_of(matches, [name]))[1:]) for name in species]
    return float(np.mean(each)) if each else 0.0
