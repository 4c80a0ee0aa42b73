import csv
import datetime as dt
import io
import zipfile

import pytest
from openpyxl import load_workbook

from models_ml.selectors.exports import export
from models_ml.services.review import accept_all
from tests.values import unit_values
from tests.workbooks import shell
from trials.errors import InputError
from trials.models import AuditEntry
from trials.selectors.layout import placed_units
from trials.selectors.sheets import FILES, file_of, filled_in
from trials.services.assessments import add_assessment
from trials.services.people import set_roles
from trials.services.planning import update_trial
from trials.services.scores import Entry, record_scores
from trials.services.sheet_import import Answers, import_scores, import_trial
from trials.variables import Kind, Scale

DAY = dt.date(2026, 9, 8)
NAMES = ["NA", "=A1", "2,4-D"]
TABLES = ("scores.csv", "plots.csv")


@pytest.fixture
def scored(people, trial, assessment, photo_set, proposed):
    """With two raters, subsamples, a correction, a gap, twins, words and digital scores."""
    manager, rater = people.manager, people.rater
    update_trial(user=manager, trial=trial, treatments=NAMES, time_zone="Europe/Rome")
    set_roles(user=manager, trial=trial, username="manager", roles=["manager", "rater"])

    def rate(variable, entries, **details):
        new = add_assessment(user=manager, trial=trial, variable=variable, date=DAY, **details)
        record_scores(user=rater, assessment=new, entries=entries)

    first = Entry("101", 10, note="-wet")
    fixed = Entry("101", 0, supersedes=first.id, correction_reason="Wrong plot")
    entries = [
        first,
        fixed,
        Entry("102", 1 / 3),
        Entry("103", missing_reason="Flooded"),
        Entry("203", 100),
    ]
    record_scores(user=rater, assessment=assessment, entries=entries)
    record_scores(user=manager, assessment=assessment, entries=[Entry("102", 20)])
    rate("count", [Entry("101", 3), Entry("101", 4, subsample=3)], subsamples=3)
    rate("damage_classes", [Entry("201", 13)], part="LEAF3", external_id="3")
    rate("damage_classes", [Entry("201", 38)], part="LEAF3", external_id="16")
    rate(
        Scale("=Colour (leaf)", kind=Kind.CATEGORY, labels=("a/b", "Red")),
        [Entry("202", text="a/b")],
    )
    proposed("101.jpg", [10, 15])
    accept_all(user=people.reviewer, photo_set=photo_set)
    return trial


def download(people, trial, name):
    if name in TABLES:
        return export(people.manager, trial, name).content
    return file_of(people.manager, trial, name)


def send(people, trial, data, **answers):
    file = {"name": "file", "data": data, "answers": Answers(**answers), "store": True}
    outcome = import_scores(user=people.manager, trial=trial, **file)
    assert (outcome.errors, outcome.questions) == ([], {})
    return outcome


def create(people, data, name="file", **details):
    file = {"name": name, "data": data, "answers": Answers(), "store": True}
    outcome = import_trial(user=people.manager, **file, **details)
    assert (outcome.errors, outcome.questions) == ([], {}), name
    return outcome.trial


def plot_values(trial):
    labels = dict(trial.units.values_list("pk", "label"))
    return sorted(
        (each.title, each.date, labels[unit], round(value, 12))
        for each in trial.assessments.all()
        for unit, value in unit_values(each).items()
    )


def rated(trial):
    scores = trial.scores.filter(successor=None).exclude(
        assessment__method__in=["digital", "measured"]
    )
    return sorted(
        (
            s.unit.label,
            s.subsample,
            str(s),
            s.rater_name,
            s.note,
            s.observed_at.replace(microsecond=0),
        )
        for s in scores
    )


def test_each_export_imports_back_and_changes_nothing(people, scored):
    entries = AuditEntry.objects.count()
    for name in (*FILES, *TABLES):
        outcome = send(people, scored, download(people, scored, name))
        assert not outcome.changes, name
        assert bool(outcome.unchanged) == name.startswith(("scores", "plots")), name
    assert AuditEntry.objects.count() == entries


def test_each_table_gives_the_same_trial_again(people, scored):
    for name in (*FILES[:6], *TABLES):
        data = download(people, scored, name)
        copy = create(people, data, name, crop="BRSNW" if name in TABLES else "")
        assert placed_units(copy) == placed_units(scored), name
        assert [(t.name, t.is_control) for t in copy.treatments.all()] == [
            (n, n == "NA") for n in NAMES
        ]
        assert copy.applications.get().date == dt.date(2026, 9, 1)
        if not name.startswith("layout"):
            assert plot_values(copy) == plot_values(scored), name
            assert not send(people, copy, data + b"\n" * name.endswith("csv")).changes, name
        if name.startswith(("scores.", "scores-long")):
            assert rated(copy) == rated(scored), name


