"""Freeze a dataset, from trials or from an archive."""

import json
import uuid
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction

from imaging.cameras.limits import SUFFIXES
from models_ml.exchange.species import species_named
from models_ml.models import Dataset, StudioJob
from models_ml.models.studio import trials_where
from models_ml.studio import archives
from models_ml.studio.jobs import Held, derived, kept_as, new_job, sent, workroom
from models_ml.studio.selectors import FREEZING, named_in_request, require_manager
from models_ml.studio.splits import split_plots
from models_ml.studio.store import fetch_kept, keep
from trials.crops import ALL_PLANTS, WEED
from trials.errors import InputError, check_size
from trials.hashes import file_hash
from trials.models import Trial, User
from trials.scratch import fetch_to

LANDMARKS = {"detector": "data.yaml", "damage": "labels.csv"}
KEPT_SUFFIXES = (*SUFFIXES, ".txt", ".csv", ".yaml", ".json", ".md")
MARK_LENGTH = 16
MAX_ABOUT_BYTES = 2**20
MAX_LABEL_BYTES = 50 * 2**20
Origins = dict[Path, tuple[str, str]]
"""Each image's photo and plot."""


def start_freezing(
    *,
    user: User,
    name: str,
    kind: str,
    trials: Sequence[int],
    split_by: str = "plot",
    held_out: Sequence[int] = (),
    with_bulk: bool = False,
) -> StudioJob:
    from models_ml.studio.gathering import labelled_in

    chosen = managed_trials(user, trials)
    if not chosen:
        raise InputError("Choose at least one trial.")
    if held_out and (split_by != "trial" or not set(held_out) <= set(trials)):
        raise InputError("Held-out trials must be among those chosen, and need a split by trial.")
    split_plots((photo.plot for photo in labelled_in(chosen, kind, with_bulk)), split_by, held_out)
    choices = {"kind": kind, "split_by": split_by, "held_out": held_out, "with_bulk": with_bulk}
    job = new_job(user, FREEZING, name, parameters=choices)
    return sent(kept_as(job, user, chosen, private=False))


def upload_dataset(
    *,
    user: User,
    file: IO[bytes],
    file_name: str,
    name: str = "",
    trials: Sequence[int] = (),
    crops: Sequence[str] = (),
) -> StudioJob:
    """It is open to the managers and viewers of `trials`, or without any to the uploader alone.

    `crops` are those of a damage dataset, in place of the `species` of its `about.json`.
    """
    chosen = managed_trials(user, trials)
    with archives.opened(file, file_name) as archive:
        names = {PurePosixPath(path.replace("\\", "/")).name for path in archive.namelist()}
        kinds = [each for each in LANDMARKS if LANDMARKS[each] in names]
        if len(kinds) != 1:
            raise InputError(
                f"{file_name} needs either data.yaml, for a detector, or labels.csv, for damage."
            )
        members = archives.members_beside(archive, LANDMARKS[kinds[0]], file_name)
        labels = (each.file_size for path, each in members.items() if path.startswith("labels/"))
        check_size(f"The folder `labels` in {file_name}", sum(labels), MAX_LABEL_BYTES)
        about = _about(archive, members, kinds[0], crops)
    file.seek(0)
    waiting = f"organisations/{user.organisation_id}/uploads/{uuid.uuid4().hex}"
    default_storage.save(waiting, File(file))
    choices = {"kind": kinds[0], "split_by": "upload", "upload": waiting, "file_name": file_name}
    choices["about"] = json.dumps(about, sort_keys=True)
    job = new_job(user, FREEZING, name or PurePosixPath(file_name).stem, parameters=choices)
    return sent(kept_as(job, user, chosen, private=not chosen))


def _about(
    archive: ZipFile, members: archives.Members, kind: str, crops: Sequence[str]
) -> dict[str, Any]:
    """A model that is not told its crops would, once promoted, score the wrong trials."""
    from models_ml.datasets import description

    with workroom() as room:
        archives.extract(archive, members, room, only={"about.json": MAX_ABOUT_BYTES})
        about = description(room)
    if kind == "damage":
        named = {species_named(crop.strip()) or "" for crop in crops or about.get("species", [])}
        about["species"] = sorted(named)
        if not named or named & {"", WEED, ALL_PLANTS}:
            raise InputError(
                "Give the crop whose damage was scored as its EPPO code, such as BRSNN for rape."
            )
    return about


def managed_trials(user: User, pks: Sequence[int]) -> list[Trial]:
    require_manager(user)
    return named_in_request(trials_where(user, "manage"), pks, "trial that you manage")


