"""Charts of a network's diagnostics, as `phytoscore evaluate` gives them, and of its training."""

from collections.abc import Mapping, Sequence
from typing import Any

from trials.reports.drawing import (
    GREEN,
    GRID,
    INK,
    LINE_HEIGHT,
    MUTED,
    RED,
    svg,
    text_lines,
    text_width,
)
from trials.reports.lettering import wrap
from trials.reports.xy_charts import (
    DASHES,
    SMALL_HEIGHT,
    SMALL_WIDTH,
    STROKES,
    TOP,
    Axes,
    Point,
    small_chart,
    ticks_for,
)

PALE = "#9ccbb8"
HUES = (GREEN, *STROKES[1:])
BAR_ROW, BAR_LEFT, BAR_RIGHT = 32, 150, SMALL_WIDTH - 48
SHARES = {step / 5: f"{step / 5:g}" for step in range(6)}
Rows = Sequence[Mapping[str, Any]]


def share_bars(title: str, bars: Mapping[str, float]) -> str:
    """A bar from 0 to 1 for each name."""
    shapes, width = [], BAR_RIGHT - BAR_LEFT
    for row, (name, share) in enumerate(bars.items()):
        y = BAR_ROW * (row + 0.5)
        bar = f'x="{BAR_LEFT}" y="{y - 9}" height="18" rx="3"'
        shapes += [
            text_lines(wrap(name, 11.5, 2), BAR_LEFT - 8, y, "end"),
            f'<rect {bar} width="{width}" fill="{GRID}"/>',
            f'<rect {bar} width="{width * share:.1f}" fill="{GREEN}"/>',
            text_lines([f"{share:.2f}"], BAR_RIGHT + 8, y, "start", 'font-weight="bold"'),
        ]
    description = "; ".join(f"{name}: {share:.2f}" for name, share in bars.items())
    return svg(title, description, BAR_ROW * len(bars), shapes, SMALL_WIDTH)


def f1_chart(lines: Mapping[str, Sequence[Point]], threshold: float | None = None) -> str:
    axes = Axes(SHARES, SHARES)
    shapes = axes.axes("Confidence", "F1")
    if threshold is not None:
        side, anchor = (5, "start") if threshold < 0.7 else (-5, "end")
        label = [f"Threshold {threshold:g}"]
        shapes += [
            axes.line([(threshold, 0), (threshold, 1)], RED, 'stroke-dasharray="4 3"'),
            text_lines(label, axes.x(threshold) + side, axes.bottom - 10, anchor, f'fill="{RED}"'),
        ]
    return _with_lines("F1 against confidence", axes, shapes, lines)


def grade_lines(grades: Sequence[str], lines: Mapping[str, Mapping[str, float]]) -> str:
    """Each version's MAE in each grade."""
    errors = [mae for line in lines.values() for mae in line.values()]
    axes = Axes(_slots(grades), ticks_for([0, *errors]))
    points = {
        name: [(grades.index(grade), mae) for grade, mae in line.items()]
        for name, line in lines.items()
    }
    shapes = axes.axes("People's score, %", "MAE, points")
    return _with_lines("Error by grade", axes, shapes, points, dotted=True)


def scatter_chart(pairs: Sequence[Point], slope: float | None, intercept: float | None) -> str:
    ticks = ticks_for([0, 10, *(value for pair in pairs for value in pair)])
    axes, top = Axes(ticks, ticks), max(ticks)
    band = (0, 0), (10, 0), (top, top - 10), (top, top), (top - 10, top), (0, 10)
    corners = " ".join(f"{axes.x(x):.1f},{axes.y(y):.1f}" for x, y in band)
    shapes = [
        f'<polygon points="{corners}" fill="{PALE}" fill-opacity=".3"/>',
        *axes.axes("People's score, %", "Model's score, %"),
        axes.line([(0, 0), (top, top)], MUTED, 'stroke-dasharray="5 4"'),
        axes.dots(pairs, opacity=0.55),
    ]
    if slope is not None and intercept is not None:
        fitted = ((x, intercept + slope * x) for x in (top * step / 200 for step in range(201)))
        if shown := [point for point in fitted if 0 <= point[1] <= top]:
            shapes.append(axes.line([shown[0], shown[-1]], RED, 'stroke-width="1.8"'))
    return small_chart("The model's scores against people's", "A dot is a plant.", shapes)


