"""How values are written on the pages."""

import math
import re
from itertools import zip_longest
from typing import Any

from django import template

from frontend.links import link
from trials.crops import WEED, describe
from trials.models import Trial
from trials.reports.figures import ABSENT, days_after, significant
from trials.reports.palette import treatment_colour
from trials.selectors.signing import signed_version

register = template.Library()
register.filter("crop", describe)
register.filter("days_after", days_after)
register.filter("colour", treatment_colour)
register.simple_tag(link)


@register.filter
def crops(species: list[str]) -> str:
    return ", ".join(describe(name) for name in species if name != WEED)


@register.filter
def number(value: float | None) -> str:
    """For reading: two decimals, or three significant digits below 1."""
    if value is None:
        return "–"
    return f"{value:.3g}" if abs(value) < 1 else f"{value:.2f}".rstrip("0").rstrip(".")


@register.filter
def whole(score: float) -> str:
    """As `floatformat:0` for a score, in a tenth of the time."""
    return str(math.floor(score + 0.5))


@register.filter
def exact(value: float | None) -> str:
    return "" if value is None else f"{value:.15g}"


@register.filter
def as_length(metres: float | None) -> str:
    """Three digits, in the unit that suits."""
    if metres is None or metres == "":
        return ABSENT
    per_metre, unit = (1000, "mm") if abs(metres) < 0.1 else (1, "m")
    return f"{significant(per_metre * metres, 3)}\N{NO-BREAK SPACE}{unit}"


@register.filter
def percent(share: float) -> str:
    return f"{100 * max(share, 0):.1f}\N{NO-BREAK SPACE}%"


@register.filter
def millimetres(metres: float | None) -> str:
    """For a field that is typed in millimetres."""
    return "" if metres is None else f"{1000 * metres:.10g}"


@register.filter
def short_hashes(text: str) -> str:
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1…", text)


@register.simple_tag(takes_context=True)
def lock_of(context: template.Context, trial: Trial) -> Any:
    """The signed version, which the page's view may have looked up already."""
    return context["signed"] if "signed" in context else signed_version(trial)


@register.inclusion_tag("frontend/parts/grid.html")
def grid(table: Any, anchors: list[str] | None = None) -> dict[str, Any]:
    """One of the report's tables. With `anchors`, each row's name links to its scores."""
    cells = [list(zip(row, table.align, strict=True)) for row in table.rows]
    header = zip(table.header, table.align, strict=True)
    return {"header": header, "rows": zip_longest(cells, anchors or [])}
