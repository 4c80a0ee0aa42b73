"""A trial's records: its conditions, applications, deviations and attachments."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse

from frontend import plan_forms as forms
from frontend.views.base import manager_page, trial_context, user_of
from trials.access import find, require
from trials.models import Application, Deviation, Trial
from trials.selectors.records import attachments_of, conditions_of, sections
from trials.services.applications import add_application, update_application
from trials.services.records import (
    MAX_ATTACHMENT_BYTES,
    add_deviation,
    record_conditions,
    update_deviation,
)


def records(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    context = {
        **trial_context(trial, require(user, trial, "see_treatments")),
        "conditions": sections(conditions_of(trial)),
        "applications": [
            (each, [fact for _, facts in sections(each) for fact in facts])
            for each in trial.applications.all()
        ],
        "deviations": trial.deviations.select_related("recorded_by"),
        "attachments": attachments_of(trial),
        "most_bytes": MAX_ATTACHMENT_BYTES,
    }
    return render(request, "frontend/records.html", context)


def edit_conditions(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    page = {"heading": "Site, soil and crop", "initial": vars(conditions_of(trial))}
    return _form(
        request, trial, forms.ConditionsForm, partial(record_conditions, trial=trial), page
    )


def new_application(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    save = partial(add_application, trial=trial)
    return _form(request, trial, forms.NewApplicationForm, save, {"heading": "New application"})


def edit_application(request: HttpRequest, pk: int) -> HttpResponse:
    application = find(user_of(request), Application, pk)
    page: dict[str, Any] = {"heading": f"Application {application.name}"}
    page["initial"] = vars(application)
    if not application.done:
        page["note"] = (
            "Once it is sprayed, correct the date and tick it off. Assessments that a protocol "
            "times from it move with the date."
        )
        if application.name != "A":
            page["remove"] = reverse("api:application", args=[pk])
    save = partial(update_application, application=application)
    return _form(request, application.trial, forms.ApplicationForm, save, page)


def new_deviation(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    page = {"heading": "New deviation or amendment", "initial": {"date": trial.today()}}
    return _form(request, trial, forms.NewDeviationForm, partial(add_deviation, trial=trial), page)


def edit_deviation(request: HttpRequest, pk: int) -> HttpResponse:
    deviation = find(user_of(request), Deviation, pk)
    page = {"heading": f"Correct the {deviation}", "initial": vars(deviation)}
    save = partial(update_deviation, deviation=deviation)
    return _form(request, deviation.trial, forms.DeviationForm, save, page)


def _form(
    request: HttpRequest,
    trial: Trial,
    form: type[forms.Sectioned],
    service: Callable[..., object],
    page: dict[str, Any],
) -> HttpResponse:
    back = reverse("records", args=[trial.pk])
    return manager_page(request, trial, form, service, then=back, back=back, **page)


urlpatterns = [
    path("trials/<int:pk>/records/", records, name="records"),
    path("trials/<int:pk>/conditions/", edit_conditions, name="conditions"),
    path("trials/<int:pk>/applications/new/", new_application, name="new-application"),
    path("applications/<int:pk>/", edit_application, name="application"),
    path("trials/<int:pk>/deviations/new/", new_deviation, name="new-deviation"),
    path("deviations/<int:pk>/", edit_deviation, name="deviation"),
]
