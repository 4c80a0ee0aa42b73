import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trials.design.mixing import CONTENTS, ON_SEED, Spraying, mix_of, sprayed, spraying_of
from trials.design.treatments import CONTENT_UNITS, RATE_UNITS, Dose, Ingredient
from trials.errors import InputError
from trials.reports.figures import significant

DOCS = (Path(__file__).parents[3] / "docs/printing.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^\| ([\d.]+) (.+?) \|(.*?)\|.*\| ([\d.]+ (?:ml|g)) \|$", DOCS, re.M)
FIELD = Spraying(3, 10, 200, 20)


def active(*contents):
    return Dose("P", 100, "g ai/ha", ingredients=tuple(Ingredient("x", *c) for c in contents))


@pytest.mark.parametrize(("rate", "unit", "contents", "amount"), EXAMPLES)
def test_amounts_are_those_of_the_worked_examples(rate, unit, contents, amount):
    listed = re.findall(r"([\d.]+) (g/l|g/kg|% w/.)", contents)
    ingredients = tuple(Ingredient("x", float(number), of) for number, of in listed)
    mix = mix_of([Dose("P", float(rate), unit, ingredients=ingredients)], 4, FIELD)
    assert mix.volume_l == pytest.approx(2.88)
    assert f"{significant(mix.portions[0].amount, 3)} {mix.portions[0].unit}" == amount


def test_every_unit_has_an_example_or_is_not_sprayed():
    assert {unit for _, unit, *_ in EXAMPLES} | set(ON_SEED) == set(RATE_UNITS)
    assert set(CONTENTS) == set(CONTENT_UNITS)


@given(st.integers(1, 100), st.floats(0.1, 50), st.floats(50, 1000), st.floats(0, 1000))
def test_a_plot_gets_its_rate_whatever_the_overage_and_replicates(plots, side, volume, overage):
    mix = mix_of([Dose("P", 2, "l/ha")], plots, Spraying(side, 2 * side, volume, overage))
    assert mix.portions[0].amount / mix.volume_l * volume == pytest.approx(2000)
    assert mix.volume_l >= plots * 2 * side**2 / 1e4 * volume * (1 - 1e-12)


@pytest.mark.parametrize(
    ("dose", "problem"),
    [
        (Dose("P"), "P has no rate"),
        (Dose("P", 1, "LB A/A"), "unknown unit, “LB A/A”"),
        (active(), "needs its active ingredient"),
        (active((100, "g/l"), (None, "")), "needs its content of x"),
        (active((2.9, "LBA/GAL")), "unknown unit, “LBA/GAL”"),
        (active((100, "g/l"), (100, "g/kg")), "all by volume or all by weight"),
        (active((750, "% w/w")), "more than 100 %"),
        (Dose("P", 201, "l/ha"), "more than the whole mix"),
    ],
)
def test_what_cannot_be_worked_out_is_named_and_not_guessed(dose, problem):
    unknown, known = mix_of([dose, Dose("Q", 50, "g/ha")], 4, FIELD).portions
    assert unknown.amount is None
    assert problem in unknown.problem
    assert known.amount == pytest.approx(0.72)


def test_missing_figures_are_named_and_no_overage_is_one():
    with pytest.raises(InputError, match=r"plot length, spray volume and overage \(0 for none\)"):
        spraying_of(3, None, None, None)
    assert spraying_of(3, 10, 200, 0).mixed_ha(4) == pytest.approx(0.012)


def test_a_mix_has_the_products_of_its_application_but_no_seed_treatment():
    doses = [Dose("a", timings="AB"), Dose("b", timings="B"), Dose("c", 1, "g/100 kg seed")]
    assert [[d.product for d in sprayed(doses, at)] for at in "AB"] == [["a"], ["a", "b"]]
