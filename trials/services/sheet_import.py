"""Import a file: as a new trial, or into one. All of it is stored, or nothing.

A preview is the same import in a transaction that is rolled back, so the two cannot disagree.
"""

import datetime as dt
import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

from django.db import transaction

from trials.access import require
from trials.design.doubts import doubts
from trials.design.treatments import tidy
from trials.errors import InputError
from trials.models import Assessment, SheetImport, Trial, Unit, User
from trials.models.scores import UNDONE
from trials.services import files
from trials.services.applications import add_application
from trials.services.changes import changing
from trials.services.planning import create_trial_from_layout
from trials.services.score_import import Incoming, Reconciliation
from trials.services.sheet_assessments import Destination, Placement, Placer
from trials.services.sheet_plots import matched_plots
from trials.sheets.content import Choices, Facts, Part, Problem, Reading, Score, Variable, folded
from trials.sheets.layouts import design_named, layout_of
from trials.sheets.reading import read_sheet

# Stands in for the crop in a preview, until the user names one.
ANY_CROP = "NNNNN"
NEEDED = {"crop": "Name the crop.", "application_date": "Give the date of the first application."}
DETAILS = ("title", "crop", "application_date", "site", "unit_kind", "time_zone")


@dataclass(frozen=True, kw_only=True)
class Answers(Choices):
    """`variables` are by key. `date` and `rater` are for scores that have none of their own."""

    part: str = ""
    design: str = ""
    variables: Mapping[str, Destination] = field(default_factory=dict)
    date: dt.date | None = None
    rater: str = ""
    repeats: str = ""
    reason: str = ""


@dataclass
class Outcome:
    """What an import did or would do. `questions` are by the answer that they ask for."""

    reading: Reading
    parts: list[str]
    errors: list[Problem]
    warnings: list[Problem]
    questions: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    trial: Trial | None = None
    new_plots: list[Unit] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)
    new_variables: int = 0
    added: int = 0
    corrected: int = 0
    unchanged: int = 0
    has_repeats: bool = False
    changes: bool = False
    stored: bool = False

    @property
    def ready(self) -> bool:
        return not self.errors and not self.questions

    @property
    def trial_id(self) -> int | None:
        """A new trial that was only previewed has none."""
        return self.trial.pk if self.trial and (self.stored or not self.new_plots) else None


def import_trial(
    *, user: User, name: str, data: bytes, answers: Answers, store: bool, **details: Any
) -> Outcome:
    """`details` are any of `DETAILS`, and win over the file's own.

    The same file and title again give the trial that they gave before.
    """
    outcome = _of_one_part(read_sheet(data, answers), answers)
    reading = outcome.reading
    if not reading.units and not outcome.errors:
        raise InputError("The file has no plots. Make the trial first, and import this into it.")
    if len(reading.parts) != 1:
        return outcome
    [(part, facts)] = reading.parts.items()
    applied, layout = _application_dates(reading, facts), layout_of(reading)
    outcome.details = _details(name, part, facts, applied.get("A"), several=len(outcome.parts) > 1)
    if any(c.role == "plot" and folded(c.heading).startswith("pot") for c in reading.columns):
        outcome.details["unit_kind"] = Trial.UnitKind.POT
    outcome.details |= {key: value for key, value in details.items() if value}
    outcome.errors = outcome.errors or layout.errors
    outcome.warnings += layout.warnings
    if outcome.errors:
        return outcome
    if earlier := _made_before(user, data, part, outcome.details["title"]):
        outcome.trial = earlier
        return outcome
    outcome.questions |= {key: ask for key, ask in NEEDED.items() if not outcome.details[key]}
    stand_ins: dict[str, Any] = {"crop": ANY_CROP, "application_date": dt.date.today()}
    planned = answers.design or design_named(facts.design)
    with transaction.atomic():
        try:
            trial = create_trial_from_layout(
                user=user,
                units=layout.units,
                treatments=layout.treatments,
                factors=reading.factors if len(reading.factors) == 2 else (),
                planned=planned,
                **outcome.details | {key: stand_ins[key] for key in outcome.questions},
            )
            for letter in takewhile(applied.__contains__, ascii_uppercase[1:]):
                add_application(user=user, trial=trial, date=applied[letter])
        except InputError as error:
            outcome.errors.append(Problem(0, str(error)))
        else:
            outcome.new_plots = list(trial.units.select_related("treatment"))
            levels = {p.treatment.number: tuple(p.treatment.levels) for p in outcome.new_plots}
            outcome.warnings += (Problem(0, text) for text in doubts(layout.units, levels, planned))
            _import(user, trial, name, data, answers, outcome, store)
        transaction.set_rollback(not outcome.stored)
    return outcome


