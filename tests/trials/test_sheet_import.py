import datetime as dt

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.benches import overhead_bench
from tests.servers import run
from tests.signatures import lock
from tests.values import unit_values
from tests.workbooks import workbook
from trials.errors import LockedError
from trials.labels import label_text
from trials.models import AuditEntry, Trial
from trials.services.assessments import update_assessment
from trials.services.files import intact
from trials.services.planning import update_trial
from trials.services.scores import Entry, record_scores
from trials.services.sheet_assessments import Destination
from trials.services.sheet_import import Answers, import_scores, import_trial
from trials.services.treatments import set_treatments

DAY = dt.date(2026, 9, 8)
WIDE = "plot,Insect damage 2026-09-08\n"
LONG = "plot,trait,value,timestamp,person\n"
FIX = {"repeats": "correction", "reason": "Misread"}


@pytest.fixture
def send(people, trial):
    def send(content, store=True, **answers):
        data = content.encode() if isinstance(content, str) else content
        file = {"name": "scores.csv", "data": data, "answers": Answers(**answers)}
        return import_scores(user=people.manager, trial=trial, store=store, **file)

    return send


@pytest.fixture
def create(people, shared):
    def create(pattern, part=""):
        [path] = (shared / "sheets").glob(pattern)
        return import_trial(
            user=people.manager,
            name=path.name,
            data=path.read_bytes(),
            answers=Answers(part=part, date=DAY),
            store=True,
            crop="TRZAW",
            application_date=dt.date(2016, 1, 1),
        )

    return create


def counts(outcome):
    assert (outcome.errors, outcome.questions) == ([], {})
    return outcome.added, outcome.corrected, outcome.unchanged


def standing(trial):
    scores = trial.scores.filter(successor=None).order_by("unit__label", "subsample", "value")
    return list(scores.values_list("unit__label", "subsample", "value"))


def test_zero_is_stored_na_is_missing_and_blank_is_nothing(send, trial, assessment):
    assert counts(send(WIDE + '101,0\n102,NA\n103,\n201,"2,5"\n')) == (3, 0, 0)
    assert standing(trial) == [("101", 1, 0), ("102", 1, None), ("201", 1, 2.5)]
    assert sorted(unit_values(assessment).values()) == [0, 2.5]


def test_a_score_is_traceable_to_its_file_row_and_rater(send, people, trial):
    file = LONG + "\n101,height,42,2026-09-08 12:08:24-0500,Jo\n"
    send(file)
    score, record = trial.scores.get(), trial.imports.get()
    assert (score.source, score.source_row, score.rater_name) == (record.asset, 3, "Jo")
    assert score.observed_at == dt.datetime(2026, 9, 8, 17, 8, 24, tzinfo=dt.UTC)
    assert (intact(record.asset), record.imported_by) == (file.encode(), people.manager)


def test_a_preview_and_a_sheet_with_one_bad_row_store_nothing(send, trial, assessment):
    entries = AuditEntry.objects.count()
    assert counts(send("plot,height 2026-09-09\n101,5\n", store=False)) == (1, 0, 0)
    outcome = send("plot,Insect damage,height\n101,5,1\n102,101,1\n999,5,1\n103,x,1\n", date=DAY)
    assert [error.row for error in outcome.errors] == [3, 4, 5]
    assert "101 is above the highest value" in str(outcome.errors[0])
    assert (AuditEntry.objects.count(), trial.assets.count()) == (entries, 0)


@pytest.mark.parametrize("repeats", ["", "correction", "subsample"])
def test_importing_twice_changes_nothing(send, repeats):
    file = WIDE + "101,5\n101,5\n102,NA\n"
    assert counts(send(file, repeats="subsample")) == (3, 0, 0)
    entries = AuditEntry.objects.count()
    assert counts(send(file, repeats=repeats)) == (0, 0, 3)
    assert counts(send(file.replace(",", ";"), repeats="subsample")) == (0, 0, 3)
    assert AuditEntry.objects.count() == entries


def test_a_second_sheet_is_not_taken_for_the_first_again(send, trial):
    header = WIDE.strip().split(",")
    file = workbook(Jo=[header, [101, 5], [102, 0]], Al=[header, [101, 7], [102, 0]])
    assert counts(send(file, sheet="Jo", rater="Jo")) == (2, 0, 0)
    assert "it has 5 already" in str(send(file, sheet="Al").errors[0])
    assert counts(send(file, sheet="Al", rater="Al")) == (2, 0, 0)
    assert standing(trial) == [("101", 1, 5), ("101", 1, 7), ("102", 1, 0), ("102", 1, 0)]


