"""A version's diagnostics, its training and its rivals, as the pages show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from models_ml.cards import Card
from models_ml.models import Dataset, ModelVersion, Validation
from models_ml.studio.selectors import caution, has_another_task
from trials.crops import describe
from trials.reports import model_charts as charts
from trials.reports.figures import ABSENT

SHADES = 5
STAGES = {
    "copying": "Copying the photos",
    "checking": "Checking the images",
    "packing": "Packing",
    "preparing": "Reading the dataset",
    "evolving": "Evolving the hyperparameters",
    "fitting": "Training",
    "measuring": "Measuring on the held-out images",
}


@dataclass(frozen=True)
class Figure:
    name: str
    key: str
    form: str
    ideal: float

    def of(self, validation: Validation) -> float | None:
        found = validation.diagnostics | validation.diagnostics["diagnostics"]
        if "count" in found:
            found |= {f"count_{key}": value for key, value in found["count"].items()}
        return found.get(self.key)

    def text(self, validation: Validation) -> str:
        value = self.of(validation)
        return ABSENT if value is None else format(value, self.form).replace("%", "\xa0%")


FIGURES = {
    "detector": (
        Figure("Mean AP50", "map50", ".3f", 1),
        Figure("Error of the count", "count_error", "+.1%", 0),
        Figure("Count MAE per photo", "count_mae", ".1f", 0),
    ),
    "damage": (
        Figure("MAE", "mae", ".2f", 0),
        Figure("RMSE", "rmse", ".2f", 0),
        Figure("R²", "r2", ".2f", 1),
        Figure("Slope", "slope", ".2f", 1),
        Figure("Within 10", "within_10", ".0%", 1),
        Figure("Within 15", "within_15", ".0%", 1),
        Figure("Undamaged at 0", "undamaged_at_zero", ".0%", 1),
    ),
}


def diagnostics_of(validation: Validation) -> dict[str, Any]:
    kind, measured = validation.version.kind, validation.diagnostics
    more = measured["diagnostics"]
    shown: dict[str, Any] = {
        "figures": [(figure.name, figure.text(validation)) for figure in FIGURES[kind]],
        "caution": caution(validation),
    }
    if kind == "damage":
        return shown | {
            "scatter": charts.scatter_chart(more["scatter"], measured["slope"], more["intercept"]),
            "grades": charts.grade_boxes(more["by_grade"]),
        }
    f1, species = more["f1"], dict(sorted(measured["species"].items()))
    lines = {describe(name): _f1(f1, values) for name, values in sorted(f1["species"].items())}
    widths = {_width(row): row["recall"] for row in more["recall_by_width"] if row["labelled"]}
    ap = {describe(name): row["ap50"] for name, row in species.items()}
    return shown | {
        "species": list(species.items()),
        "ap": charts.share_bars("AP50 by species", ap),
        "f1": charts.f1_chart(lines, more["threshold"]),
        "best_confidence": f1["best_confidence"],
        "widths": charts.share_bars("Recall by the plant's width", widths),
        "confusion": _confusion(**more["confusion"]),
    }


def _f1(f1: dict[str, Any], values: list[float | None]) -> list[tuple[float, float]]:
    return [(x, y or 0) for x, y in zip(f1["confidence"], values, strict=True)]


def _width(row: dict[str, Any]) -> str:
    span = f"{row['from_px']}–{row['to_px']}" if row["to_px"] else f"over {row['from_px']}"
    return f"{span} px (n = {row['labelled']})"


def _confusion(labels: list[str], counts: list[list[int]]) -> dict[str, Any]:
    """Each cell has its count, its shade by its share of all, and whether it is a right answer."""
    most = max(1, *(count for row in counts for count in row))
    rows = [
        (label, [(n, n and 1 + round((SHADES - 1) * n / most), i == j) for j, n in enumerate(row)])
        for i, (label, row) in enumerate(zip(labels, counts, strict=True))
    ]
    return {"labels": labels, "rows": rows}


def stated_in(card: Card) -> dict[str, Any]:
    """The card's own figures. An uploaded card may hold anything in their place."""
    detector = {"ap50": "AP50", "precision": "Precision", "recall": "Recall", "labelled": "Plants"}
    damage = {figure.key: figure.name for figure in FIGURES["damage"]} | {"images": "Plants"}
    columns, rows = detector if card.kind == "detector" else damage, []
    for about in card.metrics:
        parts = about["species"] if isinstance(about.get("species"), dict) else {"": about}
        for species, figures in sorted(parts.items()):
            if isinstance(figures, dict):
                cells = (figures.get(key) for key in columns)
                rows.append(
                    (about, species, [c if type(c) in (int, float) else None for c in cells])
                )
    return {"header": columns.values(), "rows": rows}


def comparison(
    dataset: Dataset, versions: Sequence[ModelVersion], validations: Sequence[Validation]
) -> dict[str, Any]:
    """A row for each version. One that has learnt from the held-out images is never the best."""
    figures, measured = FIGURES[dataset.kind], {each.version_id: each for each in validations}
    fair = [each for each in validations if not (each.learnt or has_another_task(each))]

    def gap(figure: Figure, validation: Validation) -> float:
        value = figure.of(validation)
        return float("inf") if value is None else abs(value - figure.ideal)

    def is_best(figure: Figure, validation: Validation) -> bool:
        least = min((gap(figure, each) for each in fair), default=0)
        return len(fair) > 1 and validation in fair and gap(figure, validation) == least < 1e9

    rows = []
    for version in sorted(versions, key=lambda version: version.pk not in measured):
        row: dict[str, Any] = {"version": version}
        if each := measured.get(version.pk):
            row |= {"cells": [(f.text(each), is_best(f, each)) for f in figures]}
            row |= {"caution": caution(each), "learnt": each.learnt}
        rows.append(row)
    waiting = [version.pk for version in versions if version.pk not in measured]
    latest = sorted(validations, key=lambda each: -each.version_id)[:6]
    chart = _rivals(dataset.kind, latest) if latest else ""
    return {"header": [f.name for f in figures], "rows": rows, "waiting": waiting, "chart": chart}


def _rivals(kind: str, validations: Sequence[Validation]) -> str:
    found = {
        f"{each.version_id} · {each.version.name}": each.diagnostics["diagnostics"]
        for each in validations
    }
    if kind == "detector":
        return charts.f1_chart({name: _f1(d["f1"], d["f1"]["crop"]) for name, d in found.items()})
    lines = {name: {str(g["grade"]): g["mae"] for g in d["by_grade"]} for name, d in found.items()}
    return charts.grade_lines(list(next(iter(lines.values()))), lines)


def curves_of(run: dict[str, Any], kind: str, minutes: float = 0) -> list[str]:
    """From the `curve` and `rounds` of a job's summary or of a card."""
    drawn = []
    tuned = "AP50 on the tuning photos" if kind == "detector" else "MAE on the tuning plants"
    for key, name in (("loss", "Loss"), ("tune", tuned)):
        curve = [point for point in run.get("curve", []) if point.get(key) is not None]
        if points := [(point["seconds"] / 60, point[key]) for point in curve]:
            drawn.append(charts.training_chart(points, "Minutes", name, minutes))
    if rounds := [each.get("tune") or 0 for each in run.get("rounds", [])]:
        drawn.append(charts.training_chart(list(enumerate(rounds, 1)), "Round of evolution", tuned))
    return drawn