def test_a_split_plot_layout_keeps_its_design(people):
    plots = [(b, w, s) for b in (1, 2) for w in ("Wet", "Dry") for s in "AB"]
    rows = "".join(f"{n},{b},{w},{s}\n" for n, (b, w, s) in enumerate(plots, 1))
    data = ("PLOT,REP,WHOLE_PLOT,SUB_PLOT\n" + rows).encode()
    trial = create(people, data, crop="ZEAMX", application_date=DAY)
    copy = create(people, download(people, trial, "layout.csv"))
    assert (copy.design, copy.factors) == ("split-plot", ["WHOLE_PLOT", "SUB_PLOT"])
    assert [t.as_plan() for t in copy.treatments.all()] == [
        t.as_plan() for t in trial.treatments.all()
    ]


def test_no_text_is_a_formula_in_a_spreadsheet(people, scored):
    sheet = load_workbook(io.BytesIO(download(people, scored, "scores-wide.xlsx"))).active
    cells = [cell for row in sheet for cell in row if str(cell.value).startswith("=")]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert b'"\'=A1"' in download(people, scored, "layout.csv")


def test_scores_made_in_field_book_find_their_plots_and_assessments(people, trial, assessment):
    add_assessment(user=people.manager, trial=trial, variable="count", date=DAY, subsamples=2)
    plots, traits = (
        list(csv.DictReader(file_of(people.rater, trial, name).decode("ascii").splitlines()))
        for name in ("field-book.csv", "field-book.trt")
    )
    assert [plot["plot"] for plot in plots] == ["101", "102", "103", "203", "202", "201"]
    rows = [
        f"{plots[3]['plot_id']},{t['trait']},{n},2026-09-10 09:00Z,Jo" for n, t in enumerate(traits)
    ]
    send(people, trial, "\n".join(["plot_id,trait,value,timeStamp,person", *rows]).encode())
    scores = trial.scores.filter(unit__label="203", assessment__date=DAY).order_by("value")
    assert list(scores.values_list("assessment__variable__code", "subsample")) == [
        ("DAMINS", 1),
        ("COUPLA", 1),
        ("COUPLA", 2),
    ]


def test_a_shell_is_filled_column_by_column_and_reads_back(people):
    trial = create(people, shell())
    _, twin, count = trial.assessments.all()
    record_scores(
        user=people.manager, assessment=twin, entries=[Entry("102", 0), Entry("201", 12.5)]
    )
    record_scores(user=people.manager, assessment=count, entries=[Entry("101", 8, subsample=2)])
    filled = filled_in(people.manager, trial.imports.get())
    book = load_workbook(io.BytesIO(filled))
    plots = list(book["Plot Data"].iter_rows(10, 13, 2, values_only=True))
    assert plots[1::2] == [(102, None, 0, None), (201, None, 12.5, None)]
    assert book["Subsample Plot Data"]["E9"].value == 8
    outcome = send(people, trial, filled)
    assert (outcome.changes, outcome.unchanged) == (False, 3)
    send(people, trial, b"plot,subsample,COUPLA 2026-05-15\n101,3,1\n")
    with pytest.raises(InputError, match="no row for subsample 3 of plot 101"):
        filled_in(people.manager, trial.imports.last())


def test_all_else_in_a_real_shell_is_unchanged(people, shared):
    data = (shared / "sheets/arm/AgQuest_RatingShell.xlsx").read_bytes()
    trial = create(people, data)
    last = trial.assessments.get(external_id="16")
    record_scores(user=people.manager, assessment=last, entries=[Entry("201", 35)])
    filled = filled_in(people.manager, trial.imports.get())
    before, after = (zipfile.ZipFile(io.BytesIO(each)) for each in (data, filled))
    assert before.namelist() == after.namelist()
    for name in before.namelist():
        undone = after.read(name).replace(b'<c r="H53"><v>35</v></c>', b"")
        undone = undone.replace(b' fullCalcOnLoad="1"', b"")
        assert undone.replace(b'<row r="53" x', b'<row r="53" spans="1:2" x') == before.read(name)
    assert load_workbook(io.BytesIO(filled))["Plot Data"]["H53"].value == 35