def test_the_same_cells_under_another_name_are_no_second_opinion(send):
    send(WIDE + "101,5\n")
    assert counts(send(WIDE + "101,5\n", rater="Jo")) == (0, 0, 1)


def test_a_file_that_was_misread_can_correct_itself(send, trial):
    file = 'plot,height 2026-09-08\n101,"1,250"\n'
    send(file, decimal=".")
    assert counts(send(file, decimal=",", **FIX)) == (0, 1, 0)
    assert standing(trial) == [("101", 1, 1.25)]


def test_a_signed_trial_refuses_an_import(send, trial, assessment):
    lock(trial)
    with pytest.raises(LockedError):
        send(WIDE + "101,5\n")


def test_redating_keeps_the_subsamples_that_an_import_added_meanwhile(send, people, assessment):
    send(WIDE + "101,5\n101,6\n", repeats="subsample")
    update_assessment(user=people.manager, assessment=assessment, date=DAY, reason="Stage")
    assessment.refresh_from_db()
    assert assessment.subsamples == 2


def test_a_repeat_needs_a_rule_and_a_correction_a_reason(send, trial):
    first, second = WIDE + "101,5\n", WIDE + "101,7\n"
    send(first)
    outcome = send(second)
    assert outcome.has_repeats
    assert "it has 5 already, and the file has 7" in str(outcome.errors[0])
    assert list(send(second, repeats="correction").questions) == ["reason"]
    assert counts(send(second, **FIX)) == (0, 1, 0)
    assert trial.scores.get(value=7).supersedes.value == 5
    assert counts(send(first, **FIX)) == (0, 0, 1)
    assert counts(send(WIDE + "101,9\n", repeats="subsample")) == (1, 0, 0)
    assert standing(trial) == [("101", 1, 7), ("101", 2, 9)]
    assert "which one is corrected" in str(send(WIDE + "101,1\n", **FIX).errors[0])


def test_within_a_file_the_later_time_corrects_and_never_the_later_row(send, trial):
    assert "no times tell" in str(send(WIDE + "101,5\n101,7\n", **FIX).errors[0])
    file = LONG + "101,height,7,2026-09-08 10:05,Jo\n101,height,5,2026-09-08 10:00,Jo\n"
    assert send(file).has_repeats
    assert counts(send(file, **FIX)) == (1, 1, 0)
    assert standing(trial) == [("101", 1, 7)]
    assert counts(send(file + "102,height,1,2026-09-08 10:09,Jo\n")) == (1, 0, 2)


def test_a_raters_own_score_is_not_corrected_from_a_file(send, people, trial, assessment):
    record_scores(user=people.rater, assessment=assessment, entries=[Entry("101", 5)])
    assert "only its rater can" in str(send(WIDE + "101,7\n", **FIX).errors[0])
    assert counts(send(WIDE + "101,5\n", rater="Jo")) == (1, 0, 0)
    assert {score.rater_name for score in trial.scores.all()} == {"rater", "Jo"}


def test_an_unnamed_score_and_the_importers_own_do_not_share_a_cell(send):
    outcome = send("plot,rater,height\n101,manager,5\n101,,6\n", date=DAY)
    assert "row 2 scores it too" in str(outcome.errors[0])


def test_a_crop_that_is_no_code_can_be_mended_in_the_preview(people):
    file = {"name": "a.csv", "data": b"plot,crop\n1,Some grass\n", "answers": Answers()}
    outcome = import_trial(user=people.manager, store=True, application_date=DAY, **file)
    assert (outcome.details["crop"], "the crop" in str(outcome.errors[0])) == ("Some grass", True)
    assert import_trial(
        user=people.manager, store=True, application_date=DAY, crop="LOLPE", **file
    ).stored


def test_a_missing_date_is_asked_for(send, trial, assessment):
    file = "plot,eaten,height\n101,5,30\n"
    assert list(send(file).questions) == ["variables.eaten", "variables.height"]
    answers = {"eaten": Destination(assessment=assessment.pk), "height": Destination(skip=True)}
    assert counts(send(file, variables=answers)) == (1, 0, 0)
    assert counts(send("plot,DAA,DAMINS\n102,7,6\n")) == (1, 0, 0)
    assert assessment.scores.count() == trial.scores.count() == 2


def test_days_follow_the_trials_time_zone(send, people, trial):
    update_trial(user=people.manager, trial=trial, time_zone="Pacific/Auckland")
    times = {"101": "08 20:00Z", "102": "10 08:00", "103": "20 08:00"}
    send(LONG + "".join(f"{plot},height,1,2026-09-{time},Jo\n" for plot, time in times.items()))
    rounds = [(a.date.day, a.daa, a.scores.count()) for a in trial.assessments.all()]
    assert rounds == [(9, 8, 2), (20, 19, 1)]
    assert trial.scores.get(unit__label="102").observed_at.hour == 20


