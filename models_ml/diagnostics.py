"""The figures of a model's page, as plain JSON values."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from imaging.pixels import Array
from models_ml.datasets import ScoredImage
from models_ml.detection.boxes import iou
from models_ml.grades import grade_of
from models_ml.matching import (
    Matched,
    ap50,
    crops_in,
    curve,
    labelled_species,
    outcomes_of,
    paired,
)

T = TypeVar("T")
BACKGROUND = "background"
CONFIDENCES = np.arange(2, 100) / 100
WIDTHS_PX = (0, 12, 25, 50, 100, 200, 400, np.inf)
FLAT_F1 = 0.005
WORST = 12
SCATTER = 1000


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most this many, evenly spaced."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]


def figure(value: Any) -> float | None:
    return None if value is None else round(float(value), 4)


def detection_figures(matches: Sequence[Matched], threshold: float) -> dict[str, Any]:
    species = {}
    for name in labelled_species(matches):
        outcomes, labelled = outcomes_of(matches, [name])
        confidence, precision, recall = curve(outcomes, labelled)
        found = int((confidence >= threshold).sum())
        species[name] = {
            "ap50": figure(ap50(matches, [name])),
            "precision": figure(precision[found - 1]) if found else None,
            "recall": figure(recall[found - 1]) if found else 0,
            "labelled": labelled,
            "found": found,
        }
    return {"images": len(matches), "species": species}


def detection_diagnostics(
    matches: Sequence[Matched], threshold: float, dataset: Path
) -> dict[str, Any]:
    species = labelled_species(matches)
    return {
        "map50": figure(ap50(matches, species)) if species else None,
        "threshold": threshold,
        "confusion": _confusion(matches, threshold),
        "f1": {
            "confidence": CONFIDENCES.tolist(),
            "crop": f1_scores(matches, crops_in(matches)).round(4).tolist(),
            "species": {name: f1_scores(matches, [name]).round(4).tolist() for name in species},
            "best_confidence": best_confidence(matches),
        },
        "count": _count(matches, threshold),
        "recall_by_width": _recall_by_width(matches, threshold),
        "worst": _worst_images(matches, threshold, dataset),
    }


def f1_scores(matches: Sequence[Matched], species: Sequence[str]) -> Array:
    """At each of `CONFIDENCES`."""
    outcomes, labelled = outcomes_of(matches, species)
    confidence, _, recall = curve(outcomes, labelled)
    found = np.searchsorted(-confidence, -CONFIDENCES, side="right")
    return 2 * np.append(0, recall)[found] * labelled / np.maximum(found + labelled, 1)


def best_confidence(matches: Sequence[Matched]) -> float | None:
    """The middle of where the crop's F1 is highest. On a flat top, the very highest is chance."""
    scores = f1_scores(matches, crops_in(matches))
    best = CONFIDENCES[scores >= scores.max() - FLAT_F1]
    return float(best[len(best) // 2]) if scores.any() else None


def _confusion(matches: Sequence[Matched], threshold: float) -> dict[str, Any]:
    """A false detection on a missed plant is that plant, taken for another species."""
    pairs: list[tuple[str, str]] = []
    for image in matches:
        sure, missed = image.sure(threshold), ~image.found(threshold)
        label_of = image.label_of[:sure].copy()
        false = label_of < 0
        label_of[false] = paired(iou(image.boxes[:sure][false], image.labels) * missed)
        pairs += zip(np.append(image.labelled_as, BACKGROUND)[label_of], image.found_as[:sure],
                     strict=True)  # fmt: skip
        unseen = np.delete(image.labelled_as, label_of[label_of >= 0])
        pairs += [(name, BACKGROUND) for name in unseen]
    labels = [*sorted({str(name) for pair in pairs for name in pair} - {BACKGROUND}), BACKGROUND]
    counts = np.zeros((len(labels), len(labels)), int)
    for labelled, found in pairs:
        counts[labels.index(labelled), labels.index(found)] += 1
    return {"labels": labels, "counts": counts.tolist()}


def _count(matches: Sequence[Matched], threshold: float) -> dict[str, Any]:
    crops = crops_in(matches)
    labelled = np.array([np.isin(image.labelled_as, crops).sum() for image in matches])
    found = np.array([np.isin(i.found_as[: i.sure(threshold)], crops).sum() for i in matches])
    return {
        "labelled": int(labelled.sum()),
        "found": int(found.sum()),
        "error": figure(found.sum() / labelled.sum() - 1) if labelled.any() else None,
        "mae": figure(np.abs(found - labelled).mean()),
    }


def _recall_by_width(matches: Sequence[Matched], threshold: float) -> list[dict[str, Any]]:
    widths = np.concatenate([image.labels[:, 2] - image.labels[:, 0] for image in matches])
    found = np.concatenate([image.found(threshold) for image in matches])
    is_crop = np.isin(np.concatenate([image.labelled_as for image in matches]), crops_in(matches))
    return [
        {
            "from_px": least,
            "to_px": None if np.isinf(most) else most,
            "labelled": int(within.sum()),
            "recall": figure(found[within].mean()),
        }
        for least, most in pairwise(WIDTHS_PX)
        if (within := is_crop & (widths >= least) & (widths < most)).any()
    ]


def _worst_images(
    matches: Sequence[Matched], threshold: float, dataset: Path
) -> list[dict[str, Any]]:
    def mistakes(image: Matched) -> int:
        false = image.label_of[: image.sure(threshold)] < 0
        return int(false.sum() + (~image.found(threshold)).sum())

    cases = []
    for image in sorted(filter(mistakes, matches), key=mistakes, reverse=True)[:WORST]:
        boxes = image.boxes[: image.sure(threshold)].astype(float).round(1)
        right = image.label_of[: len(boxes)] >= 0
        cases.append(
            {
                "image": _within(dataset, image.path),
                "width": image.size_px[0],
                "height": image.size_px[1],
                "right": boxes[right].tolist(),
                "missed": image.labels[~image.found(threshold)].round(1).tolist(),
                "false": boxes[~right].tolist(),
            }
        )
    return cases


def damage_figures(scores: Array, estimates: Array) -> dict[str, Any]:
    error, varies, healthy = estimates - scores, np.ptp(scores) > 0, scores == 0
    figures = {
        "mae": np.abs(error).mean(),
        "rmse": np.sqrt((error**2).mean()),
        "r2": 1 - (error**2).mean() / scores.var() if varies else None,
        "slope": np.polyfit(scores, estimates, 1)[0] if varies else None,
        "within_10": (np.abs(error) <= 10).mean(),
        "within_15": (np.abs(error) <= 15).mean(),
        "undamaged_at_zero": (estimates[healthy] == 0).mean() if healthy.any() else None,
    }
    return {"images": len(scores)} | {name: figure(value) for name, value in figures.items()}


def damage_diagnostics(
    images: Sequence[ScoredImage], estimates: Array, dataset: Path
) -> dict[str, Any]:
    scores = np.array([image.damage for image in images])
    error, grades = estimates - scores, grade_of(scores)
    points = np.column_stack([scores, estimates]).round(1).tolist()
    return {
        "intercept": figure(np.polyfit(scores, estimates, 1)[1]) if np.ptp(scores) else None,
        "by_grade": [_grade(grade, error[grades == grade]) for grade in np.unique(grades)],
        "scatter": spread(points, SCATTER),
        "worst": [
            {"image": _within(dataset, images[n].path), "score": points[n][0],
             "estimate": points[n][1]}
            for n in np.argsort(-np.abs(error), kind="stable")[:WORST]
            if error[n]
        ],
    }  # fmt: skip


def _grade(grade: float, error: Array) -> dict[str, Any]:
    return {
        "grade": int(grade),
        "images": len(error),
        "mae": figure(np.abs(error).mean()),
        "bias": figure(error.mean()),
        "quartiles": np.quantile(error, (0, 0.25, 0.5, 0.75, 1)).round(1).tolist(),
    }


def _within(dataset: Path, path: Path) -> str:
    return (path.relative_to(dataset) if path.is_relative_to(dataset) else path).as_posix()
