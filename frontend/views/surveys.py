"""A survey's inputs and job, and the marking of its control points."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from frontend.api.control import Sighting
from frontend.forms import EditSurveyForm, SurveyForm
from frontend.views.base import edit_page, manager_page, trial_context, user_of
from frontend.views.measuring import measuring_steps
from imaging.models import Survey, SurveyFile
from imaging.selectors.sightings import sightings_of
from imaging.selectors.surveys import (
    files_of,
    jobs_of,
    latest_alignment,
    results_of,
    targets_of,
)
from imaging.services.parts import PART_BYTES
from imaging.services.survey_files import MAX_BYTES, PHOTO_SUFFIXES
from imaging.services.surveys import add_survey, update_survey
from trials.access import find, require
from trials.errors import InputError
from trials.models import Trial


def new_survey(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    return manager_page(
        request,
        trial,
        SurveyForm,
        partial(add_survey, trial=trial),
        then=lambda survey: reverse("survey", args=[survey.pk]),
        initial={"date": trial.today()},
        heading="When was the survey made?",
        button="Go on to upload",
    )


def edit_survey(request: HttpRequest, pk: int) -> HttpResponse:
    survey = find(user_of(request), Survey, pk)
    return edit_page(
        request,
        survey,
        EditSurveyForm,
        partial(update_survey, survey=survey),
        then=reverse("survey", args=[pk]),
        heading="When was the survey made?",
        remove=not survey.files.exists() and reverse("api:survey", args=[pk]),
    )


def survey_page(request: HttpRequest, pk: int) -> HttpResponse:
    from imaging.photogrammetry.planning import rig_from_json

    user = user_of(request)
    survey = find(user, Survey, pk)
    rights = require(user, survey.trial, "see_surveys")
    files: dict[str, list[SurveyFile]] = {role: [] for role in SurveyFile.Role.values}
    for file in files_of(survey):
        files[file.role].append(file)
    results = results_of(survey)
    context = {
        **trial_context(survey.trial, rights),
        "survey": survey,
        "files": files,
        "raws": sum(photo.width is None for photo in files["photo"]),
        "rasters": files["orthomosaic"] + files["dsm"],
        "rig": survey.rig and rig_from_json(survey.rig),
        "targets": targets_of(survey),
        "places": 3 if survey.crs else 4,
        "distances": survey.distances.all(),
        "job": jobs_of(survey).last(),
        "results": results,
        "result": next(iter(results), None),
        "suffixes": ",".join(PHOTO_SUFFIXES),
        "max_bytes": MAX_BYTES,
        "part_bytes": PART_BYTES,
    }
    return render(request, "frontend/survey.html", context | measuring_steps(survey))


def marking(request: HttpRequest, pk: int) -> HttpResponse:
    """`?target=` chooses the control point by its id."""
    user = user_of(request)
    survey = find(user, Survey, pk)
    require(user, survey.trial, "manage")
    targets = list(targets_of(survey))
    chosen = [target for target in targets if str(target.pk) == request.GET.get("target")]
    target = next(iter(chosen + targets), None)
    try:
        sightings = sightings_of(target) if target else []
    except InputError as error:
        messages.error(request, str(error))
        sightings = []
    context = {
        "trial": survey.trial,
        "survey": survey,
        "targets": targets,
        "target": target,
        "photos": [sighting.photo for sighting in sightings],
        "sightings": Sighting(sightings, many=True).data,
        "aligned": latest_alignment(survey) is not None,
    }
    return render(request, "frontend/marking.html", context)
