"""The job that gives a survey its products, from its photos or from imported rasters."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from imaging.models import Product, Reconstruction, Survey, SurveyFile
from imaging.selectors.surveys import RECONSTRUCTING, control_in, inputs_of
from imaging.services.parts import drop_abandoned_parts
from imaging.services.stages import FETCHING, STORING, Stages, start_once, under_way
from trials.access import require
from trials.errors import InputError
from trials.models import Job, User
from trials.scratch import fetch, scratch_folder
from trials.services.changes import changing
from trials.services.files import store_large
from trials.services.jobs import Attempt

Source = Reconstruction.Source
PRODUCTS = ("orthomosaic.tif", "dsm.tif", "points.laz", "report.json")
IMPORTING = "import"


def start_reconstruction(*, user: User, survey: Survey, source: str = Source.PHOTOS) -> Job:
    """The job works on the inputs as they are now. If it is under way, give the running job."""
    require(user, survey.trial, "manage")
    with changing(survey.trial_id, by=user):
        survey.refresh_from_db()
        inputs = inputs_of(survey, source)
        parameters = {"source": str(source), "inputs": inputs}
        if job := under_way(survey, RECONSTRUCTING, parameters):
            return job
        if source == Source.PHOTOS and len(inputs["photos"]) < 3:
            raise InputError("Upload the block's photos first. It takes at least three.")
        if source == Source.IMPORT and SurveyFile.Role.ORTHOMOSAIC not in inputs["rasters"]:
            raise InputError("Upload an orthomosaic first.")
        hashes = [sha256 for _, sha256 in _files(inputs)]
        return start_once(user, survey, RECONSTRUCTING, parameters, hashes)


def make_products(attempt: Attempt) -> None:
    """Nothing is kept until the end, so an attempt after a killed one starts afresh."""
    from imaging.photogrammetry.pipeline import STAGES

    job = attempt.job
    source, inputs = job.parameters["source"], job.parameters["inputs"]
    progress = Stages(attempt, STAGES if source == Source.PHOTOS else [IMPORTING])
    drop_abandoned_parts()
    with scratch_folder() as folder:
        given, out = folder / "given", folder / "out"
        out.mkdir()
        _fetch_files(job, given, progress)
        try:
            work = _from_photos if source == Source.PHOTOS else _from_rasters
            usable, verdict = work(inputs, given, out, progress)
        except InputError as error:
            raise InputError(_without_folders(str(error), given)) from None
        made = [out / name for name in PRODUCTS if (out / name).exists()]
        stored = {}
        for number, path in enumerate(made):
            progress(STORING, number / len(made))
            stored[path.name] = store_large(job.trial, path)
    with attempt.step(status=Job.Status.DONE, done=progress.total):
        result = Reconstruction.objects.create(
            trial=job.trial,
            survey_id=job.parameters["survey"],
            job=job,
            source=source,
            inputs=inputs,
            usable=usable,
            verdict=verdict,
            release=version("phytoscore"),
        )
        for name, file in stored.items():
            Product.objects.create(
                trial=job.trial, reconstruction=result, name=name, asset=file.asset()
            )


def _files(inputs: dict[str, Any]) -> list[tuple[str, str]]:
    """Each file's place in the job's folder, and its hash."""
    rasters = inputs.get("rasters", {})
    return [
        *inputs.get("photos", {}).items(),
        *((f"{role}/{file['name']}", file["sha256"]) for role, file in rasters.items()),
    ]


def _fetch_files(job: Job, folder: Path, progress: Stages) -> None:
    assets = {asset.sha256: asset for asset in job.trial.assets.filter(sha256__in=job.inputs)}
    files = _files(job.parameters["inputs"])
    for number, (name, sha256) in enumerate(files):
        progress(FETCHING, number / len(files))
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            fetch(assets[sha256], path, path.name)
        except InputError as error:
            raise InputError(f"{error} Remove it, and upload it again.") from None


def _from_photos(
    inputs: dict[str, Any], images: Path, out: Path, progress: Stages
) -> tuple[bool, str]:
    from imaging.photogrammetry.control_merging import combined
    from imaging.photogrammetry.pipeline import reconstruct
    from imaging.photogrammetry.planning import rig_from_json

    rig = rig_from_json(inputs["rig"]) if inputs["rig"] else None
    # This gives one spelling to a label that was typed in two letter cases.
    control = combined([control_in(inputs)])
    report = reconstruct(images, out, control=control, rig=rig, progress=progress)
    return report["usable"], report["verdict"]


def _from_rasters(
    inputs: dict[str, Any], given: Path, out: Path, progress: Stages
) -> tuple[bool, str]:
    from imaging.photogrammetry.pipeline import take_in

    progress(IMPORTING, 0)
    paths = {role: given / role / file["name"] for role, file in inputs["rasters"].items()}
    report = take_in(paths["orthomosaic"], paths.get("dsm"), out)
    return report["usable"], report["verdict"]


def _without_folders(message: str, folder: Path) -> str:
    for place in (folder / "orthomosaic", folder / "dsm", folder):
        message = message.replace(f"{place}/", "")
    return message.replace(str(folder), "the survey")
