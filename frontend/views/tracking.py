"""Lost plants: a day's matches, the review of one photo's, and each plant's history."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from frontend.cutouts import before_and_after, over_time, side_by_side
from frontend.views.base import trial_context, user_of
from imaging.models import Capture, PhotoSet
from models_ml.selectors.followed import Photo, among_its_plot, earlier_photos, histories
from models_ml.selectors.tracked_day import TrackedDay, lost_counts
from trials.access import find, require
from trials.errors import InputError

PHOTOS_A_PAGE, PLANTS_A_PAGE = 100, 60


def day_page(request: HttpRequest, pk: int) -> HttpResponse:
    """With `?after=PHOTO`, it goes on to the next photo that waits, if there is one."""
    user = user_of(request)
    day = find(user, PhotoSet, pk)
    page = trial_context(day.trial, require(user, day.trial, "see_photos"))
    tracking = TrackedDay(day)
    if "after" in request.GET and (following := tracking.waiting_after(request.GET["after"])):
        return redirect("losses", following)
    shown = Paginator(tracking.compared, PHOTOS_A_PAGE).get_page(request.GET.get("page"))
    earlier, lost = earlier_photos(shown), lost_counts(shown)
    rows = [
        {
            "photo": photo,
            "plot": tracking.candidates[photo],
            "dates": dict.fromkeys(each["date"] for each in earlier[photo] if each["matched_by"]),
            "undecided": tracking.waiting.get(photo, 0),
            "lost": lost[photo],
        }
        for photo in shown
    ]
    context = {**page, "photo_set": day, "tracking": tracking, "page": shown, "rows": rows}
    return render(request, "frontend/tracking.html", context)


def losses_page(request: HttpRequest, pk: int) -> HttpResponse:
    page, photo, _ = _photo_context(request, pk)
    context = {
        **page,
        "cards": [(each, before_and_after(each.loss, photo.capture)) for each in photo.proposals],
        "pairs": side_by_side(photo),
        "undecided": [loss.pk for loss in photo.undecided],
    }
    return render(request, "frontend/losses.html", context)


def history_page(request: HttpRequest, pk: int) -> HttpResponse:
    context, photo, photos = _photo_context(request, pk)
    page = Paginator(histories(photo, photos), PLANTS_A_PAGE).get_page(request.GET.get("page"))
    dates = list(dict.fromkeys(each.capture.photo_set.date for each in photos))
    plants = []
    for seen in page:
        by_date = {}
        for (own, plant, _), cutout in zip(seen, over_time(seen), strict=True):
            date = own.capture.photo_set.date
            if own is photo or date not in by_date:
                by_date[date] = {"plant": plant, "cutout": cutout, "crop": own.annotations.crop}
        plants.append([(date, by_date.get(date)) for date in dates])
    return render(request, "frontend/history.html", {**context, "page": page, "plants": plants})


def _photo_context(request: HttpRequest, pk: int) -> tuple[dict[str, Any], Photo, list[Photo]]:
    user = user_of(request)
    capture = find(user, Capture, pk)
    page = trial_context(capture.trial, require(user, capture.trial, "see_photos"))
    try:
        photo, photos = among_its_plot(capture)
    except InputError as error:
        raise Http404 from error
    return {**page, "photo": photo, "photo_set": photo.capture.photo_set}, photo, photos
