"""A lesson's table of agreement, and the geometry of its charts."""

from typing import Any

from frontend.fit_report import scatter_chart
from models_ml.models import Lesson
from trials.reports.figures import fixed
from trials.reports.results import Grid

MEASURES = (("MAE", "mae", 1), ("RMSE", "rmse", 1), ("R²", "r2", 2), ("Slope", "slope", 2))
KINDS = (("Crop plants called the crop", "crop"), ("Weeds called weeds", "weeds"))


def agreement_grid(lesson: Lesson) -> Grid:
    found = lesson.agreement
    both = found["before"], found["after"]
    if lesson.subject == Lesson.Subject.DAMAGE:
        rows = [(name, *(fixed(of[key], n) for of in both)) for name, key, n in MEASURES]
    else:
        rows = [
            (name, *(f"{of[key]} of {found['marked'][key]}" for of in both)) for name, key in KINDS
        ]
    return Grid(("Measure", "Before", "After"), "lrr", tuple(rows))


def scatter_charts(points: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        when: scatter_chart([(point["raters"], point[when], point) for point in points])
        for when in ("before", "after")
    }
