"""What a survey holds, what its results were made from, and whether they still stand."""

import json
import math
from collections.abc import Collection, Iterable
from pathlib import PurePath
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from imaging.cameras.limits import SUFFIXES
from imaging.models import (
    KnownDistance,
    PhotoSet,
    Product,
    Reconstruction,
    Survey,
    SurveyFile,
    Target,
    TargetMark,
)
from imaging.photogrammetry.control import Control, ControlPoint, Distance, Mark
from trials.errors import ConflictError, InputError
from trials.models import Asset, Job, Trial
from trials.services.files import intact

RECONSTRUCTING = "reconstruct_survey"
CALIBRATING, CARRYING, MEASURING = "calibrate_survey", "carry_outlines", "measure_pots"
LAYERS = {"orthomosaic": "orthomosaic.tif", "heights": "dsm.tif"}
NAME_AND_HASH = "name", "asset__sha256"
INPUTS = {
    "photos": "the photos",
    "points": "the control points",
    "crs": "the map projection",
    "marks": "the marks",
    "distances": "the known distances",
    "target_side_m": "the targets' size",
    "rig": "the rig",
    "rasters": "the imported files",
}


def surveys_of(trial: Trial) -> list[Survey]:
    """Each with its number of `photos`, and its latest `result` or None."""
    live = Q(files__removed=False, files__role=SurveyFile.Role.PHOTO)
    surveys = trial.surveys.select_related("application").annotate(
        photos=Count("files", filter=live)
    )
    listed: list[Any] = list(surveys.order_by("date", "id"))
    results = latest_results(listed)
    _mark_changes(results.values(), listed)
    for survey in listed:
        survey.result = results.get(survey.pk)
    return listed


def latest_results(surveys: Iterable[Survey], *, inputs: bool = True) -> dict[int, Reconstruction]:
    """By the id of each survey that has one."""
    results = Reconstruction.objects.filter(survey__in=surveys).order_by("survey_id", "-id")
    latest = (results if inputs else results.defer("inputs")).distinct("survey_id")
    return {result.survey_id: result for result in latest}


def results_of(survey: Survey) -> list[Reconstruction]:
    """Newest first, each with its `changes`: the inputs that have changed since it was made."""
    results = list(survey.reconstructions.order_by("-id"))
    _mark_changes(results, [survey])
    return results


def _mark_changes(results: Collection[Any], surveys: Iterable[Survey]) -> None:
    by_id = {survey.pk: survey for survey in surveys}
    for result in results:
        result.survey = by_id[result.survey_id]
    changes = changes_to_results(results)
    for result in results:
        result.changes = changes[result.pk]


def files_of(survey: Survey, *roles: str) -> QuerySet[SurveyFile]:
    files = survey.files.filter(removed=False).select_related("asset")
    return files.filter(role__in=roles) if roles else files


def viewable_photos(survey: Survey) -> QuerySet[SurveyFile]:
    """A RAW file is seen through its JPG."""
    return files_of(survey, SurveyFile.Role.PHOTO).exclude(width=None)


def photo_key(name: str) -> str:
    """Control files name photos in any letter case, and with or without folder and extension."""
    path = PurePath(name.replace("\\", "/").casefold())
    return path.stem if path.suffix in SUFFIXES else path.name


def targets_of(survey: Survey) -> QuerySet[Target]:
    """Each with its number of marks, as `marked`."""
    return survey.targets.annotate(marked=Count("marks")).order_by("id")


def jobs_of(day: Survey | PhotoSet, kind: str = RECONSTRUCTING) -> QuerySet[Job]:
    return Job.objects.filter(trial=day.trial_id, kind=kind, parameters__contains=naming(day))


def naming(day: Survey | PhotoSet) -> dict[str, Any]:
    """How a job's parameters name its day."""
    return {"survey" if isinstance(day, Survey) else "photo_set": day.pk}


def inputs_of(survey: Survey, source: str) -> dict[str, Any]:
    """All that decides a result, as JSON that is stored with it. Later releases must read it."""
    return _inputs_by_survey([survey], source)[survey.pk]


