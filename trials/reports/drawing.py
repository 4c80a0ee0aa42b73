"""What the charts share. They are SVG that needs no stylesheet, script or id."""

import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape

from trials.reports.glyphs import font_runs
from trials.reports.lettering import ems_wide

WIDTH = 720
FONT_SIZE = 12
LINE_HEIGHT = 15
MARGIN = 8
INK, MUTED, GRID = "#17232b", "#55626b", "#dfe4e7"
GREEN, RED = "#17604a", "#b3261e"

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def svg(
    title: str, description: str, height: int, shapes: Iterable[str], width: int = WIDTH
) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" role="img" aria-label="{xml(title)}" '
        f'font-family="Open Sans, Segoe UI, Arial, sans-serif" font-size="{FONT_SIZE}" '
        f'fill="{INK}"><title>{xml(title)}</title><desc>{xml(description)}</desc>'
        f'<rect width="{width}" height="{height}" fill="#fff"/>{"".join(shapes)}</svg>'
    )


def text_lines(lines: list[str], x: float, middle: float, anchor: str, attributes: str = "") -> str:
    top, own = middle - (len(lines) - 1) * LINE_HEIGHT / 2, f' text-anchor="{anchor}" {attributes}'
    return "".join(
        text_line(line, x, top + i * LINE_HEIGHT, own) for i, line in enumerate(lines) if line
    )


def text_line(line: str, x: float, middle: float, attributes: str = "") -> str:
    return (
        f'<text x="{x:.1f}" y="{middle + 0.35 * FONT_SIZE:.1f}"{attributes}>{_spans(line)}</text>'
    )


@lru_cache(4096)
def _spans(line: str) -> str:
    """Typst's SVG reader finds no second font for a line with a ligature, as in "Confidor 中文"."""
    return "".join(
        f'<tspan font-family="{family}, sans-serif">{xml(run)}</tspan>' if family else xml(run)
        for family, run in font_runs(line)
    )


def text_width(text: str) -> float:
    return ems_wide(text) * FONT_SIZE


def xml(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))
