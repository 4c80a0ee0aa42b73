"""The geometry of a trial's map, for its template."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from django.utils.safestring import SafeString

from trials.models import Trial, Unit
from trials.reports.lettering import ems_wide
from trials.reports.palette import treatment_colour
from trials.selectors.layout import UnitRow

AnyUnit = Unit | UnitRow

CELL_WIDTH, CELL_HEIGHT, GAP, ALLEY = 72, 58, 4, 18
FONT_SIZE = 12
BLIND_FILL = "#eef1ec"


@dataclass(frozen=True)
class _Grid:
    xs: dict[int, int]
    ys: dict[int, int]
    width: int
    units: dict[tuple[int, int], AnyUnit]

    def borders(self, group: Callable[[AnyUnit], Hashable]) -> str:
        """A path through the gaps between neighbours of different groups."""
        lines = []
        for (row, column), unit in self.units.items():
            x, y = self.xs[column] - GAP // 2, self.ys[row] - GAP // 2
            for other, line in (
                (self.units.get((row, column - 1)), f"v{CELL_HEIGHT}"),
                (self.units.get((row - 1, column)), f"h{self.width}"),
            ):
                if other and group(other) != group(unit):
                    lines.append(f"M{x} {y}{line}")
        return "".join(lines)


def layout_map(
    units: Sequence[AnyUnit], *, unblinded: bool, texts: dict[str, str] | None = None
) -> dict[str, Any]:
    """Each plot shows its treatment's number, or its entry in `texts`."""
    trial = units[0].trial
    word = "Rep" if trial.design == "lattice" else "Block"
    by_row = _blocks_by_row(units)
    names = {row: f"{word} {blocks}" for row, blocks in by_row.items()}
    gutter = round(max(map(_width, names.values()))) + 14 if names else 0
    # A blind map has the label in larger type.
    longest = max(_width(unit.label) for unit in units) * (1 if unblinded else 1.45)
    width = max(CELL_WIDTH, round(longest) + 14)
    grid = _Grid(
        _offsets((unit.column for unit in units), gutter, width),
        _offsets((unit.row for unit in units), 0, CELL_HEIGHT),
        width,
        {(unit.row, unit.column): unit for unit in units},
    )
    corner = 22 if trial.unit_kind == Trial.UnitKind.POT else 6
    box, middle = f'width="{width - GAP}" height="54" rx="{corner}"', (width - GAP) // 2

    def cell(unit: AnyUnit) -> str:
        """A template would take ten times as long over thousands of them."""
        label, fill = escape(unit.label), BLIND_FILL
        title = f"Plot {unit.label}" + (f" ({word} {unit.block})" if unit.block else "")
        lines = f'<text class="main" x="{middle}" y="33">{label}</text>'
        if unblinded:
            treatment = unit.treatment
            title, fill = f"{title}: {treatment.name}", treatment_colour(treatment.number)
            text = f"T{treatment.number}" if texts is None else texts.get(unit.label, "–")
            lines = (
                f'<text x="{middle}" y="18">{label}</text>'
                f'<text class="main" x="{middle}" y="41">{escape(text)}</text>'
            )
        link = "" if texts is None else f'href="#plot-{label}" '
        return (
            f'<a {link}transform="translate({grid.xs[unit.column]} {grid.ys[unit.row]})">'
            f'<title>{escape(title)}</title><rect {box} fill="{fill}"/>{lines}</a>'
        )

    parts = _parts(trial, unblinded)
    # Where each block is one row, its name beside it is enough.
    plain = not parts and len({(u.row, u.block) for u in units}) == len(by_row) == len(grid.ys)
    return {
        "cells": SafeString("\n".join(map(cell, units))),
        "blocks": [(name, grid.ys[row]) for row, name in names.items()],
        "block_borders": "" if plain else grid.borders(lambda unit: unit.block),
        "part_borders": grid.borders(parts) if parts else "",
        "width": max(grid.xs.values()) + width,
        "height": max(grid.ys.values()) + CELL_HEIGHT,
    }


def _parts(trial: Trial, unblinded: bool) -> Callable[[AnyUnit], Hashable] | None:
    """What divides a block. Whole plots tell which treatments are alike, so not for the blind."""
    if trial.design == "lattice":
        return lambda unit: unit.incomplete_block
    if trial.design == "split-plot" and unblinded:
        return lambda unit: unit.treatment.levels[0]
    return None


def _blocks_by_row(units: Sequence[AnyUnit]) -> dict[int, str]:
    """The blocks that start in each row, from left to right."""
    starts: dict[str, int] = {}
    for unit in sorted(units, key=lambda unit: (unit.row, unit.column)):
        if unit.block:
            starts.setdefault(unit.block, unit.row)
    rows: dict[int, list[str]] = {}
    for block, row in starts.items():
        rows.setdefault(row, []).append(block)
    return {
        row: ", ".join(blocks) if len(blocks) < 4 else f"{blocks[0]} … {blocks[-1]}"
        for row, blocks in rows.items()
    }


def _offsets(places: Iterable[int], start: int, step: int) -> dict[int, int]:
    """Any run of empty rows or columns is drawn as one narrow alley."""
    offsets: dict[int, int] = {}
    for place in sorted(set(places)):
        start += ALLEY if offsets and place - 1 not in offsets else 0
        offsets[place] = start
        start += step
    return offsets


def _width(text: str) -> float:
    return ems_wide(text) * FONT_SIZE