def grade_boxes(grades: Rows) -> str:
    """A box plot of the errors in each grade, with whiskers to the extremes."""
    ends = [value for grade in grades for value in grade["quartiles"]]
    axes = Axes(_slots([str(grade["grade"]) for grade in grades]), ticks_for([-5, 5, *ends]))
    shapes = axes.axes("People's score, %", "Model minus people, points")
    shapes.append(axes.line([(min(axes.across), 0), (max(axes.across), 0)], MUTED))
    for slot, grade in enumerate(grades):
        least, low, median, high, most = grade["quartiles"]
        half = min(14, 0.3 * (axes.x(1) - axes.x(0)))
        x = axes.x(slot) - half
        shapes += [
            axes.line([(slot, least), (slot, most)], GREEN, 'stroke-width="1.4"'),
            f'<rect x="{x:.1f}" y="{axes.y(high):.1f}" width="{2 * half:.1f}" '
            f'height="{axes.y(low) - axes.y(high):.1f}" fill="{PALE}" stroke="{GREEN}"/>',
            f'<path d="M{x:.1f} {axes.y(median):.1f}h{2 * half:.1f}" stroke="{INK}" '
            'stroke-width="2.2"/>',
            text_lines(
                [f"n {grade['images']}"],
                x + half,
                TOP - 7,
                "middle",
                f'fill="{MUTED}" font-size="9"',
            ),
        ]
    description = "; ".join(f"{grade['grade']}: MAE {grade['mae']:.1f}" for grade in grades)
    return small_chart("Error by grade", description, shapes)


def training_chart(points: Sequence[Point], across: str, up: str, reach: float = 0) -> str:
    """`reach` keeps the axis still while a curve grows."""
    axes = Axes(
        ticks_for([0, reach, *(x for x, _ in points)]), ticks_for([0, *(y for _, y in points)])
    )
    shapes = [
        *axes.axes(across, up),
        axes.line(points, GREEN, 'stroke-width="2" stroke-linejoin="round"'),
        axes.dots(points if len(points) <= 20 else points[-1:], opacity=1),
    ]
    return small_chart(f"{up} during training", f"The latest is {points[-1][1]:.3g}.", shapes)


def _slots(names: Sequence[str]) -> dict[float, str]:
    return {-0.6: "", **dict(enumerate(names)), len(names) - 0.4: ""}


def _with_lines(
    title: str,
    axes: Axes,
    shapes: list[str],
    lines: Mapping[str, Sequence[Point]],
    *,
    dotted: bool = False,
) -> str:
    """The legend runs below the chart."""
    x, y = axes.left, SMALL_HEIGHT + 8
    for number, (name, points) in enumerate(lines.items()):
        hue, label = HUES[number % len(HUES)], wrap(name, 26, 1)
        style = f'stroke-width="2" stroke-dasharray="{DASHES[number % len(DASHES)]}"'
        width = 44 + text_width("".join(label))
        if x + width > SMALL_WIDTH and x > axes.left:
            x, y = axes.left, y + LINE_HEIGHT + 3
        shapes += [
            axes.line(points, hue, style),
            axes.dots(points, hue, 1) if dotted else "",
            f'<path d="M{x:.1f} {y}h24" stroke="{hue}" {style}/>',
            text_lines(label, x + 30, y, "start"),
        ]
        x += width
    return svg(title, f"A line for each of: {', '.join(lines)}.", y + 12, shapes, SMALL_WIDTH)
