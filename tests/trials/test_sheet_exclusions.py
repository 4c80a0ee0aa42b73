"""What the exported sheets say of excluded plots, and which scores fill ARM's columns."""

import csv
import io

from openpyxl import load_workbook

from tests.trials.test_sheet_export import create, send
from tests.workbooks import shell
from trials.selectors.sheets import file_of, filled_in
from trials.services.exclusions import exclude_plot
from trials.services.scores import Entry, record_scores
from trials.services.sheet_import import Answers, import_trial


def test_excluded_scores_are_marked_and_still_import_back(people, trial, assessment):
    def table(name, *columns):
        rows = csv.DictReader(io.StringIO(file_of(people.manager, trial, name).decode("utf-8-sig")))
        return [[row.get(column) for column in columns] for row in rows][:3]

    entries = [Entry("101", 5), Entry("102", 6), Entry("103", 7)]
    record_scores(user=people.rater, assessment=assessment, entries=entries)
    assert table("scores-long.csv", "excluded") == [[None]] * 3
    exclude_plot(user=people.manager, trial=trial, plot="101", reason="2 deer")
    exclude_plot(
        user=people.manager, trial=trial, plot="102", reason="3 cows", assessment=assessment.pk
    )
    assert table("scores-long.csv", "value", "excluded", "exclusion_reason") == [
        ["5", "yes", "2 deer"],
        ["6", "yes", "3 cows"],
        ["7", "no", ""],
    ]
    assert table("scores-wide.csv", "excluded_from", "exclusion_reason") == [
        ["all", "2 deer"],
        ["Insect damage (%) 2026-09-08", "3 cows"],
        ["", ""],
    ]
    for name in ("scores-long.csv", "scores-wide.csv"):
        file = {"name": name, "data": file_of(people.manager, trial, name), "answers": Answers()}
        assert not send(people, trial, file["data"]).changes
        new = import_trial(user=people.manager, store=False, **file)
        assert any("has excluded plots" in each.message for each in new.warnings)


def test_a_column_that_arm_gave_another_variable_gets_only_that_ones_scores(people, client):
    def recoded(book):
        book["Plot Data"]["C5"] = "CONTRO"

    trial = create(people, shell())
    send(people, trial, shell(recoded))
    for assessment, value in zip(trial.assessments.filter(external_id="4"), (10, 90), strict=True):
        record_scores(user=people.manager, assessment=assessment, entries=[Entry("101", value)])
    books = (load_workbook(io.BytesIO(filled_in(people.manager, i))) for i in trial.imports.all())
    assert [book["Plot Data"]["C10"].value for book in books] == [90, 10]

    exclude_plot(user=people.manager, trial=trial, plot="101", reason="Deer")
    client.force_login(people.manager)
    assert "101 (all columns)." in client.get(f"/trials/{trial.pk}/files/").text