def import_scores(
    *, user: User, trial: Trial, name: str, data: bytes, answers: Answers, store: bool
) -> Outcome:
    """The file's variables and scores. Its plots must be the trial's, and are not changed."""
    require(user, trial, "manage")
    scales = {a.pk: a.variable.scale for a in trial.assessments.select_related("variable")}
    chosen = {
        k: scales[to.assessment] for k, to in answers.variables.items() if to.assessment in scales
    }
    known = [variable.scale for variable in trial.variables.all()]
    outcome = _of_one_part(read_sheet(data, answers, known, chosen), answers)
    if outcome.questions:
        return outcome
    for part, facts in outcome.reading.parts.items():
        if part.trial and folded(trial.title) not in (folded(part.trial), folded(facts.title)):
            outcome.warnings.append(Problem(0, f"The file calls its trial {part.trial!r}."))
        if facts.simulated and not trial.rendered:
            outcome.errors.append(Problem(0, "The file's scores are simulated; the trial is real."))
    with transaction.atomic():
        _import(user, trial, name, data, answers, outcome, store)
        transaction.set_rollback(not outcome.stored)
    return outcome


def _of_one_part(reading: Reading, answers: Answers) -> Outcome:
    parts = {str(part) or "No name": part for part in reading.parts}
    outcome = Outcome(reading, list(parts), list(reading.errors), list(reading.warnings))
    if len(parts) > 1:
        named = [
            part for name, part in parts.items() if answers.part in (name, *filter(None, part))
        ]
        if len(named) == 1:
            outcome.reading = reading.only(named[0])
        else:
            outcome.questions["part"] = f"The file has {len(parts)} trials or sites. Choose one."
    return outcome


def _made_before(user: User, data: bytes, part: Part, title: str) -> Trial | None:
    imports = SheetImport.objects.filter(
        made_trial=True,
        imported_by=user,
        asset__sha256=hashlib.sha256(data).hexdigest(),
        part=str(part),
    )
    return Trial.objects.visible_to(user).filter(title=title, imports__in=imports).first()


def _details(
    name: str, part: Part, facts: Facts, applied: dt.date | None, *, several: bool
) -> dict[str, Any]:
    stem = tidy(name.rpartition(".")[0] or name)
    title = facts.title or (f"{stem} {part.site}" if several else stem)
    return {
        "title": title[:200],
        "site": part.site[:200],
        "crop": facts.crop,
        "objective": facts.objective[:4000],
        "application_date": applied,
        "rendered": facts.simulated,
    }


def _application_dates(reading: Reading, facts: Facts) -> dict[str, dt.date]:
    """By letter: as the file gives the first, or as all its dates and their DAA imply."""
    implied = defaultdict(set)
    for letter, date, daa in {(s.variable.application, s.date, s.daa) for s in reading.scores}:
        if date and daa is not None:
            implied[letter or "A"].add(date - dt.timedelta(daa))
    dates = {letter: days.pop() for letter, days in implied.items() if len(days) == 1}
    return dates | ({"A": facts.application_date} if facts.application_date else {})


