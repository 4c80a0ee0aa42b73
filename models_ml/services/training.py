"""Training as a job, which goes on from its stored checkpoint after a stop of any kind."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.functions import Now

from models_ml.models import Dataset, ModelVersion, StudioJob
from models_ml.services.datasets import drop_upload, unpacked
from models_ml.services.validating import validation_of
from models_ml.services.versions import version_in
from models_ml.studio.in_use import folder_of
from models_ml.studio.jobs import Held, derived, new_job, sent, workroom
from models_ml.studio.selectors import TRAINING, require_manager
from models_ml.studio.watching import Trainer
from models_ml.training.settings import PRETRAINED, settings_for
from trials.errors import ConflictError, InputError
from trials.hashes import file_hash
from trials.models import User
from trials.scratch import fetch_to
from trials.services.jobs import TakenAwayError

MINUTES = (0.1, 10080)
STEPS = 1000
STOPPED = (StudioJob.Status.CANCELLED, StudioJob.Status.FAILED)


def start_training(
    *,
    user: User,
    dataset: Dataset,
    minutes: float = 15,
    name: str = "",
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    start: ModelVersion | None = None,
    seed: int = 0,
) -> StudioJob:
    """`settings` are changes to the preset. `start` is a version to go on from."""
    sources = [dataset, start] if start else [dataset]
    require_manager(user, *sources)
    if not dataset.summary["splits"]["train"]["images"]:
        raise InputError("The dataset has no images in `train`, so it can only measure models.")
    if not MINUTES[0] <= minutes <= MINUTES[1]:
        raise InputError(f"The time budget must be from {MINUTES[0]} to {MINUTES[1]} minutes.")
    chosen = settings_for(dataset.kind, preset, settings)
    if start:
        _require_usable_start(start, dataset, chosen.backbone)
    parameters = {
        "kind": dataset.kind,
        "preset": preset,
        "settings": asdict(chosen),
        "minutes": minutes,
        "seed": seed,
        "start": start and start.pk,
    }
    job = new_job(
        user,
        TRAINING,
        name or dataset.name,
        parameters=parameters,
        inputs=[dataset.sha256],
        total=STEPS,
        dataset=dataset,
    )
    return sent(derived(job, user, *sources))


def _require_usable_start(start: ModelVersion, dataset: Dataset, backbone: str) -> None:
    if start.kind != dataset.kind:
        raise InputError(f"{start} is a {start.kind} model, and the dataset is for another kind.")
    if "model.safetensors" not in start.files:
        raise InputError(f"{start} has no model.safetensors to go on from.")
    if backbone != PRETRAINED and backbone.partition(".")[0] != start.facts.backbone:
        raise InputError(
            f"{start} has the backbone {start.facts.backbone}. Choose that one, or train "
            f"{backbone} from its pretrained weights."
        )


def cancel(*, user: User, job: StudioJob) -> StudioJob:
    require_manager(user, job)
    active = StudioJob.objects.filter(pk=job.pk, status__in=StudioJob.ACTIVE)
    if active.update(status=StudioJob.Status.CANCELLED):
        drop_upload(job)
    job.refresh_from_db()
    return job


def resume(*, user: User, job: StudioJob) -> StudioJob:
    """From its checkpoint, with what is left of its budget. Without one it starts afresh."""
    require_manager(user, job)
    stopped = StudioJob.objects.filter(pk=job.pk, kind=TRAINING, status__in=STOPPED)
    if not stopped.update(status=StudioJob.Status.QUEUED, error="", stalls=0, heartbeat=Now()):
        raise ConflictError("Only training that was cancelled or has failed can be resumed.")
    job.refresh_from_db()
    return sent(job)


def train_model(held: Held) -> None:
    job = held.job
    assert job.dataset
    start = ModelVersion.objects.filter(pk=job.parameters["start"]).first()
    held.update(stage="preparing")
    with workroom() as room:
        out, data = room / "model", unpacked(job.dataset, room)
        places = {"out": out, "dataset": data, "start": start and folder_of(start)}
        _follow(held, job.parameters | places | {"resume": _stored_checkpoint(job, room)})
        version = version_in(out, job.created_by, job.name, ModelVersion.Origin.TRAINED)
        version.dataset, version.start = job.dataset, start
        diagnostics = json.loads((out / "diagnostics.json").read_bytes())
        validation = validation_of(version, job.dataset, data, diagnostics)
    with transaction.atomic():
        validation.version = derived(version, job.created_by, job)
        validation.save()
        held.update(status=StudioJob.Status.DONE, done=STEPS, version=version, checkpoint={})
    _drop(job.checkpoint)


def _follow(held: Held, order: dict[str, Any]) -> None:
    """A cancelled run is asked for a last checkpoint, so that resuming loses nothing."""
    fields: dict[str, Any] = {}
    is_ours = True
    with Trainer(order) as trainer:
        for report in trainer.reports():
            if "checkpoint" in report:
                _store_checkpoint(held.job, Path(report["checkpoint"]), fields)
            if progress := report.get("progress"):
                fields = {"stage": progress["stage"]}
                # Before fitting, a resumed run has not yet read how far it was.
                if progress["stage"] != "preparing":
                    curves = {key: _finite(progress[key]) for key in ("curve", "rounds")}
                    fields |= {"done": int(STEPS * min(progress["done"], 1)), "summary": curves}
            try:
                held.update(**fields)
            except TakenAwayError:
                is_ours = False
                trainer.stop()
    if not is_ours:
        raise TakenAwayError


def _finite(points: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """JSON in the database has no NaN, which a run that diverges reports."""
    return [
        {key: None if isinstance(v, float) and not math.isfinite(v) else v for key, v in p.items()}
        for p in points
    ]


def _store_checkpoint(job: StudioJob, file: Path, fields: dict[str, Any]) -> None:
    """It replaces the one before, unless a later attempt has the job."""
    name = f"organisations/{job.organisation_id}/checkpoints/{job.pk}-{file.name}"
    with file.open("rb") as content:
        default_storage.save(name, File(content))
    new = {"name": name, "sha256": file_hash(file), "done": fields.get("done", job.done)}
    file.unlink()
    ours = StudioJob.objects.filter(pk=job.pk, attempt=job.attempt, removed_at=None)
    if ours.update(checkpoint=new, stalls=0):
        job.checkpoint, new = new, job.checkpoint
    _drop(new)


def _stored_checkpoint(job: StudioJob, room: Path) -> Path | None:
    # A backup can miss a checkpoint that was replaced while it was being made.
    if not (job.checkpoint and default_storage.exists(job.checkpoint["name"])):
        return None
    name, sha256 = job.checkpoint["name"], job.checkpoint["sha256"]
    return fetch_to(room / "checkpoint", name, sha256, "The checkpoint")


def _drop(checkpoint: dict[str, Any]) -> None:
    if checkpoint:
        default_storage.delete(checkpoint["name"])
