"""A trial's layout, and the analysis that its design calls for."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from trials.design.recognition import Placed
from trials.models import Treatment, Trial, Unit

if TYPE_CHECKING:
    from trials.stats.analysis import Analysis
    from trials.stats.columns import Plots


class UnitRow(NamedTuple):
    """A `Unit` to read. Thousands of these are made in a tenth of the time."""

    pk: int
    label: str
    block: str
    incomplete_block: str
    row: int
    column: int
    treatment_id: int
    treatment: Treatment
    trial: Trial


def with_treatments(trials: Sequence[Trial]) -> list[UnitRow]:
    """Their units in field order."""
    by_id, treatments = {t.pk: t for t in trials}, Treatment.objects.filter(trial__in=trials)
    shared = {each.pk: (each, by_id[each.trial_id]) for each in treatments}
    rows = Unit.objects.filter(trial__in=trials).values_list(*UnitRow._fields[:-2])
    return [UnitRow._make(row + shared[row[-1]]) for row in rows]


def placed_units(trial: Trial) -> list[Placed]:
    fields = ("label", "treatment__number", "row", "column", "block", "incomplete_block")
    return [Placed(*row) for row in trial.units.values_list(*fields, "external_id")]


def treatments_of(trial: Trial) -> list[dict[str, Any]]:
    """Each as its `TreatmentPlan`'s plain values, with its number."""
    treatments = trial.treatments.prefetch_related("components")
    return [{"number": each.number, **asdict(each.as_plan())} for each in treatments]


def design_summary(trial: Trial, units: Sequence[Unit | UnitRow]) -> str:
    blocks = len({unit.block for unit in units})
    treatments = len({unit.treatment_id for unit in units})
    text = f"{trial.kind.name}: {treatments} treatment{'s' * (treatments > 1)}, "
    text += f"{len(units)} {trial.unit_kind}s"
    if trial.design == "lattice":
        parts = len({(unit.block, unit.incomplete_block) for unit in units})
        text += f" in {blocks} replicates and {parts} incomplete blocks"
    elif blocks > 1 and trial.design != "latin":
        text += f" in {blocks} blocks"
    if trial.design == "split-plot":
        text += ", with {} on whole plots and {} on sub-plots".format(*trial.factors)
    elif trial.factors:
        text += f", {' × '.join(trial.factors)}"
    return text


def layout_origin(trial: Trial) -> str:
    origin = "Imported" if trial.seed is None else f"Randomised with seed {trial.seed}"
    return origin + (", then edited by hand" if trial.planned_design else "")


def analysis_of(trial: Trial, plots: "Plots", **choices: Any) -> "Analysis":
    """The design decides the model and its errors."""
    from trials.stats.analysis import analyse
    from trials.stats.crossing import LostCombinationError

    model, notes = trial.kind.model, [trial.kind.caveat]
    block = "replicate" if trial.design == "lattice" else "block"
    try:
        analysis = analyse(plots, model, block_name=block, factors=trial.factors, **choices)
    except LostCombinationError as error:
        if model == "split-plot":
            raise
        analysis = analyse(plots, model, block_name=block, **choices)
        notes.append(f"{error} So the treatments are compared, but not the factors.")
    return replace(analysis, note=" ".join(filter(None, notes)) or None)