def _import(
    user: User,
    trial: Trial,
    name: str,
    data: bytes,
    answers: Answers,
    outcome: Outcome,
    store: bool,
) -> None:
    sha256, reading = hashlib.sha256(data).hexdigest(), outcome.reading
    with changing(trial.pk, by=user, reason=answers.reason):
        plots, errors = matched_plots(trial, reading)
        placer = Placer(user, trial, answers.date)
        _place(placer, _scores_by_variable(trial, reading, answers), answers, outcome)
        incoming = [
            Incoming(score, assessment, plots[score.unit])
            for placement in outcome.placements
            for assessment, scores in placement.scores.items()
            for score in scores
            if score.unit in plots
        ]
        used = _as_stored(answers, reading)
        scores = Reconciliation(
            user,
            trial,
            incoming,
            sha256=sha256,
            again=_cells_came_before(trial, sha256, used),
            repeats=answers.repeats,
            reason=answers.reason,
        )
        outcome.errors = sorted([*outcome.errors, *errors, *scores.errors])
        outcome.added, outcome.corrected = scores.added, scores.corrected
        outcome.unchanged, outcome.has_repeats = scores.unchanged, scores.has_repeats
        if scores.needs_reason:
            outcome.questions["reason"] = "Give the reason for the corrections."
        outcome.trial, outcome.new_variables = trial, placer.new_variables
        outcome.changes = any((outcome.new_plots, placer.changed, scores.added, scores.corrected))
        if not (store and outcome.ready and outcome.changes):
            return
        asset = files.store(trial, data, sha256)
        scores.store(asset)
        SheetImport.objects.create(
            trial=trial,
            asset=asset,
            name=tidy(name)[-255:],
            format=reading.format,
            part=str(next(iter(reading.parts), "")),
            answers=used,
            made_trial=bool(outcome.new_plots),
            added=scores.added,
            corrected=scores.corrected,
            imported_by=user,
        )
        outcome.stored = True


def _as_stored(answers: Answers, reading: Reading) -> Any:
    keys = {variable.key for variable in reading.variables}
    used = replace(answers, variables={k: to for k, to in answers.variables.items() if k in keys})
    return json.loads(json.dumps(asdict(used), default=str))


def _cells_came_before(trial: Trial, sha256: str, answers: Mapping[str, Any]) -> bool:
    choosing = {f"answers__{name}": answers[name] for name in ("sheet", "columns", "variables")}
    return trial.imports.filter(asset__sha256=sha256, **choosing).exists()


def _scores_by_variable(
    trial: Trial, reading: Reading, answers: Answers
) -> dict[Variable, list[Score]]:
    """A time with no offset is the trial's local time."""
    zone, rater = trial.local(trial.created_at).tzinfo, tidy(answers.rater)
    scores: dict[Variable, list[Score]] = {variable: [] for variable in reading.variables}
    for score in reading.scores:
        if score.is_empty or score.missing_reason == UNDONE:
            continue
        if score.observed_at and not score.observed_at.tzinfo:
            score = score._replace(observed_at=score.observed_at.replace(tzinfo=zone))
        if rater and not score.rater:
            score = score._replace(rater=rater)
        scores[score.variable].append(score)
    return scores


def _place(
    placer: Placer, scores: Mapping[Variable, list[Score]], answers: Answers, outcome: Outcome
) -> None:
    if unknown := answers.variables.keys() - {variable.key for variable in scores}:
        outcome.warnings.append(Problem(0, f"The file has no variable {min(unknown)!r}."))
    for variable, own in scores.items():
        try:
            placement = placer.place(
                variable, own, answers.variables.get(variable.key, Destination())
            )
        except InputError as error:
            outcome.errors.append(Problem(0, f"{variable.key}: {error}"))
            placement = Placement(variable, len(own))
        outcome.placements.append(placement)
        if placement.question:
            outcome.questions[f"variables.{variable.key}"] = placement.question
        if placement.new and variable.method == Assessment.Method.DIGITAL:
            text = f"{variable.key} came from photos that are not here, so it is kept as measured."
            outcome.warnings.append(Problem(0, text))
