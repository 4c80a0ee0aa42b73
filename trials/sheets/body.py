"""The table in a file, as columns that can be asked for by role."""

import datetime as dt
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from trials.design.treatments import tidy
from trials.errors import InputError
from trials.sheets.content import Choices, Problem
from trials.sheets.dates import moments_in
from trials.sheets.numbers import numbers_in
from trials.sheets.observations import SUMMARY_LABELS
from trials.sheets.package import column_letters
from trials.sheets.roles import HEADINGS, IDENTITIES, IGNORED, KNOWN, SCORES, key_of, roles_of
from trials.sheets.table import HEADER_WITHIN_ROWS, Grid, rows_under
from trials.sheets.values import YES
from trials.sheets.workbook import Record
from trials.variables import Scale

T = TypeVar("T")

NAMING_A_UNIT = {name for role in IDENTITIES for name in HEADINGS[role]}
# People merge these down the rows that share them. A merged score would be copied, so it is not.
SHARED_DOWNWARDS = {"trial", "site", "block", "replicate", "treatment", "treatment_number", "date"}
SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|N/A|UNCALCULATED.*)")
RESPELLED = re.compile(r"\d{1,9}\.0+|\d(\.\d+)?E\+0?\d")
GROUPED = re.compile(r"\d+|[1-9]\d{0,2}([,. ]\d{3})+")


@dataclass(frozen=True)
class Header:
    grid: Grid
    line: int
    cells: list[str]
    above: list[Record]

    @property
    def names_units(self) -> bool:
        return not NAMING_A_UNIT.isdisjoint(map(key_of, self.cells))

    @property
    def lists_traits(self) -> bool:
        return {"trait", "format"} <= set(map(key_of, self.cells)) and not self.names_units


@dataclass
class Body:
    """Reading a column adds what is wrong in it to `errors`, and gives None or "" there."""

    header: Header
    choices: Choices
    lines: list[int]
    columns: list[Sequence[str]]
    roles: list[str]
    warnings: list[Problem] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)

    def heading(self, role: str) -> str:
        return self.header.cells[self.roles.index(role)]

    def cells(self, role: str) -> Sequence[str]:
        return self.columns[self.roles.index(role)] if role in self.roles else self._all("")

    def texts(self, role: str) -> list[str]:
        distinct = set(self.cells(role))
        problems = {
            text: f"{text} is a spreadsheet's error. Mend the cell."
            for text in distinct
            if SPREADSHEET_ERROR.fullmatch(text)
        }
        return self._mapped(role, {text: tidy(text) for text in distinct}, problems, "")

    def names(self, role: str) -> list[str]:
        """Case does not count, and the commonest spelling is kept. Other near misses are told."""
        texts = self.texts(role)
        kept: dict[str, str] = {}
        similar: dict[str, str] = {}
        lines = dict(zip(reversed(texts), reversed(self.lines), strict=True))
        for text, _ in Counter(texts).most_common():
            if kept.setdefault(text.casefold(), text) != text:
                continue
            key = unicodedata.normalize("NFKC", text).casefold().replace(" ", "").rstrip(".")
            if (other := similar.setdefault(key, text)) != text:
                self.warnings.append(
                    Problem(lines[text], f"{text!r} and {other!r} are taken as two {role}s.")
                )
        return [kept[text.casefold()] for text in texts]

    def labels(self, role: str) -> list[str]:
        """Text, except in a column of whole numbers that a program wrote as 101.0 or 1,001."""
        texts = self.texts(role)
        distinct = set(texts) - {""}
        if all(map(RESPELLED.fullmatch, distinct)):
            return [text and f"{float(text):.15g}" for text in texts]
        if all(map(GROUPED.fullmatch, distinct)):
            return [unicodedata.normalize("NFKC", re.sub(r"\D", "", text)) for text in texts]
        return texts

    def whole_numbers(self, role: str, lowest: int = 0) -> list[int | None]:
        numbers, problems = numbers_in(self.cells(role), self.header.grid.separator)
        wrong = [
            t for t, n in numbers.items() if n is not None and (n % 1 or not lowest <= n < 1e4)
        ]
        problems = {
            text: f"{text[:40]!r} is not a whole number from {lowest} to 9999."
            for text in (*problems, *wrong)
        }
        whole = {text: None if number is None else int(number) for text, number in numbers.items()}
        return self._mapped(role, whole, problems, None)

    def moments(self, role: str) -> list[dt.date | None]:
        return self._mapped(role, *moments_in(self.cells(role), self.choices.date_order), None)

    def flags(self, role: str) -> list[bool]:
        return [cell.casefold() in YES for cell in self.cells(role)]

    def _mapped(
        self, role: str, values: Mapping[str, T], problems: Mapping[str, str], blank: T
    ) -> list[T]:
        if role not in self.roles:
            return self._all(blank)
        cells = self.cells(role)
        if problems:
            self.errors += (
                Problem(line, problems[cell], self.heading(role))
                for line, cell in zip(self.lines, cells, strict=True)
                if cell in problems
            )
        return [blank if cell in problems else values[cell] for cell in cells]

    def _all(self, blank: T) -> list[T]:
        return [blank] * len(self.lines)


