"""Worked examples of the figures on a model's page."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from imaging.cameras.photos import encode_jpeg
from models_ml.datasets import BoxedImage, ScoredImage
from models_ml.diagnostics import (
    damage_diagnostics,
    damage_figures,
    detection_diagnostics,
    detection_figures,
)
from models_ml.matching import match_images
from phytoscore.commands.figures import figure_lines

A, B, C, D = [0, 0, 20, 20], [30, 0, 90, 60], [0, 70, 20, 90], [40, 70, 60, 90]
WHERE = {"dataset": "plots", "split": "val"}


def measured(folder, labels, found):
    """One image of 100 px, with the detections that a detector is made to give."""
    (folder / "x.jpg").write_bytes(encode_jpeg(np.zeros((100, 100, 3), np.uint8)))
    image = BoxedImage(
        folder / "x.jpg",
        np.reshape([box for box, _ in labels], (-1, 4)) / 100,
        tuple(name for _, name in labels),
    )
    detections = SimpleNamespace(
        boxes=np.reshape([box for box, _, _ in found], (-1, 4)),
        species=[name for _, name, _ in found],
        confidence=np.array([confidence for _, _, confidence in found]),
    )
    card = SimpleNamespace(species=["BRSNN", "weed"])
    matches = match_images(SimpleNamespace(card=card, detect=lambda *_: detections), [image])
    more = {"diagnostics": detection_diagnostics(matches, 0.5, folder)}
    return json.loads(json.dumps(WHERE | detection_figures(matches, 0.5) | more, allow_nan=False))


def test_a_hit_a_double_a_miss_and_a_weed_taken_for_the_crop(tmp_path):
    labels = [(A, "BRSNN"), (B, "BRSNN"), (C, "GERPU")]
    found = [(B, "BRSNN", 0.305), (A, "BRSNN", 0.905), (A, "BRSNN", 0.705), (C, "BRSNN", 0.605)]
    result = measured(tmp_path, labels, [*found, (D, "weed", 0.8)])
    more = result["diagnostics"]
    assert result["species"]["BRSNN"] == {
        "ap50": 0.75, "precision": 0.3333, "recall": 0.5, "labelled": 2, "found": 3
    }  # fmt: skip
    assert more["confusion"] == {
        "labels": ["BRSNN", "weed", "background"],
        "counts": [[1, 0, 1], [1, 0, 0], [1, 1, 0]],
    }
    f1 = dict(zip(more["f1"]["confidence"], more["f1"]["crop"], strict=True))
    assert [f1[c] for c in (0.2, 0.5, 0.65, 0.8, 0.95)] == [0.6667, 0.4, 0.5, 0.6667, 0]
    assert f1[more["f1"]["best_confidence"]] == 0.6667
    assert more["count"] == {"labelled": 2, "found": 3, "error": 0.5, "mae": 1}
    assert [(row["from_px"], row["recall"]) for row in more["recall_by_width"]] == [
        (12, 1),
        (50, 0),
    ]
    (worst,) = more["worst"]
    assert (worst["image"], worst["right"], worst["missed"]) == ("x.jpg", [A], [B, C])
    assert worst["false"] == [D, A, C]
    assert "3 counted for 2 labelled (+50.0%)" in "\n".join(figure_lines(result))


@pytest.mark.parametrize("labels", [[], [(A, "BRSNN")]])
@pytest.mark.parametrize("found", [[], [(B, "BRSNN", 0.9)]])
def test_bare_soil_and_a_blind_model_still_give_figures(tmp_path, labels, found):
    result = measured(tmp_path, labels, found)
    assert result["diagnostics"]["f1"]["best_confidence"] is None
    assert np.sum(result["diagnostics"]["confusion"]["counts"]) == len(labels) + len(found)
    assert figure_lines(result)[0] == "plots, val: 1 image"


def test_a_model_that_halves_every_score(tmp_path):
    scores = np.array([0, 1, 19, 21, 24, 60.0])
    images = [ScoredImage(tmp_path / f"{s:g}.jpg", s, "plot", None) for s in scores]
    figures, more = (
        damage_figures(scores, scores / 2),
        damage_diagnostics(images, scores / 2, tmp_path),
    )
    assert (figures["slope"], figures["mae"], figures["undamaged_at_zero"]) == (0.5, 10.4167, 1)
    assert (figures["within_10"], figures["within_15"], more["intercept"]) == (0.5, 0.8333, 0)
    assert [(row["grade"], row["images"], row["bias"]) for row in more["by_grade"]] == [
        (0, 1, 0), (5, 1, -0.5), (20, 2, -10), (25, 1, -12), (60, 1, -30)
    ]  # fmt: skip
    assert more["worst"][0] == {"image": "60.jpg", "score": 60, "estimate": 30}
    assert more["scatter"][2] == [19, 9.5]
    assert "60.jpg" in "\n".join(figure_lines(WHERE | figures | {"diagnostics": more}))


def test_equal_scores_have_no_slope():
    figures = damage_figures(np.full(3, 0.1), np.array([0, 1, 2.0]))
    assert (figures["r2"], figures["slope"], figures["undamaged_at_zero"]) == (None, None, None)
