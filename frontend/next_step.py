"""The one thing that a person should do next in a trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from imaging.models import PhotoSet
from trials.access import Rights
from trials.models import Assessment, Trial, User, Version
from trials.selectors.records import awaited
from trials.selectors.signing import awaiting_approval
from trials.wording import day_and_month

Work = tuple[bool, str, str, str, int]
"""Whether it is open, its words, its button, and the page and record that it leads to."""


@dataclass(frozen=True)
class Step:
    text: str
    button: str = ""
    url: str = ""


def next_step(
    trial: Trial,
    rights: Rights,
    plots: int,
    assessments: Sequence[Any],
    photo_sets: Sequence[Any],
    surveys: Sequence[Any],
    scoring: Iterator[Step],
) -> Step:
    """`assessments`, `photo_sets` and `surveys` come with their progress, from the selectors.

    Surveys and photos of pots also have their `standing`. `scoring` follows their measuring.
    """
    sprays = list(awaited(trial.applications.all())) if rights.manage else []

    def open_work() -> Iterator[Work]:
        for spray in sprays:
            past = f"was planned for {day_and_month(spray.date)}"
            text = f"Application {spray.name} {past if spray.date < trial.today() else 'is due'}."
            yield spray.date <= trial.today(), text, "Record it", "application", spray.pk
        for day in photo_sets:
            of, plants = f"of {day_and_month(day.date)}", day.kind == PhotoSet.Kind.PLOTS
            for wanted, text, button in (
                (
                    rights.manage and day.unmatched,
                    f"Some photos {of} have no {trial.unit_kind}.",
                    "Match them",
                ),
                (
                    rights.manage and plants and day.scored < day.photos,
                    f"The photos {of} are ready for the model.",
                    "Score the photos",
                ),
                (
                    rights.review and day.accepted < day.scored - day.unmatched,
                    f"The plants found in the photos {of} wait for review.",
                    "Review",
                ),
            ):
                yield bool(wanted), text, button, "photo-set", day.pk
            if not plants:
                yield from _measuring(day, rights, "photo-set")
        for due in assessments:
            if due.method != Assessment.Method.DIGITAL and due.date <= trial.today():
                done = due.scored if rights.manage else due.rated
                left = f"{plots - done} of {plots} {trial.unit_kind}s"
                text = f"{due.variable.name}: {left} are still to rate."
                yield rights.rate and done < plots, text, "Rate", "rate", due.pk
        for survey in surveys:
            text = f"The survey of {day_and_month(survey.date)} has no usable result yet."
            usable = survey.result and survey.result.usable
            yield rights.manage and not usable, text, "Open the survey", "survey", survey.pk
            if usable:
                yield from _outlining(survey, rights)
                yield from _measuring(survey, rights, "survey")

    for wanted, text, button, page, pk in open_work():
        if wanted:
            return Step(text, button, reverse(page, args=[pk]))
    if step := next(scoring, None):
        return step
    if rights.see_treatments and any(assessment.scored for assessment in assessments):
        if rights.manage and not sprays and all(each.scored for each in assessments):
            signing = reverse("signing", args=[trial.pk])
            return Step("The results are in. Look at them below, then sign.", "Sign", signing)
        report = reverse("api:export", args=[trial.pk, "report.pdf"])
        return Step("The results are in. Look at them below.", "Download the report", report)
    if rights.manage and (empty := [day for day in photo_sets if not day.photos]):
        return Step(
            "A day waits for its photos.", "Upload", reverse("photo-set", args=[empty[0].pk])
        )
    if rights.manage and not assessments and not photo_sets and not surveys:
        text = "The layout is ready. Add an assessment for your raters, or add photos below."
        return Step(text, "Add an assessment", reverse("new-assessment", args=[trial.pk]))
    coming = [(spray.date, f"application {spray.name}") for spray in sprays]
    if rights.rate or rights.manage:
        coming += [(each.date, each.title) for each in assessments if each.date > trial.today()]
    if coming:
        date, what = min(coming, key=lambda each: each[0])
        return Step(f"Nothing is due yet. Next, on {day_and_month(date)}: {what}.")
    return Step("Nothing waits for you in this trial.")


def signed_step(user: User, version: Version, rights: Rights) -> Step:
    if awaiting_approval(user).filter(pk=version.pk).exists():
        signing = reverse("signing", args=[version.trial_id])
        return Step("The trial waits for a reviewer's signature.", "Read and sign", signing)
    if rights.see_treatments:
        report = reverse("api:export", args=[version.trial_id, "report.pdf"])
        return Step("The report is signed, and ready to send.", "Download the report", report)
    return Step("Nothing waits for you in this trial.")


def _outlining(survey: Any, rights: Rights) -> Iterator[Work]:
    standing, result = survey.standing, survey.result.pk
    if rights.manage and not standing.linked:
        of = f"of {day_and_month(survey.date)}"
        text = f"The orthomosaic {of} is ready to be turned into reflectance."
        yield not (standing.calibration or standing.pots), text, "Calibrate", "reflectance", result
        text = f"The pots {of} wait to be outlined."
        yield True, text, "Outline the pots", "pots", result


def _measuring(day: Any, rights: Rights, page: str) -> Iterator[Work]:
    standing, of = day.standing, f"of {day_and_month(day.date)}"
    if rights.manage and standing.linked and not standing.done:
        text = f"The pots {of} are ready to be measured."
        if standing.changes:
            text = f"The measurements {of} are stale. Changed since: {', '.join(standing.changes)}."
        yield True, text, "Measure the pots", page, day.pk
