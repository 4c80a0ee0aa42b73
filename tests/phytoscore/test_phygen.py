"""`phytoscore phygen`."""

import csv
import io
import json

import numpy as np
import pytest
from click.testing import CliRunner

from imaging.cameras.photos import encode_jpeg
from models_ml.phygen import features
from phytoscore.commands.phygen import command
from tests.pot_tables import as_csv, made_up_trial, picture, rows_with
from tests.servers import run_offline
from trials.errors import InputError

ROWS = made_up_trial(1).rows


def phygen(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "pots.csv"
    path.write_bytes(as_csv(ROWS, dose=lambda row: int(row.pot) % 11, vigour=lambda row: row.score))
    return path


def test_fit_then_predict_without_scikit_learn(table, tmp_path):
    model, scores = tmp_path / "new/model.json", tmp_path / "scores.csv"
    printed = json.loads(phygen("fit", table, "--out", model, "--scores", scores, "--json").stdout)
    stored = json.loads(model.read_bytes())
    assert stored.items() <= printed.items()
    assert {term["name"] for term in stored["terms"]} == set(ROWS[0].predictors)
    out_of_fold = list(csv.DictReader(io.StringIO(scores.read_text("utf-8-sig"))))
    errors = [
        float(line["phygen"]) - row.score for line, row in zip(out_of_fold, ROWS, strict=True)
    ]
    assert np.abs(errors).mean() == pytest.approx(stored["cv_mae"], abs=1e-3)

    without = ["django", "sklearn", "torch", "openvino", "cv2"]
    lines = run_offline("phygen", "predict", model, table, without=without, home=tmp_path).stdout
    assert lines.splitlines()[0] == "pot,daa,phygen"
    as_json = json.loads(phygen("predict", model, table, "--json").stdout)["scores"]
    for line, found, row in zip(csv.DictReader(io.StringIO(lines)), as_json, ROWS, strict=True):
        assert (line["pot"], float(line["daa"])) == (row.pot, row.daa)
        assert float(line["phygen"]) == pytest.approx(found["phygen"], abs=1e-4)


def test_a_table_with_semicolons_commas_and_a_title_gives_the_same_model(table, tmp_path):
    text = table.read_text("utf-8-sig").replace(",", ";").replace(".", ",").upper()
    (tmp_path / "saved.csv").write_text(f"Trial 7\n\n{text}")
    for name in ("pots", "saved"):
        result = phygen("fit", tmp_path / f"{name}.csv", "--out", tmp_path / f"{name}.json")
    assert (tmp_path / "pots.json").read_bytes() == (tmp_path / "saved.json").read_bytes()
    for heading in ("10 folds grouped by pot", "Over the folds", "For a second look"):
        assert heading in result.stdout


def test_a_column_of_ones_own_is_a_predictor_only_when_named(table, tmp_path):
    model = tmp_path / "model.json"
    phygen("fit", table, "--out", model, "--predictor", "vigour")
    assert json.loads(model.read_bytes())["cv_mae"] < 6
    table.write_bytes(as_csv(ROWS))
    with pytest.raises(InputError, match="no column 'vigour'"):
        phygen("predict", model, table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pot,daa,area\n1,3,5", "no column 'score'"),
        ("pot,daa,score,dose\n1,3,5,1", "no predictors"),
        ("pot,daa,score,area\n1,,5,1", "Line 2, column 'daa'"),
        ("pot,daa,score,area,control\n1,3,5,1,maybe", "'maybe' should be 1 for an untreated pot"),
    ],
)
def test_a_fault_in_the_table_is_named(table, tmp_path, text, message):
    table.write_text(text)
    with pytest.raises(InputError, match=message):
        phygen("fit", table, "--out", tmp_path / "model.json")
    assert not (tmp_path / "model.json").exists()


def test_a_decimal_mark_in_doubt_can_be_named(table, tmp_path):
    model, later = tmp_path / "model.json", tmp_path / "later.csv"
    phygen("fit", table, "--out", model)
    header, *rows = csv.reader(table.read_text("utf-8-sig").splitlines())
    at = header.index("daa")
    lines = [header, *([*row[:at], f"{row[at]}.000", *row[at + 1 :]] for row in rows)]
    later.write_text("\n".join(";".join(line) for line in lines))
    named = phygen("predict", model, later, "--decimal", "point")
    assert named.stdout == phygen("predict", model, table).stdout
    with pytest.raises(InputError):
        phygen("predict", model, later, "--decimal", "comma")


def test_no_output_replaces_the_table(table, tmp_path):
    options = "--out", str(tmp_path / "model.json"), "--scores", str(table)
    with pytest.raises(InputError, match="--scores would replace"):
        phygen("fit", table, *options)


def test_the_days_files_may_be_joined_end_to_end(table, tmp_path):
    joined = tmp_path / "joined.csv"
    joined.write_bytes(as_csv(ROWS[:44]) + as_csv(ROWS[44:]))
    whole, parts = (phygen("fit", t, "--out", tmp_path / "m.json").stdout for t in (table, joined))
    assert whole == parts


@pytest.mark.parametrize(
    ("option", "message"), [("--penalty=nan", "cannot be nan"), ("--predictor=pot", "circular")]
)
def test_an_option_that_makes_no_model_is_refused(table, tmp_path, option, message):
    with pytest.raises(InputError, match=message):
        phygen("fit", table, "--out", tmp_path / "model.json", option)


def test_a_cnn_that_wins_is_kept_and_applied(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "VIEW_PX", 64)
    table, model, rows = tmp_path / "pots.csv", tmp_path / "cnn.json", rows_with(lambda n: n % 2)
    table.write_bytes(as_csv(rows, picture=lambda row: f"{row.pot}.jpg"))
    with pytest.raises(InputError, match=r"Line 2, column 'picture': there is no picture '0.jpg'"):
        phygen("fit", table, "--out", model, "--cnn")
    for row in rows:
        (tmp_path / f"{row.pot}.jpg").write_bytes(encode_jpeg(picture(row)))
    assert "The CNN wins" in phygen("fit", table, "--out", model, "--cnn").stdout
    scores = json.loads(phygen("predict", model, table, "--json").stdout)["scores"]
    assert scores[0]["phygen"] < 15 < 85 < scores[-1]["phygen"]
