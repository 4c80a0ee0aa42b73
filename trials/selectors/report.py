"""A trial's report, gathered from the database."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from typing import Any

from trials.access import require
from trials.crops import describe
from trials.models import Assessment, Job, Trial, Unit, User
from trials.reports import content
from trials.reports.paper.rating_sheets import scale_in_words
from trials.selectors.agreement import agreement_notes
from trials.selectors.analysis import Results
from trials.selectors.audit import chain_head
from trials.selectors.findings import Extras, extras_in, findings_of
from trials.selectors.layout import design_summary, layout_origin
from trials.selectors.people import team
from trials.selectors.records import attachments_of, conditions_of, plan_facts, sections
from trials.selectors.scored import ScoredTrial, scored_around
from trials.services.changes import changing
from trials.variables import DAMAGE

NotesOf = Callable[[Assessment], tuple[str, ...]]


def report_of(user: User, trial: Trial, notes_of: NotesOf) -> content.Report:
    """`notes_of` says how an assessment's scores were made, which only higher layers know."""
    require(user, trial, "see_treatments")
    # Writers wait, so that the audit trail's head covers exactly what the report shows.
    with changing(trial.pk, by=user):
        trial.refresh_from_db()
        units = list(trial.units.select_related("treatment"))
        assessments = trial.assessments.select_related("variable", "application")
        found = findings_of(user, trial)
        extras, scores = extras_in(found.scored), _scores(trial, units)
        return content.Report(
            columns=found.columns,
            courses=found.courses,
            title=trial.title,
            organisation=trial.organisation.name,
            objective=trial.objective,
            site=trial.site,
            crop=describe(trial.crop),
            target=describe(trial.target),
            design=design_summary(trial, units),
            unit_kind=trial.unit_kind,
            caveat=trial.kind.caveat,
            factors=tuple(trial.factors),
            plan=(("Layout", layout_origin(trial)), *plan_facts(trial)),
            conditions=sections(conditions_of(trial)),
            applications=tuple(
                content.Application(name=a.name, date=a.date, done=a.done, record=sections(a))
                for a in trial.applications.all()
            ),
            deviations=tuple(
                content.Deviation(
                    kind=d.kind,
                    date=d.date,
                    description=d.description,
                    cause=d.cause,
                    impact=d.impact,
                    recorded_by=str(d.recorded_by),
                )
                for d in trial.deviations.select_related("recorded_by")
            ),
            attachments=tuple(
                content.Attachment(name=a.name, description=a.description, sha256=a.asset.sha256)
                for a in attachments_of(trial)
            ),
            treatments=tuple(
                content.Treatment(
                    number=t.number,
                    name=t.name,
                    is_control=t.is_control,
                    is_reference=t.is_reference,
                    levels=tuple(t.levels),
                    products=tuple(map(str, t.components.all())),
                )
                for t in trial.treatments.prefetch_related("components")
            ),
            units=tuple(
                content.Unit(
                    label=unit.label,
                    block=unit.block or None,
                    incomplete_block=unit.incomplete_block,
                    row=unit.row,
                    column=unit.column,
                    treatment_number=unit.treatment.number,
                )
                for unit in units
            ),
            people=tuple(
                content.Person(name=str(person), roles=tuple(roles))
                for person, roles in team(trial).items()
            ),
            generated=trial.today(),
            software_version=version("phytoscore"),
            audit_head=chain_head(trial),
            rendered=trial.rendered,
            assessments=tuple(
                _assessment(
                    a,
                    tuple(scores[a.pk]),
                    notes_of(a),
                    found.results[a.pk],
                    extras.get(a.pk, Extras()),
                )
                for a in assessments
            ),
        )


def method_notes(assessment: Assessment, scored: ScoredTrial | None = None) -> tuple[str, ...]:
    """How the scores of a digital assessment of photos were made. `scored` saves a read."""
    if assessment.method != Assessment.Method.DIGITAL:
        return ()
    evidence = assessment.scores.filter(successor=None).values_list("evidence", flat=True)
    photos = [photo for of_plot in evidence for photo in of_plot]
    jobs = Job.objects.filter(pk__in={photo["job"] for photo in photos})
    of_damage = assessment.variable.scale == DAMAGE
    lines = [line for job in jobs.only("summary") for line in _method(job.summary, of_damage)]
    if in_bulk := sum(photo["in_bulk"] for photo in photos):
        lines.append(
            f"{in_bulk} of the {len(photos)} photos were accepted in bulk, not one by one."
        )
    return *dict.fromkeys(lines), *agreement_notes(scored or scored_around(assessment), assessment)


def _method(summary: dict[str, Any], of_damage: bool) -> Iterator[str]:
    """A count owes nothing to the damage model, or to its limits."""
    models = summary.get("models", [])
    idle = [] if of_damage else [each for each in models if each["kind"] == "damage"]
    used = {line for each in models if each not in idle for line in each["limits"]}
    for line in summary["method"]:
        if line in used or not any(m["sha256"] in line or line in m["limits"] for m in idle):
            yield line


def _assessment(
    assessment: Assessment,
    scores: tuple[content.Score, ...],
    notes: tuple[str, ...],
    results: Results,
    extras: Extras,
) -> content.Assessment:
    return content.Assessment(
        variable=assessment.variable.name,
        unit=assessment.variable.unit,
        code=assessment.variable.code,
        scale=scale_in_words(assessment.variable.scale),
        description=assessment.variable.description,
        subsamples=assessment.subsamples,
        date=assessment.date,
        daa=assessment.daa,
        application=assessment.application.name,
        target=assessment.target,
        part=assessment.part,
        timing=assessment.timing,
        growth_stage=assessment.growth_stage,
        method=assessment.method,
        analysis=results.analysis,
        no_analysis=results.no_analysis,
        doses=extras.doses,
        pairings=extras.pairings,
        plot_values=dict(results.values),
        method_notes=notes,
        scores=scores,
    )


def _scores(trial: Trial, units: Iterable[Unit]) -> dict[int, list[content.Score]]:
    """By assessment id."""
    scores = list(trial.scores.order_by("unit__row", "unit__column", "subsample", "recorded_at"))
    labels = {unit.pk: unit.label for unit in units}
    people = User.objects.filter(pk__in={s.rater_id or s.reviewer_id or 0 for s in scores})
    names: dict[int | None, str] = {None: ""} | {person.pk: str(person) for person in people}
    superseded = {score.supersedes_id for score in scores}
    found = defaultdict(list)
    for score in scores:
        told = content.Score(
            id=str(score.id),
            unit_label=labels[score.unit_id],
            subsample=score.subsample,
            value=score.value,
            missing_reason=score.missing_reason,
            text=score.text,
            note=score.note,
            rater=score.outside_rater or names[score.rater_id],
            job=str(score.job_id or ""),
            reviewer=names[score.reviewer_id],
            photos=tuple(f"{p['name']} (SHA-256 {p['sha256']})" for p in score.evidence),
            observed_at=trial.local(score.observed_at),
            superseded=score.id in superseded,
            supersedes=str(score.supersedes_id) if score.supersedes_id else None,
            correction_reason=score.correction_reason,
        )
        found[score.assessment_id].append(told)
    return found
