"""Planning a rig, by itself or for a survey. The address holds the form."""

import json
import math
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from frontend.api.base import attached
from frontend.api.planning import plan_json, target_sheets
from frontend.rig_charts import positions_map, precision_chart
from frontend.views.base import user_of
from imaging.models import Survey
from imaging.selectors.surveys import viewable_photos
from trials.access import find, require
from trials.errors import InputError

STRIPS = 4


def planning(request: HttpRequest) -> HttpResponse:
    return _page(request, None)


def survey_rig(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    survey = find(user, Survey, pk)
    require(user, survey.trial, "manage")
    return _page(request, survey)


def _page(request: HttpRequest, survey: Survey | None) -> HttpResponse:
    from frontend.rig_form import OWN_CAMERA, START, RigForm, SheetsForm
    from imaging.photogrammetry.planning import rig_from_json

    start = rig_from_json(survey.rig) if survey and survey.rig else START
    photos = viewable_photos(survey).count() if survey else 0
    strips = min(math.ceil(photos / start.photos_per_strip), 1000) or STRIPS
    form = RigForm(request.GET if "camera" in request.GET else RigForm.typed(start, strips))
    sheets = SheetsForm(request.GET if "paper" in request.GET else None)
    context: dict[str, Any] = {"form": form, "own_camera": OWN_CAMERA, "sheets": sheets}
    if sheets.is_valid():
        try:
            return target_sheets(**sheets.cleaned_data)
        except InputError as error:
            sheets.add_error(None, str(error))
    try:
        plan = plan_json(form.rig(), form.cleaned_data["strips"])
    except InputError as error:
        context["problem"] = str(error)
    else:
        if "download" in request.GET:
            return attached(JsonResponse(plan["rig"], json_dumps_params={"indent": 2}), "rig.json")
        context |= {"plan": plan, "rig_json": json.dumps(plan["rig"])}
        context |= {"chart": precision_chart(plan), "positions": positions_map(plan)}
    if survey:
        context |= {"survey": survey, "trial": survey.trial}
    return render(request, "frontend/planning.html", context)
