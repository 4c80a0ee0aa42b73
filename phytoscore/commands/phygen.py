"""`phytoscore phygen`: fit a trial's model on a table of pots, and apply it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from phytoscore.commands.options import (
    OUT_FILE,
    check_outputs,
    decimal_option,
    json_option,
    print_json,
    stage_bar,
)

if TYPE_CHECKING:
    from models_ml.phygen.results import Prediction
    from models_ml.phygen.rows import Row

FORMATS = [".csv", ".json"]


@click.group("phygen")
def command() -> None:
    """Turn what was measured in each pot into a continuous phytotoxicity score.

    \b
    Example:
      phytoscore phygen fit pots.csv --out model.json --scores scores.csv
      phytoscore phygen predict model.json later.csv
    """


@command.command("fit")
@click.argument("table", type=click.File("rb"))
@click.option("--out", required=True, type=OUT_FILE, help="The model, as JSON.")
@click.option("--scores", type=OUT_FILE, help="Also write the out-of-fold scores (.csv or .json).")
@click.option("--recipe", type=click.Choice(["default", "published"]), default="default",
              show_default=True, help="`published` is the paper's, for comparison.")  # fmt: skip
@click.option("--daa/--no-daa", "use_daa", default=None,
              help="Make DAA a predictor. Only the published recipe does so unasked.")  # fmt: skip
@click.option("--predictor", "more", multiple=True, metavar="COL",
              help="A further column to use as a predictor. May be repeated.")  # fmt: skip
@click.option("--penalty", type=click.FloatRange(1e-6, 1e6),
              help="A fixed penalty (glmnet's lambda), in place of the best one.")  # fmt: skip
@click.option("--cnn", is_flag=True,
              help="Also fit a CNN on the `picture` column, and keep it if it wins.")  # fmt: skip
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31),
              help="Of the folds.")  # fmt: skip
@decimal_option
@json_option
def fit_command(
    table: BinaryIO,
    out: Path,
    scores: Path | None,
    more: tuple[str, ...],
    cnn: bool,
    decimal: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit a model on a rater's scores, and validate it in folds grouped by pot.

    TABLE has a row per pot and date, with the columns pot, daa and score, and the predictors that
    `phytoscore measure` gives. A column `control`, 1 for untreated pots, makes a better model.
    For an ANOVA of these same pots, use the out-of-fold scores that --scores writes.

    \b
    Example:
      phytoscore phygen fit pots.csv --out model.json --scores scores.csv
    """
    from models_ml.phygen.fitting import STAGES, fit
    from models_ml.phygen.summary import summary_json, summary_text
    from models_ml.phygen.table import read_pots

    check_outputs([_path(table)], {"--out": (out, [".json"]), "--scores": (scores, FORMATS)})
    pots = read_pots(table, scored=True, pictured=cnn, more=more, decimal=decimal)
    pictures = pots.pictures(_path(table).parent) if cnn else None
    with stage_bar(STAGES if cnn else ()) as progress:
        result = fit(pots.rows, pictures=pictures, progress=progress, **options)
    kept = result.cnn if result.cnn and result.cnn_wins else result
    out.write_bytes(kept.model.as_bytes())
    if scores:
        scores.write_bytes(_written(pots.rows, kept.predictions, scores.suffix, details=True))
    for note in kept.notes:
        click.echo(note, err=True)
    if as_json:
        print_json(summary_json(pots.rows, result, kept))
    else:
        click.echo(summary_text(pots.rows, result, kept))


@command.command("predict")
@click.argument("file", type=click.File("rb"))
@click.argument("table", type=click.File("rb"))
@click.option(
    "--out", type=OUT_FILE, help="Write the scores (.csv or .json) instead of printing them."
)
@click.option("--details", is_flag=True, help="Add each score's interval, drivers and flags.")
@decimal_option
@json_option
def predict_command(
    file: BinaryIO,
    table: BinaryIO,
    out: Path | None,
    details: bool,
    decimal: str | None,
    as_json: bool,
) -> None:
    """Score the pots of TABLE with the model in FILE, as CSV: pot,daa,phygen.

    TABLE needs no scores. Pots outside what the model has seen are named on standard error.

    \b
    Example:
      phytoscore phygen predict model.json later.csv --out scores.csv
    """
    from models_ml.phygen.model import MAX_BYTES, read_model
    from models_ml.phygen.prediction import predict
    from models_ml.phygen.summary import cautions, scores_json, scores_table
    from models_ml.phygen.table import read_pots
    from trials.sheets.writing import csv_text

    check_outputs([_path(file), _path(table)], {"--out": (out, FORMATS)})
    model = read_model(file.read(MAX_BYTES + 1), str(_path(file)))
    pictured = model.needs_pictures
    pots = read_pots(table, scored=False, pictured=pictured, more=model.predictors, decimal=decimal)
    pictures = pots.pictures(_path(table).parent) if pictured else None
    with stage_bar() as progress:
        predictions = predict(model, pots.rows, pictures, progress)
    for line in cautions(pots.rows, predictions):
        click.echo(line, err=True)
    if out:
        out.write_bytes(_written(pots.rows, predictions, out.suffix, details))
    if as_json:
        print_json(scores_json(pots.rows, predictions))
    elif not out:
        header, lines = scores_table(pots.rows, predictions, details)
        click.echo(",".join(header))
        click.echo(csv_text(lines), nl=False)


def _path(file: BinaryIO) -> Path:
    return Path(getattr(file, "name", "-"))


def _written(
    rows: Sequence["Row"], predictions: Sequence["Prediction | None"], suffix: str, details: bool
) -> bytes:
    from models_ml.phygen.summary import scores_json, scores_table
    from trials.sheets.writing import csv_bytes

    if suffix.lower() == ".json":
        return json.dumps(scores_json(rows, predictions), allow_nan=False).encode() + b"\n"
    return csv_bytes(*scores_table(rows, predictions, details))
