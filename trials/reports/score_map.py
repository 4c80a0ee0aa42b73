"""The plots' values on the layout, where a trend across the field or a slip stands out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from trials.reports.drawing import (
    FONT_SIZE,
    MUTED,
    RED,
    WIDTH,
    svg,
    text_line,
    text_lines,
    text_width,
)
from trials.reports.figures import ABSENT, significant
from trials.reports.lettering import wrap
from trials.stats.analysis import Analysis

LEGEND = "Darker is higher. A red frame with ! marks a suspect value."
LIGHTEST, DARKEST = (244, 249, 246), (94, 173, 140)
ROW_HEIGHT = 36
EDGE = 24


class Placed(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def row(self) -> int: ...
    @property
    def column(self) -> int: ...


class Tile(NamedTuple):
    label: str
    value: str
    fill: str
    suspect: bool


@dataclass(frozen=True)
class Strip:
    """Some of the layout's columns. `rows` has each row's number, and its tile or None in each."""

    columns: tuple[int, ...]
    rows: tuple[tuple[int, tuple[Tile | None, ...]], ...]

    @property
    def pitch(self) -> float:
        return min((WIDTH - EDGE) / len(self.columns), 76)

    @property
    def width(self) -> int:
        return round(EDGE + self.pitch * len(self.columns))


def score_strips(
    units: Sequence[Placed], values: Mapping[str, float | None], analysis: Analysis | None
) -> list[Strip]:
    """The layout, cut into strips that fit a page's width."""
    present = [value for value in values.values() if value is not None]
    low, high = min(present, default=0), max(present, default=0)
    suspects = {each.unit for each in analysis.suspects} if analysis else set()
    tiles = {}
    for unit in units:
        value = values.get(unit.label)
        text, fill = ABSENT, "#e4e4e4"
        if value is not None:
            text, fill = significant(value, 3), _shade((value - low) / (high - low or 1))
        is_suspect = unit.label in suspects
        tiles[unit.row, unit.column] = Tile(unit.label, text + " !" * is_suspect, fill, is_suspect)
    rows, columns = (sorted({place[side] for place in tiles}) for side in (0, 1))
    widest = max(max(text_width(t.value), 0.8 * text_width(t.label)) for t in tiles.values())
    count = -(-len(columns) // max(int((WIDTH - EDGE) // (widest + 10)), 4))
    size = -(-len(columns) // count)
    return [
        Strip(own, tuple((row, tuple(tiles.get((row, c)) for c in own)) for row in rows))
        for start in range(0, len(columns), size)
        for own in [tuple(columns[start : start + size])]
    ]


def score_map(strips: Sequence[Strip], title: str) -> str:
    pitch = strips[0].pitch
    muted, ems = f'fill="{MUTED}" font-size="10"', pitch / FONT_SIZE / 0.82
    size = f'width="{pitch - 3:.1f}" height="{ROW_HEIGHT - 3}" rx="3"'
    shapes, values, labels, y = [], [], [], 0
    for strip in strips:
        middles = [EDGE + pitch * (i + 0.5) for i in range(len(strip.columns))]
        lefts = [f"{x - pitch / 2 + 1.5:.1f}" for x in middles]
        for x, column in zip(middles, strip.columns, strict=True):
            shapes.append(text_lines([str(column)], x, y + 11, "middle", muted))
        y += 20
        for row, tiles in strip.rows:
            shapes.append(text_lines([str(row)], EDGE - 5, y + ROW_HEIGHT / 2, "end", muted))
            rest = f'y="{y + 1.5}" {size}'
            for x, left, tile in zip(middles, lefts, tiles, strict=True):
                if tile:
                    frame = f' stroke="{RED}" stroke-width="2.5"' if tile.suspect else ""
                    shapes.append(f'<rect x="{left}" {rest} fill="{tile.fill}"{frame}/>')
                    values.append(text_line(tile.value, x, y + 12))
                    labels.append(text_line(wrap(tile.label, ems, 1)[0], x, y + 25))
            y += ROW_HEIGHT
    shapes += ['<g text-anchor="middle" font-weight="bold">', *values, "</g>"]
    shapes += ['<g text-anchor="middle" font-size="9.5">', *labels, "</g>"]
    return svg(f"{title} on the layout", LEGEND, y + 2, shapes, strips[0].width)


def _shade(share: float) -> str:
    (r0, g0, b0), (r1, g1, b1) = LIGHTEST, DARKEST
    mixed = r0 + share * (r1 - r0), g0 + share * (g1 - g0), b0 + share * (b1 - b0)
    return f"#{bytes(map(round, mixed)).hex()}"
