import csv
import datetime as dt
import hashlib
import io
import sys
import zipfile
from unittest import mock

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from models_ml.frames import Frame
from models_ml.models import Box, PlantScore, Specimen, StudioJob
from models_ml.plants import Plant
from models_ml.services import datasets, removing, training, versions
from models_ml.services.review import accept_all
from models_ml.services.validating import start_validating
from models_ml.studio import checking, selectors, watching, writing
from models_ml.studio.in_use import scorer_for, versions_by_trial, versions_for
from models_ml.studio.splits import split_plots
from models_ml.studio.store import stored_name
from tests import bombs, studios
from tests.studios import finished, model_files, scored_files, zip_of
from trials.errors import ConflictError, InputError, TooOftenError
from trials.models import Membership, Trial
from trials.services import jobs


@pytest.fixture
def photos(proposed, trial):
    return [proposed(f"{unit.label} Secretox.jpg", [10, 20], weeds=1) for unit in trial.units.all()]


@pytest.fixture
def uploaded(people, trial):
    return upload(people.manager, scored_files()).dataset


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(watching, "COMMAND", studios.COMMAND)


def upload(user, files, **more):
    given = {"user": user, "file": zip_of(files), "file_name": "set.zip"}
    return finished(datasets.upload_dataset(**given, **more))


def frozen(user, trial, kind, **choices):
    job = datasets.start_freezing(user=user, name="Set", kind=kind, trials=[trial.pk], **choices)
    assert finished(job).status == "done", job.error
    return job.dataset


def opened(dataset):
    with default_storage.open(stored_name(dataset.organisation_id, dataset.sha256)) as file:
        content = file.read()
    assert hashlib.sha256(content).hexdigest() == dataset.sha256
    return zipfile.ZipFile(io.BytesIO(content))


def score(rater, box, damage):
    place = {"trial": box.trial, "capture": box.annotations.capture}
    corners = {name: getattr(box, name) for name in ("x0", "y0", "x1", "y1")}
    plant = Specimen.objects.get_or_create(**place, **corners, is_crop=True, grade=0)[0]
    PlantScore.objects.create(
        **place, specimen=plant, box=plant.box, rater=rater, verdict="scored", damage=damage
    )


@given(st.sets(st.tuples(st.integers(1, 4), st.integers(1, 60)), min_size=3))
def test_every_plot_is_in_one_split_and_no_split_is_empty(plots):
    splits = split_plots(plots, "plot")
    assert splits.keys() == plots
    assert set(splits.values()) == {"train", "tune", "val"}


def test_a_split_by_trial_holds_out_whole_trials():
    plots = [(trial, unit) for trial in (1, 2, 3) for unit in range(4)]
    held = {plot for plot, split in split_plots(plots, "trial", [2]).items() if split == "val"}
    assert held == {(2, unit) for unit in range(4)}
    with pytest.raises(InputError, match="split by trial"):
        split_plots(plots[:4], "trial")


def test_only_accepted_boxes_are_frozen_and_the_same_ones_give_the_same_hash(
    people, trial, photo_set, photos
):
    with pytest.raises(InputError, match="no plants in photos that a reviewer has accepted"):
        frozen(people.manager, trial, "detector")
    accept_all(user=people.reviewer, photo_set=photo_set)
    with pytest.raises(InputError, match="6 were accepted in bulk"):
        frozen(people.manager, trial, "detector")
    first, second = (frozen(people.manager, trial, "detector", with_bulk=True) for _ in "12")
    assert first.sha256 == second.sha256
    assert [first.summary["splits"][name]["plots"] for name in ("train", "tune", "val")] == [
        4,
        1,
        1,
    ]
    assert first.summary["splits"]["val"]["plants"] == {"BRSNN": 2, "weed": 1}
    assert "Secretox" not in str(opened(first).namelist())


def test_damage_labels_are_peoples_scores_and_never_the_models(people, trial, photo_set, photos):
    accept_all(user=people.reviewer, photo_set=photo_set)
    with pytest.raises(InputError, match="No person has scored"):
        frozen(people.manager, trial, "damage")
    for box in Box.objects.filter(damage=10):
        score(people.rater, box, 0)
        score(people.manager, box, 5)
    score(people.rater, Box.objects.filter(species="weed").first(), 99)
    table = opened(frozen(people.manager, trial, "damage")).read("labels.csv").decode()
    assert [row["damage"] for row in csv.DictReader(io.StringIO(table))] == ["2.5"] * 6


