"""A trial's layout, and the analysis that its design calls for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from trials.design.recognition import Placed
from trials.models import Treatment, Trial, Unit

if TYPE_CHECKING:
    from trials.stats.analysis import Analysis


def with_treatments(trials: Sequence[Trial], *order: str) -> list[Unit]:
    """Their units, in field order unless another is given. They share their treatments."""
    by_id, treatments = {t.pk: t for t in trials}, Treatment.objects.filter(trial__in=trials)
    known = treatments.in_bulk()
    units = list(Unit.objects.filter(trial__in=trials).order_by(*order or ("row", "column")))
    for unit in units:
        # Assigning the fields would check each, which takes longer than reading the unit.
        unit._state.fields_cache = {
            "trial": by_id[unit.trial_id],
            "treatment": known[unit.treatment_id],
        }
    return units


def placed_units(trial: Trial) -> list[Placed]:
    fields = ("label", "treatment__number", "row", "column", "block", "incomplete_block")
    return [Placed(*row) for row in trial.units.values_list(*fields, "external_id")]


def treatments_of(trial: Trial) -> list[dict[str, Any]]:
    """Each as its `TreatmentPlan`'s plain values, with its number."""
    treatments = trial.treatments.prefetch_related("components")
    return [{"number": each.number, **asdict(each.as_plan())} for each in treatments]


def design_summary(trial: Trial, units: Sequence[Unit]) -> str:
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
    origin = "Given from outside" if trial.seed is None else f"Randomised with seed {trial.seed}"
    return origin + (", then edited by hand" if trial.planned_design else "")


def analysis_of(
    trial: Trial,
    units: Sequence[Unit],
    values: Mapping[int, float],
    before: Mapping[int, float],
    **choices: Any,
) -> "Analysis":
    """Of `units` that have a value, by unit id. The design decides the model and its errors."""
    from trials.stats.analysis import Observation, analyse
    from trials.stats.crossing import LostCombinationError

    observations = [
        Observation(
            unit.treatment.name,
            values[unit.pk],
            unit.block,
            unit.label,
            row=str(unit.row),
            column=str(unit.column),
            levels=tuple(unit.treatment.levels),
            before=before.get(unit.pk),
        )
        for unit in units
    ]
    model, notes = trial.kind.model, [trial.kind.caveat]
    block = "replicate" if trial.design == "lattice" else "block"
    try:
        analysis = analyse(observations, model, block_name=block, factors=trial.factors, **choices)
    except LostCombinationError as error:
        if model == "split-plot":
            raise
        analysis = analyse(observations, model, block_name=block, **choices)
        notes.append(f"{error} So the treatments are compared, but not the factors.")
    return replace(analysis, note=" ".join(filter(None, notes)) or None)
