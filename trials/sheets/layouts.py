"""The plots and treatments of a new trial, from a reading of one part."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trials.design.kinds import KINDS
from trials.design.recognition import Placed
from trials.design.treatments import Dose, TreatmentPlan
from trials.sheets.content import Problem, Reading, Unit
from trials.sheets.roles import key_of
from trials.wording import listed

NO_TREATMENT = "No treatment named"
CONTROL_NAMES = {"untreated", "untreated control", "untreated check", "utc", "control", "check"}
MAX_LABEL, MAX_ID = 50, 200
DESIGNS = {key_of(name): key for key, kind in KINDS.items() for name in (key, kind.name)} | {
    "rcbd": "rcb",
    "completelyrandomized": "crd",
}


@dataclass(frozen=True)
class Layout:
    units: list[Placed]
    treatments: dict[int, TreatmentPlan]
    warnings: list[Problem]
    errors: list[Problem]


def design_named(text: str) -> str:
    """A key of `KINDS`, or "" for a name that is not known."""
    return DESIGNS.get(key_of(text), "")


def layout_of(reading: Reading) -> Layout:
    plots = reading.plots()
    numbers = _numbers(plots)
    # One of the two is no position, and some programs count from 0.
    placed = any(p.row is not None for p in plots) and any(p.column is not None for p in plots)
    down, across = (any(getattr(p, side) == 0 for p in plots) for side in ("row", "column"))
    units = [
        Placed(
            label=plot.plot or plot.plot_id,
            treatment_number=number,
            row=plot.row + down if placed and plot.row is not None else None,
            column=plot.column + across if placed and plot.column is not None else None,
            block=plot.replicate or plot.block,
            incomplete_block=plot.incomplete_block or (plot.replicate and plot.block),
            external_id=plot.plot_id,
        )
        for plot, number in zip(plots, numbers, strict=True)
    ]
    treatments = _treatments(reading, plots, numbers)
    warnings = [*_telling_labels(plots, units)]
    if any(column.role == "score_id" for column in reading.columns):
        warnings.append(Problem(0, "A table of all scores lacks any plot that was never scored."))
    if any(key_of(each.heading) == "exclusionreason" and each.example for each in reading.columns):
        text = "The file has excluded plots. They count in the new trial until you exclude them."
        warnings.append(Problem(0, text))
    if mixed := [str(each.number) for each in reading.treatments if len(each.products) > 1]:
        text = (
            f"The file does not say when each product of treatment {listed(mixed)} is applied, so "
            "they are one tank mixture at A. Check that under Treatments before spraying."
        )
        warnings.append(Problem(0, text))
    return Layout(units, treatments, warnings, [*_errors(plots, units)])


def _numbers(plots: Sequence[Unit]) -> list[int]:
    """The file's own if all plots have one, or else in order of name or of first appearance."""
    if all(plot.treatment_number for plot in plots):
        return [plot.treatment_number or 0 for plot in plots]
    names = [(p.treatment.casefold(), p.levels, p.treatment_number) for p in plots]
    distinct = list(dict.fromkeys(names))
    if all(name.isdecimal() for name, *_ in distinct):
        distinct.sort(key=lambda each: float(each[0]))
    else:
        distinct.sort(key=lambda each: each[0] not in CONTROL_NAMES)
    numbers = {name: number for number, name in enumerate(distinct, 1)}
    return [numbers[name] for name in names]


def _treatments(
    reading: Reading, plots: Sequence[Unit], numbers: Sequence[int]
) -> dict[int, TreatmentPlan]:
    first = dict(reversed(list(zip(numbers, plots, strict=True))))
    uses = Counter(plot.treatment.casefold() for plot in first.values())
    products: dict[int | None, tuple[Dose, ...]] = {
        treatment.number: treatment.products for treatment in reading.treatments
    }
    says_control = any(column.role == "control" for column in reading.columns)
    treatments = {}
    for number, plot in first.items():
        name, levels = plot.treatment, plot.levels if len(reading.factors) == 2 else ()
        if not name and not levels:
            unnamed = f"Treatment {number}" if len(first) > 1 else NO_TREATMENT
            name = " × ".join(plot.levels) or ("Untreated check" if plot.control else unnamed)
        elif name and uses[name.casefold()] > 1:
            name = f"{name} ({' × '.join(plot.levels) or number})"
        if not plot.treatment and plot.control and uses[""] > 1 and not levels:
            name = f"{name} ({number})"
        control = plot.control or (not says_control and name.casefold() in CONTROL_NAMES)
        treatments[number] = TreatmentPlan(
            name, control, plot.reference, levels, products.get(plot.treatment_number, ())
        )
    return treatments


def _errors(plots: Sequence[Unit], units: Sequence[Placed]) -> Iterator[Problem]:
    def given(plot: Unit, unit: Placed) -> dict[str, object]:
        treatment = plot.treatment or plot.treatment_number or plot.levels
        return {"plot number": plot.plot, "treatment": treatment, "block": unit.block} | {
            side: getattr(unit, side) for side in ("row", "column")
        }

    pairs = list(zip(plots, units, strict=True))
    usual = {what for pair in pairs for what, value in given(*pair).items() if value}
    taken: dict[object, Unit] = {}
    for plot, unit in pairs:
        for what, value in given(plot, unit).items():
            if what in usual and not value:
                yield Problem(plot.line, f"{plot.id} has no {what}, though others have one.")
        longest = max(map(len, (unit.label, unit.block, unit.incomplete_block)))
        if longest > MAX_LABEL or len(unit.external_id) > MAX_ID:
            limits = f"a plot or block has at most {MAX_LABEL} characters, and an id {MAX_ID}."
            yield Problem(plot.line, limits)
        if (other := taken.setdefault(unit.label, plot)) is not plot:
            yield Problem(plot.line, f"plot {unit.label} is also in row {other.line}.")
        if all(unit.position) and (other := taken.setdefault(unit.position, plot)) is not plot:
            yield Problem(
                plot.line, f"{plot.id} has the position of {other.id}, in row {other.line}."
            )
        other = taken.setdefault(unit.treatment_number, plot)
        if other.treatment.casefold() != plot.treatment.casefold():
            yield Problem(
                plot.line,
                f"treatment {unit.treatment_number} is {plot.treatment!r} here, "
                f"but {other.treatment!r} in row {other.line}.",
            )


def _telling_labels(plots: Sequence[Unit], units: Sequence[Placed]) -> Iterator[Problem]:
    for plot, unit in zip(plots, units, strict=True):
        named = len(plot.treatment) > 2 and not plot.treatment.isdecimal()
        if named and plot.treatment.casefold() in unit.label.casefold():
            yield Problem(
                plot.line,
                f"the label {unit.label} names its treatment, so raters would not be blind. "
                "Add a column of plot numbers.",
            )
            return