def test_what_is_outside_a_frame_is_not_learnt_as_bare_soil():
    frame = Frame.of([(10, 10), (50, 10), (10, 50)])
    photo = writing.Labelled("", "", (1, 1), (Plant((15, 15, 25, 25), "BRSNN"),), frame)
    pixels, boxes = writing._reviewed_part(np.zeros((90, 120, 3), np.uint8), photo)
    assert (pixels.shape, boxes.tolist()) == ((41, 41, 3), [[5, 5, 15, 15]])
    assert (pixels[10, 10, 0], pixels[35, 35, 0]) == (0, writing.GREY)


def test_an_archive_as_people_pack_it_is_the_same_dataset(people, uploaded):
    nested = {f"My set/{name}": data for name, data in scored_files().items()}
    nested |= {"__MACOSX/My set/._labels.csv": b"x", "My set/run.pt": b"x"}
    assert upload(people.manager, nested).dataset.sha256 == uploaded.sha256
    assert default_storage.listdir(f"organisations/{uploaded.organisation_id}/uploads")[1] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images/1.jpg": b"\xff\xd8 cut"}, "dataset/images/1.jpg"),
        ({"labels.csv": "image,damage,split\n../photo.jpg,1,val"}, "outside the dataset"),
        (
            {"labels.csv": "image,damage,split\nimages/1.jpg,1,train"},
            "no images in the split `val`",
        ),
    ],
)
def test_a_bad_dataset_is_refused_with_its_cause(people, trial, settings, change, message):
    job = upload(people.manager, scored_files() | change)
    assert (job.status, job.dataset) == ("failed", None)
    assert message in job.error
    assert str(settings.SCRATCH) not in job.error


def test_a_damage_dataset_must_be_told_its_crops(people, uploaded):
    assert uploaded.summary["crops"] == ["BRSNN"]
    unnamed = scored_files() | {"about.json": '{"licence": "CC0"}'}
    for crops in ([], ["my beans"], ["weed"]):
        with pytest.raises(InputError, match="EPPO code"):
            upload(people.manager, unnamed, crops=crops)
    named = upload(people.manager, unnamed, crops=["COFAR", " sunflower"]).dataset
    assert opened(named).read("about.json") == b'{"licence": "CC0", "species": ["COFAR", "HELAN"]}'


def test_what_is_removed_takes_its_files_along_unless_another_record_has_them(
    people, uploaded, stand_in
):
    def kept():
        return default_storage.exists(stored_name(uploaded.organisation_id, uploaded.sha256))

    user, twin = people.manager, upload(people.manager, scored_files()).dataset
    job = training.start_training(user=user, dataset=twin)
    with pytest.raises(ConflictError, match="under way"):
        removing.remove_dataset(user=user, dataset=twin)
    version = finished(job).version
    with pytest.raises(ConflictError, match="trained on it"):
        removing.remove_dataset(user=user, dataset=twin)
    promotion = versions.promote(user=user, version=version)
    with pytest.raises(ConflictError, match="promoted"):
        removing.remove_version(user=user, version=version)
    versions.withdraw(user=user, promotion=promotion)
    removing.remove_version(user=user, version=version)
    removing.remove_dataset(user=user, dataset=twin)
    assert (list(selectors.datasets_of(user)), kept()) == ([uploaded], True)
    removing.remove_dataset(user=user, dataset=uploaded)
    assert not any((kept(), selectors.jobs_of(user), selectors.versions_of(user)))
    assert not default_storage.exists(stored_name(user.organisation_id, version.files["card.json"]))


def test_an_archive_cannot_write_outside_its_folder(people, trial):
    with pytest.raises(InputError, match="outside its own folder"):
        upload(people.manager, scored_files() | {"../x.txt": b""})


def test_cancelled_training_resumes_from_its_last_checkpoint(
    people, uploaded, stand_in, monkeypatch
):
    job = training.start_training(user=people.manager, dataset=uploaded, seed=studios.WAITS)
    reports = watching.Trainer.reports

    def cancel_meanwhile(trainer):
        for report in reports(trainer):
            yield report
            if "progress" in report:
                training.cancel(user=people.manager, job=StudioJob.objects.get(pk=job.pk))

    with monkeypatch.context() as patch:
        patch.setattr(watching.Trainer, "reports", cancel_meanwhile)
        patch.setattr(watching, "QUIET_S", 0.05)
        finished(job)
    assert (job.status, job.checkpoint["done"], len(job.summary["curve"])) == ("cancelled", 250, 1)
    stored = job.checkpoint["name"]
    version = finished(training.resume(user=people.manager, job=job)).version
    assert (version.card["training"]["from"], version.keeper) == ("a quarter", people.manager)
    assert not default_storage.exists(stored)

    assert version.validations.get().learnt == 0
    files = scored_files()
    swapped = upload(
        people.manager, files | {"labels.csv": files["labels.csv"].replace("g0,train", "g0,val")}
    )
    finished(start_validating(user=people.manager, dataset=swapped.dataset, versions=[version]))
    assert "trained on 1 of these 3" in selectors.caution(swapped.dataset.validations.get())


