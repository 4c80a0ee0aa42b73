"""Measure versions on a dataset's held-out images."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from models_ml.models import Dataset, ModelVersion, StudioJob, Validation
from models_ml.services.datasets import unpacked
from models_ml.studio.in_use import folder_of
from models_ml.studio.jobs import Held, derived, new_job, sent, workroom
from models_ml.studio.selectors import VALIDATING, jobs_of, learnt_from, require_manager
from models_ml.studio.store import keep
from trials.errors import InputError
from trials.models import User

MAX_VERSIONS = 20


def start_validating(
    *, user: User, dataset: Dataset, versions: Sequence[ModelVersion]
) -> StudioJob:
    """If that is under way, give the running job."""
    require_manager(user, dataset)
    if other := next((each for each in versions if each.kind != dataset.kind), None):
        raise InputError(f"{other} is a {other.kind} model, and the dataset is for another kind.")
    measured = set(dataset.validations.values_list("version", flat=True))
    waiting = sorted(version.pk for version in versions if version.pk not in measured)
    if not waiting or len(waiting) > MAX_VERSIONS:
        raise InputError(f"Choose 1 to {MAX_VERSIONS} versions that are not yet measured on it.")
    given = {"dataset": dataset, "parameters": {"versions": waiting}}
    if job := jobs_of(user).filter(**given, status__in=StudioJob.ACTIVE).first():
        return job
    job = new_job(user, VALIDATING, dataset.name, total=len(waiting), **given)
    return sent(derived(job, user, dataset, *versions))


def validate_models(held: Held) -> None:
    from models_ml.evaluation import evaluate

    job, dataset = held.job, held.job.dataset
    assert dataset
    versions = ModelVersion.objects.filter(pk__in=job.parameters["versions"])
    waiting = list(versions.exclude(validations__dataset=dataset))
    held.update(stage="measuring", done=job.total - len(waiting))
    refused = []
    with workroom() as room:
        data = unpacked(dataset, room)
        for version in waiting:
            try:
                diagnostics = evaluate(folder_of(version), data)
            except InputError as error:
                refused.append(f"{version}: {error}")
                continue
            assert diagnostics
            validation = validation_of(version, dataset, data, diagnostics)
            with held.advance():
                Validation.objects.bulk_create([validation], ignore_conflicts=True)
        if refused:
            raise InputError(" ".join(refused))


def validation_of(
    version: ModelVersion, dataset: Dataset, folder: Path, diagnostics: dict[str, Any]
) -> Validation:
    """Not yet saved. The pictures of its worst cases are stored."""
    from models_ml.studio.pictures import COLOURS, boxed_picture, plant_picture

    pictures = []
    for case in diagnostics["diagnostics"].pop("worst"):
        path = folder / case["image"]
        if dataset.kind == "detector":
            picture, caption = boxed_picture(path, case), {key: len(case[key]) for key in COLOURS}
        else:
            picture, caption = plant_picture(path), {k: case[k] for k in ("score", "estimate")}
        sha256 = keep(dataset.organisation_id, picture)
        pictures.append(caption | {"image": path.name, "sha256": sha256})
    return Validation(
        version=version,
        dataset=dataset,
        diagnostics=diagnostics,
        pictures=pictures,
        learnt=learnt_from(version, dataset),
    )
