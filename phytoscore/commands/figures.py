"""A model's training and diagnostics, as lines for a terminal."""

from collections.abc import Sequence
from typing import Any

SHOWN_WORST = 5


def training_lines(kind: str, training: dict[str, Any]) -> list[str]:
    measure = "AP50 on tune" if kind == "detector" else "MAE on tune"
    lines = [
        f"Learnt from {training['images_seen']:,} views of {training['images']:,} images "
        f"in {training['seconds'] / 60:.1f} minutes, on {training['device'].upper()}."
    ]
    if rounds := training["rounds"]:
        best = max(rounds, key=lambda tried: tried["tune"])
        lines += [
            f"Evolution: {len(rounds)} of {training['settings']['rounds']} rounds, of "
            f"{best['steps']} steps each. {measure} went from {rounds[0]['tune']:.3f} to "
            f"{best['tune']:.3f}, with",
            "  " + " ".join(f"{name}={value:g}" for name, value in best["settings"].items()),
        ]
    elif training["settings"].get("rounds"):
        lines.append("Evolution had no time for a round. Give more --minutes.")
    rows = [
        (f"{point['seconds'] / 60:.1f}", f"{point['loss']:.3f}", f"{point['tune']:.3f}")
        for point in training["curve"]
        if "tune" in point
    ]
    return lines + _table(("Minute", "Loss", measure), rows)


def figure_lines(measured: dict[str, Any]) -> list[str]:
    images = f"{measured['images']:,} image{'s' * (measured['images'] != 1)}"
    title = f"{measured['dataset']}, {measured['split']}: {images}"
    return [title, *(_detection if "species" in measured else _damage)(measured)]


def _detection(measured: dict[str, Any]) -> list[str]:
    more = measured["diagnostics"]
    count, f1, confusion = more["count"], more["f1"], more["confusion"]
    shares = ("ap50", "precision", "recall")
    species = [
        (name, row["labelled"], row["found"], *(_number(row[key], ".3f") for key in shares))
        for name, row in measured["species"].items()
    ]
    confused = [
        (name, *row) for name, row in zip(confusion["labels"], confusion["counts"], strict=True)
    ]
    widths = [
        (f"{row['from_px']} to {row['to_px']}" if row["to_px"] else f"{row['from_px']} or more",
         row["labelled"], f"{row['recall']:.3f}")
        for row in more["recall_by_width"]
    ]  # fmt: skip
    worst = [(c["image"], len(c["missed"]), len(c["false"])) for c in more["worst"][:SHOWN_WORST]]
    return [
        *_table(("Species", "Labelled", "Found", "AP50", "Precision", "Recall"), species),
        "",
        f"mAP50 {_number(more['map50'], '.3f')}. The threshold is {more['threshold']:g}; here the "
        f"crop's best F1 is {max(f1['crop']):.3f}, at {_number(f1['best_confidence'], 'g')}.",
        f"Crop plants: {count['found']:,} counted for {count['labelled']:,} labelled "
        f"({_number(count['error'], '+.1%')}), {count['mae']:.1f} out per image.",
        *_table(("Labelled \\ found", *confusion["labels"]), confused),
        *_table(("Crop's width, px", "Labelled", "Recall"), widths),
        *_table(("Worst images", "Missed", "False"), worst),
    ]


def _damage(measured: dict[str, Any]) -> list[str]:
    more = measured["diagnostics"]
    columns = {
        "MAE": _number(measured["mae"], ".2f"),
        "RMSE": _number(measured["rmse"], ".2f"),
        "R²": _number(measured["r2"], ".3f"),
        "Slope": _number(measured["slope"], ".3f"),
        "Within 10": _number(measured["within_10"], ".1%"),
        "Within 15": _number(measured["within_15"], ".1%"),
        "Undamaged at 0": _number(measured["undamaged_at_zero"], ".1%"),
    }
    grades = [
        (row["grade"], row["images"], f"{row['mae']:.1f}", f"{row['bias']:+.1f}")
        for row in more["by_grade"]
    ]
    worst = [(c["image"], c["score"], c["estimate"]) for c in more["worst"][:SHOWN_WORST]]
    return [
        *_table(list(columns), [list(columns.values())]),
        *_table(("Grade", "Plants", "MAE", "Bias"), grades),
        *_table(("Worst plants", "Score", "Estimate"), worst),
    ]


def _number(value: float | None, spelling: str) -> str:
    return "-" if value is None else format(value, spelling)


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """After an empty line. The first column is set left, and the others right."""
    if not rows:
        return []
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["", *("  ".join([r[0].ljust(first), *map(str.rjust, r[1:], widths)]) for r in cells)]
