"""A result's calibration: its fit or its refusal, and the page where a panel is outlined."""

from typing import get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.api.calibrations import presets
from frontend.fit_charts import line_chart
from frontend.views.measuring import bands_to_confirm
from frontend.views.pots import bare_map, result_context
from imaging.selectors.channels import naming_bands, usual_profile
from imaging.selectors.measured import calibration_of
from imaging.selectors.surveys import CALIBRATING, changes_since, jobs_of

FULL_SCALES = (1, 100, 255, 10_000, 32_768, 65_535)


def fit_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = result_context(request, pk)
    result = context["result"]
    calibration, last = calibration_of(result), result.calibrations.last()
    job = jobs_of(result.survey, CALIBRATING).filter(parameters__result=pk).last()
    lines = calibration.report["lines"] if calibration else []
    context |= {
        "calibration": calibration,
        "refused": last if last and last.refusal and last.job == job else None,
        "job": job,
        "bands": bands_to_confirm(result),
        "full_scales": FULL_SCALES,
        "full_scale": job and job.parameters["full_scale"],
        "changes": changes_since(result),
        "lines": [(line, line_chart(line)) for line in lines],
    }
    return render(request, "frontend/reflectance.html", context)


def panel_page(request: HttpRequest, pk: int) -> HttpResponse:
    """It starts from what was last tried, so that a refusal loses nothing."""
    from imaging.cameras.tones import Curve
    from imaging.radiometry import default_profile

    context = result_context(request, pk, "manage")
    result = context["result"]
    atlas = bare_map(result)
    bands = atlas["layers"]["orthomosaic"]["bands"]
    job = jobs_of(result.survey, CALIBRATING).filter(parameters__result=pk).last()
    tried, last = job.parameters if job else {}, result.calibrations.last()
    profile = tried.get("profile") or usual_profile(result, naming_bands(result))
    state = presets() | {
        "bands": bands,
        "profile": profile or default_profile(bands).as_json(),
        "patches": tried.get("patches") or tried.get("references") or [],
        "by_marker": bool(tried.get("references")) and not tried.get("patches"),
        "read": last.report["patches"] if last else [],
    }
    context |= {"map": atlas, "state": state, "curves": get_args(Curve)}
    return render(request, "frontend/panel.html", context)
