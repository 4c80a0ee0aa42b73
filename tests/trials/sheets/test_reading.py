import datetime as dt
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbooks import ods, shell, workbook
from trials.errors import InputError
from trials.sheets import content
from trials.sheets.content import Choices, Variable
from trials.sheets.dates import moments_in
from trials.sheets.layouts import layout_of
from trials.sheets.names import name_of, variable_named
from trials.sheets.observations import Columns, read_observations
from trials.sheets.reading import read_sheet
from trials.sheets.writing import csv_bytes, xlsx_bytes
from trials.variables import Scale

APRIL_3 = dt.date(2026, 4, 3)


def read(given, **choices):
    return read_sheet(given.encode() if isinstance(given, str) else given, Choices(**choices))


def scores(given, **choices):
    reading = read(given, **choices)
    assert reading.errors == ()
    return [(s.unit.id, s.variable.scale.name, s.text or s.value) for s in reading.scores]


def errors(given, **choices):
    return [str(error) for error in read(given, **choices).errors]


def rezipped(data, change):
    source, file = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return file.getvalue()


@pytest.mark.parametrize(
    "file",
    [
        "plot,damage\n101,1.5\n102,0\n",
        "sep=;\r\nNorth;;\r\n\r\nPlot No.;damage;tray_row;\r\n101;1,5 %;1;\r\n;;;\r\n102;0;2;",
        "damage\tPLOT\tcolour\n1.5\t101.0\tred\n0\t102.0\tred\n\tTotal\t\n",
        "Plot,Trait,Value\n101,damage,1.5\n102,Damage,0\n",
        workbook(
            Notes=[["Rated in rain"]],
            Data=[[], [None, "plot", "damage"], [None, 101, 1.5], [None, 102, "0"]],
        ),
    ],
    ids=range(5),
)
def test_scores_read_the_same_however_they_were_saved(file):
    assert scores(file) == [("101", "damage", 1.5), ("102", "damage", 0)]


def test_zero_is_a_score_and_blank_and_na_are_missing():
    reading = read("plot,variable,value\n1,damage,0\n2,damage,\n3,damage,NA\n")
    assert [(s.value, s.is_empty) for s in reading.scores] == [
        (0, False),
        (None, True),
        (None, False),
    ]


@pytest.mark.parametrize("write", [csv_bytes, lambda *table: xlsx_bytes("Layout", *table)])
def test_ids_and_treatments_stay_text(write):
    rows = [
        ("001", "2,4-D"),
        ("1E5", "NA"),
        ("3-4", "=A1"),
        ("1.10", "<b>\x07 _x0041_"),
        ("1", "'+1"),
    ]
    units = read(write(("plot", "treatment"), rows)).units
    assert [(unit.plot, unit.treatment) for unit in units] == rows


def test_respelled_plots_and_names_are_one_and_near_misses_are_told():
    reading = read("site;plot\nRome;999\nROME;1.000\nRome;1.001\nRome.;1.002\n")
    assert [unit.plot for unit in reading.units] == ["999", "1000", "1001", "1002"]
    assert [part.site for part in reading.parts] == ["Rome", "Rome."]
    assert str(reading.warnings[0]) == "Row 5: 'Rome.' and 'Rome' are taken as two sites."


def test_every_wrong_row_is_named():
    found = errors("plot,block,damage\n1,1,5\n2,1,<5\n,1,7\n1,2,8\n5,#REF!,9\n")
    assert [message[:52] for message in found] == [
        "Row 3, column 'damage': '<5' is not a number. Write ",
        "Row 4: it names no plot. Fill that in, or drop the r",
        "Row 5: 1 has block '2' here, but '1' in row 2.",
        "Row 6, column 'block': #REF! is a spreadsheet's erro",
    ]


def test_the_user_says_what_a_column_means():
    file = "Parzelle;Topf;Befall;Befall\n7;1;1.234;3\n"
    assert "No column names the plot" in errors(file)[0]
    columns = {"parzelle": "plot", "Topf": "ignored", "Befall [D]": "ignored"}
    assert "could be 1.234 or 1234" in errors(file, columns=columns)[0]
    assert scores(file, columns=columns, decimal=",") == [("7", "Befall", 1234)]
    with pytest.raises(InputError, match="cannot both be the plot"):
        read(file, columns={"Parzelle": "plot", "Topf": "plot"})


