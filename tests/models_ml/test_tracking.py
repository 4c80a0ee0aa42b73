import cv2
import numpy as np
import pytest

from models_ml.tracking.carrying import taken, taken_in_each
from models_ml.tracking.fates import Fate, outcomes
from models_ml.tracking.geometry import Alignment, Basis, carried, fitted, similarity
from models_ml.tracking.matching import align
from models_ml.tracking.scene import Scene
from tests.visits import boxed, visit


def scene(seen, pixels=None, without=None):
    boxes = [plant.box for plant in boxed(seen) if plant is not without]
    return Scene(seen.pixels if pixels is None else pixels, np.array(boxes))


def fates(second, after):
    """By each plant of the first visit, as it is on the second."""
    first = visit(0)
    before, later = scene(first), {plant.seedling: plant for plant in second.plants}
    results = outcomes(before, after, align(before, after))
    return {later[old.seedling]: each.fate for old, each in zip(boxed(first), results, strict=True)}


@pytest.mark.parametrize(("rain", "basis"), [(0, Basis.GROUND), (1, Basis.PLANTS)])
def test_the_vanished_plants_are_found_whether_or_not_the_soil_is_new(rain, basis):
    second = visit(1, rain)
    before, after = scene(visit(0)), scene(second)
    alignment = Alignment.from_json(align(before, after).as_json())
    true = carried(second.camera @ np.linalg.inv(visit(0).camera), before.centres)
    assert alignment.basis == basis
    assert abs(alignment(before.centres) - true)[after.shows(true)].max() < after.plant_px / 4
    found = fates(second, after)
    lost = {plant for plant, fate in found.items() if fate == Fate.LOST}
    gone = {plant for plant in found if not plant.seedling.stands(1)}
    clear = {p for p in gone if after.shows(np.array(complex(*p.stem)), 40) and not p.under_label}
    assert len(clear) >= 2
    assert clear <= lost <= gone


@pytest.mark.parametrize("cover", [None, (245, 245, 250), (40, 40, 160)])
def test_a_plant_that_is_missed_or_covered_is_not_lost(cover):
    second = visit(1)
    there = [p for p in boxed(second) if p.seedling.stands(0)]
    plant = min(there, key=lambda p: abs(complex(*p.stem) - (360 + 280j)))
    pixels = second.pixels.copy()
    if cover:
        cv2.rectangle(pixels, plant.box[:2], plant.box[2:], cover, -1)
    fate = fates(second, scene(second, pixels, without=plant))[plant]
    assert fate == (Fate.COVERED if cover else Fate.UNBOXED)


def test_a_plot_that_has_lost_every_plant_matches_by_its_soil():
    assert align(scene(visit(0)), Scene(visit(1).pixels, [])).basis == Basis.GROUND


def test_another_plot_does_not_match_though_its_label_and_frame_lie_alike():
    photos = [seen.pixels.copy() for seen in (visit(0), visit(0, seed=8))]
    for pixels in photos:
        cv2.rectangle(pixels, (40, 40), (680, 520), (230, 230, 230), 14)
        pixels[60:200, 60:240] = visit(1).pixels[60:200, 60:240]
    assert align(scene(visit(0), photos[0]), scene(visit(0, seed=8), photos[1])) is None


@pytest.mark.parametrize("jitter", [0, 3])
def test_regular_rows_do_not_match_by_chance(jitter):
    rng, scenes = np.random.default_rng(1), []
    for _ in range(2):
        pixels = rng.integers(90, 130, (400, 600, 1), np.uint8).repeat(3, axis=2)
        places = np.mgrid[30:600:60, 50:400:100].reshape(2, -1).T
        places = (places + rng.normal(0, jitter, places.shape)).astype(int)
        for place in places.tolist():
            cv2.ellipse(pixels, place, (15, 8), 0, 0, 360, (60, 150, 50), -1)
        scenes.append(Scene(pixels, np.hstack([places - 15, places + 15])))
    assert align(*scenes) is None


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (300, 400)])
def test_blank_photos_match_nothing(size):
    blank = Scene(np.zeros((*size, 3), np.uint8), [(0, 0, 1, 1)] * 6)
    assert align(blank, blank) is None


def test_a_single_row_of_plants_gives_the_place_of_points_beside_it():
    row, true = np.linspace(0, 900, 8) + 300j, similarity(1.2 * np.exp(2j), 500 + 80j)
    found = fitted(row, carried(true, row), np.ones(8), 500)
    assert carried(found, row + 250j) == pytest.approx(carried(true, row + 250j), abs=0.1)


def test_many_photos_are_linked_at_once_as_each_is_alone():
    rng = np.random.default_rng(0)

    def boxes():
        corners = rng.integers(0, 60, (rng.integers(0, 8), 2)) + rng.random((1, 2))
        return np.hstack([corners, corners + rng.uniform(10, 40, corners.shape)]).tolist()

    places, others = ([boxes() for _ in range(200)] for _ in range(2))
    alone, first = set(), 0
    for own, plants in zip(places, others, strict=True):
        alone |= {first + n for n in taken(own, plants)}
        first += len(own)
    assert 0.1 < len(alone) / first < 0.9
    assert taken_in_each(places, others) == alone
