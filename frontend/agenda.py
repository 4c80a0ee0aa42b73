"""What waits for a person across their trials. Each trial's day is that of its time zone."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Count, F, Min, OuterRef, Q, Subquery
from django.urls import reverse
from django.utils import timezone

from frontend.links import link
from imaging.models import PhotoSet
from models_ml.selectors.proposed import waiting_in
from trials.access import RIGHTS
from trials.models import Application, Assessment, Trial, Unit, User
from trials.reports.figures import days_after
from trials.selectors.records import awaited
from trials.selectors.scores import with_progress
from trials.selectors.signing import awaiting_approval, signed_trials

DAYS_AHEAD = 14
STANDINGS = {
    "today": "Due today",
    "overdue": "Overdue",
    "review": "Waiting for review",
    "coming": f"In the next {DAYS_AHEAD} days",
}


@dataclass(frozen=True)
class Task:
    kind: str
    """application, assessment, photo-set, proposal-set or version, of which `id` is one."""
    id: int
    trial: Trial
    date: dt.date
    title: str
    detail: str
    button: str
    url: str

    @cached_property
    def days(self) -> int:
        """Until its date."""
        return (self.date - self.trial.today()).days

    @property
    def when(self) -> str:
        days = abs(self.days)
        near = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(self.days)
        far = f"{days} days ago" if self.days < 0 else f"in {days} days"
        return f"{self.date:%a} {self.date.day} {self.date:%b}, {near or far}"

    @property
    def standing(self) -> str:
        if self.kind in ("photo-set", "proposal-set", "version"):
            return "review"
        return "overdue" if self.days < 0 else "coming" if self.days else "today"


def agenda(user: User) -> list[Task]:
    """In the order of `STANDINGS`, and within each the nearest to today first."""
    roles = list(user.memberships.exclude(trial__in=signed_trials()).values_list("trial", "role"))
    manages, rates, reviews = (
        {trial for trial, role in roles if role in RIGHTS[right]}
        for right in ("manage", "rate", "review")
    )
    # No time zone is more than a day ahead.
    until = timezone.now().date() + dt.timedelta(days=DAYS_AHEAD + 1)
    dated = [*_applications(manages, until), *_assessments(user, manages, rates, until)]
    tasks = [task for task in dated if task.days <= DAYS_AHEAD]
    tasks += [*_reviews(manages, reviews), *_approvals(user)]
    return sorted(tasks, key=lambda t: ([*STANDINGS].index(t.standing), abs(t.days), -t.trial.pk))


def _applications(manages: set[int], until: dt.date) -> Iterator[Task]:
    planned = Application.objects.filter(trial__in=manages, date__lte=until)
    for each in awaited(planned).select_related("trial"):
        if each.date < each.trial.today():
            button, url = "Record it", link("application", each.pk)
        else:
            button, url = "Spray sheet", link("paper", each.trial_id) + "#spray"
        title = f"Application {each.name}"
        yield Task("application", each.pk, each.trial, each.date, title, each.timing, button, url)


def _assessments(user: User, manages: set[int], rates: set[int], until: dt.date) -> Iterator[Task]:
    trials = manages | rates
    units = Unit.objects.filter(trial=OuterRef("trial")).order_by().values("trial")
    planned = Assessment.objects.filter(trial__in=trials, date__lte=until)
    planned = planned.exclude(method=Assessment.Method.DIGITAL).select_related("trial")
    sizes = Subquery(units.annotate(n=Count("pk")).values("n"))
    sized = with_progress(user, planned).annotate(size=sizes)
    # These are closed in every time zone, and are most of a season's.
    past = Q(date__lt=timezone.now().date() - dt.timedelta(days=1), scored=F("size"))
    each: Any
    for each in sized.exclude(past):
        trial, size = each.trial, each.size
        # A second rater is asked on the day, but not for what others finished long ago.
        closed = each.scored == size and each.date < trial.today()
        done = each.scored if trial.pk in manages or closed else each.rated
        if done == size:
            continue
        detail = days_after(each.daa, each.application.name)
        button, url = "Open", link("trial", trial.pk)
        if each.date <= trial.today():
            detail += f" · {size - done} of {size} {trial.unit_kind}s to rate"
            if trial.pk in rates:
                button, url = "Rate", link("rate", each.pk)
        yield Task("assessment", each.pk, trial, each.date, each.title, detail, button, url)


def _approvals(user: User) -> Iterator[Task]:
    """A reviewer may choose to stay blind, and so is not asked for ever."""
    since = timezone.now() - dt.timedelta(days=DAYS_AHEAD)
    versions = awaiting_approval(user).annotate(at=Min("signatures__signed_at"))
    each: Any
    for each in versions.filter(Q(at__gte=since)).select_related("trial"):
        date = each.at.astimezone(ZoneInfo(each.trial.time_zone)).date()
        title, url = f"Version {each.number} to sign", link("signing", each.trial_id)
        yield Task("version", each.pk, each.trial, date, title, "", "Read and sign", url)


def _reviews(manages: set[int], reviews: set[int]) -> Iterator[Task]:
    proposed = Q(captures__removed=False, captures__unit__isnull=False)
    accepted = Q(captures__annotations__accepted_version=F("captures__annotations__version"))
    days = PhotoSet.objects.filter(trial__in=manages | reviews).select_related("trial")
    days = days.annotate(
        waiting=Count("captures__annotations", filter=proposed)
        - Count("captures", filter=proposed & accepted)
    )
    day: Any
    for day in days.filter(Q(waiting__gt=0)):
        title = f"{day.waiting} photo{'s' * (day.waiting > 1)} to review"
        button = "Review" if day.trial_id in reviews else "Open"
        url = link("photo-set", day.pk)
        yield Task("photo-set", day.pk, day.trial, day.date, title, "", button, url)
    for offered, pots in waiting_in(manages | reviews).items():
        trial, date = offered.trial, offered.date
        title = f"{pots} pot{'s' * (pots > 1)} to review"
        button = "Review" if trial.pk in reviews else "Open"
        url = reverse("pot-gallery", args=[trial.pk, str(date)])
        yield Task("proposal-set", offered.pk, trial, date, title, "", button, url)
