"""The PDF report."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from trials.reports import panels
from trials.reports.accounts import accounts, exclusion_notes, single_scores, written
from trials.reports.chart import MAX_NAME_WIDTH, means_chart
from trials.reports.content import Assessment, Report
from trials.reports.drawing import WIDTH, text_width
from trials.reports.figures import ABSENT, aligned, days_after
from trials.reports.lettering import ems_wide
from trials.reports.palette import treatment_colour
from trials.reports.records import records
from trials.reports.results import Grid, anova_grid, factor_tables, key_figures, means_grid, remarks
from trials.reports.score_map import LEGEND, score_map, score_strips
from trials.reports.sign_off import minute
from trials.reports.summary import means_table
from trials.reports.typesetting import typeset_for_keeping
from trials.reports.xy_charts import course_chart, residuals_chart
from trials.stats.analysis import Analysis

T = TypeVar("T")

MAP_COLUMNS = 12
MAP_CHARACTERS = 105
RAW_DATA_COLUMNS = 6
CHART_ROWS = 30
SUMMARY_COLUMNS = 6
COURSE_LINES = 15
SCORE_MAP_ROWS = 20
EXCLUDED = "excl."


def report_pdf(report: Report) -> bytes:
    return typeset_for_keeping(Path(__file__).with_name("report.typ"), _document(report))


def _document(report: Report) -> dict[str, Any]:
    numbered = list(enumerate(report.assessments, 1))
    generated, unit = report.generated, report.unit_kind.capitalize()
    return {
        "title": report.title,
        "organisation": report.organisation,
        "logo": report.logo,
        "unit": report.unit_kind,
        "has_models": any(each.method == "digital" for each in report.assessments),
        "rendered": report.rendered,
        "generated": {"year": generated.year, "month": generated.month, "day": generated.day},
        "details": _details(report),
        "treatments": [
            asdict(treatment) | {"fill": treatment_colour(treatment.number)}
            for treatment in report.treatments
        ],
        "factors": report.factors,
        "caveat": report.caveat,
        **records(report),
        "people": Grid(
            ("Name", "Roles"), "ll", tuple((p.name, ", ".join(p.roles)) for p in report.people)
        ),
        "maps": list(_maps(report)),
        **_summary(report),
        "map_legend": LEGEND,
        "assessments": [_assessment(report, *each) for each in numbered],
        "raw_data": [_raw_data(report, numbered[s]) for s in _parts(numbered, RAW_DATA_COLUMNS)],
        "missing": Grid(
            ("Assessment", unit, "Subsample", "Reason"), "llll", tuple(_missing(numbered))
        ),
        "written": Grid(
            ("Assessment", unit, "Score", "Note", "By"), "lllll", tuple(_written(numbered))
        ),
        "corrections": Grid(
            ("Assessment", unit, "Old", "New", "By", "Observed", "Reason"),
            "llrrlll",
            tuple(_corrections(numbered)),
        ),
        "single_scores": [
            {"heading": f"A{number} {each.quantity}, by {rater}", "plots": plots}
            for number, each in numbered
            for rater, plots in single_scores(each)
        ],
        **accounts(report),
    }


def _parts(items: Sequence[T], at_most: int) -> list[slice]:
    """The fewest slices that will do, of nearly equal length."""
    count = -(-len(items) // at_most)
    return [slice(len(items) * i // count, len(items) * (i + 1) // count) for i in range(count)]


def _summary(report: Report) -> dict[str, Any]:
    treatments = {treatment.number: treatment.name for treatment in report.treatments}
    listed, columns = list(treatments.items()), report.columns
    long_names = _has_long_names(report)
    parts = _parts(columns, SUMMARY_COLUMNS - long_names)
    return {
        "long_names": long_names,
        "summary": [means_table(treatments, columns[s]) for s in parts],
        "courses": [
            {
                "heading": f"{course.area.name} {course.title}",
                "charts": [
                    course_chart(course, dict(listed[s]), named=not long_names)
                    for s in _parts(listed, COURSE_LINES)
                ],
            }
            for course in report.courses
        ],
    }


def _details(report: Report) -> list[tuple[str, str]]:
    details = [
        ("Objective", report.objective),
        ("Site", report.site),
        ("Crop", report.crop),
        ("Target", report.target),
        ("Design", report.design),
        *report.plan,
    ]
    return [(name, value or "Not recorded") for name, value in details]


def _maps(report: Report) -> Iterator[dict[str, Any]]:
    """The layout, cut into strips that fit the page's width."""
    plots = {
        (unit.row, unit.column): {
            "label": unit.label,
            "block": " / ".join(filter(None, (unit.block, unit.incomplete_block))) or None,
            "treatment": unit.treatment_number,
            "fill": treatment_colour(unit.treatment_number),
        }
        for unit in report.units
    }
    rows = sorted({unit.row for unit in report.units})
    columns = sorted({unit.column for unit in report.units})
    longest = max(len(unit.label) for unit in report.units)
    for part in _parts(columns, max(min(MAP_COLUMNS, MAP_CHARACTERS // longest), 4)):
        yield {
            "columns": columns[part],
            "rows": [
                {"row": row, "plots": [plots.get((row, column)) for column in columns[part]]}
                for row in rows
            ],
        }


def _has_long_names(report: Report) -> bool:
    return any(text_width(each.name) > MAX_NAME_WIDTH for each in report.treatments)


def _circumstances(assessment: Assessment) -> list[str]:
    parts = [
        assessment.date.isoformat(),
        "" if assessment.daa is None else days_after(assessment.daa, assessment.application),
        assessment.growth_stage and f"BBCH {assessment.growth_stage}",
        assessment.method,
    ]
    return list(filter(None, parts))


def _assessment(report: Report, number: int, assessment: Assessment) -> dict[str, Any]:
    analysis, quantity = assessment.analysis, assessment.quantity
    raters = sorted({score.rater for score in assessment.scores if score.rater})
    subsamples = f"Subsamples in each {report.unit_kind}: {assessment.subsamples}."
    return {
        "number": number,
        "quantity": quantity,
        "circumstances": _circumstances(assessment),
        "results": analysis and _results(report, report.analysis_in_order(analysis), quantity),
        "exclusions": exclusion_notes(assessment, report.excluded_from(number), report.unit_kind),
        "no_analysis": assessment.no_analysis,
        "map": list(_score_maps(report, assessment)) if analysis else [],
        "panels": [
            *(panels.of_doses(each, quantity) for each in assessment.doses),
            *map(panels.of_pairing, assessment.pairings),
        ],
        "method_notes": [
            *([f"Scale: {assessment.scale}."] if assessment.scale else []),
            *([assessment.description] if assessment.description else []),
            *([subsamples] * (assessment.subsamples > 1)),
            *([f"Scored by {', '.join(raters)}."] if raters else []),
            *assessment.method_notes,
        ],
    }


def _score_maps(report: Report, assessment: Assessment) -> Iterator[dict[str, Any]]:
    """In parts that fit a page. `share` is of its width."""
    for strip in score_strips(report.units, assessment.plot_values, assessment.analysis):
        for part in _parts(strip.rows, SCORE_MAP_ROWS):
            svg = score_map([replace(strip, rows=strip.rows[part])], assessment.variable)
            yield {"svg": svg, "share": strip.width / WIDTH}


def _results(report: Report, analysis: Analysis, quantity: str) -> dict[str, Any]:
    unit_kind = report.unit_kind
    parts, means = _parts(analysis.means, CHART_ROWS), means_grid(analysis, unit_kind=unit_kind)
    numbers = {each.name: str(each.number) for each in report.treatments}
    rows = tuple((numbers[row[0]], *row) for row in means.rows)
    means = Grid(("No.", *means.header), f"l{means.align}", rows)
    # Names that take several lines each would shrink the chart until nobody could read it.
    drawn = _by_number(analysis, numbers) if _has_long_names(report) else analysis
    return {
        "figures": key_figures(analysis, unit_kind),
        "means": means,
        "widths": _widths(means),
        "factors": [(each, _widths(each.means)) for each in factor_tables(analysis, unit_kind)],
        "note": analysis.note,
        "anova": anova_grid(analysis),
        "remarks": list(remarks(analysis, unit_kind)),
        "residuals": residuals_chart(analysis) if analysis.residuals else None,
        "charts": [means_chart(drawn, quantity, part) for part in parts],
    }


def _widths(grid: Grid) -> list[float]:
    """In ems. A heading can take a line for each word."""
    columns = zip(grid.header, *grid.rows, strict=True)
    return [max(map(ems_wide, (*head.split(), *own))) for head, *own in columns]


def _by_number(analysis: Analysis, numbers: dict[str, str]) -> Analysis:
    def renamed(rows: Any) -> Any:
        return rows and tuple(replace(r, treatment=f"No. {numbers[r.treatment]}") for r in rows)

    return replace(
        analysis, means=renamed(analysis.means), comparisons=renamed(analysis.comparisons)
    )


def _raw_data(report: Report, numbered: list[tuple[int, Assessment]]) -> dict[str, Any]:
    units = sorted(report.units, key=lambda unit: (unit.treatment_number, unit.row, unit.column))
    columns = [
        [EXCLUDED if u.label in excluded else text for u, text in zip(units, values, strict=True)]
        for number, each in numbered
        for excluded in [report.excluded_from(number)]
        for values in [aligned([each.plot_values.get(u.label) for u in units])]
    ]
    return {
        "assessments": [
            {"number": number, "quantity": each.quantity, "circumstances": _circumstances(each)}
            for number, each in numbered
        ],
        "rows": [
            [str(unit.treatment_number), unit.block or ABSENT, unit.label, *values]
            for unit, *values in zip(units, *columns, strict=True)
        ],
    }


def _missing(numbered: list[tuple[int, Assessment]]) -> Iterator[tuple[str, ...]]:
    for number, assessment in numbered:
        for score in assessment.scores:
            if score.missing_reason and not score.superseded:
                yield f"A{number}", score.unit_label, str(score.subsample), score.missing_reason


def _written(numbered: list[tuple[int, Assessment]]) -> Iterator[tuple[str, ...]]:
    for number, assessment in numbered:
        for score in assessment.scores:
            if (score.text or score.note) and not score.superseded:
                yield f"A{number}", score.unit_label, written(score), score.note, score.rater


def _corrections(numbered: list[tuple[int, Assessment]]) -> Iterator[tuple[str, ...]]:
    for number, assessment in numbered:
        values = {score.id: written(score) for score in assessment.scores}
        for score in assessment.scores:
            if score.supersedes:
                yield (
                    *(f"A{number}", score.unit_label, values.get(score.supersedes, ABSENT)),
                    *(values[score.id], score.rater or score.reviewer),
                    *(minute(score.observed_at), score.correction_reason),
                )
