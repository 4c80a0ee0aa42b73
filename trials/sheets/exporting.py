"""A trial's layout and standing scores as tables, which an import reads back unchanged."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from trials.sheets.content import Reading, Score, Unit, Variable
from trials.sheets.names import name_of
from trials.sheets.roles import FACTOR_PREFIX

Row = Mapping[str, object]

ALWAYS = {"plot", "block", "row", "column", "treatment", "variable", "date", "value"}


class Table(NamedTuple):
    header: list[str]
    rows: Iterator[Sequence[object]]


def layout_table(trial: Reading) -> Table:
    facts = _facts(trial)
    return _table([{**_plot(trial, unit), **facts} for unit in trial.units])


def long_table(trial: Reading) -> Table:
    """A plot that is not scored yet has a row with no value, which is there to be filled in."""
    scores: dict[tuple[Variable, Unit], list[Score]] = defaultdict(list)
    for score in trial.scores:
        scores[score.variable, score.unit].append(score)
    facts, plots = _facts(trial), {unit: _plot(trial, unit) for unit in trial.units}
    return _table(
        [
            {**plots[unit], **about, **_score(score), **facts, **excluded}
            for variable in trial.variables
            for about in [_assessment(variable)]
            for unit in trial.units
            for excluded in [_excluded(trial, unit, variable)]
            for score in scores.get((variable, unit)) or [Score(0, unit, variable)]
        ]
        or [{**plot, **facts} for plot in plots.values()]
    )


def wide_table(trial: Reading) -> Table:
    """A row per plot and subsample, and per rater too if any cell has the scores of two."""
    cells = {(score.variable, score.unit, score.subsample) for score in trial.scores}
    by_rater = len(cells) < len(trial.scores)
    most = max((variable.subsamples for variable in trial.variables), default=1)
    rows: dict[Unit, dict[tuple[int, str], dict[Variable, object]]] = {u: {} for u in trial.units}
    for score in trial.scores:
        row = rows[score.unit].setdefault((score.subsample or 1, score.rater * by_rater), {})
        row[score.variable] = score.text or ("NA" if score.value is None else score.value)
    for own in rows.values():
        own.update({(number, ""): {} for number in {*range(1, most + 1)} - {n for n, _ in own}})
    headings, facts = {variable: name_of(variable) for variable in trial.variables}, _facts(trial)
    return _table(
        [
            {
                **_plot(trial, unit),
                "subsample": subsample if most > 1 else None,
                "rater": rater,
                **{heading: values.get(variable) for variable, heading in headings.items()},
                **facts,
                **_excluded_from(trial, unit),
            }
            for unit, own in rows.items()
            for (subsample, rater), values in sorted(own.items(), key=lambda row: row[0])
        ],
        kept=list(headings.values()),
    )


def _table(rows: Sequence[Row], kept: Sequence[str] = ()) -> Table:
    """Columns that would be empty are left out."""

    def filled(name: str) -> bool:
        return any(row[name] is not False and row[name] not in (None, "") for row in rows)

    header = [name for name in rows[0] if name in ALWAYS or name in kept or filled(name)]
    return Table(header, ([row[name] for name in header] for row in rows))


def _facts(trial: Reading) -> Row:
    [(part, facts)] = trial.parts.items()
    wanted = ("crop", "design", "application_date", "simulated")
    return part._asdict() | {name: asdict(facts)[name] for name in wanted}


def _plot(trial: Reading, unit: Unit) -> Row:
    levels = unit.levels or ("",) * len(trial.factors)
    return {
        "plot": unit.plot,
        "external_id": unit.plot_id,
        **{name: getattr(unit, name) for name in ("block", "incomplete_block", "row", "column")},
        **{name: getattr(unit, name) for name in ("treatment_number", "treatment", "control")},
        "reference": unit.reference,
        **{FACTOR_PREFIX + name: level for name, level in zip(trial.factors, levels, strict=True)},
    }


def _assessment(variable: Variable) -> Row:
    return {
        "assessment": variable.number,
        "variable": variable.scale.name,
        "variable_unit": variable.scale.unit,
        "variable_id": variable.scale.external_id,
        **{
            name: getattr(variable, name) for name in ("date", "method", "target", "part", "timing")
        },
        "assessment_id": variable.column_id,
        "bbch": variable.growth_stage,
    }


def _excluded(trial: Reading, unit: Unit, variable: Variable) -> Row:
    reasons = trial.exclusions.get(unit, {})
    reason = reasons.get(None) or reasons.get(variable)
    return {"excluded": bool(reason), "exclusion_reason": reason}


def _excluded_from(trial: Reading, unit: Unit) -> Row:
    reasons = trial.exclusions.get(unit, {})
    return {
        "excluded_from": "; ".join(name_of(each) if each else "all" for each in reasons),
        "exclusion_reason": "; ".join(reasons.values()),
    }


def _score(score: Score) -> Row:
    names = ("subsample", "value", "text", "missing_reason", "rater", "note")
    time = score.observed_at and score.observed_at.isoformat(timespec="seconds")
    return {name: getattr(score, name) for name in names} | {"observed_at": time}
