import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from frontend import studio_urls
from imaging.services.photos import add_photo
from models_ml import tasks
from models_ml.models import Dataset, ModelVersion, StudioJob
from models_ml.services.review import accept_all
from models_ml.studio import watching
from tests import studios
from tests.pictures import plain_jpeg
from tests.signatures import lock
from tests.studios import finished, model_files, scored_files, zip_of
from trials.models import Membership, Trial


def as_upload(files):
    return SimpleUploadedFile("Secret set.zip", zip_of(files).read())


def run(started):
    job = finished(StudioJob.objects.get(pk=started["id"]))
    assert job.status == "done", job.error
    return job


@pytest.fixture
def records(api, people, trial, monkeypatch):
    """A dataset of two sponsors' trials, and a model of it. The viewer is one sponsor."""
    monkeypatch.setattr(watching, "COMMAND", studios.COMMAND)
    other = Trial.objects.create(organisation=trial.organisation, title="Rival", crop="BRSNN")
    for user, role in ((people.manager, "manager"), (people.reviewer, "viewer")):
        Membership.objects.create(trial=other, user=user, role=role)
    body = {"file": as_upload(scored_files()), "trials": [trial.pk, other.pk]}
    dataset = run(api("post", "datasets/upload", body, 202, format="multipart")).dataset
    job = run(api("post", f"datasets/{dataset.pk}/train", {"settings": {"views": 2}}, 202))
    promotion = api("post", f"models/{job.version_id}/promotions", status=201)
    pks = {"datasets": dataset.pk, "models": job.version_id, "model-jobs": job.pk}
    return pks | {"validations": dataset.validations.get().pk, "promotions": promotion["id"]}


def addresses(records):
    """Each route of a record, with its methods."""
    routes = [(f"/{url.pattern}", ["get"]) for url in studio_urls.PAGES]
    for route, view, _ in studio_urls.ENDPOINTS:
        methods = [method for method in ("get", "post", "delete") if hasattr(view, method)]
        routes.append((f"/api/v1/{route}", methods))
    for route, methods in routes:
        table, has_id, _ = route.partition("/<int:pk>")
        if pk := has_id and records.get(table.rpartition("/")[2]):
            url = route.replace("<int:pk>", str(pk)).replace("<int:number>", "0")
            yield from ((method, url) for method in methods)


def test_only_those_unblinded_in_all_of_its_trials_see_a_dataset_and_its_model(
    client, api, people, trial, records
):
    doors = list(addresses(records))
    assert len(doors) == 22
    lists = "/models/", "/api/v1/datasets", "/api/v1/models", "/api/v1/model-jobs"
    for user in (people.viewer, people.reviewer, people.rater, people.outsider):
        client.force_login(user)
        for method, url in doors:
            assert getattr(client, method)(url).status_code == 404, (user, url)
        for url in lists:
            assert "Secret set" not in client.get(url).text
        assert client.get(reverse("new-dataset")).status_code == 403
    Membership.objects.create(trial=trial, user=people.reviewer, role="viewer")
    client.force_login(people.reviewer)
    bodies = {"validations": {"versions": [records["models"]]}}
    for method, url in doors:
        if method == "get":
            response = client.get(url)
            assert response.status_code == (403 if url.endswith("/train/") else 200), url
            assert b"data-call" not in response.getvalue()
        else:
            body = bodies.get(url.rpartition("/")[2], {})
            response = getattr(client, method)(url, body, content_type="application/json")
            assert response.status_code == 403, url
    for user, status in ((people.reviewer, 200), (people.rater, 403), (people.outsider, 404)):
        client.force_login(user)
        assert client.get(reverse("api:trial-models", args=[trial.pk])).status_code == status
    folder = zipfile.ZipFile(io.BytesIO(api("get", f"models/{records['models']}/model.zip")))
    again = as_upload({name: folder.read(name) for name in folder.namelist()})
    assert (
        api("post", "models", {"file": again}, 201, format="multipart")["id"] == records["models"]
    )


def test_a_signed_trial_gives_a_dataset_on_which_detectors_are_compared(
    manager, api, people, trial, photo_set, proposed
):
    for unit in trial.units.all():
        proposed(f"{unit.label}.jpg", [10, 20], weeds=1)
    accept_all(user=people.reviewer, photo_set=photo_set)
    lock(trial)
    form = {"name": "<Boxes>", "kind": "detector", "trials": trial.pk, "split_by": "plot"}
    assert "accepted in bulk, which" in manager.post(reverse("new-dataset"), form).text
    manager.post(reverse("new-dataset"), form | {"with_bulk": "on"})
    dataset = finished(StudioJob.objects.get()).dataset
    assert "Measure 1 version" in manager.get(reverse("dataset", args=[dataset.pk])).text
    shipped = ModelVersion.objects.get(kind="detector")
    run(api("post", f"datasets/{dataset.pk}/validations", {"versions": [shipped.pk]}, 202))
    page = manager.get(reverse("model-version", args=[shipped.pk])).text
    assert all(text in page for text in ("Confusion matrix", "3 missed", "&lt;Boxes&gt;"))
    assert "Mean AP50" in manager.get(reverse("dataset", args=[dataset.pk])).text


def test_the_training_form_keeps_what_was_typed_and_passes_on_the_preset(manager, trial):
    manager.post(reverse("upload-dataset"), {"file": as_upload(scored_files())})
    finished(StudioJob.objects.get())
    url = reverse("train", args=[Dataset.objects.get().pk])
    form = {"name": "Mine", "preset": "paper", "minutes": "2,5", "seed": 0, "rate": "0,01"}
    page = manager.post(url, form | {"views": "11"}).text
    assert "views must be from 1 to 10" in page
    assert 'value="0,01"' in page
    manager.post(url, form)
    given = StudioJob.objects.first().parameters
    assert (given["minutes"], given["settings"]["rate"], given["settings"]["views"]) == (
        2.5,
        0.01,
        10,
    )


def test_new_photos_get_the_promoted_model_and_old_ones_keep_theirs(api, people, trial, photo_set):
    def method(seed):
        add_photo(user=people.manager, photo_set=photo_set, name="101.jpg", data=plain_jpeg(seed))
        job = api("post", f"photo-sets/{photo_set.pk}/score", {}, 202)["id"]
        tasks.score_photos(job)
        return lambda: " ".join(api("get", f"jobs/{job}")["summary"]["method"])

    before = method(1)
    file = as_upload(model_files(limits={"any": ["Ours."]}))
    version = api("post", "models", {"file": file}, 201, format="multipart")
    api("post", f"models/{version['id']}/promotions", status=201)
    assert api("get", f"trials/{trial.pk}/models")["damage"] == version["id"]
    named = f"version {version['id']}: SHA-256 {version['sha256']}"
    assert named in method(2)()
    assert named not in before()
    [promotion] = api("get", f"models/{version['id']}/promotions")
    api("delete", f"promotions/{promotion['id']}")
    assert "has scored" in str(api("delete", f"models/{version['id']}", status=409))