def headers_in(grids: Sequence[Grid]) -> list[Header]:
    """The likeliest header of each grid, the likeliest of those first."""
    headers, unreadable = [], None
    for grid in grids:
        top: list[Record] = []
        try:
            top.extend(islice(grid.records(), HEADER_WITHIN_ROWS))
        except InputError as error:
            # Quotes look misplaced when the separator is the wrong one.
            unreadable = unreadable or error
        rows = (Header(grid, line, cells, top[:at]) for at, (line, cells) in enumerate(top))
        if best := max(rows, key=_likelihood, default=None):
            headers.append(best)
    if not headers:
        raise unreadable or InputError("The file is empty.")
    return sorted(headers, key=_likelihood, reverse=True)


def _likelihood(header: Header) -> tuple[bool, int, int]:
    filled = [cell for cell in header.cells if cell]
    recognised = header.names_units or header.lists_traits
    known = len(KNOWN.intersection(map(key_of, filled))) if recognised else 0
    # Only cells that could be headings count, or a row with fewer gaps would win.
    words = sum(not cell[0].isdigit() for cell in filled)
    return recognised, known, words


def body_under(header: Header, choices: Choices, scales: Sequence[Scale]) -> Body:
    rows = rows_under(header.grid, header.line, header.cells)
    warnings = []
    while len(rows) > 1 and (label := _summary_label(rows)):
        warnings.append(Problem(rows.pop()[0], f"{label!r} sums up the rows, and is left out."))
    lines, cells = zip(*rows, strict=True)
    columns: list[Sequence[str]] = list(islice(zip(*cells, strict=False), len(header.cells)))
    roles = roles_of(header.cells, columns, choices.columns, scales)
    body = Body(header, choices, list(lines), columns, roles, warnings)
    body.warnings += [*_merges(body), *_columns_without_heading(body)]
    return body


def _summary_label(rows: list[Record]) -> str:
    """A treatment may be called Total, but then its row names a plot too, or it comes again."""
    filled = [(at, cell) for at, cell in enumerate(rows[-1][1]) if cell]
    at, label = filled[0]
    if label.casefold().rstrip(":") not in SUMMARY_LABELS:
        return ""
    return "" if any(cells[at] == label for _, cells in rows[:-1]) else label


def _merges(body: Body) -> Iterator[Problem]:
    places = {line: at for at, line in enumerate(body.lines)}
    filled_to: dict[int, int] = {}
    for merge in body.header.grid.merges:
        first, left = merge.lines[0], merge.columns[0]
        if first not in places or left >= len(body.roles) or first < filled_to.get(left, 0):
            continue
        filled_to[left] = merge.lines.stop
        if len(merge.columns) == 1 and body.roles[left] in SHARED_DOWNWARDS:
            column = body.columns[left]
            column = body.columns[left] = column if isinstance(column, list) else list(column)
            at = start = places[first]
            while at < len(column) and body.lines[at] in merge.lines:
                column[at], at = column[start], at + 1
        elif set(body.roles[left : merge.columns.stop]) != {IGNORED}:
            last = f"{column_letters(merge.columns[-1])}{merge.lines[-1]}"
            cells = f"{column_letters(left)}{first}:{last}"
            yield Problem(first, f"cells {cells} are merged, so only the first has a value.")


def _columns_without_heading(body: Body) -> Iterator[Problem]:
    for at, heading in enumerate(body.header.cells):
        if not heading and body.roles[at] != SCORES and any(body.columns[at]):
            letter = column_letters(at)
            yield Problem(0, f"Column {letter} has values but no header, and is left out.")
