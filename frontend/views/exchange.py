"""The page that exports a day's plants, and imports them after a preview."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.urls import reverse

from frontend.api.exchange import AnnotationExportOptions, exported
from frontend.views.base import trial_context, user_of
from imaging.cameras.limits import MAX_BYTES
from imaging.models import PhotoSet
from models_ml.exchange.records import DAMAGE, FORMATS, WRITTEN
from models_ml.services.annotation_import import LEAVE_OUT, OUTCOMES, Imported, import_annotations
from trials.access import find, require
from trials.crops import ALL_PLANTS, WEED, describe
from trials.errors import InputError

LABEL = "label:"
MAX_SHOWN = 300


def exchange_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    user = user_of(request)
    day = find(user, PhotoSet, pk)
    rights = require(user, day.trial, "see_photos")
    if request.method == "POST":
        try:
            return _import(request, day)
        except InputError as error:
            return JsonResponse({"detail": str(error)}, status=400)
    if (options := AnnotationExportOptions(data=request.GET)).is_valid():
        try:
            return exported(user, day, **options.validated_data)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("exchange", pk)
    context = {
        **trial_context(day.trial, rights),
        "photo_set": day,
        "formats": {format: FORMATS[format] for format in WRITTEN},
        "max_bytes": MAX_BYTES // 2**20 * 10**6,
    }
    return render(request, "frontend/exchange.html", context)


def _import(request: HttpRequest, day: PhotoSet) -> JsonResponse:
    if "file" not in request.FILES:
        raise InputError("Choose a file.")
    file: Any = request.FILES["file"]
    given: dict[str, Any] = request.POST.dict()
    # A browser would rewrite quotation marks in a field's name, so the label is in its value.
    chosen = [value.partition(":") for key, value in given.items() if key.startswith(LABEL)]
    attribute = given.get("damage_attribute") or DAMAGE
    empty_images = given.get("empty_images") == "yes"
    result = import_annotations(
        user=user_of(request),
        photo_set=day,
        name=file.name,
        file=file,
        labels={label: species for species, _, label in chosen if species},
        damage_attribute=attribute,
        empty_images=empty_images,
        store="store" in given,
    )
    photos = f"{result.changed:,} photo{pluralize(result.changed)}"
    if result.stored:
        done = f"Imported {file.name}: the plants of {photos} wait for review."
        messages.success(request, done if result.changed else "The import changed nothing.")
        return JsonResponse({"url": reverse("photo-set", args=[day.pk])})
    if errors := len(result.errors):
        status = f"{errors:,} error{pluralize(errors)}. Nothing is stored until all are mended."
    elif result.questions:
        status = result.questions[0]
    else:
        status = f"Ready: {photos} will change." if result.changed else "Nothing would change."
    context = _preview(result) | {"attribute": attribute.lower(), "empty_images": empty_images}
    html = render_to_string("frontend/parts/exchange_preview.html", context, request)
    return JsonResponse({"html": html, "status": status, "ready": result.ready})


def _preview(result: Imported) -> dict[str, Any]:
    crop = "A plant to count" if result.crop == ALL_PLANTS else f"Crop: {describe(result.crop)}"
    others = {label.species for label in result.labels} - {result.crop, WEED, LEAVE_OUT}
    species = {result.crop: crop, WEED: "Weed"}
    species |= {code: describe(code) for code in sorted(filter(None, others))}
    matches = sorted(result.matches, key=lambda m: (not m.error, m.capture is None))
    return {
        "result": result,
        "format": FORMATS[result.reading.format],
        "species": species | {LEAVE_OUT: "Leave out"},
        "other_attributes": [name for name in result.reading.attributes if name.lower() != DAMAGE],
        "matches": [(match, OUTCOMES[match.outcome]) for match in matches[:MAX_SHOWN]],
        "more": len(matches[MAX_SHOWN:]),
        "matched": sum(match.capture is not None for match in matches),
        "withheld": sum(match.withheld for match in matches),
        "has_empty": any(m.outcome == "empty" or not m.image.shapes for m in matches if m.capture),
    }
