"""The job around the pipeline, which is replaced here by one that only reports what it got."""

import datetime as dt
import json

import pytest
from django.core.files.storage import default_storage
from django.db import DatabaseError, transaction
from django.utils import timezone

from imaging.models import Product, Reconstruction
from imaging.photogrammetry import pipeline
from imaging.selectors.surveys import changes_since, report_of
from imaging.services.control import set_distance, set_target
from imaging.services.reconstruction import start_reconstruction
from imaging.services.survey_files import remove_file
from imaging.services.surveys import set_rig, set_target_side, update_survey
from imaging.tasks import reconstruct_survey
from tests.pictures import plain_jpeg
from tests.surveys import RIG, geotiff, run_job, sha256, upload
from trials.errors import ConflictError, InputError
from trials.models import Job
from trials.services import jobs


@pytest.fixture
def photos(people, survey):
    return [upload(people.manager, survey, f"{n}.jpg", plain_jpeg(n)) for n in range(3)]


@pytest.fixture
def midway(monkeypatch):
    """What to do in the middle of each run of the pipeline, in turn."""
    actions = []

    def reconstruct(images, out, *, control, rig, progress):
        progress(pipeline.STAGES[0], 0.5)
        if actions:
            actions.pop(0)(images)
        progress(pipeline.STAGES[1], 0)
        got = {path.name: sha256(path.read_bytes()) for path in images.iterdir()}
        report = {"usable": False, "verdict": "No.", "got": got, "height": rig and rig.height_m}
        (out / "report.json").write_text(json.dumps(report | {"points": len(control.points)}))
        return report

    monkeypatch.setattr(pipeline, "reconstruct", reconstruct)
    return actions


def test_a_job_uses_the_inputs_it_started_with_and_keeps_their_hashes(
    people, survey, photos, midway
):
    here = {"user": people.manager, "survey": survey}
    set_rig(**here, rig=RIG)
    job = start_reconstruction(**here)
    assert start_reconstruction(**here) == job
    remove_file(user=people.manager, file=photos[0])
    set_target(**here, label="late", x=0, y=0)
    with pytest.raises(ConflictError, match="other inputs"):
        start_reconstruction(**here)
    reconstruct_survey(job.pk)
    result, hashes = job.reconstruction, {p.name: p.asset.sha256 for p in photos}
    assert report_of(result) | {"got": hashes, "height": 1.5, "points": 0} == report_of(result)
    assert (result.inputs["photos"], result.usable, result.verdict) == (hashes, False, "No.")
    assert changes_since(result) == ["the photos", "the control points"]


def test_only_a_change_of_inputs_makes_a_result_stale(people, survey, photos, midway):
    here = {"user": people.manager, "survey": survey}
    set_rig(**here, rig=RIG)
    set_target(**here, label="A", x=1e-7, y=5_000_000.123456, z=-0.0)
    result = run_job(people.manager, survey).reconstruction
    update_survey(**here, date=survey.date, name="Bench 2")
    upload(people.manager, survey, "ortho.tif", geotiff(size=(9, 9)), "orthomosaic")
    remove_file(user=people.manager, file=photos[0])
    upload(people.manager, survey, "0.jpg", plain_jpeg(0))
    set_rig(**here, rig=RIG)
    assert changes_since(Reconstruction.objects.get()) == []
    set_rig(**here, rig=RIG | {"height_m": 2})
    set_target_side(**here, target_side_m=0.08)
    set_distance(**here, start="1", end="2", metres=1)
    result.refresh_from_db()
    assert changes_since(result) == ["the known distances", "the targets' size", "the rig"]


def test_a_job_shows_its_stage_and_stops_when_cancelled(people, survey, photos, midway, settings):
    midway.append(lambda _: jobs.cancel_job(user=people.manager, job=Job.objects.get()))
    job = run_job(people.manager, survey)
    assert (job.status, job.stage, job.done) == ("cancelled", pipeline.STAGES[0], 150)
    assert job.summary["stages"][1:-1] == list(pipeline.STAGES)
    assert not Reconstruction.objects.exists()
    assert list((settings.SCRATCH / "work").iterdir()) == []
    assert run_job(people.manager, survey).status == "done"


def test_a_job_taken_over_from_a_silent_worker_stores_one_result(
    people, survey, photos, midway, monkeypatch
):
    def fall_silent(_):
        Job.objects.update(heartbeat=timezone.now() - dt.timedelta(minutes=1))
        jobs.revive_jobs()

    monkeypatch.setattr(jobs, "_send", lambda job: reconstruct_survey(job.pk))
    midway.append(fall_silent)
    job = run_job(people.manager, survey)
    reconstruct_survey(job.pk)
    assert (job.status, job.attempt, job.done) == ("done", 2, job.total)
    assert (Reconstruction.objects.count(), Product.objects.count()) == (1, 1)


def test_a_failure_names_its_cause_and_none_of_the_worker_s_folders(people, survey, photos, midway):
    def refuse(images):
        raise InputError(f"{images / '1.jpg'} is the only photo in {images}.")

    midway.append(refuse)
    assert run_job(people.manager, survey).error == "1.jpg is the only photo in the survey."


def test_a_photo_damaged_in_storage_is_named_and_can_be_mended(people, survey, photos, midway):
    with default_storage.open(photos[1].asset.file.name, "wb") as file:
        file.write(plain_jpeg(7))
    assert run_job(people.manager, survey).error.startswith("1.jpg is lost or damaged")
    remove_file(user=people.manager, file=photos[1])
    upload(people.manager, survey, "1.jpg", plain_jpeg(1))
    assert run_job(people.manager, survey).status == "done"


def test_an_import_gives_products_that_can_never_be_rewritten(people, survey):
    with pytest.raises(InputError, match="Upload an orthomosaic first"):
        run_job(people.manager, survey, "import")
    upload(people.manager, survey, "odm.tif", geotiff(), "orthomosaic")
    upload(people.manager, survey, "odm.tif", geotiff(seed=1), "dsm")
    assert "surface model is a picture" in run_job(people.manager, survey, "import").error
    upload(people.manager, survey, "dsm.tif", geotiff(heights=True), "dsm")
    result = run_job(people.manager, survey, "import").reconstruction
    assert [p.name for p in result.products.all()] == ["orthomosaic.tif", "dsm.tif", "report.json"]
    assert report_of(result)["products"]["dsm"]["crs"] == "EPSG:32632"
    with pytest.raises(DatabaseError, match="pgtrigger: Cannot"), transaction.atomic():
        Reconstruction.objects.update(usable=False)
