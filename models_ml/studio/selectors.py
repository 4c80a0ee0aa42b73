"""Datasets, versions and their jobs, as one person may see them."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404

from models_ml.models import Dataset, ModelVersion, Promotion, StudioJob, Validation
from models_ml.models.studio import Confidential, trials_where
from trials.crops import ALL_PLANTS
from trials.errors import InputError
from trials.models import User

FREEZING, TRAINING, VALIDATING = "freeze_dataset", "train_model", "validate_models"
M = TypeVar("M", bound=Model)


def datasets_of(user: User) -> QuerySet[Dataset]:
    return Dataset.objects.open_to(user).defer("marks").prefetch_related("trials")


def versions_of(user: User) -> QuerySet[ModelVersion]:
    return ModelVersion.objects.open_to(user).select_related("created_by")


def jobs_of(user: User) -> QuerySet[StudioJob]:
    return StudioJob.objects.open_to(user).select_related("created_by")


def validations_of(user: User) -> QuerySet[Validation]:
    """Its figures and pictures tell of the dataset, and its being there tells of the version."""
    return (
        Validation.objects.filter(
            version__in=ModelVersion.objects.open_to(user),
            dataset__in=Dataset.objects.open_to(user),
        )
        .select_related("version", "dataset")
        .defer("dataset__marks")
    )


def promotions_of(user: User) -> QuerySet[Promotion]:
    open_ = Promotion.objects.filter(version__in=ModelVersion.objects.open_to(user))
    return open_.select_related("version", "by", "withdrawn_by")


def one(among: QuerySet[M], pk: int) -> M:
    """To someone who may not see it, it does not exist."""
    return get_object_or_404(among, pk=pk)


def named_in_request(among: QuerySet[M], pks: Iterable[int], what: str) -> list[M]:
    found = among.in_bulk(wanted := list(dict.fromkeys(pks)))
    if unknown := [pk for pk in wanted if pk not in found]:
        raise InputError(f"{unknown[0]} is not the id of a {what}.")
    return [found[pk] for pk in wanted]


def manages(user: User, *records: Confidential) -> bool:
    """Whether they manage a trial, and each of those whose data the records hold."""
    managed = trials_where(user, "manage")
    others = (record.trials.exclude(pk__in=managed) for record in records)
    return managed.exists() and not any(trials.exists() for trials in others)


def require_manager(user: User, *records: Confidential) -> None:
    if not manages(user, *records):
        where = "in each trial whose data it holds" if records and manages(user) else "in a trial"
        raise PermissionDenied(f"This needs the role of manager {where}.")


def is_first(user: User) -> bool:
    """The organisation's first user looks after what all its trials share."""
    return not user.organisation.people.filter(pk__lt=user.pk).exists()


def lineage(version: ModelVersion | None) -> Iterator[ModelVersion]:
    """The version, the one that it went on from, and so on."""
    while version:
        yield version
        version = version.start


def learnt_from(version: ModelVersion, dataset: Dataset) -> int:
    """How many of the dataset's held-out images, by file, photo or plot, the version has met."""
    sources = Dataset.objects.filter(pk__in=[each.dataset_id or 0 for each in lineage(version)])
    met = {
        mark
        for marks in sources.values_list("marks", flat=True)
        for image in marks["train"] + marks["tune"]
        for mark in image
    }
    return sum(not met.isdisjoint(image) for image in dataset.marks["val"])


def has_another_task(validation: Validation) -> bool:
    """Finding all plants is easier than telling the crop from weeds."""
    card, crops = validation.version.facts, set(validation.dataset.summary["crops"]) - {ALL_PLANTS}
    return card.kind == "detector" and bool(crops) and not any(map(card.covers, crops))


def caution(validation: Validation) -> str:
    """Why the figures may flatter the version."""
    held_out = validation.dataset.summary["splits"]["val"]["images"]
    if validation.learnt:
        return (
            f"It was trained on {validation.learnt} of these {held_out} held-out images, or on "
            "others of their plots, so the figures flatter it."
        )
    if has_another_task(validation):
        return "It does not know this crop, so it was measured on all plants, weeds included."
    root = list(lineage(validation.version))[-1]
    if root.origin == ModelVersion.Origin.UPLOADED:
        return "It comes from an uploaded model, which may have been trained on these images."
    if root.origin == ModelVersion.Origin.SHIPPED and validation.dataset.split_by == "upload":
        return "If these images are from a public set in its credits, it may have learnt from them."
    return ""
