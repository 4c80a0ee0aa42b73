"""Charts on two axes: a course over time, a dose-response curve, residuals and agreement."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from trials.reports.chart import round_ticks, tick_label
from trials.reports.drawing import (
    FONT_SIZE,
    GREEN,
    GRID,
    INK,
    LINE_HEIGHT,
    MARGIN,
    MUTED,
    RED,
    WIDTH,
    svg,
    text_lines,
    text_width,
)
from trials.reports.figures import as_scored, significant
from trials.reports.findings import Course, DoseSeries, Pairing
from trials.reports.lettering import wrap
from trials.stats.analysis import Analysis
from trials.stats.settings import TRANSFORMS

Point = tuple[float, float]
Ticks = Mapping[float, str]

SMALL_WIDTH, SMALL_HEIGHT = 420, 290
TOP = 32
NAMES_WIDTH = 230
# Okabe-Ito's hues that show on white. Each line is also named at its end.
STROKES = ("#55626b", "#c98500", "#2f93cc", "#009e73", "#cc79a7", "#0060a0", "#d55e00")
DASHES = ("none", "7 3", "2 3")


@dataclass(frozen=True)
class Axes:
    """Each axis runs from its first tick to its last."""

    across: Ticks
    up: Ticks
    right: float = SMALL_WIDTH - 20
    bottom: float = SMALL_HEIGHT - 44

    @cached_property
    def left(self) -> float:
        return max(map(text_width, self.up.values())) + 2 * MARGIN

    def x(self, value: float) -> float:
        return self.left + _share(value, self.across) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - _share(value, self.up) * (self.bottom - TOP)

    def axes(self, x_label: str, y_label: str) -> list[str]:
        small, ems = f'fill="{MUTED}" font-size="11"', (self.right - MARGIN) / FONT_SIZE
        lines = [f"M{self.left:.1f} {self.y(at):.1f}H{self.right}" for at in self.up]
        lines += [f"M{self.x(at):.1f} {TOP}V{self.bottom + 4}" for at in self.across]
        shapes = [f'<path d="{"".join(lines)}" stroke="{GRID}"/>']
        free = -math.inf
        for at, label in self.across.items():
            if label and self.x(at) - text_width(label) / 2 > free:
                shapes.append(text_lines([label], self.x(at), self.bottom + 13, "middle", small))
                free = self.x(at) + text_width(label) / 2 + 2
        middle = (self.left + self.right) / 2
        return [
            *shapes,
            *(
                text_lines([t], self.left - 6, self.y(at), "end", small)
                for at, t in self.up.items()
            ),
            text_lines(wrap(y_label, ems, 1), MARGIN, 13, "start"),
            text_lines(wrap(x_label, ems - 4, 1), middle, self.bottom + 32, "middle"),
        ]

    def line(self, points: Iterable[Point], stroke: str, attributes: str = "") -> str:
        path = "L".join(f"{self.x(x):.1f} {self.y(y):.1f}" for x, y in points)
        return f'<path d="M{path}" fill="none" stroke="{stroke}" {attributes}/>'

    def dots(self, points: Iterable[Point], colour: str = GREEN, opacity: float = 0.6) -> str:
        """One path of round caps, which is far quicker to typeset than as many circles."""
        path = "".join(f"M{self.x(x):.1f} {self.y(y):.1f}h.01" for x, y in points)
        return (
            f'<path d="{path}" stroke="{colour}" stroke-opacity="{opacity}" stroke-width="6.5" '
            'stroke-linecap="round"/>'
        )


def course_chart(course: Course, treatments: Mapping[int, str], *, named: bool = True) -> str:
    """A line for each treatment through its means. A date that has no analysis is passed over.

    Some of the `treatments` are drawn on the same scale as all of them. Unless `named`, a line
    shows only its treatment's number.
    """
    lines: dict[str, list[Point]] = defaultdict(list)
    for day, column in zip(course.days, course.columns, strict=True):
        for mean in as_scored(column.analysis).means if column.analysis else ():
            lines[mean.treatment].append((day, mean.mean))
    drawn = {number: lines[name] for number, name in treatments.items() if lines[name]}
    height = max(300, TOP + 44 + (LINE_HEIGHT + 1) * len(drawn))
    up = ticks_for([0, *(mean for line in lines.values() for _, mean in line)])
    right = WIDTH - (NAMES_WIDTH if named else 50)
    frame = Axes({day: str(day) for day in course.days}, up, right, height - 44)
    shapes = frame.axes("Days after application A", course.title)
    ends = sorted(drawn, key=lambda number: -drawn[number][-1][1])
    heights = _apart([frame.y(drawn[number][-1][1]) for number in ends], frame.bottom)
    for number, y in zip(ends, heights, strict=True):
        turn, hue = divmod(number - 1, len(STROKES))
        stroke, (end, last) = STROKES[hue], drawn[number][-1]
        style = f'stroke-width="1.8" stroke-dasharray="{DASHES[turn % len(DASHES)]}"'
        name = wrap(treatments[number], (NAMES_WIDTH - 58) / FONT_SIZE, 1)[0]
        shapes += [
            frame.line(drawn[number], stroke, style),
            frame.dots(drawn[number], stroke, 1),
            f'<path d="M{frame.x(end):.1f} {frame.y(last):.1f}H{frame.right + 5}'
            f'L{frame.right + 24} {y:.1f}" fill="none" stroke="{stroke}" stroke-width=".7"/>',
            text_lines([str(number)], frame.right + 42, y, "end", 'font-weight="bold"'),
            text_lines([name] * named, frame.right + 48, y, "start"),
        ]
    description = "; ".join(
        f"{treatments[number]}: {', '.join(f'{significant(y, 3)} on day {x}' for x, y in line)}"
        for number, line in drawn.items()
    )
    return svg(f"{course.title}: course of the means", description, height, shapes)


def dose_chart(series: DoseSeries, y_label: str) -> str:
    """Rates are on a log scale, with the control set apart at its left."""
    curve = series.curve
    low, high = math.log(curve.lowest_dose), math.log(curve.highest_dose)
    gap = (high - low) / 4
    points = [(math.log(dose) if dose else low - gap, value) for dose, value in series.points]
    rates = {x: tick_label(dose) for (x, _), (dose, _) in zip(points, series.points, strict=True)}
    steps = [low - gap / 2 + (high - low + gap * 0.7) * i / 60 for i in range(61)]
    fitted = [] if curve.reason else [(x, curve.at(math.exp(x))) for x in steps]
    across = {low - 1.2 * gap: "", **dict(sorted(rates.items())), high + gap / 5: ""}
    frame = Axes(across, ticks_for([y for _, y in points + fitted]))
    shapes = [*frame.axes(f"Rate ({series.rate_unit}), log scale", y_label), frame.dots(points)]
    if fitted:
        shapes.append(frame.line(fitted, INK, 'stroke-width="1.8"'))
    if curve.ed50 and not curve.ed50.outside_doses:
        x, y = math.log(curve.ed50.estimate), curve.at(curve.ed50.estimate)
        shapes += [
            frame.line([(x, y), (x, min(frame.up))], RED, 'stroke-dasharray="4 3"'),
            text_lines(["ED50"], frame.x(x) + 4, frame.bottom - 9, "start", f'fill="{RED}"'),
        ]
    return small_chart(f"{y_label} by rate of {series.product}", "A dot is a plot.", shapes)


def residuals_chart(analysis: Analysis) -> str:
    """Suspect plots are ringed and named."""
    points = list(zip(analysis.fitted, analysis.residuals, strict=True))
    reach = max(map(abs, analysis.residuals))
    frame = Axes(ticks_for(analysis.fitted), ticks_for([-reach, reach]))
    scale = "" if analysis.transform == "none" else f", as {TRANSFORMS[analysis.transform]}"
    shapes = frame.axes(f"Fitted value{scale}", "Residual")
    shapes += [
        frame.line([(min(frame.across), 0), (max(frame.across), 0)], MUTED),
        frame.dots(points),
    ]
    for suspect in analysis.suspects:
        x, y = frame.x(points[suspect.plot][0]), frame.y(points[suspect.plot][1])
        side, anchor = (-11, "end") if x > SMALL_WIDTH / 2 else (11, "start")
        shapes += [
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="7" fill="none" stroke="{RED}" '
            'stroke-width="2"/>',
            text_lines(wrap(suspect.unit or "", 14, 1), x + side, y, anchor, f'fill="{RED}"'),
        ]
    description = f"{len(points)} plots, of which {len(analysis.suspects)} are suspect."
    return small_chart("Residuals against fitted values", description, shapes)


def agreement_chart(pairing: Pairing) -> str:
    ticks = ticks_for([value for pair in pairing.pairs for value in pair])
    frame = Axes(ticks, ticks)
    shapes = frame.axes(f"Score by {pairing.reference}", f"Score by {pairing.estimate}")
    diagonal = [(end, end) for end in (min(ticks), max(ticks))]
    shapes += [frame.line(diagonal, MUTED, 'stroke-dasharray="5 4"'), frame.dots(pairing.pairs)]
    title = f"Scores by {pairing.estimate} against those by {pairing.reference}"
    return small_chart(title, "A dot is a plot, and the dashed line is 1:1.", shapes)


def small_chart(title: str, description: str, shapes: list[str]) -> str:
    return svg(title, description, SMALL_HEIGHT, shapes, SMALL_WIDTH)


def ticks_for(values: Sequence[float]) -> Ticks:
    low, high = min(values), max(values)
    if high - low <= 1e-9 * abs(high):
        low, high = low - abs(low), high + (abs(high) or 1)
    return {at: tick_label(at) for at in round_ticks(low, high)}


def _share(value: float, ticks: Ticks) -> float:
    low, *_, high = ticks
    return (value - low) / (high - low)


def _apart(wanted: Sequence[float], lowest: float) -> list[float]:
    """Heights for labels, from the top down, as near to those wanted as a line's height allows."""
    placed = list(wanted)
    for i in range(1, len(placed)):
        placed[i] = max(placed[i], placed[i - 1] + LINE_HEIGHT)
    return [min(y, lowest - LINE_HEIGHT * (len(placed) - 1 - i)) for i, y in enumerate(placed)]
