import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models_ml.detection.detector import crop_classes
from models_ml.detection.tiling import TILE_PX, merged, tiles
from models_ml.matching import average_precision, curve

SIDES = st.integers(200, 9000)


@given(SIDES, SIDES, st.floats(0, 1), st.floats(0, 1))
def test_every_plant_is_whole_in_each_tile_that_answers_for_it(width, height, x, y):
    corner = np.array([x * (width - 200), y * (height - 200)])
    box = np.r_[corner, corner + 200]
    owners = [tile for tile in tiles(width, height) if tile.owns(box[None])[0]]
    assert owners
    for tile in owners:
        assert (box[:2] >= tile.window[:2]).all()
        assert (box[2:] <= tile.window[2:]).all()
        assert max(np.subtract(tile.window[2:], tile.window[:2])) <= TILE_PX


@given(st.integers(0, 1000))
def test_many_views_of_each_plant_become_one_box(seed):
    rng = np.random.default_rng(seed)
    corners = np.array([(x, y) for x in range(0, 600, 60) for y in range(0, 300, 60)], float)
    views = np.repeat(np.hstack([corners, corners + 50]), 5, axis=0) + rng.normal(0, 1, (250, 4))
    boxes, _ = merged(views, rng.uniform(0.1, 0.9, (250, 2)), np.zeros(250))
    assert len(boxes) == 50


def test_a_leaf_inside_a_surer_plant_loses_confidence():
    boxes = np.array([[0, 0, 50, 50], [0, 0, 50, 20], [60, 0, 110, 20]], float)
    _, scores = merged(boxes, np.array([[0.9], [0.6], [0.5]]), np.zeros(3))
    assert scores.ravel() == pytest.approx([0.9, 0.24, 0.5])


def test_a_box_across_a_surer_plant_loses_confidence_and_a_touching_one_does_not():
    boxes = np.array([[0, 0, 32, 34], [12, 2, 52, 34], [0, 26, 32, 60]], float)
    _, scores = merged(boxes, np.array([[0.9], [0.4], [0.4]]), np.zeros(3))
    assert scores.ravel() == pytest.approx([0.9, 0.16, 0.4])


def test_a_look_alike_crop_counts_as_the_trials_own_but_a_grass_does_not():
    classes = ["ARHHY", "BRSNN", "GLXMA", "ZEAMX", "weed"]
    assert crop_classes(classes, "BRSNN").tolist() == [True, True, True, False, False]
    assert crop_classes(classes, "ZEAMX").tolist() == [False, False, False, True, False]
    assert crop_classes(classes, "plant").all()
    assert crop_classes(["BEAVA", "CHEAL", "WEEDS"], "BEAVA").tolist() == [True, False, False]


def test_average_precision_of_a_worked_example():
    _, precision, recall = curve([(0.9, True), (0.8, False), (0.7, True), (0.6, True)], labelled=4)
    assert average_precision(precision, recall) == pytest.approx((1 + 3 / 4 + 3 / 4) / 4)
