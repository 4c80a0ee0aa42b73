"""The chart of treatment means, as SVG that needs no stylesheet, script or id."""

import math
from dataclasses import dataclass

from trials.reports.drawing import (
    FONT_SIZE,
    GRID,
    INK,
    LINE_HEIGHT,
    MARGIN,
    MUTED,
    WIDTH,
    svg,
    text_lines,
    text_width,
    xml,
)
from trials.reports.figures import as_scored, decimals, fixed, short_letters, significant
from trials.reports.lettering import wrap
from trials.reports.results import confidence
from trials.stats.analysis import Analysis, Mean

GAP = 16
NARROW_WIDTH = 340
MAX_NAME_WIDTH = 240
MAX_LETTERS_WIDTH = 110
BAR = "#9ccbb8"


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    left: float
    right: float

    def x(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.left + share * (self.right - self.left)


def means_chart(
    analysis: Analysis, y_label: str, part: slice = slice(None), *, narrow: bool = False
) -> str:
    """Horizontal bars with confidence intervals, and each mean and its letters in figures.

    `part` draws only some of the treatments, on the same scale as the rest. A `narrow` one
    fits a phone, with each name above its bar.
    """
    width = NARROW_WIDTH if narrow else WIDTH
    analysis = as_scored(analysis)
    places = decimals(analysis)
    means = analysis.means
    name_width = min(MAX_NAME_WIDTH, max(text_width(mean.treatment) for mean in means))
    value_width = max(text_width("Mean"), *(text_width(fixed(mean.mean, places)) for mean in means))
    longest_letters = max(text_width(short_letters(mean.letters)) for mean in means)
    letters_width = min(MAX_LETTERS_WIDTH, longest_letters and max(longest_letters, 42))
    letters_x = width - MARGIN - letters_width
    value_x = letters_x - GAP / 2
    left = MARGIN + GAP + (0 if narrow else name_width)
    axis = _Axis(_ticks(means), left, value_x - value_width - GAP)

    top = y = 26.0
    rows = []
    for mean in means[part]:
        room = width - left - MARGIN if narrow else name_width
        name = wrap(mean.treatment, room / FONT_SIZE + 0.01, max_lines=3)
        letters = wrap(short_letters(mean.letters), MAX_LETTERS_WIDTH / FONT_SIZE, max_lines=99)
        if narrow:
            above = len(name) * LINE_HEIGHT
            # White behind the name keeps the grid from running through it.
            label = (
                f'<path d="M0 {y}H{width}v{above}H0z" fill="#fff"/>'
                f"{text_lines(name, left, y + above / 2, 'start')}"
            )
            y, height = y + above, max(len(letters), 1) * LINE_HEIGHT + 9
        else:
            height = max(len(name), len(letters)) * LINE_HEIGHT + (9 if len(means) > 12 else 15)
            label = text_lines(name, left - GAP, y + height / 2, "end")
        middle = y + height / 2
        rows += [
            f"<g><title>{xml(_description(mean, places))}</title>",
            label,
            _bar(mean, axis, middle),
            text_lines([fixed(mean.mean, places)], value_x, middle, "end"),
            text_lines(letters, letters_x, middle, "start", 'font-weight="bold"'),
            "</g>",
        ]
        y += height

    muted = f'fill="{MUTED}"'
    has_intervals = any(mean.lower is not None for mean in means)
    intervals = f" with {confidence(analysis)} confidence intervals" if has_intervals else ""
    title = f"{y_label}: treatment means{intervals}"
    caption = wrap(title, (width - 2 * MARGIN) / FONT_SIZE, max_lines=3 if narrow else 2)
    height_px = math.ceil(y + 30 + len(caption) * LINE_HEIGHT + MARGIN)
    half_caption = max(map(text_width, caption)) / 2 + MARGIN
    caption_x = min(max((axis.left + axis.right) / 2, half_caption), width - half_caption)
    return svg(
        title,
        "; ".join(_description(mean, places) for mean in means[part]),
        height_px,
        [
            text_lines(["Mean"], value_x, top - 11, "end", muted),
            text_lines(["Group"], letters_x, top - 11, "start", muted) if letters_width else "",
            *(_tick(tick, axis, top, y) for tick in axis.ticks),
            *rows,
            text_lines(caption, caption_x, y + 30 + len(caption) * LINE_HEIGHT / 2, "middle"),
        ],
        width,
    )


def _ticks(means: tuple[Mean, ...]) -> list[float]:
    """Round values that span zero, every mean and every interval."""
    values = [0, *(v for mean in means for v in (mean.mean, mean.lower, mean.upper) if v)]
    return round_ticks(min(values), max(values)) if any(values) else round_ticks(0, 1)


def round_ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 6
    decade = 10 ** math.floor(math.log10(rough))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough)
    return [i * step for i in range(math.floor(low / step), math.ceil(high / step) + 1)]


def tick_label(value: float) -> str:
    return min(significant(value), f"{value:g}", key=len)


def _tick(value: float, axis: _Axis, top: float, bottom: float) -> str:
    x = axis.x(value)
    line = f'<path d="M{x:.1f} {top}V{bottom + 4}" stroke="{GRID if value else MUTED}"/>'
    return line + text_lines(
        [tick_label(value)], x, bottom + 14, "middle", f'fill="{MUTED}" font-size="11"'
    )


def _bar(mean: Mean, axis: _Axis, y: float) -> str:
    zero, x = axis.x(0), axis.x(mean.mean)
    shapes = (
        f'<rect x="{min(zero, x):.1f}" y="{y - 8}" width="{abs(x - zero):.1f}" height="16" '
        f'fill="{BAR}"/><circle cx="{x:.1f}" cy="{y}" r="3"/>'
    )
    if mean.lower is None or mean.upper is None:
        return shapes
    lower, upper = axis.x(mean.lower), axis.x(mean.upper)
    return shapes + (
        f'<path d="M{lower:.1f} {y - 4}v8m0 -4H{upper:.1f}m0 -4v8" fill="none" stroke="{INK}" '
        'stroke-width="1.2"/>'
    )


def _description(mean: Mean, places: int) -> str:
    text = f"{mean.treatment}: {fixed(mean.mean, places)}"
    if mean.lower is not None:
        text += f" ({fixed(mean.lower, places)} to {fixed(mean.upper, places)})"
    if mean.letters:
        text += f", group {short_letters(mean.letters)}"
    return text
