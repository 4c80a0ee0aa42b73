import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging.simulate.soil import draw_soil
from imaging.simulate.species import seedlings_of_one_species
from imaging.simulate.sprite import paste, posed
from models_ml.teaching.descriptor import FEATURES, VIEW_PX, describe, square_view
from models_ml.teaching.species import crop_chances


@pytest.fixture(scope="module")
def looks():
    """Forty plants of one invented species, then twenty of another."""
    rng = np.random.default_rng(7)
    ground, boxes = draw_soil(rng, 1000, 600, 2), []
    plants = seedlings_of_one_species(rng, 8) * 5 + seedlings_of_one_species(rng, 5) * 4
    for n, plant in enumerate(plants):
        x, y = n % 10 * 100 + 50, n // 10 * 100 + 50
        boxes.append(paste(ground, posed(plant, rng, 70), x, y, (0, 0, 0.2)))
    return describe(ground, np.array(boxes, float))


@pytest.mark.parametrize("called", [True, False])
def test_a_few_marks_sort_the_rest_whatever_they_were_called(looks, called):
    is_crop = np.arange(60) < 40
    marked = np.isin(np.arange(60), [0, 1, 2, 40, 41, 42])
    chances = crop_chances(looks, np.where(marked, is_crop, called), marked)
    assert ((chances >= 0.5) == is_crop).mean() >= 0.9
    assert (chances[marked] == is_crop[marked]).all()


def test_marks_that_agree_with_the_model_change_nothing(looks):
    is_crop = np.arange(60) < 40
    marked = np.isin(np.arange(60), [0, 1, 2, 40, 41, 42])
    assert ((crop_chances(looks, is_crop, marked) >= 0.5) == is_crop).all()


def test_no_plants_have_no_rows():
    assert describe(np.zeros((9, 9, 3), np.uint8), np.empty((0, 4))).shape == (0, FEATURES)


@given(st.floats(0, 299), st.floats(0, 39), st.floats(0.1, 300), st.floats(0.1, 40))
def test_any_box_in_the_photo_has_a_view_that_shows_it(x, y, width, height):
    box = np.array([x, y, min(x + width, 300), min(y + height, 40)])
    view = square_view(np.full((40, 300, 3), 255, np.uint8), box)
    assert view.shape == (VIEW_PX, VIEW_PX, 3)
    assert view.max() == 255