def test_a_killed_trainer_and_a_killed_worker_leave_a_job_that_goes_on(people, uploaded, stand_in):
    job = training.start_training(user=people.manager, dataset=uploaded, seed=studios.IS_KILLED)
    assert "was killed" in finished(job).error
    silent = timezone.now() - dt.timedelta(minutes=5)
    StudioJob.objects.update(status="running", heartbeat=silent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "_send", finished)
        jobs.revive_jobs()
    job.refresh_from_db()
    assert job.version.card["training"]["from"] == "a quarter"


def test_a_worker_without_the_extra_says_what_to_install(people, uploaded, monkeypatch):
    monkeypatch.setattr(watching, "COMMAND", (*studios.COMMAND, "an_absent_library"))
    job = finished(training.start_training(user=people.manager, dataset=uploaded))
    assert "pip install '.[train]'" in job.error


def managing(user, crop="BRSNN"):
    trial = Trial.objects.create(organisation=user.organisation, title="Own", crop=crop)
    Membership.objects.create(trial=trial, user=user, role="manager")
    return trial


def own_model(user, **changes):
    file = zip_of(model_files(**changes))
    # Trying the shipped weights takes a second each time.
    with mock.patch.object(checking, "check_model"):
        return versions.upload_version(user=user, file=file, file_name="mine.zip")


def test_a_promotion_reaches_its_authors_trials_of_its_crop_until_it_is_withdrawn(people, trial):
    own, soy = managing(people.rater), managing(people.manager, "GLXMA")
    shared, theirs = (
        own_model(people.manager, threshold=0.4),
        own_model(people.rater, threshold=0.3),
    )
    first = versions.promote(user=people.manager, version=shared)
    second = versions.promote(user=people.rater, version=theirs)
    expected = {trial: {"damage": shared}, own: {"damage": theirs}, soy: {}}
    assert {each: versions_for(each) for each in expected} == expected
    assert versions_by_trial(Trial.objects.all()) == expected
    assert scorer_for(own).estimator.card.threshold == 0.3
    with pytest.raises(PermissionDenied):
        versions.withdraw(user=people.rater, promotion=first)
    versions.withdraw(user=people.rater, promotion=second)
    assert versions_for(own) == {"damage": shared}


def test_a_detector_of_other_crops_does_not_take_over_the_search_for_all_plants(people, trial):
    sunflower = managing(people.manager, "HELAN")
    promoted = own_model(people.manager, kind="detector", threshold=0.4)
    versions.promote(user=people.manager, version=promoted)
    assert versions_for(trial, "plant") == {"detector": promoted}
    assert versions_for(sunflower, "plant") == versions_for(sunflower) == {}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"card.json": "{}", "best.pt": b"\x80\x04"}, "pickles"),
        (model_files() | {"model.safetensors": b"\x80\x04" * 9}, "not safetensors"),
        (model_files() | {"model.onnx": b"\x80\x04" * 9}, "not ONNX"),
        (model_files(limits=["x"]), "card.json"),
        (model_files(licence="\ud800"), "card.json"),
        (model_files() | {"card.json": "[" * 10**5}, "card.json"),
        (model_files() | {"model.onnx": b"j\x11\n\x08location\x12\x05w.bin"}, "another file"),
        (model_files("detector") | {"model.onnx": model_files()["model.onnx"]}, "not the detector"),
    ],
    ids=range(8),
)
def test_what_is_no_model_is_refused(people, trial, files, message):
    with pytest.raises(InputError, match=message):
        versions.upload_version(user=people.manager, file=zip_of(files), file_name="mine.zip")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize(
    ("bomb", "seconds"),
    [(bombs.greedy_onnx, 60), (bombs.endless_onnx, 3)],
)
def test_a_model_is_tried_within_limits(people, trial, monkeypatch, bomb, seconds):
    monkeypatch.setattr(checking, "MAX_SECONDS", seconds)
    file = zip_of(model_files() | {"model.onnx": bomb()})
    with pytest.raises(InputError, match=f"limit of {seconds} s and 3 GB"):
        versions.upload_version(user=people.manager, file=file, file_name="mine.zip")


def test_one_model_is_tried_at_a_time(people, trial, monkeypatch):
    monkeypatch.setattr(checking, "MAX_WAIT_S", 0)
    with checking._one_at_a_time, pytest.raises(TooOftenError, match="Another model"):
        versions.upload_version(user=people.manager, file=zip_of(model_files()), file_name="a.zip")
