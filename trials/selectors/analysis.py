"""The analysis of an assessment, as its scale, its trial's design and the manager decide."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from trials.errors import InputError
from trials.models import Assessment
from trials.models.analysis import AUTOMATIC
from trials.selectors.layout import analysis_of
from trials.selectors.scored import ScoredTrial, choice_of
from trials.stats.scales import PEST_CODES, coarse_classes
from trials.stats.settings import Settings
from trials.variables import Kind

if TYPE_CHECKING:
    from trials.stats.analysis import Analysis


@dataclass(frozen=True)
class Results:
    values: dict[str, float]
    """By unit label. A unit with no value is absent."""
    analysis: "Analysis | None"
    no_analysis: str = ""


def results_in(scored: ScoredTrial, assessment: Assessment) -> Results:
    if assessment.variable.kind != Kind.NUMBER:
        return Results({}, None, "Its scores are not numbers, so they have no mean.")
    # The copy that was read with the scores has its choice and its application at hand.
    assessment = next(each for each in scored.assessments if each == assessment)
    values = scored.values(assessment)
    settings, notes = settings_of(scored, assessment, values)
    before = None
    if settings.efficacy == "henderson-tilton":
        if not scored.is_treated(assessment):
            settings = replace(settings, efficacy=None)
            notes.append("This assessment was made before treatment, so there is no efficacy.")
        elif earlier := before_treatment(scored, assessment):
            before = scored.values(earlier)
            notes.append(f"The efficacy allows for the values of {earlier.date}, before treatment.")
        else:
            settings = replace(settings, efficacy=None)
            notes.append(
                "No earlier assessment was made before treatment, so there is no efficacy."
            )
    return analysed(scored, values, settings, notes, before)


def settings_of(
    scored: ScoredTrial, assessment: Assessment, values: Mapping[int, float]
) -> tuple[Settings, list[str]]:
    """The settings, and why they are so where a reader would wonder."""
    choice, plan, notes = choice_of(assessment), scored.plan, []
    transform, efficacy, test = choice.transform, choice.efficacy, plan.test
    if transform == AUTOMATIC:
        classes = coarse_classes(assessment.variable.scale)
        transform = "rank" if classes else "none"
        if classes:
            notes.append(
                f"This score is analysed by ranks: its scale has only {len(classes)} classes, "
                "which give an order but need not be equal steps."
            )
    if efficacy == AUTOMATIC:
        is_amount = assessment.variable.code in PEST_CODES and assessment.variable.unit == "%"
        efficacy = "abbott" if is_amount and scored.is_treated(assessment) else "none"
    if (control := scored.control(values)) is None:
        if test == "dunnett":
            test = "lsd"
            notes.append("No control plot has a value, so the LSD test stands in for Dunnett's.")
        return Settings(test=test, transform=transform), notes
    settings = Settings(
        test=test,
        transform=transform,
        control=control,
        leave_out_control=plan.leave_out_control,
        efficacy=None if efficacy == "none" else efficacy,
    )
    return settings, notes


def before_treatment(scored: ScoredTrial, assessment: Assessment) -> Assessment | None:
    """The last of its course up to the day of application A."""
    earlier = [
        each
        for each in scored.course(assessment)
        if each.date < assessment.date and not scored.is_treated(each)
    ]
    return earlier[-1] if earlier else None


def analysed(
    scored: ScoredTrial,
    values: Mapping[int, float],
    settings: Settings,
    notes: list[str],
    before: Mapping[int, float] | None = None,
) -> Results:
    plots = scored.plots(values, before)
    by_label = dict(zip(plots.unit.tolist(), plots.value.tolist(), strict=True))
    if not plots:
        return Results(by_label, None, "No plot has a value yet.")
    try:
        analysis = analysis_of(scored.trial, plots, **asdict(settings))
    except InputError as error:
        return Results(by_label, None, str(error))
    note = " ".join(filter(None, (analysis.note, *notes)))
    return Results(by_label, replace(analysis, note=note or None))