def _inputs_by_survey(surveys: Collection[Survey], source: str) -> dict[int, dict[str, Any]]:
    files = SurveyFile.objects.filter(survey__in=surveys, removed=False)
    if source == Reconstruction.Source.IMPORT:
        imported: dict[int, dict[str, Any]] = {survey.pk: {"rasters": {}} for survey in surveys}
        rasters = files.filter(role__in=(SurveyFile.Role.ORTHOMOSAIC, SurveyFile.Role.DSM))
        for pk, role, name, sha256 in rasters.values_list("survey", "role", *NAME_AND_HASH):
            imported[pk]["rasters"][role] = {"name": name, "sha256": sha256}
        return imported
    inputs: dict[int, dict[str, Any]] = {
        survey.pk: {
            "photos": {},
            "points": [],
            "crs": survey.crs or None,
            "marks": [],
            "distances": [],
            "target_side_m": survey.target_side_m,
            "rig": survey.rig,
            "notes": [],
        }
        for survey in surveys
    }
    for pk, role, notes, name, sha256 in files.values_list(
        "survey", "role", "notes", *NAME_AND_HASH
    ):
        if role == SurveyFile.Role.PHOTO:
            inputs[pk]["photos"][name] = sha256
        elif role == SurveyFile.Role.CONTROL:
            inputs[pk]["notes"] += notes
    placed = Target.objects.exclude(x=None).order_by("label")
    marks = TargetMark.objects.annotate(survey=F("target__survey"), label=F("target__label"))
    mark = "label", "image", "x", "y", "line"
    distances = KnownDistance.objects.order_by("start", "end")
    tables: dict[str, Any] = {
        "points": (placed, ("label", "x", "y", "z", "accuracy_xy_m", "accuracy_z_m", "is_check")),
        "marks": (marks.order_by(*mark), mark),
        "distances": (distances, ("start", "end", "metres", "accuracy_m")),
    }
    for key, (rows, columns) in tables.items():
        for pk, *row in rows.filter(survey__in=list(inputs)).values_list("survey", *columns):
            inputs[pk][key].append(dict(zip(columns, row, strict=True)))
    return inputs


def control_in(inputs: dict[str, Any]) -> Control:
    return Control(
        points=tuple(
            ControlPoint(
                row["label"],
                (row["x"], row["y"], math.nan if row["z"] is None else row["z"]),
                (row["accuracy_xy_m"], row["accuracy_z_m"]) if row["accuracy_xy_m"] else None,
                row["is_check"],
            )
            for row in inputs["points"]
        ),
        marks=tuple(Mark(**row) for row in inputs["marks"]),
        distances=tuple(Distance(**row) for row in inputs["distances"]),
        crs=inputs["crs"],
        target_side_m=inputs["target_side_m"],
        notes=tuple(inputs["notes"]),
    )


def changes_since(result: Reconstruction) -> list[str]:
    """Which inputs are no longer those of the result. With any, it is stale."""
    return changes_to_results([result])[result.pk]


def changes_to_results(results: Collection[Reconstruction]) -> dict[int, list[str]]:
    """`changes_since` for many, by their ids."""
    changes = {}
    for source in {result.source for result in results}:
        own = [result for result in results if result.source == source]
        inputs = _inputs_by_survey({result.survey for result in own}, source)
        for result in own:
            then, now = result.inputs, inputs[result.survey_id]
            changes[result.pk] = [w for key, w in INPUTS.items() if now.get(key) != then.get(key)]
    return changes


def report_of(result: Reconstruction) -> Any:
    data = intact(result.products.select_related("asset").get(name="report.json").asset)
    if data is None:
        raise InputError("The result's report is lost or damaged in storage. Make it again.")
    return json.loads(data)


def layers_of(result: Reconstruction) -> dict[str, Product]:
    """The products that can be viewed, by the keys of `LAYERS`."""
    products = {product.name: product for product in result.products.select_related("asset")}
    return {layer: products[name] for layer, name in LAYERS.items() if name in products}


def latest_alignment(survey: Survey) -> Reconstruction | None:
    return survey.reconstructions.filter(source=Reconstruction.Source.PHOTOS).last()


def measurable(result: Reconstruction) -> Asset:
    """The orthomosaic of a result that is usable, and is the survey's latest."""
    if result.survey.reconstructions.filter(pk__gt=result.pk).exists():
        raise ConflictError("The survey has a newer result. Work on that one.")
    if not result.usable:
        raise InputError("The survey's result is not usable, so nothing is measured on it.")
    return layers_of(result)["orthomosaic"].asset
