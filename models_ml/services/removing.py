"""Remove a dataset, a version or a stopped job. Its row is only marked, and its files go."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from models_ml.models import Dataset, Lesson, ModelVersion, StudioJob, Validation
from models_ml.services.datasets import drop_upload
from models_ml.studio.selectors import require_manager
from models_ml.studio.store import stored_name
from trials.errors import ConflictError
from trials.models import Job, User


def remove_dataset(*, user: User, dataset: Dataset) -> None:
    require_manager(user, dataset)
    if ModelVersion.objects.filter(dataset=dataset, removed_at=None).exists():
        raise ConflictError("A version was trained on it. It stays for as long as that does.")
    with _unnamed_files_deleted(user.organisation_id):
        _remove_jobs(user, StudioJob.objects.filter(dataset=dataset))
        _mark(user, Dataset.objects.filter(pk=dataset.pk))


def remove_version(*, user: User, version: ModelVersion) -> None:
    require_manager(user, version)
    if version.origin == ModelVersion.Origin.SHIPPED:
        raise ConflictError("A shipped model cannot be removed.")
    if version.promotions.filter(withdrawn_at=None).exists():
        raise ConflictError("It is promoted. Go back to the model before it first.")
    if _is_on_record(version):
        raise ConflictError("It has scored a trial's photos, so it stays with their scores.")
    needing = Q(parameters__start=version.pk) | Q(parameters__versions__contains=[version.pk])
    unfinished = needing & ~Q(status=StudioJob.Status.DONE)
    with _unnamed_files_deleted(user.organisation_id):
        _remove_jobs(user, StudioJob.objects.filter(Q(version=version) | unfinished))
        _mark(user, ModelVersion.objects.filter(pk=version.pk))


def discard_job(*, user: User, job: StudioJob) -> None:
    require_manager(user, job)
    with transaction.atomic():
        _remove_jobs(user, StudioJob.objects.filter(pk=job.pk))


def _is_on_record(version: ModelVersion) -> bool:
    scoring = Job.objects.filter(summary__models__contains=[{"version": version.pk}])
    lessons = Lesson.objects.filter(
        model=version.sha256, trial__organisation=version.organisation_id
    )
    return scoring.exists() or (version.promotions.exists() and lessons.exists())


def _remove_jobs(user: User, jobs: QuerySet[StudioJob]) -> None:
    held = list(jobs.select_for_update())
    if any(job.active for job in held):
        raise ConflictError("A job that is under way needs it. Wait for that, or cancel it.")
    _mark(user, jobs, checkpoint={})
    for job in held:
        drop_upload(job)
        if job.checkpoint:
            default_storage.delete(job.checkpoint["name"])


def _mark(user: User, records: QuerySet[Any], **fields: Any) -> None:
    records.filter(removed_at=None).update(removed_at=Now(), removed_by=user, **fields)


@contextmanager
def _unnamed_files_deleted(organisation_id: int) -> Iterator[None]:
    """Files are stored by hash, so two records may share one."""
    before = _named_files(organisation_id)
    with transaction.atomic():
        yield
    for sha256 in before - _named_files(organisation_id):
        default_storage.delete(stored_name(organisation_id, sha256))


def _named_files(organisation_id: int) -> set[str]:
    datasets = Dataset.objects.filter(organisation=organisation_id, removed_at=None)
    versions = ModelVersion.objects.filter(organisation=organisation_id, removed_at=None)
    validations = Validation.objects.filter(dataset__in=datasets, version__in=versions)
    named = set(datasets.values_list("sha256", flat=True))
    for files in versions.values_list("files", flat=True):
        named.update(files.values())
    for rows in (datasets, validations):
        for pictures in rows.values_list("pictures", flat=True):
            named.update(picture["sha256"] for picture in pictures)
    return named