def test_the_layout_of_another_trial_is_noticed(send, trial):
    plots = list(trial.units.select_related("treatment"))
    rows = [f"{plot.label},T{plot.treatment.number},5" for plot in plots]
    assert send("plot,treatment,height\n" + "\n".join(rows), date=DAY, store=False).ready
    wrong = f"plot,treatment,height\n101,{plots[1].treatment.name},5"
    assert "plot 101 has the treatment" in str(send(wrong, date=DAY).errors[0])
    assert "another trial" in str(send("plot_id,height\nPS1:00000000:101,5", date=DAY).errors[0])


def test_a_trait_file_gives_the_scales_that_its_scores_are_read_on(send, trial):
    traits = "trait,format,categories\ncolour,categorical,Red/NA\nlodged,boolean,\nopen,date,\n"
    assert (send(traits).new_variables, send(traits).changes) == (3, False)
    assert "not one of Red, NA" in str(send("plot,colour\n101,Blue\n", date=DAY).errors[0])
    assert counts(send("plot,colour,lodged,open\n101,NA,FALSE,2.9.2026\n", date=DAY)) == (3, 0, 0)
    assert {str(score) for score in trial.scores.all()} == {"NA", "0", "2026-09-02"}


def test_queries_do_not_grow_with_the_scores(send, assessment):
    def queries(plots):
        with CaptureQueriesContext(connection) as made:
            assert send(WIDE + "".join(f"{plot},5\n" for plot in plots)).stored
        return len(made)

    queries([101])  # The first file also makes the folder.
    assert queries([102]) == queries([103, 201, 202, 203])


@pytest.mark.parametrize(
    ("pattern", "part", "expected"),
    [
        ("arm/*", "", ("rcb", 16, 5, 0)),
        ("fieldhub/*", "KOLDA", ("lattice", 108, 0, 0)),
        ("*/field_sample.csv", "", ("crd", 200, 0, 0)),
        ("*/unique_id_formula.xlsx", "", ("uniform", 50, 0, 0)),
        ("*/demo_multiple*", "199934HBEPR_cara", ("unreplicated", 5, 0, 0)),
        ("*/*_table_curated.csv", "", (None, 20, 6, 267)),
        ("*/fieldbook_phenotype_file.csv", "", ("crd", 15, 2, 28)),
        ("*/upload_phenotypin_spreadsheet.xlsx", "", (None, 15, 4, 60)),
    ],
)
def test_other_tools_files_become_trials_once(create, pattern, part, expected):
    outcome = create(pattern, part)
    trial = Trial.objects.get(pk=outcome.trial_id)
    design = expected[0] and trial.design
    assert (
        design,
        trial.units.count(),
        trial.assessments.count(),
        trial.scores.count(),
    ) == expected
    again = create(pattern, part)
    assert (again.stored, again.trial_id, Trial.objects.count()) == (False, trial.pk, 1)


def test_a_file_of_several_sites_or_with_a_faulty_row_makes_no_trial(create):
    outcome = create("fieldhub/*")
    assert (outcome.parts, list(outcome.questions)) == (["BAMBEY", "KOLDA"], ["part"])
    assert [error.row for error in create("*/merged_cells.xlsx").errors] == [20]
    assert not Trial.objects.exists()


def test_plants_become_subsamples_of_plots_known_by_id(create, people, shared):
    trial = create("*/upload_phenotypin_spreadsheet_plants.xlsx").trial
    data = (shared / "sheets/field-book/fieldbook_phenotype_plants_file.csv").read_bytes()
    answers = Answers(columns={"accession": "ignored"})
    import_scores(
        user=people.manager, trial=trial, name="a", data=data, answers=answers, store=True
    )
    scores = trial.scores.filter(outside_rater="johndoe", unit__external_id="test_trial21")
    assert sorted(scores.values_list("subsample", "value")) == [(1, 42), (1, 42), (2, 0), (2, 42)]


def test_an_id_never_takes_a_score_to_another_plot(send, trial):
    assert counts(send("plot_id,plot,height\n102,201,5\n", date=DAY)) == (1, 0, 0)
    assert standing(trial) == [("201", 1, 5)]
    missorted = f"plot_id,plot,height\n{label_text(trial, '101')},102,5\n"
    assert "is plot 101 here, not 102" in str(send(missorted, date=DAY).errors[0])


