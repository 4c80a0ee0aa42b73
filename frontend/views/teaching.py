"""The gallery, the grid of marks, and a trial's lessons."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.lesson_report import agreement_grid, scatter_charts
from frontend.views.base import trial_context, user_of
from models_ml.models import Lesson
from models_ml.selectors.gallery import GRID, SHOWN, next_to_mark
from models_ml.selectors.lessons import (
    DAMAGE,
    changes_by,
    lessons_of,
    models_of,
    points_of,
    standing_of,
    teaching_job,
)
from trials.access import find, require
from trials.models import Trial

STEP = 5
ENOUGH = 30


def gallery_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    page = trial_context(trial, require(user, trial, "score_plants"))
    context = {**page, "steps": range(0, 101, STEP), "enough": ENOUGH}
    return render(request, "frontend/gallery.html", context)


def marks_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial, show = find(user, Trial, pk), request.GET.get("show", "doubtful")
    if show not in SHOWN:
        raise Http404
    singles, marks = next_to_mark(user, trial, show)
    page = Paginator(singles, 2 * GRID).get_page(request.GET.get("page"))
    context = {
        **trial_context(trial, require(user, trial, "see_photos")),
        "show": show,
        "shown": SHOWN,
        "page": page,
        "tiles": [(each, marks.get(each.id)) for each in page],
        "marked_crop": sum(marks.values()),
        "marked_weeds": len(marks) - sum(marks.values()),
    }
    return render(request, "frontend/plant_marks.html", context)


def teaching_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    trial = find(user, Trial, pk)
    standing, lessons = standing_of(user, trial), list(lessons_of(user, trial))[::-1]
    context = {
        **trial_context(trial, require(user, trial, "see_treatments")),
        "standing": standing,
        "job": standing.job,
        "enough": ENOUGH,
        "of_damage": [each for each in lessons if each.subject == DAMAGE],
        "of_species": [each for each in lessons if each.subject != DAMAGE],
        "outdated": [each for each in lessons if each.pk in standing.outdated],
    }
    return render(request, "frontend/teaching.html", context)


def lesson_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    lesson = find(user, Lesson, pk)
    trial = lesson.trial
    context = {
        **trial_context(trial, require(user, trial, "see_treatments")),
        "lesson": lesson,
        "job": teaching_job(trial),
        "outdated": lesson.model != models_of(trial)[lesson.subject],
        "agreement": agreement_grid(lesson),
    }
    if lesson.subject == DAMAGE:
        context["charts"] = scatter_charts(points_of(user, lesson))
    else:
        changes = changes_by(user, lesson)
        page = Paginator(changes, GRID).get_page(request.GET.get("page"))
        context |= {
            "page": page,
            "tiles": [(each.single, each.mark, each.to_crop) for each in page],
            "to_crop": sum(each.to_crop for each in changes),
            "to_weed": sum(not each.to_crop for each in changes),
        }
    return render(request, "frontend/lesson.html", context)
