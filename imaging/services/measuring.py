"""The job that masks and measures a day's pots, on a survey's result or in one photo of each."""

from collections import Counter
from importlib.metadata import version
from typing import Any

from django.core.exceptions import PermissionDenied

from imaging.models import Capture, Measurement, MeasurementSet, PhotoSet, Survey
from imaging.selectors.channels import channels_of, naming_bands
from imaging.selectors.measured import Values, calibration_of, hash_of, set_in_use
from imaging.selectors.surveys import MEASURING, changes_since, layers_of, measurable
from imaging.services.pots import HEIGHT, Gauge, Taken
from imaging.services.stages import Stages, start_once
from trials.access import require, rights_of
from trials.errors import InputError
from trials.models import Job, User
from trials.services.changes import changing
from trials.services.jobs import Attempt

STAGE = "measuring"
STROKES_LEFT = "The strokes on an earlier picture of this pot do not apply to this one."


def start_measuring(
    *,
    user: User,
    day: Survey | PhotoSet,
    mask: str = "auto",
    camera_values: bool = False,
    bands: str = "",
) -> Job:
    """A survey is measured as reflectance, unless `camera_values` asks for its own values.

    `bands` then says what its channels hold. By default they are as the trial last named them.
    """
    require(user, day.trial, "manage")
    return _start(user, day, mask, camera_values, bands)


def measure_again(*, user: User, among: MeasurementSet) -> Job:
    """The same day in the same way, which a reviewer needs after teaching all pots."""
    rights = rights_of(user, among.trial)
    if not (rights.manage or rights.review):
        raise PermissionDenied("This needs the role of manager or reviewer in the trial.")
    latest = set_in_use(among.day) or among
    given = latest.job.parameters
    result = latest.day.reconstructions.last() if isinstance(latest.day, Survey) else None
    if result and (changes := changes_since(result)):
        raise InputError(
            f"A manager must first renew the survey's result. Changed since: {', '.join(changes)}."
        )
    alike = result and given.get("channels") == channels_of(result)
    bands = ",".join(given["bands"] or given["channels"]) if alike else ""
    return _start(user, latest.day, latest.mask, latest.values == Values.CAMERA, bands)


def _start(user: User, day: Survey | PhotoSet, mask: str, camera_values: bool, bands: str) -> Job:
    from imaging.vegetation.masks import METHODS

    if mask not in METHODS:
        raise InputError(f"The mask is one of {', '.join(METHODS)}, not “{mask}”.")
    with changing(day.trial_id, by=user):
        day.refresh_from_db()
        given, inputs = (
            _of_survey(day, camera_values, bands) if isinstance(day, Survey) else _of_photos(day)
        )
        return start_once(user, day, MEASURING, given | {"mask": mask}, inputs)


def _of_survey(survey: Survey, camera_values: bool, bands: str) -> tuple[dict[str, Any], list[str]]:
    if not (result := survey.reconstructions.last()):
        raise InputError("The survey has no result yet.")
    raster, calibration = measurable(result), calibration_of(result)
    linked = result.regions.exclude(unit=None).order_by("unit__row", "unit__column")
    if not (pots := list(linked.values("unit_id", "ring"))):
        raise InputError("Outline the pots and link them to the trial's labels first.")
    if not camera_values:
        if not (calibration and calibration.raster):
            raise InputError(
                "The orthomosaic is not calibrated. Calibrate it, or measure its camera values."
            )
        if bands:
            raise InputError("The bands of reflectance are named when it is calibrated.")
        raster = calibration.raster
    heights = layers_of(result).get("heights")
    given = {
        "result": result.pk,
        "calibration": None if camera_values or not calibration else calibration.pk,
        "calibration_in_use": calibration and calibration.pk,
        "pots": pots,
    } | (naming_bands(result, bands) if camera_values else {})
    return given, [raster.sha256, *([heights.asset.sha256] if heights else [])]


