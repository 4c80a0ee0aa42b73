"""A column of dates or times, in the spellings that spreadsheets write."""

import contextlib
import datetime as dt
import re
from collections.abc import Iterable

from trials.sheets.numbers import MISSING

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
YEARS = range(1900, 2200)
FAR_DATE = f"The year must be from {YEARS[0]} to {YEARS[-1]}."
FORMATS = {
    None: ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
    DAY_FIRST: ("%d %m %Y", "%d %m %y"),
    MONTH_FIRST: ("%m %d %Y", "%m %d %y"),
}
DAY_AND_TIME = re.compile(
    r"(.{6,20}?)(?:[ T,]+(\d\d?)(:\d\d[\d:.]*) ?([AP]M)? ?(Z|UTC|[-+][\d:]{2,5})?)?", re.IGNORECASE
)


def moments_in(
    texts: Iterable[str], order: str | None = None
) -> tuple[dict[str, dt.date | None], dict[str, str]]:
    """The date, or date and time, of each text in a column, and what is wrong with the others.

    Without `order`, 03/04/2026 is read only if another date in the column can go only one way.
    """
    distinct = set(texts)
    values: dict[str, dt.date | None] = {t: None for t in distinct if t.casefold() in MISSING}
    readings = {text: _readings(text) for text in distinct - values.keys()}
    shown = {key for reading in readings.values() if len(reading) == 1 for key in reading} - {None}
    order = order or (shown.pop() if len(shown) == 1 else None)
    problems = {}
    for text, reading in readings.items():
        possible = sorted(set(reading.values()))
        if len(possible) == 1:
            values[text] = possible[0]
        elif order in reading:
            values[text] = reading[order]
        elif possible:
            first, second = (f"{day.day} {day:%B}" for day in possible)
            problems[text] = f"{text!r} could be {first} or {second}. Name the order of dates."
        else:
            problems[text] = f"{text[:40]!r} is not a date. Write it like 2026-04-15."
    return values, problems


def day_of(moment: dt.date) -> dt.date:
    return moment.date() if isinstance(moment, dt.datetime) else moment


def _readings(text: str) -> dict[str | None, dt.date]:
    readings: dict[str | None, dt.date] = {}
    with contextlib.suppress(ValueError):
        iso = dt.date if len(text) <= 10 else dt.datetime
        readings[None] = iso.fromisoformat(text)
    if not readings and (parts := DAY_AND_TIME.fullmatch(text)):
        words = " ".join(re.findall(r"\w+", parts[1]))
        for order, formats in FORMATS.items():
            # No region writes the month first with points.
            if None in readings or (order == MONTH_FIRST and "." in parts[1]):
                break
            for spelling in formats:
                with contextlib.suppress(ValueError):
                    day = dt.datetime.strptime(words, spelling).date()
                    readings[order] = _at(day, *parts.groups("")[1:])
    return {order: moment for order, moment in readings.items() if moment.year in YEARS}


def _at(day: dt.date, hour: str, rest: str, half: str, zone: str) -> dt.date:
    if not hour:
        return day
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    zone = "Z" if zone.isalpha() else zone
    return dt.datetime.combine(day, dt.time.fromisoformat(f"{hours:02}{rest}{zone}"))
