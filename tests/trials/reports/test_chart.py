from xml.etree import ElementTree

import pytest

from trials.reports.chart import NARROW_WIDTH, WIDTH, means_chart
from trials.stats.analysis import Observation, analyse


def chart(label="Damage (%)", narrow=False, **treatments):
    observations = [Observation(name, v) for name, values in treatments.items() for v in values]
    return ElementTree.fromstring(means_chart(analyse(observations, "crd"), label, narrow=narrow))


def texts(svg):
    return [element.text for element in svg.findall(".//{*}text")]


def test_the_chart_gives_means_and_letters_in_words_as_well():
    svg = chart(low=[1, 2, 3], high=[11, 12, 13])
    assert {"low", "2.00", "b", "high", "12.00", "a"} <= set(texts(svg))
    assert "high: 12.00 (10.40 to 13.60), group a" in svg.find("{*}desc").text


def test_bars_are_in_proportion_to_their_means():
    short, long = chart(a=[1, 3], b=[5, 7]).findall("{*}g/{*}rect")
    assert float(long.get("width")) == pytest.approx(3 * float(short.get("width")), rel=0.01)


def test_markup_in_names_is_text_and_nothing_is_styled():
    svg = chart('"><script>', **{"<b>&": [1, 2], "bell\a": [3, 5]})
    assert "<b>&" in texts(svg)
    assert not svg.findall(".//{*}script") + svg.findall(".//{*}style")
    assert not svg.findall(".//*[@style]")


def test_a_long_name_keeps_its_start_and_its_dose():
    lines = texts(chart(**{"Start " + "of a long name " * 20 + "2 L/ha": [1, 2], "b": [3, 5]}))
    assert any(line.startswith("Start") for line in lines)
    assert any(line.startswith("…") and line.endswith("2 L/ha") for line in lines)


@pytest.mark.parametrize("scale", [0, -1, 1e-12, 1e15])
def test_every_mean_is_drawn_inside_the_picture(scale):
    svg = chart(**{f"T{t}": [scale * t, scale * (t + 2)] for t in range(-5, 25)})
    positions = [float(dot.get("cx")) for dot in svg.findall(".//{*}circle")]
    assert len(positions) == 30
    assert 0 < min(positions) <= max(positions) < WIDTH


def test_a_narrow_chart_leaves_its_bars_most_of_a_phones_width():
    svg = chart(narrow=True, **{"A product with a long name, 2 L/ha": [9, 9.1], "b": [1, 1.1]})
    assert svg.get("width") == str(NARROW_WIDTH)
    assert "A product with a long name, 2 L/ha" in texts(svg)
    assert max(float(bar.get("width")) for bar in svg.findall("{*}g/{*}rect")) > NARROW_WIDTH / 2