def _of_photos(photo_set: PhotoSet) -> tuple[dict[str, Any], list[str]]:
    if photo_set.kind != PhotoSet.Kind.POTS:
        raise InputError("These are photos of field plots. Edit the day if they show pots.")
    photos = photo_set.captures.filter(removed=False).exclude(unit=None)
    listed = list(photos.select_related("unit", "asset").order_by("unit__row", "unit__column"))
    if not listed:
        raise InputError("Upload a photo of each pot, and give each its plot.")
    unit, count = Counter(photo.unit for photo in listed).most_common(1)[0]
    if count > 1:
        raise InputError(f"Plot {unit} has {count} photos. Keep one of each pot.")
    pots = [{"unit_id": photo.unit_id, "capture_id": photo.pk} for photo in listed]
    return {"pots": pots}, [photo.asset.sha256 for photo in listed]


def measure_pots(attempt: Attempt) -> None:
    """If a reviewer has drawn meanwhile, the work is repeated, so that no stroke is lost."""
    job, progress = attempt.job, Stages(attempt, [STAGE])
    among = MeasurementSet(
        trial=job.trial,
        job=job,
        reconstruction_id=job.parameters.get("result"),
        calibration_id=job.parameters.get("calibration"),
        photo_set_id=job.parameters.get("photo_set"),
        mask=job.parameters["mask"],
        release=version("phytoscore"),
    )
    while True:
        pots = _pots(among)
        strokes = [pot.strokes for pot in pots]
        taken = Gauge(among, strokes).take_all(pots, lambda share: progress(STAGE, share))
        with attempt.step():
            if [pot.strokes for pot in _pots(among)] == strokes:
                with attempt.step(status=Job.Status.DONE, done=progress.total):
                    return _keep(among, taken)


def _pots(among: MeasurementSet) -> list[Measurement]:
    """The job's pots, each with the strokes that were drawn on the same picture before."""
    given, units = among.job.parameters["pots"], among.trial.units.in_bulk()
    photos = Capture.objects.select_related("asset", "unit").in_bulk(
        [pot["capture_id"] for pot in given if "capture_id" in pot]
    )
    before = set_in_use(among.day)
    earlier = list(before.measurements.filter(successor=None)) if before else []
    by_unit = {pot.unit_id: pot for pot in earlier}
    by_place = {hash_of([pot.ring, pot.capture_id]): pot for pot in earlier}
    same_raster = before and before.reconstruction_id == among.reconstruction_id
    pots = []
    for row in given:
        pot = Measurement(trial=among.trial, unit=units[row["unit_id"]], ring=row.get("ring"))
        pot.capture = photos.get(row.get("capture_id"))
        # An outline that was given another plot keeps its strokes, and so does one that was moved.
        old = by_place.get(hash_of([pot.ring, pot.capture_id])) or by_unit.get(pot.unit_id)
        if old and old.strokes:
            if same_raster and old.capture_id == pot.capture_id:
                pot.strokes, pot.refined_by_id = old.strokes, old.refined_by_id
            else:
                pot.notes = [STROKES_LEFT]
        pots.append(pot)
    return pots


def _keep(among: MeasurementSet, taken: list[Taken]) -> None:
    among.columns = list(dict.fromkeys(name for pot in taken for name in pot.columns))
    among.method = _method(among)
    among.save()
    for pot in taken:
        pot.measurement.measurement_set = among
    Measurement.objects.bulk_create(pot.row() for pot in taken)


def _method(among: MeasurementSet) -> list[str]:
    from imaging.vegetation.masks import METHODS

    if not among.reconstruction:
        lines = ["Each pot was measured in one ordinary photo, with no calibration or heights."]
    else:
        made = "an imported" if among.reconstruction.source == "import" else "a reconstructed"
        heights = "with" if HEIGHT in among.columns else "without"
        lines = [
            f"Each pot was measured within its outline on {made} orthomosaic, {heights} heights.",
            among.calibration.report["method"]
            if among.calibration
            else "The orthomosaic was not calibrated, so its bands are camera values and not "
            "reflectance.",
        ]
    return [*lines, f"Vegetation mask: {METHODS[among.mask].rstrip('.')}."]
