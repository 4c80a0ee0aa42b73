"""A day's photos, and the review of one."""

import json
from collections import Counter
from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from frontend.api.plants import annotations_json
from frontend.forms import EditPhotoDayForm, PhotoDayForm
from frontend.views.base import edit_page, manager_page, trial_context, user_of
from frontend.views.measuring import measuring_steps
from imaging.cameras.limits import MAX_BYTES, SUFFIXES
from imaging.models import Capture, PhotoSet
from imaging.services.photos import add_photo_set, update_photo_set
from models_ml.frames import EDGE_RULE
from models_ml.selectors.followed import undecided_in
from models_ml.selectors.photo_views import damage_is_seen
from models_ml.selectors.photos import (
    STATES,
    annotations_if_any,
    frames_of_day,
    last_frame_size,
    photos_of,
    scoring_job,
    species_of_day,
)
from models_ml.selectors.tracked_day import TrackedDay
from models_ml.services.revising import BY_HAND
from models_ml.studio.in_use import card_for
from trials.access import find, require
from trials.crops import ALL_PLANTS, CODES, WEED, canonical
from trials.eppo import suggestions
from trials.errors import InputError
from trials.models import Assessment, Trial

TO_REVIEW = ("proposed", "changed")
PHOTOS_A_PAGE = 120


def new_photo_set(request: HttpRequest, pk: int) -> HttpResponse:
    trial = find(user_of(request), Trial, pk)
    last = trial.photo_sets.last()
    return manager_page(
        request,
        trial,
        PhotoDayForm,
        partial(add_photo_set, trial=trial),
        then=lambda day: reverse("photo-set", args=[day.pk]),
        initial={"date": trial.today(), "kind": request.GET.get("kind") or (last and last.kind)},
        heading="When were the photos taken?",
        button="Go on to upload",
    )


def edit_photo_set(request: HttpRequest, pk: int) -> HttpResponse:
    photo_set = find(user_of(request), PhotoSet, pk)
    return edit_page(
        request,
        photo_set,
        EditPhotoDayForm,
        partial(update_photo_set, photo_set=photo_set),
        then=reverse("photo-set", args=[pk]),
        heading="When were the photos taken?",
        remove=not photo_set.captures.exists() and reverse("api:photo-set", args=[pk]),
    )


def photo_set_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    photo_set = find(user, PhotoSet.objects.select_related("application"), pk)
    trial, crop = photo_set.trial, canonical(photo_set.trial.crop)
    rights = require(user, trial, "see_photos")
    photos: list[Any] = list(photos_of(photo_set).annotate(crop=F("annotations__crop")))
    labels = list(trial.units.values_list("label", flat=True))
    shown = {photo.unit.label for photo in photos if photo.unit}
    digital = trial.assessments.filter(date=photo_set.date, method=Assessment.Method.DIGITAL)
    frames = frames_of_day(photo_set)
    for photo in photos:
        photo.state_text, photo.frame = STATES[photo.state], frames.get(photo.pk)
    states = Counter(photo.state for photo in photos)
    unsized = [p for p in photos if p.unit and not (p.frame and p.frame.area_m2)]
    context = {
        **trial_context(trial, rights),
        "photo_set": photo_set,
        "photos": photos,
        "page": Paginator(photos, PHOTOS_A_PAGE).get_page(request.GET.get("page")),
        "uploaded": [(photo.name, photo.asset.sha256) for photo in photos],
        "states": states,
        "unmatched": sum(photo.unit is None for photo in photos),
        "to_review": [photo for photo in photos if photo.unit and photo.state in TO_REVIEW],
        "by_hand": next((p for p in photos if p.unit and p.state == "unscored"), None),
        "unsized": unsized if any(frame.area_m2 for frame in frames.values()) else [],
        "all_plants": crop and any(photo.crop == ALL_PLANTS for photo in photos),
        "tracking": TrackedDay(photo_set),
        "labels": labels,
        "without_photo": [label for label in labels if label not in shown],
        "job": scoring_job(photo_set),
        "crop_known": states["unscored"] and card_for(trial, "detector").covers(crop),
        "assessments": digital.select_related("variable"),
        "suffixes": ",".join(SUFFIXES),
        "max_bytes": MAX_BYTES,
    }
    if photo_set.kind == PhotoSet.Kind.POTS:
        context |= measuring_steps(photo_set)
    return render(request, "frontend/photo_set.html", context)


def review(request: HttpRequest, pk: int) -> HttpResponse:
    """With `?version=N`, the plants as a score saw them, which cannot be edited."""
    user = user_of(request)
    capture = find(user, Capture.objects.select_related("photo_set", "unit", "asset"), pk)
    page = trial_context(capture.trial, require(user, capture.trial, "see_photos"))
    annotations = annotations_if_any(capture)
    try:
        version = int(request.GET["version"]) if "version" in request.GET else None
        state = annotations_json(capture, annotations, version)
    except (InputError, ValueError) as error:
        raise Http404 from error
    if capture.photo_set.kind != PhotoSet.Kind.PLOTS:
        raise Http404
    crop = state["crop"]
    others: list[Any] = [p for p in photos_of(capture.photo_set) if p.unit or p == capture]
    place = others.index(capture) if capture in others else 0
    by_hand = annotations is None or annotations.job.kind == BY_HAND
    waiting = (*TO_REVIEW, "unscored") if by_hand else TO_REVIEW
    ahead = [p for p in others[place + 1 :] + others[:place] if p.state in waiting]
    after = ("review", ahead[0].pk) if ahead else ("photo-set", capture.photo_set_id)
    codes = suggestions("crop", "weed")
    spellings = (*codes, *CODES, WEED.upper(), crop.upper())
    editable = page["rights"].review and version is None and not capture.removed
    context = {
        **page,
        "capture": capture,
        "annotations": annotations,
        "state": state,
        "day": {
            "species": species_of_day(capture.photo_set),
            "frame_size": last_frame_size(capture.photo_set),
        },
        "codes": codes,
        "aliases": json.dumps({s: canonical(s) for s in spellings if canonical(s) != s}),
        "edge_rule": EDGE_RULE,
        "damage_is_seen": annotations and damage_is_seen(capture, crop),
        "editable": editable,
        "undecided": editable and undecided_in(capture),
        "place": place + 1,
        "total": len(others),
        "previous": others[place - 1] if place else None,
        "following": next(iter(others[place + 1 :]), None),
        "after_accept": reverse(after[0], args=after[1:]),
    }
    return render(request, "frontend/review.html", context)
