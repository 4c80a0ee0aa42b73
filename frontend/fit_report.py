"""A fitted model's tables, and the geometry of its chart."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.utils.safestring import SafeString

from frontend.links import link
from frontend.templatetags.frontend import number
from models_ml.selectors.fitted import Point
from trials.reports.figures import fixed, significant
from trials.reports.results import Grid

if TYPE_CHECKING:
    from models_ml.phygen.results import Metrics, Validation

LEFT, TOP, SIDE, INSET = 46, 8, 330, 12
SPREAD_PX = 9
GOLDEN = 0.618034


def metrics_grid(validation: "Validation") -> Grid:
    def column(found: "Metrics", constant_mae: float) -> list[str]:
        fits = (fixed(value, 2) for value in (found.r2, found.adjusted_r2, found.slope))
        return [fixed(found.mae, 1), fixed(constant_mae, 1), *fits, str(found.n)]

    names = "MAE", "MAE of a constant", "R²", "Adjusted R²", "Slope", "Scores"
    folds = column(validation.cv, validation.constant_mae)
    held_out = column(validation.test, validation.test_constant_mae)
    rows = tuple(zip(names, folds, held_out, strict=True))
    return Grid(("Measure", f"{validation.folds} folds", "Held out"), "lrr", rows)


def stability_grid(validation: "Validation") -> Grid:
    """The page says once that predictors are relative, so their labels stop short of that."""
    rows = tuple(
        (
            each.label.removesuffix(", against the controls"),
            *(significant(each.mean, 3), significant(each.sd, 2), fixed(each.cv, 2)),
            str(each.folds),
        )
        for each in validation.stability
    )
    return Grid(("Parameter", "Mean", "SD", "CV", "Folds"), "lrrrr", rows)


def agreement_chart(points: Sequence[Point], doubted: Sequence[Point], back: str) -> dict[str, Any]:
    """Each dot leads to its pot, and from there `back`."""
    chart = scatter_chart([(point.observed, point.prediction.score, point) for point in points])
    listed, after = {point.measurement for point in doubted}, urlencode({"next": back})

    def dot(x: float, y: float, point: Point) -> str:
        """A template would take ten times as long over a thousand of them."""
        shape = f'<circle cx="{x}" cy="{y}" r="3.5"/>'
        if point.measurement in listed:
            shape = f'<path class="doubted" d="M{x} {y}m0 -6l6 6 -6 6 -6 -6z"/>'
        scores = f"raters {number(point.observed)}, model {fixed(point.prediction.score, 0)}"
        return (
            f'<a href="{link("measurement", point.measurement)}?{after}" tabindex="-1">'
            f"<title>Pot {escape(point.plot)}, {point.date}: {scores}</title>{shape}</a>"
        )

    return chart | {"dots": SafeString("\n".join(dot(*each) for each in chart["dots"]))}


def scatter_chart(points: Sequence[tuple[float, float, Any]]) -> dict[str, Any]:
    """Of observed, predicted and what the dot stands for.

    A coarse scale stacks the points, so they are spread sideways.
    """

    def x(score: float) -> float:
        return round(LEFT + INSET + (SIDE - 2 * INSET) * score / 100, 1)

    def y(score: float) -> float:
        return round(TOP + SIDE - (x(score) - LEFT), 1)

    def aside(place: int) -> float:
        return SPREAD_PX * (2 * (place * GOLDEN % 1) - 1)

    ranked = sorted(points, key=lambda point: point[:2])
    return {
        "left": LEFT,
        "top": TOP,
        "side": SIDE,
        "ticks": [(tick, x(tick), y(tick)) for tick in range(0, 101, 20)],
        "diagonal": f"M{x(0)} {y(0)}L{x(100)} {y(100)}",
        "dots": [
            (round(x(observed) + aside(place), 1), y(predicted), meant)
            for place, (observed, predicted, meant) in enumerate(ranked)
        ],
    }
