"""A trial's files for other tools, and the files that were imported into it."""

from collections import defaultdict
from functools import partial
from statistics import fmean

from django.db.models import QuerySet

from trials.access import require, rights_of
from trials.errors import InputError
from trials.labels import label_text
from trials.models import Assessment, SheetImport, Trial, User
from trials.models.scores import UNDONE
from trials.selectors.rating import walk
from trials.services.files import intact
from trials.sheets import exporting
from trials.sheets.arm_filling import filled_shell
from trials.sheets.content import Choices, Facts, Part, Reading, Score, Unit, Variable
from trials.sheets.reading import read_sheet
from trials.sheets.traits import trait_file
from trials.sheets.writing import csv_bytes, xlsx_bytes

TABLES = {
    "layout": exporting.layout_table,
    "scores-long": exporting.long_table,
    "scores-wide": exporting.wide_table,
}
FIELD_FILE, TRAIT_FILE = "field-book.csv", "field-book.trt"
FILES = (
    *(f"{table}.{kind}" for table in TABLES for kind in ("csv", "xlsx")),
    FIELD_FILE,
    TRAIT_FILE,
)


def imports_of(user: User, trial: Trial) -> QuerySet[SheetImport]:
    require(user, trial, "see_treatments")
    return trial.imports.select_related("imported_by", "asset")


def source_files(trial: Trial) -> dict[int, SheetImport]:
    """The first import of each file, by the id that its scores have as `source`."""
    return {each.asset_id: each for each in trial.imports.defer("answers")}


def file_of(user: User, trial: Trial, name: str) -> bytes:
    """Field Book's two files say nothing of treatments, so raters may have them."""
    if name not in (FIELD_FILE, TRAIT_FILE) or not rights_of(user, trial).rate:
        require(user, trial, "see_treatments")
    if name == FIELD_FILE:
        return _field_file(trial)
    if name == TRAIT_FILE:
        return trait_file(each for each in _variables(trial).values() if each.method != "digital")
    table, _, kind = name.partition(".")
    header, rows = TABLES[table](_contents(trial, with_scores=table != "layout"))
    return csv_bytes(header, rows) if kind == "csv" else xlsx_bytes(table, header, rows)


def filled_in(user: User, shell: SheetImport) -> bytes:
    """The imported shell with the trial's values as they stand, averaged over raters."""
    require(user, shell.trial, "see_treatments")
    if shell.format != "arm":
        raise InputError(f"{shell.name} is not an ARM rating shell.")
    if (data := intact(shell.asset)) is None:
        raise InputError(f"{shell.name} is lost or damaged in storage. Import it again.")
    scores = shell.trial.scores.filter(successor=None, assessment__in=_of_columns(shell, data))
    cells: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(lambda: defaultdict(dict))
    for column, plot, subsample, value in scores.values_list(
        "assessment__external_id", "unit__label", "subsample", "value"
    ):
        subsamples = cells[column][plot]
        if value is not None:
            subsamples.setdefault(subsample, []).append(value)
    ratings = {
        column: {plot: {n: fmean(v) for n, v in own.items()} for plot, own in plots.items()}
        for column, plots in cells.items()
    }
    return filled_shell(data, ratings)


def _of_columns(shell: SheetImport, data: bytes) -> list[Assessment]:
    """One for each column id, though columns of two shells can have the same."""
    by_id = defaultdict(list)
    for each in shell.trial.assessments.exclude(external_id="").select_related("variable"):
        by_id[each.external_id].append(each)
    if any(len(own) > 1 for own in by_id.values()):
        for column in read_sheet(data, Choices(date_order=shell.answers["date_order"])).variables:
            by_id[column.column_id].sort(key=partial(_fit, column))
    return [own[-1] for own in by_id.values() if own]


def _fit(column: Variable, assessment: Assessment) -> tuple[int, ...]:
    likeness = column.likeness(assessment.variable.scale)
    return column.is_titled(assessment.title), likeness, column.date == assessment.date


def _field_file(trial: Trial) -> bytes:
    """In walking order. The id is the text of the plot's label, which Field Book can then scan."""
    rows = (
        (label_text(trial, unit.label), unit.label, unit.block, unit.row, unit.column)
        for unit in walk(trial.units.all())
    )
    return csv_bytes(("plot_id", "plot", "block", "row", "column"), rows, for_excel=False)


def _variables(trial: Trial) -> dict[int, Variable]:
    def described(number: int, each: Assessment) -> Variable:
        shared = ("date", "method", "target", "part", "timing", "subsamples", "growth_stage")
        fields = {name: getattr(each, name) for name in shared}
        return Variable(
            scale=each.variable.scale, column_id=each.external_id, number=number, **fields
        )

    assessments = trial.assessments.select_related("variable")
    return {each.pk: described(number, each) for number, each in enumerate(assessments, 1)}


def _contents(trial: Trial, *, with_scores: bool) -> Reading:
    part = Part(trial.title, trial.site)
    facts = Facts(
        crop=trial.crop,
        design=trial.design,
        simulated=trial.rendered,
        application_date=trial.applications.earliest("name").date,
    )
    units = {
        unit.pk: Unit(
            line=0,
            part=part,
            plot=unit.label,
            plot_id=unit.external_id,
            **{
                name: getattr(unit, name) for name in ("block", "incomplete_block", "row", "column")
            },
            treatment=unit.treatment.name,
            treatment_number=unit.treatment.number,
            levels=tuple(unit.treatment.levels),
            control=unit.treatment.is_control,
            reference=unit.treatment.is_reference,
        )
        for unit in trial.units.select_related("treatment")
    }
    variables = _variables(trial) if with_scores else {}
    return Reading(
        format="long",
        factors=tuple(trial.factors),
        parts={part: facts},
        units=tuple(units.values()),
        variables=tuple(variables.values()),
        scores=_scores(trial, units, variables),
        exclusions=_exclusions(trial, units, variables) if with_scores else {},
    )


def _exclusions(
    trial: Trial, units: dict[int, Unit], variables: dict[int, Variable]
) -> dict[Unit, dict[Variable | None, str]]:
    found: dict[Unit, dict[Variable | None, str]] = defaultdict(dict)
    for each in trial.exclusions.filter(undone_at=None):
        variable = variables[each.assessment_id] if each.assessment_id else None
        found[units[each.unit_id]][variable] = each.reason
    return found


def _scores(
    trial: Trial, units: dict[int, Unit], variables: dict[int, Variable]
) -> tuple[Score, ...]:
    standing = trial.scores.filter(assessment__in=variables, successor=None).exclude(
        missing_reason=UNDONE
    )
    names = {user.pk: str(user) for user in User.objects.filter(pk__in=standing.values("rater"))}
    return tuple(
        Score(
            *(0, units[score.unit], variables[score.assessment]),
            *(score.value, score.text, score.missing_reason, score.subsample),
            observed_at=trial.local(score.observed_at),
            rater=score.outside_rater or names.get(score.rater, ""),
            note=score.note,
        )
        for score in standing.order_by("subsample", "recorded_at", "outside_rater").values_list(
            *("assessment", "unit", "subsample", "value", "text", "missing_reason", "note"),
            *("rater", "outside_rater", "observed_at"),
            named=True,
        )
    )