def test_control_is_a_flag_or_a_score_by_its_cells():
    assert scores("plot,control\n1,0\n2,85\n") == [("1", "control", 0), ("2", "control", 85)]
    assert [unit.control for unit in read("plot,control\n1,yes\n2,\n").units] == [True, False]


@pytest.mark.parametrize(
    "texts",
    [
        ["2026-04-03"],
        ["3.4.2026"],
        ["03/04/2026", "13/04/2026"],
        ["4/3/26", "4/13/26"],
        ["3 Apr 2026"],
        ["Apr-3-2026"],
        ["2026/04/03"],
    ],
)
def test_a_date_is_read_in_any_clear_spelling(texts):
    assert moments_in(texts)[0][texts[0]] == APRIL_3


def test_a_date_in_doubt_is_asked_about():
    file = "plot,date,damage\n1,03/04/2026 2:05 PM,5\n"
    assert "could be 4 March or 3 April" in errors(file)[0]
    [score] = read(file, date_order="day-first").scores
    assert (score.date, score.observed_at) == (APRIL_3, dt.datetime(2026, 4, 3, 14, 5))
    assert "'46115' is not a date" in errors("plot,date,damage\n1,46115,5\n")[0]


@given(
    st.text("ab (),%#|1", min_size=1).map(lambda name: " ".join(name.split())).filter(bool),
    st.sampled_from(["", "%", "g (dry)"]),
    st.sampled_from(["", "measured", "digital"]),
    st.sampled_from(["", "16"]),
    st.sampled_from([None, 2]),
)
def test_a_heading_leads_back_to_its_assessment(name, unit, method, column_id, subsample):
    variable = Variable(scale=Scale(name, unit), date=APRIL_3, method=method, column_id=column_id)
    found, number = variable_named(name_of(variable, subsample))
    assert (found.date, found.method, found.column_id, number) == (
        APRIL_3,
        method,
        column_id,
        subsample,
    )
    assert found.is_titled(variable.title)


def test_a_workbook_is_read_as_it_is_shown():
    def edit(book):
        book["Data"]["C2"].number_format = "0.0%"
        book["Data"]["C3"].number_format = '0.000" %"'
        book["Data"].merge_cells("B2:B3")

    file = workbook(
        edit, Data=[["plot", "block", "damage"], [1, "I", 0.07], [2, None, 1.234], [3, "II", "2,5"]]
    )
    assert [value for *_, value in scores(file, decimal=",")] == [7, 1.234, 2.5]
    assert [unit.block for unit in read(file).units] == ["I", "I", "II"]
    table = read_observations(io.BytesIO(file), Columns("damage", "plot"))
    assert [each.value for each in table.observations] == [7, 1.234, 2.5]


def test_ods_percentages_are_read_as_shown():
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="{}" office:value="{}"/>'
    rows = row(word.format("plot"), word.format("damage"))
    rows += row(word.format(1), number.format("percentage", 0.07))
    rows += row(word.format(2), number.format("float", 0.5))
    assert [value for *_, value in scores(ods(rows))] == [7, 0.5]
    assert read(ods(rows)).warnings == ()


def test_what_may_be_percentages_is_told_where_the_formats_are_not_read():
    usual = zipfile.ZipFile(io.BytesIO(workbook(Data=[["plot", "damage"], [1, 0.15], [2, 0.5]])))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as other:
        for name in usual.namelist():
            part = usual.read(name).replace(b"workbook.xml", b"book.xml")
            other.writestr(name.replace("workbook.xml", "book.xml"), part)
    assert "read as 0.15 to 0.5. If its cells show" in str(read(file.getvalue()).warnings[0])
    table = read_observations(io.BytesIO(file.getvalue()), Columns("damage", "plot"))
    assert "a hundredth" in table.notes[-1]


def test_a_shell_warns_that_its_mixtures_have_no_timings():
    [warning] = layout_of(read(shell())).warnings
    assert "each product of treatment 3" in warning.message


def test_a_formula_with_no_result_is_an_error_and_not_a_gap():
    file = workbook(Data=[["plot", "damage"], [1, 5], [2, "=B2*2"], [3, "#DIV/0!"], [4, 6]])
    assert [error.row for error in read(file).errors] == [3, 4]


def test_a_second_sheet_of_plots_is_mentioned_and_can_be_chosen():
    file = workbook(May=[["plot", "damage"], [1, 5]], June=[["plot", "damage"], [1, 9]])
    assert "'June' names plots too" in str(read(file).warnings[0])
    assert scores(file, sheet="June") == [("1", "damage", 9)]