def freeze_dataset(held: Held) -> None:
    job = held.job
    try:
        with workroom() as room:
            folder = room / "dataset"
            if "upload" in job.parameters:
                origins = _unpack_upload(job, folder)
            else:
                origins = _write_from_trials(held, folder)
            _freeze(held, folder, origins)
    except InputError:
        drop_upload(job)
        raise
    drop_upload(job)


def drop_upload(job: StudioJob) -> None:
    if "upload" in job.parameters:
        default_storage.delete(job.parameters["upload"])


def unpacked(dataset: Dataset, room: Path) -> Path:
    """A checked copy of the dataset's folder."""
    file, folder = room / "dataset.zip", room / f"dataset-{dataset.pk}"
    fetch_kept(file, dataset.organisation_id, dataset.sha256, "The dataset")
    with archives.opened(file, "The dataset") as archive:
        archive.extractall(folder)
    file.unlink()
    return folder


def _unpack_upload(job: StudioJob, folder: Path) -> Origins:
    name = job.parameters["file_name"]
    try:
        file = default_storage.open(job.parameters["upload"])
    except FileNotFoundError:
        raise InputError(f"{name} is lost from storage. Upload it again.") from None
    with file, archives.opened(file, name) as archive:
        members = archives.members_beside(archive, LANDMARKS[job.parameters["kind"]], name)
        wanted = {n: member for n, member in members.items() if n.lower().endswith(KEPT_SUFFIXES)}
        archives.extract(archive, wanted, folder)
    (folder / "about.json").write_text(job.parameters["about"], "utf-8")
    return {}


def _write_from_trials(held: Held, folder: Path) -> Origins:
    from imaging.cameras.photos import read_photo
    from models_ml.studio.gathering import labelled_in
    from models_ml.studio.writing import Labelled, write_boxes, write_scores

    given = held.job.parameters
    photos = labelled_in(list(held.job.trials.all()), given["kind"], given["with_bulk"])
    splits = split_plots((photo.plot for photo in photos), given["split_by"], given["held_out"])
    held.update(stage="copying", done=0, total=len(photos))

    def read(photo: Labelled) -> Any:
        with held.advance():
            pass
        what = f"A photo of trial {photo.plot[0]}"
        return read_photo(fetch_to(folder.parent / "photo", photo.stored_as, photo.sha256, what))

    write = write_boxes if given["kind"] == "detector" else write_scores
    written = write(folder, photos, splits, read)
    return {path: (photo.sha256[:MARK_LENGTH], photo.group) for path, photo in written}


def _freeze(held: Held, folder: Path, origins: Origins) -> None:
    from models_ml.studio.contents import crops_in, examples, images_in, tally

    job, kind = held.job, held.job.parameters["kind"]
    images = images_in(folder, kind)
    everything = [image for split in images.values() for image in split]
    if not origins:
        _check(held, everything)
    held.update(stage="packing")
    splits = {}
    for split, of_split in images.items():
        plots = {origins[image.path][1] for image in of_split if origins}
        splits[split] = {"images": len(of_split), "plots": len(plots), "plants": tally(of_split)}
    archive = folder.with_suffix(".zip")
    with archive.open("wb") as file:
        file.writelines(archives.zipped(folder))
    dataset = Dataset(
        name=job.name,
        kind=kind,
        sha256=keep(job.organisation_id, archive),
        size=archive.stat().st_size,
        split_by=job.parameters["split_by"],
        summary={
            "splits": splits,
            "crops": crops_in(folder, everything),
            "with_bulk": kind == "detector" and job.parameters.get("with_bulk", False),
            "rendered": bool(origins) and job.trials.filter(rendered=True).exists(),
        },
        pictures=[
            caption | {"sha256": keep(job.organisation_id, picture)}
            for picture, caption in examples(everything, kind)
        ],
        marks={
            split: [[file_hash(i.path)[:MARK_LENGTH], *origins.get(i.path, ())] for i in of_split]
            for split, of_split in images.items()
        },
        created_by=job.created_by,
    )
    with transaction.atomic():
        derived(dataset, job.created_by, job)
        held.update(status=StudioJob.Status.DONE, dataset=dataset)


def _check(held: Held, images: Sequence[Any]) -> None:
    """A bad file should stop the upload, and not a training run next week."""
    from imaging.cameras.photos import read_photo
    from models_ml.datasets import ScoredImage

    for number, image in enumerate(images):
        if number % 20 == 0:
            held.update(stage="checking", done=number, total=len(images))
        read_photo(image.path)
        if isinstance(image, ScoredImage):
            image.tissue()