def layout_preview(people, header, rows, design=""):
    """Each row is a word, with a letter for each cell."""
    text = "\n".join([header, *(",".join(row) for row in rows.split())])
    file = {"name": "a.csv", "data": text.encode(), "answers": Answers(design=design)}
    return import_trial(user=people.manager, store=False, **file)


def test_a_file_in_the_order_of_treatments_is_walked_in_that_of_the_plots(people):
    outcome = layout_preview(people, "treatment,block,plot", "a13 a25 b11 b26 c12 c24")
    assert [(plot.label, plot.row, plot.column) for plot in outcome.new_plots] == [
        (str(n + 1), n // 3 + 1, n % 3 + 1) for n in range(6)
    ]
    assert outcome.warnings == []


FACTORS = "plot,block,factor: A,factor: B"


@pytest.mark.parametrize(
    ("header", "rows", "named", "design", "warning"),
    [
        (FACTORS, "11ax 21ay 31by 41bx 52bx 62by 72ax 82ay", "", "split-plot", ""),
        (FACTORS, "11ax 21ay 31by 41bx 52bx 62by 72ax 82ay", "factorial", "factorial", ""),
        (FACTORS, "11ax 21ay 31bx 41by 52ax 62ay 72bx 82by", "", "factorial", "same order"),
        (FACTORS, "11ax 21bx 31by 41ay 52by 62ay 72ax 82bx", "", "factorial", "second factor"),
        (FACTORS, "11ax 21by 31bx 41ay 52by 62ay 72bx 82ax", "split-plot", "factorial", "not bear"),
        ("plot,rep,treatment", "11a 22a 32b 41b", "", "rcb", "do not lie together"),
        ("plot,rep,treatment", "11a 22a 32b 41b", "crd", "crd", ""),
    ],
)
def test_a_design_in_doubt_is_told_and_can_be_named(people, header, rows, named, design, warning):
    outcome = layout_preview(people, header, rows, named)
    assert outcome.trial.design == design
    assert [warning in str(each) for each in outcome.warnings] == [True] * bool(warning)


def test_the_replicates_of_breedbases_crd_are_no_blocks(people):
    rows = ["1,1,a", "2,1,b", "3,2,b", "4,2,a"]
    text = "plot_number,rep_number,accession_name,design_type\n" + ",CRD\n".join([*rows, ""])
    file = {"name": "a.csv", "data": text.encode(), "answers": Answers()}
    assert import_trial(user=people.manager, store=False, **file).trial.design == "crd"


def test_a_named_design_outlives_the_respelling_of_a_level(people):
    text = f"{FACTORS}\n1,1,a,x\n2,1,a,y\n3,1,b,y\n4,1,b,x\n5,2,b,x\n6,2,b,y\n7,2,a,x\n8,2,a,y"
    file = {"name": "a.csv", "data": text.encode(), "answers": Answers(design="factorial")}
    made = import_trial(user=people.manager, store=True, crop="ZEAMX", application_date=DAY, **file)
    respelled = [
        {"levels": [a.upper(), b]} for a, b in (t.levels for t in made.trial.treatments.all())
    ]
    set_treatments(user=people.manager, trial=made.trial, treatments=respelled)
    assert Trial.objects.get().design == "factorial"


@pytest.mark.parametrize(
    ("heading", "given", "kind"),
    [("Pot no", "", "pot"), ("Plot", "", "plot"), ("Pot", "plot", "plot")],
)
def test_a_column_of_pots_suggests_a_greenhouse_trial(people, heading, given, kind):
    data = f"{heading},treatment\n1,a\n2,b\n3,a\n4,b\n".encode()
    file = {"name": "layout.csv", "data": data, "answers": Answers(), "store": False}
    assert (
        import_trial(user=people.manager, unit_kind=given, **file).new_plots[0].trial.unit_kind
        == kind
    )


def test_a_trial_from_either_simulators_truth_is_marked_as_simulated(people, tmp_path):
    run("simulate", "field", "--out", tmp_path, "--units", 8, "--width", 600, "--plants", 1)
    for folder in tmp_path, overhead_bench().folder:
        file = {"name": "truth.csv", "data": (folder / "truth.csv").read_bytes()}
        trial = {"user": people.manager, "application_date": DAY, "crop": "BRSNW", **file}
        preview = import_trial(store=False, answers=Answers(), **trial)
        left_out = {each.variable.key: Destination(skip=True) for each in preview.placements}
        assert import_trial(store=True, answers=Answers(variables=left_out), **trial).stored
    assert [each.rendered for each in Trial.objects.all()] == [True, True]