def test_a_shell_gives_mixtures_and_subsamples():
    def rate(book):
        book["Plot Data"]["C10"], book["Plot Data"]["E10"] = 0, 6
        book["Subsample Plot Data"]["E8"], book["Subsample Plot Data"]["E9"] = 5, 7

    reading = read(shell(rate))
    assert [(s.variable.column_id, s.subsample, s.value) for s in reading.scores] == [
        ("4", None, 0),
        ("12", 1, 5),
        ("12", 2, 7),
    ]
    assert reading.treatments[2].name == "Secretox 1 pt/a + Oil 0.5 % v/v"


def test_traits_with_listed_numbers_and_json_categories():
    categories = json.dumps([{"label": "a/b", "value": "a/b"}])
    rows = [("vigour", "categorical", "1/3/5"), ("kind", "categorical", categories), ("x", "", "")]
    reading = read(csv_bytes(("trait", "format", "categories"), rows))
    assert [(v.scale.values, v.scale.labels) for v in reading.variables] == [
        ((1, 3, 5), ()),
        ((), ("a/b",)),
    ]
    assert [error.row for error in reading.errors] == [4]


def test_a_layout_names_its_faults_by_row():
    file = "plot_id,plot,row,column,treatment\na,1,1,1,A\nb,1,1,2,B\nc,3,1,2,A\nd,,2,1,\n"
    assert [str(error) for error in layout_of(read(file)).errors] == [
        "Row 3: plot 1 is also in row 2.",
        "Row 4: c has the position of b, in row 3.",
        "Row 5: d has no plot number, though others have one.",
        "Row 5: d has no treatment, though others have one.",
    ]


def test_a_product_at_two_rates_is_two_treatments():
    layout = layout_of(read("plot,product,dose\n1,Secretox,1\n2,Secretox,2\n3,Untreated,\n"))
    named = {number: (t.name, t.is_control) for number, t in layout.treatments.items()}
    assert named == {1: ("Untreated", True), 2: ("Secretox 1", False), 3: ("Secretox 2", False)}


def test_a_label_that_would_unblind_raters_is_pointed_out():
    [warning] = layout_of(read("plot_name,treatment\nrep1_Secretox,Secretox\n")).warnings
    assert "raters would not be blind" in warning.message


def far_corner(book):
    book["Data"]["CV999999"] = 1


def shared_text(name, part):
    """Sixty thousand cells that share one text of 30,000 letters."""
    rows = b'<row><c t="s"><v>0</v></c></row>' * 60_000
    return part.replace(b"</sheetData>", rows + b"</sheetData>")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "empty"),
        (lambda: b"plot,damage\n", "no rows under the header"),
        (lambda: b"plot,damage\n1,\xd6", "not UTF-8"),
        (lambda: ("plot\na" + "\u0301\u0316" * 16).encode(), "Line 2 has more than 30 accents"),
        (lambda: b'{"traits": [1]}', "not a Field Book trait file"),
        (lambda: b'{"traits": ' + b"[" * 100_000, "not a Field Book trait file"),
        (lambda: b"plot" + b",x" * 20_000 + b"\n1", "more than 16,384 columns"),
        (lambda: workbook(Data=[["plot"]])[:2000], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (lambda: workbook(far_corner, Data=[["plot"]]), "past the limit"),
        (lambda: rezipped(xlsx_bytes("Data", ["x" * 30_000], []), shared_text), "past the limit"),
        (
            lambda: rezipped(workbook(Data=[["plot"]]), lambda *_: bytes(24_000_000)),
            "unpacks to more",
        ),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_or_is_too_large_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        read(make())


def test_merges_that_repeat_or_run_backwards_count_once_or_not_at_all():
    def merged(name, part):
        cells = b'<mergeCell ref="B3:B2"/>' + b'<mergeCell ref="B2:B3"/>' * 50
        return part.replace(b"</sheetData>", b"</sheetData><mergeCells>%s</mergeCells>" % cells)

    file = rezipped(workbook(Data=[["plot", "damage"], [1, 5], [2, None]]), merged)
    assert sum("merged" in warning.message for warning in read(file).warnings) == 1


def test_too_many_scores_are_refused(monkeypatch):
    monkeypatch.setattr(content, "MAX_SCORES", 3)
    with pytest.raises(InputError, match="more than 3 scores"):
        read("plot,a,b\n1,1,1\n2,2,2\n")
