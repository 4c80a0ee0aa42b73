"""The damage model: whose leaves count, where damage was seen, and what it is trained on."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging.simulate.feeding import eaten, mined, nibbled
from imaging.simulate.seedlings import draw_rape
from imaging.simulate.soil import draw_soil
from imaging.simulate.sprite import posed
from imaging.simulate.texture import colour
from models_ml.cards import SHIPPED, read_card
from models_ml.damage.estimator import DamageEstimator
from models_ml.damage.marks import mark_plants
from models_ml.damage.views import VARIANTS, turned_back, varied
from models_ml.datasets import ScoredImage
from models_ml.overlay import overlay
from models_ml.scoring import shipped_scorer
from models_ml.training.recipe.plants import Neighbour, pictured
from models_ml.training.settings import DamageSettings
from tests.pictures import rendered


def seedling(rng, damage=0, style=eaten):
    return style(posed(draw_rape(rng, colour(100, 0.45, 0.65)), rng, 120), rng, damage)


def plants(count, own, other=None, above=False, style=eaten):
    """Views, masks and true damage of plants that another, damaged by `other`, overlaps."""
    rng, made = np.random.default_rng(5), []
    while len(made) < count:
        offset = 66 * np.exp(2j * np.pi * rng.random())
        others = [] if other is None else [Neighbour(seedling(rng, other), offset, above)]
        soil, sprite = draw_soil(rng, 204, 204, 4), seedling(rng, own, style)
        made += filter(None, [pictured(rng, soil, sprite, others, 120, (0.03, 0.03, 0.3))])
    return [np.array(column) for column in zip(*made, strict=True)]


def magenta(picture):
    red, green, blue = cv2.split(picture.astype(np.int16))
    return (red > green + 50) & (blue > green + 30)


@pytest.fixture
def estimator():
    return shipped_scorer().estimator


@given(st.sampled_from([nibbled, mined]), st.integers(0, 10**6), st.floats(0, 90))
def test_each_style_harms_what_it_says_and_little_else(style, seed, aim):
    rng = np.random.default_rng(seed)
    plant = seedling(rng)
    harmed = style(plant, rng, aim)
    change = np.abs(harmed.rgb - plant.rgb).sum(axis=2) + 255 * (plant.alpha - harmed.alpha)
    spared = cv2.dilate(harmed.harmed + (plant.leaf < 1), np.ones((5, 5))) == 0
    assert harmed.damage == pytest.approx(aim, abs=8)
    assert (change[spared] > 15).sum() <= 0.01 * plant.leaf.sum()
    assert (change[harmed.harmed > 0.9] < 5).sum() <= 0.01 * plant.leaf.sum()


@pytest.mark.parametrize("above", [False, True])
def test_a_neighbours_damage_is_in_neither_the_mask_nor_the_truth(above):
    _, masks, truth = plants(4, 0, 60, above)
    assert (masks.max(), truth.max()) == (1, 0)


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize(("own", "other"), [(0, 50), (50, 0)])
def test_only_a_plants_own_leaves_count(estimator, own, other, above):
    views, _, truth = plants(16, own, other, above)
    assert np.median(np.abs(estimator.estimate(views) - truth)) < (6 if own else 1)


def test_damage_is_marked_where_it_is(estimator):
    views, masks, _ = plants(8, 30)
    for view in views:
        mark_plants(view, [(0, 0, 160, 160)], estimator.read([view]))
    marked = np.array([magenta(view) for view in views])
    harmed = masks == 2
    assert (marked & harmed).sum() / (marked | harmed).sum() > 0.5


def test_the_overlay_marks_the_damaged_plants_and_no_others(estimator):
    pixels = rendered(1, 1600, 12, 6).pixels
    photo = shipped_scorer().score(pixels, "BRSNN")
    marked = magenta(overlay(pixels, photo, estimator))
    seen = {True: [], False: []}
    for plant in photo.plants:
        x0, y0, x1, y1 = map(int, plant.box)
        seen[bool(plant.damage)].append(marked[y0:y1, x0:x1].any())
    assert np.mean(seen[True]) > 0.8
    assert set(seen[False]) == {False}


def test_no_plants_give_empty_readings(estimator):
    readings = estimator.read_boxes(np.zeros((9, 9, 3), np.uint8), [])
    assert len(readings.damage) == len(readings.maps) == len(estimator.estimate([])) == 0


@pytest.mark.parametrize("variant", range(len(VARIANTS)))
def test_a_views_map_is_turned_back_onto_the_plant(variant):
    view = np.zeros((8, 8), np.uint8)
    view[1, 2] = 255
    assert (turned_back(varied(view, variant), variant) == view).all()


def test_with_eight_views_a_plants_score_does_not_depend_on_how_it_lies(tmp_path):
    shutil.copy(SHIPPED / "damage/model.onnx", tmp_path)
    replace(read_card(SHIPPED / "damage"), views=8).write(tmp_path)
    (view,), _, (truth,) = plants(1, 30)
    readings = DamageEstimator(tmp_path).read([view, varied(view, 1)])
    assert readings.damage[0] == pytest.approx(readings.damage[1], abs=0.01)
    assert readings.damage[0] == pytest.approx(truth, abs=8)
    assert readings.maps[0].transpose(1, 0, 2) == pytest.approx(readings.maps[1], abs=0.01)


def test_weights_from_before_own_leaves_load_and_are_not_corrected():
    import torch

    from models_ml.training.damage import damage_net
    from models_ml.training.start import weights_in

    weights = weights_in(SHIPPED / "damage")
    net = damage_net(read_card(SHIPPED / "damage")).eval()
    net.load_state_dict({k: v for k, v in weights.items() if not k.startswith("own_leaves.")})
    assert not net.own_leaves(torch.ones(1, 40, 20, 20)).any()


@pytest.fixture
def leaf(tmp_path):
    """A green square on grey, with a red spot off its middle."""
    mask = np.zeros((160, 160), np.uint8)
    mask[40:120, 40:120], mask[48:72, 56:96] = 1, 2
    colours = np.array([[150, 150, 150], [40, 160, 40], [30, 30, 200]], np.uint8)
    cv2.imwrite(tmp_path / "leaf.png", colours[mask])
    cv2.imwrite(tmp_path / "mask.png", mask)
    return ScoredImage(tmp_path / "leaf.png", 15, "plot", tmp_path / "mask.png")


def batch_of(images, guess=False, **settings):
    from models_ml.training.damage_batches import Batches

    batch = Batches(images, DamageSettings(**settings), guess)(np.random.default_rng(0))
    return {name: value.numpy() for name, value in batch.items()}


@pytest.mark.parametrize("augmentation", ["light", "paper"])
def test_a_map_moves_with_its_view(leaf, augmentation):
    batch = batch_of([leaf], augmentation=augmentation)
    cells = batch["images"][:, 2::4, 2::4].astype(int)
    redness = cells[..., 0] - cells[..., 1]
    assert (redness[batch["maps"][:, 2] > 0.99] > 0).all()
    assert (redness[batch["maps"][:, 1] > 0.99] < 0).all()
    assert len({view.tobytes() for view in batch["maps"]}) > 4


@pytest.mark.parametrize("masked", [True, False])
def test_a_background_free_copy_keeps_the_leaf_and_its_damage(leaf, masked):
    views = batch_of([leaf if masked else replace(leaf, mask=None)], background_free=1)["images"]
    assert views.any(axis=3).mean() == pytest.approx(0.25, abs=0.01)


def test_without_a_mask_colour_says_nothing_of_damage(leaf):
    bare = replace(leaf, mask=None)
    background, healthy, harmed = batch_of([bare], guess=True)["maps"].sum(axis=(0, 2, 3))
    assert background > healthy > harmed == 0
    assert not batch_of([bare])["maps"].any()


def test_a_rare_grade_is_oversampled(leaf):
    images = [leaf] * 99 + [replace(leaf, damage=60)]
    shares = [(batch_of(images, batch=200, per_grade=n)["damage"] == 60).mean() for n in (0, 400)]
    assert shares == pytest.approx([0.01, 0.5], abs=0.08)
