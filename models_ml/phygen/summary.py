"""A fit and its scores as text, JSON and a table, for the command line."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from models_ml.phygen.results import Fit, Prediction, second_look
from models_ml.phygen.rows import Row
from trials.sheets.writing import Table

Predictions = Sequence[Prediction | None]
MOST_CAUTIONS = 10
MOST_DRIVERS = 3


def summary_json(rows: Sequence[Row], result: Fit, kept: Fit) -> dict[str, Any]:
    """`kept` is `result`, or its CNN."""
    scores = scores_json(rows, kept.predictions)["scores"]
    doubted = [scores[at] | {"rater": rows[at].score} for at in second_look(rows, kept.predictions)]
    compared = result.cnn and {
        "wins": result.cnn_wins,
        "cv": asdict(result.cnn.model.validation.cv),
        "regression_cv": asdict(result.model.validation.cv),
    }
    return kept.model.as_json() | {"notes": kept.notes, "second_look": doubted, "cnn": compared}


def summary_text(rows: Sequence[Row], result: Fit, kept: Fit) -> str:
    lines = kept.model.description()
    if result.cnn:
        cnn, other = (each.model.validation.cv.mae for each in (result.cnn, result))
        verdict = "wins, and is kept" if result.cnn_wins else "does not win, and is not kept"
        lines.append(f"The CNN {verdict}: MAE {cnn:.1f} against {other:.1f} in the same folds.")
    if stability := kept.model.validation.stability:
        width = max(len(each.label) for each in stability)
        lines += ["", f"{'Over the folds':{width}} {'Mean':>9} {'SD':>9} {'CV':>6} Folds"]
        for each in stability:
            cv = "" if each.cv is None else f"{each.cv:.2f}"
            numbers = f"{each.mean:9.3f} {each.sd:9.3f} {cv:>6} {each.folds:5}"
            lines.append(f"{each.label:{width}} {numbers}")
    if doubted := second_look(rows, kept.predictions):
        lines += ["", "For a second look:"]
    for at in doubted:
        if found := kept.predictions[at]:
            lines.append(
                f"{rows[at].name}: rater {rows[at].score:g}, "
                f"model {found.score:.0f} ({found.low:.0f} to {found.high:.0f})"
            )
    return "\n".join(lines)


def cautions(rows: Sequence[Row], predictions: Predictions) -> Iterator[str]:
    lines = [
        f"{row.name}: {' '.join(found.flags[:2]) if found else 'Not measured, so it has no score.'}"
        for row, found in zip(rows, predictions, strict=True)
        if not found or found.outside
    ]
    yield from lines[:MOST_CAUTIONS]
    if len(lines) > MOST_CAUTIONS:
        yield f"And {len(lines) - MOST_CAUTIONS} more. --details gives each pot's flags."


def scores_json(rows: Sequence[Row], predictions: Predictions) -> dict[str, Any]:
    scores = []
    for row, found in zip(rows, predictions, strict=True):
        details = found.as_json() if found else {"score": None}
        scores.append({"pot": row.pot, "daa": row.daa, "phygen": details.pop("score")} | details)
    return {"scores": scores}


def scores_table(rows: Sequence[Row], predictions: Predictions, details: bool) -> Table:
    header = ["pot", "daa", "phygen", "low", "high", "drivers", "flags"][: 7 if details else 3]
    lines = (
        [row.pot, row.daa, *(_cells(found) if found else [None] * 5)][: len(header)]
        for row, found in zip(rows, predictions, strict=True)
    )
    return header, lines


def _cells(found: Prediction) -> list[object]:
    drivers = "; ".join(f"{d.name} {d.points:+.1f}" for d in found.drivers[:MOST_DRIVERS])
    numbers = (round(value, 4) for value in (found.score, found.low, found.high))
    return [*numbers, drivers, " ".join(found.flags)]
