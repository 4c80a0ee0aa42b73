"""A survey's result: its quality report and its map."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.quality_report import quality_report
from frontend.result_map import height_legend, result_map
from frontend.views.base import trial_context, user_of
from imaging.models import Reconstruction
from imaging.selectors.surveys import changes_since, report_of
from trials.access import find, require
from trials.errors import InputError


def result_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    result = find(user, Reconstruction, pk)
    rights = require(user, result.trial, "see_surveys")
    try:
        report = report_of(result)
    except InputError as error:
        raise Http404 from error
    context = {
        **trial_context(result.trial, rights),
        "survey": result.survey,
        "result": result,
        "report": report,
        "changes": changes_since(result),
        "newer": result.survey.reconstructions.filter(pk__gt=pk).last(),
        "products": result.products.select_related("asset"),
        "target_ids": dict(result.survey.targets.values_list("label", "pk")),
        "map": result_map(result, report),
        "heights": height_legend(report),
    }
    context["quality"] = quality_report(report, context["target_ids"])
    return render(request, "frontend/reconstruction.html", context)
