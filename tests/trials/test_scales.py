import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trials.errors import InputError
from trials.models import Unit
from trials.selectors.rating import walk
from trials.selectors.scores import results_of
from trials.services.assessments import add_assessment
from trials.services.scores import Entry, record_scores
from trials.variables import COMMON, Scale, values_and_labels


def test_the_common_scales_are_sound():
    assert [scale.check() for scale in COMMON.values()] == [None] * len(COMMON)


@given(st.integers(-50, 50), st.sampled_from([0.1, 0.25, 5]), st.integers(0, 1000))
def test_every_step_is_on_the_scale_and_nothing_between(lowest, step, n):
    scale = Scale("Any", minimum=lowest, step=step)
    assert scale.number_fault(round(lowest + n * step, 2)) is None
    assert "steps of" in scale.number_fault(lowest + (n + 0.5) * step)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"minimum": 5, "maximum": 5}, "below the highest"),
        ({"step": 0}, "above 0"),
        ({"maximum": float("nan")}, "must lie within"),
        ({"values": (1, 1)}, "twice"),
        ({"values": (1, 2), "labels": ("One",)}, "every listed value"),
        ({"values": (1, 200), "maximum": 100}, "200 is above"),
        ({"kind": "category"}, "List the categories"),
        ({"kind": "text", "minimum": 0}, "no range"),
    ],
)
def test_a_scale_that_contradicts_itself_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Scale("Any", **fields).check()


def test_a_list_that_could_be_one_decimal_is_not_guessed_at():
    for lines in (["0,13"], ["0,13,38"], ["Healthy", "Dead"]):
        with pytest.raises(InputError):
            values_and_labels(lines)


@pytest.mark.parametrize(
    ("scale", "good", "bad"),
    [
        (Scale("Colour", kind="category", labels=("Red", "Blue")), "Red", "Green"),
        (Scale("Flowering", kind="date"), "2026-05-01", "20260501"),
    ],
)
def test_words_and_dates_are_checked_and_never_averaged(people, trial, scale, good, bad):
    day = dt.date(2026, 9, 8)
    assessment = add_assessment(user=people.manager, trial=trial, variable=scale, date=day)
    own = {"user": people.rater, "assessment": assessment}
    for entry in (Entry("101", text=bad), Entry("101", 1), Entry("101", 1, text=good)):
        with pytest.raises(InputError, match="Plot 101"):
            record_scores(**own, entries=[entry])
    record_scores(**own, entries=[Entry("101", text=good)])
    assert str(assessment.scores.get()) == good
    assert "no mean" in results_of(people.viewer, assessment).no_analysis


def test_the_walk_turns_at_each_row_even_where_rows_are_skipped():
    units = [Unit(row=row, column=column) for row in (4, 2, 8) for column in (1, 2)]
    places = [(unit.row, unit.column) for unit in walk(units)]
    assert places == [(2, 1), (2, 2), (4, 2), (4, 1), (8, 1), (8, 2)]
