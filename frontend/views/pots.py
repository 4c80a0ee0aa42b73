"""The page where the pots are outlined on an orthomosaic and linked to their plots."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.api.outlines import outlines_json
from frontend.result_map import result_map
from frontend.views.base import trial_context, user_of
from imaging.models import Reconstruction
from imaging.selectors.outlined import layout_size, sources_for
from imaging.selectors.surveys import CARRYING, jobs_of, measurable, report_of
from trials.access import find, require
from trials.errors import InputError
from trials.models import Job


def result_context(request: HttpRequest, pk: int, right: str = "see_surveys") -> dict[str, Any]:
    """For the pages that work on a result. `closed` says why it can only be looked at."""
    user = user_of(request)
    result = find(user, Reconstruction, pk)
    page, closed = trial_context(result.trial, require(user, result.trial, right)), ""
    try:
        measurable(result)
    except InputError as error:
        closed = str(error)
    return {
        **page,
        "survey": result.survey,
        "result": result,
        "closed": closed,
        "editable": page["rights"].manage and not closed,
    }


def bare_map(result: Reconstruction) -> dict[str, Any]:
    """The orthomosaic, with no cameras or control around it."""
    try:
        atlas = result_map(result, {"products": report_of(result)["products"]})
    except InputError as error:
        raise Http404 from error
    if atlas is None:
        raise Http404("The result has no orthomosaic.")
    return atlas


def pots_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = result_context(request, pk)
    result = context["result"]
    rows, columns = layout_size(result)
    carrying = jobs_of(result.survey, CARRYING).filter(parameters__result=pk)
    context |= {
        "map": bare_map(result),
        "state": outlines_json(result),
        "labels": list(result.trial.units.values_list("label", flat=True)),
        "rows": rows,
        "columns": columns,
        "sources": sources_for(result),
        "job": carrying.filter(status__in=Job.ACTIVE).last(),
    }
    return render(request, "frontend/pots.html", context)
