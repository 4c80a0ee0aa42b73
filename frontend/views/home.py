"""The pages that belong to no one trial: what is due, the trials, and the list of codes."""

from itertools import groupby

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from frontend.agenda import DAYS_AHEAD, STANDINGS, agenda
from frontend.views.base import user_of
from trials import eppo
from trials.models import Role, Trial
from trials.selectors.signing import signed_trials

PAGE = 60


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    trials = Paginator(Trial.objects.visible_to(user), PAGE)
    groups = groupby(agenda(user), lambda task: task.standing)
    page = trials.get_page(request.GET.get("page"))
    context = {
        "page": page,
        "signed": set(signed_trials().filter(trial__in=[trial.pk for trial in page])),
        "groups": [(standing, STANDINGS[standing], list(tasks)) for standing, tasks in groups],
        "days_ahead": DAYS_AHEAD,
        "rates": user.memberships.filter(role=Role.RATER).exists(),
    }
    return render(request, "frontend/home.html", context)


def codes(request: HttpRequest) -> HttpResponse:
    text, kind = request.GET.get("q", "")[:100], request.GET.get("kind", "")
    context = {"found": eppo.search(text, kind), "text": text, "kind": kind, "kinds": eppo.KINDS}
    return render(request, "frontend/codes.html", context)


urlpatterns = [path("", home, name="home"), path("codes/", codes, name="codes")]
