import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models_ml.teaching.choosing import GRADES, grades_of, most_telling, worth_marking
from models_ml.teaching.damage import Agreement, Formula, Outputs, refit
from models_ml.teaching.descriptor import FEATURES
from models_ml.teaching.marks import Marked, Tally, sort_plants
from trials.errors import InputError


def plants(count, seed=0):
    rng = np.random.default_rng(seed)
    amount, harmed = rng.uniform(2, 90, count), rng.random(count) > 0.2
    chance = np.where(harmed, rng.uniform(0.8, 1, count), rng.uniform(0, 0.3, count))
    return Outputs(amount, chance, rng.normal(0, 1, (count, 4))), amount * harmed


def fitted(outputs, scores, threshold=0.5):
    return refit(outputs, scores, np.arange(len(scores)) % 12, threshold, outputs)


def test_a_high_raters_slope_is_learnt_through_the_cap_and_a_slip_of_the_finger():
    (outputs, truth), (unseen, theirs) = plants(30), plants(300, seed=1)
    scores = (1.5 * truth).clip(0, 100)
    scores[np.flatnonzero((truth > 5) & (truth < 30))[0]] = 95
    taught = fitted(outputs, scores).formula.damage(unseen)
    assert np.abs(taught - (1.5 * theirs).clip(0, 100)).mean() < 2
    assert (taught[theirs == 0] == 0).all()
    assert taught.max() == 100


def test_features_are_used_where_the_amount_misleads():
    (outputs, truth), (unseen, theirs) = plants(60), plants(300, seed=1)
    found = fitted(outputs, (truth + 12 * outputs.features[:, 0] * (truth > 0)).clip(0, 100))
    wanted = (theirs + 12 * unseen.features[:, 0] * (theirs > 0)).clip(0, 100)
    assert np.abs(found.formula.damage(unseen) - wanted).mean() < 3


@pytest.mark.parametrize("threshold", [0.01, 0.97])
def test_a_wrong_threshold_of_no_damage_is_moved(threshold):
    outputs, truth = plants(40)
    assert fitted(outputs, truth, threshold).formula.damage(outputs) == pytest.approx(truth, abs=1)


def test_no_score_of_a_plot_reaches_its_own_check():
    outputs, truth = plants(36)
    plots = np.arange(36) % 4
    found, other = (
        refit(outputs, np.where(plots == 0, factor * truth, truth), plots, 0.5, outputs)
        for factor in (1, 0.2)
    )
    assert other.after[plots == 0] == pytest.approx(found.after[plots == 0])
    assert other.before == pytest.approx(truth)


def test_a_noisy_model_does_not_shrink_the_differences():
    outputs, truth = plants(400)
    blurred = (truth / 2 + 25 + np.random.default_rng(1).normal(0, 7, 400)).clip(0, 100)
    found = fitted(Outputs(blurred, np.ones(400), outputs.features[:, :0]), truth)
    assert Agreement.of(found.after, truth).slope > 0.86


@settings(max_examples=8)
@given(st.lists(st.sampled_from([0, 0, 5, 50, 100]), min_size=10, max_size=14), st.booleans())
def test_any_scores_give_scores_from_0_to_100_or_a_message(scores, alike):
    outputs, scores = plants(len(scores))[0], np.array(scores, float)
    outputs = outputs[np.zeros(len(scores), int)] if alike else outputs
    if not np.ptp(scores):
        with pytest.raises(InputError, match="no slope"):
            fitted(outputs, scores)
        return
    found = fitted(outputs, scores)
    assert ((found.after >= 0) & (found.after <= 100)).all()
    assert found.formula.damage(Outputs(np.ones(1), np.zeros(1), np.ones((1, 4)))) == 0


def test_too_few_scores_are_refused():
    with pytest.raises(InputError, match="So far there are 9 from 9"):
        fitted(*plants(9))


def test_the_default_formula_is_the_model():
    outputs, truth = plants(20)
    assert Formula(0.5).damage(outputs) == pytest.approx(truth)


def test_the_gallery_spans_grades_and_plots_in_an_order_that_tells_nothing():
    rng = np.random.default_rng(0)
    damage = np.concatenate([np.zeros(300), rng.uniform(0, 9, 600), rng.uniform(9, 100, 100)])
    looks, plots, known = rng.random((1000, 3)), np.arange(1000) % 20, np.arange(1000) < 1
    batches = [most_telling(grades_of(damage), looks, plots, known, 12, rng) for _ in range(40)]
    for rows in batches:
        assert len(set(rows) - {0}) == 12
        assert len(set(grades_of(damage[[0, *rows]]))) == len(GRADES) + 1
        assert len(set(plots[rows])) > 8
    assert abs(np.corrcoef(np.tile(np.arange(12), 40), damage[np.ravel(batches)])[0, 1]) < 0.15


def look_alikes(marked=()):
    kinds = np.repeat([0, 1], [390, 10])
    looks = np.eye(FEATURES)[kinds] + np.random.default_rng(0).normal(0, 0.01, (400, FEATURES))
    marks = np.where(np.isin(np.arange(400), marked), 1 - kinds, np.nan)
    return Marked(looks.astype("f4"), np.ones(400, bool), marks), np.arange(400) % 7


def test_a_rare_look_turns_up_in_the_first_grid():
    rows = worth_marking(*look_alikes([0]), np.ones(400, bool), 24, np.random.default_rng(0))
    assert len(set(rows) - {0}) == 24
    assert rows.max() >= 390


def test_marks_are_checked_without_their_own_plot():
    found = sort_plants(*look_alikes([0, 1, 2, 3, 390, 391, 392, 393]))
    assert (found.before, found.after) == (Tally(4, 0), Tally(4, 4))
    with pytest.raises(InputError, match="So far there are 3 and 1"):
        sort_plants(*look_alikes([0, 1, 2, 390]))
