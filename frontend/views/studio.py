"""The pages of datasets, training and model versions."""

import json
from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from frontend.model_report import STAGES, comparison, curves_of, diagnostics_of, stated_in
from frontend.studio_forms import DatasetForm, DatasetUploadForm, TrainingForm, UploadForm
from frontend.views.base import filled_form, user_of
from models_ml.models import ModelVersion, StudioJob
from models_ml.models.studio import trials_where
from models_ml.services.datasets import start_freezing, upload_dataset
from models_ml.services.training import STOPPED, start_training
from models_ml.services.validating import MAX_VERSIONS
from models_ml.services.versions import shipped_versions, upload_version
from models_ml.studio import selectors
from models_ml.studio.in_use import versions_by_trial, versions_for
from models_ml.studio.selectors import (
    datasets_of,
    jobs_of,
    manages,
    one,
    promotions_of,
    require_manager,
    validations_of,
    versions_of,
)
from trials.models import Trial, User

PAGE = 30
RECENT_JOBS = 8


def overview(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    in_use = _in_use(user)
    versions, datasets = versions_of(user), datasets_of(user)
    longest = max(versions, datasets, key=lambda rows: rows.count())
    page = Paginator(longest, PAGE).get_page(request.GET.get("page"))
    shown = slice(PAGE * (page.number - 1), PAGE * page.number)
    context = {
        "in_use": sorted(in_use.items(), key=lambda row: row[0].kind, reverse=True),
        "open": set(versions.values_list("pk", flat=True)),
        "used": {version.pk for version in in_use},
        "versions": versions[shown],
        "datasets": datasets[shown],
        "page": page,
        "jobs": jobs_of(user).exclude(status=StudioJob.Status.DONE)[:RECENT_JOBS],
        "manages": manages(user),
    }
    return render(request, "frontend/studio/overview.html", context)


def _in_use(user: User) -> dict[ModelVersion, list[Trial]]:
    """The field trials that each version scores, of those whose treatments the user sees."""
    shipped = shipped_versions(user)
    trials = trials_where(user, "see_treatments").filter(unit_kind=Trial.UnitKind.PLOT)
    in_use: dict[ModelVersion, list[Trial]] = {}
    for trial, chosen in versions_by_trial(trials.only("title", "crop")).items():
        for version in (shipped | chosen).values():
            in_use.setdefault(version, []).append(trial)
    return in_use


def version_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    version = one(versions_of(user), pk)
    validations = list(validations_of(user).filter(version=version))
    asked = [each for each in validations if str(each.dataset_id) == request.GET.get("dataset")]
    validation = next(iter(asked + validations), None)
    promotions = list(promotions_of(user).filter(version=version))
    is_ours = version.origin != ModelVersion.Origin.UPLOADED
    context = {
        "version": version,
        "card": version.facts,
        "validations": validations,
        "validation": validation,
        "shown": validation and diagnostics_of(validation),
        "curves": curves_of(version.card["training"], version.kind) if is_ours else [],
        "stated": stated_in(version.facts),
        "datasets": datasets_of(user).filter(kind=version.kind)[:PAGE],
        "scores": _in_use(user).get(version, []),
        "promotions": promotions,
        "manages": manages(user, version),
        "is_first": selectors.is_first(user),
    }
    return render(request, "frontend/studio/version.html", context)


def dataset_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    dataset, in_use = one(datasets_of(user), pk), _in_use(user)
    versions = list(versions_of(user).filter(kind=dataset.kind))
    compared = comparison(dataset, versions, list(validations_of(user).filter(dataset=dataset)))
    splits = [dataset.summary["splits"][name] for name in ("train", "tune", "val")]
    labels = {label for split in splits for label in split["plants"]}
    context = {
        "dataset": dataset,
        "splits": splits,
        "plants": [
            (label, [split["plants"].get(label, 0) for split in splits])
            for label in sorted(labels, key=lambda label: (len(label), label))
        ],
        "compared": compared,
        "measure": json.dumps({"versions": compared["waiting"][:MAX_VERSIONS]}),
        "used": {version.pk for version in in_use},
        "job": jobs_of(user).filter(kind=selectors.VALIDATING, dataset=dataset).first(),
        "manages": manages(user, dataset),
    }
    return render(request, "frontend/studio/dataset.html", context)


def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    job = one(jobs_of(user), pk)
    is_training, given = job.kind == selectors.TRAINING, job.parameters
    context = {
        "job": job,
        "stage": STAGES.get(job.stage, "Starting"),
        "is_training": is_training,
        "curves": curves_of(job.summary, given["kind"], given["minutes"]) if is_training else [],
        "stopped": job.status in STOPPED,
        "start": ModelVersion.objects.filter(pk=given.get("start")).first(),
        "manages": manages(user, job),
    }
    return render(request, "frontend/studio/job.html", context)


def new_dataset(request: HttpRequest) -> HttpResponse:
    return _form_of_trials(
        request,
        DatasetForm,
        start_freezing,
        "model-job",
        heading="New dataset from trials",
        note="It is a frozen copy, which later edits do not reach. It holds only what people "
        "have accepted or scored.",
        button="Freeze",
    )


def dataset_upload(request: HttpRequest) -> HttpResponse:
    return _form_of_trials(
        request,
        DatasetUploadForm,
        upload_dataset,
        "model-job",
        heading="Upload a dataset",
        note="For a detector: data.yaml, images/ and labels/, each with train/ and val/. For "
        "damage: images/, and labels.csv with image, damage, group and split. At most 200 MB.",
        button="Upload",
    )


def version_upload(request: HttpRequest) -> HttpResponse:
    return _form_of_trials(
        request,
        UploadForm,
        upload_version,
        "model-version",
        heading="Upload a model",
        note="A folder from “phytoscore train”, or one that was downloaded here: card.json, "
        "model.onnx and, to train it further, model.safetensors.",
        button="Upload",
    )


def training_form(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    dataset = one(datasets_of(user), pk)
    require_manager(user, dataset)
    shipped, versions = shipped_versions(user), versions_of(user).filter(kind=dataset.kind)
    promoted = versions_for(user, next(iter(dataset.summary["crops"]), None)).get(dataset.kind)
    usual = promoted if promoted and promoted in versions else shipped[dataset.kind]
    initial = {"name": dataset.name, "start": usual.pk}

    def save(start: int | None, **values: Any) -> str:
        first = one(versions, start) if start else None
        job = start_training(user=user, dataset=dataset, start=first, **values)
        return reverse("model-job", args=[job.pk])

    form = TrainingForm(*_given(request), kind=dataset.kind, versions=versions, initial=initial)
    return filled_form(request, form, save, "frontend/studio/training.html", dataset=dataset)


def _form_of_trials(
    request: HttpRequest,
    form_class: type[DatasetForm | UploadForm],
    service: Callable[..., Model],
    then: str,
    **page: str,
) -> HttpResponse:
    """It offers the trials that the user manages. `then` names the page of what is made."""
    user = user_of(request)
    require_manager(user)

    def save(**values: Any) -> str:
        return reverse(then, args=[service(user=user, **values).pk])

    form = form_class(*_given(request), trials=trials_where(user, "manage"))
    return filled_form(request, form, save, "frontend/studio/form.html", **page)


def _given(request: HttpRequest) -> tuple[Any, ...]:
    return (request.POST, request.FILES) if request.method == "POST" else ()
