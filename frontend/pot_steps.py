"""What is still to do between a trial's measured pots and their scores."""

from collections.abc import Iterator, Sequence

from django.urls import reverse

from frontend.next_step import Step
from models_ml.selectors.pot_days import PotDay
from models_ml.selectors.proposed import Gallery
from trials.access import Rights
from trials.models import Trial
from trials.wording import day_and_month


def pot_steps(
    trial: Trial, rights: Rights, days: Sequence[PotDay], galleries: Sequence[Gallery]
) -> Iterator[Step]:
    for gallery in galleries:
        date = gallery.proposal_set.date
        of, page = f"of {day_and_month(date)}", reverse("pot-gallery", args=[trial.pk, str(date)])
        if rights.manage and gallery.changes:
            yield Step(f"The model's scores {of} are out of date.", "Open them", page)
        if rights.review and gallery.waiting and not gallery.changes:
            yield Step(f"The model's scores {of} wait for review.", "Review", page)
    proposed = {gallery.proposal_set.date for gallery in galleries}
    rated = galleries or any(day.rated for day in days)
    for day in days:
        if rights.manage and day.date not in proposed:
            now = "ready for a model" if rated else "a model needs raters' scores to learn from"
            text = f"The pots of {day_and_month(day.date)} are measured, and {now}."
            yield Step(text, "Score the pots", reverse("phygen", args=[trial.pk]))
