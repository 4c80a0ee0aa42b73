"""The job that reads the panel in a result's orthomosaic, and turns it into reflectance."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imaging.models import Calibration, Reconstruction
from imaging.selectors.channels import channels_of, naming_bands, usual_profile
from imaging.selectors.surveys import CALIBRATING, measurable
from imaging.services.stages import STORING, Stages, start_once
from trials.access import require
from trials.errors import InputError
from trials.models import Job, User
from trials.scratch import fetch, scratch_folder
from trials.services.changes import changing
from trials.services.files import store_large
from trials.services.jobs import Attempt

if TYPE_CHECKING:
    from imaging.radiometry import Patch


def start_calibration(
    *,
    user: User,
    result: Reconstruction,
    patches: Sequence[Any] | None = None,
    references: Sequence[Any] = (),
    profile: Any = None,
    bands: str = "",
    full_scale: float | None = None,
) -> Job:
    """Without `patches`, the job looks for MAPIR's panel. All three are given as JSON.

    Without a `profile` or `bands` it takes the trial's last, so that the dates are alike.
    With `full_scale`, the orthomosaic is reflectance already, and that value stands for 100 %.
    """
    from imaging.radiometry import Patch, Profile

    require(user, result.trial, "manage")
    orthomosaic = measurable(result)
    if patches is not None and not patches:
        raise InputError("Outline the panel's patches first.")
    if full_scale is not None and (patches or references or profile):
        raise InputError("An orthomosaic that is reflectance already takes no panel or profile.")
    if profile and bands:
        raise InputError("A camera profile names its own bands, so give one or the other.")
    if profile:
        profile = Profile.from_json(profile).as_json()
        bands = ",".join(profile["bands"] or channels_of(result))
    named = naming_bands(result, bands)
    parameters = named | {
        "result": result.pk,
        "full_scale": full_scale,
        "patches": patches and [Patch.from_json(patch).as_json() for patch in patches],
        "references": [Patch.from_json(patch).as_json() for patch in references],
        "profile": profile or usual_profile(result, named),
    }
    with changing(result.trial_id, by=user):
        return start_once(user, result.survey, CALIBRATING, parameters, [orthomosaic.sha256])


def make_reflectance(attempt: Attempt) -> None:
    """A refusal fails the job, and is kept with the picture of where the panel was read."""
    from imaging import radiometry
    from imaging.radiometry import PanelError

    job, progress = attempt.job, Stages(attempt, radiometry.STAGES)
    given, stored, refusal = job.parameters, {}, ""
    with scratch_folder() as folder:
        orthomosaic = job.trial.assets.get(sha256=job.inputs[0])
        raster = fetch(orthomosaic, folder / "orthomosaic.tif", "The orthomosaic")
        out, picture = folder / "reflectance.tif", folder / "panel.png"
        try:
            read, report = _calibrated(raster, out, given, progress)
            progress(STORING, 0)
            stored["raster"] = store_large(job.trial, out)
        except PanelError as error:
            read, refusal = error.patches, str(error).replace(f"{folder}/", "")
            report = {"patches": [patch.as_json() for patch in read]}
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None
        if not given["full_scale"]:
            picture.write_bytes(radiometry.panel_picture(raster, read))
            stored["picture"] = store_large(job.trial, picture)
    status = Job.Status.FAILED if refusal else Job.Status.DONE
    with attempt.step(status=status, error=refusal, done=progress.total):
        Calibration.objects.create(
            trial=job.trial,
            reconstruction_id=given["result"],
            job=job,
            refusal=refusal,
            report=report,
            **{field: file.asset() for field, file in stored.items()},
        )


def _calibrated(
    raster: Path, out: Path, given: dict[str, Any], progress: Stages
) -> tuple[Sequence["Patch"], dict[str, Any]]:
    """The patches that were read, and the report."""
    from imaging.radiometry import Patch, Profile, calibrate, take_reflectance

    if full_scale := given["full_scale"]:
        method = take_reflectance(
            raster, out, full_scale=full_scale, bands=given["bands"], progress=progress
        )
        return (), {"method": method, "patches": [], "lines": []}
    found = calibrate(
        raster,
        out,
        patches=given["patches"] and [Patch.from_json(each) for each in given["patches"]],
        references=[Patch.from_json(each) for each in given["references"]],
        profile=given["profile"] and Profile.from_json(given["profile"]),
        progress=progress,
    )
    return found.patches, found.as_json()
