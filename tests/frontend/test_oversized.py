"""Every door that takes an image, an archive or a sheet refuses a bomb, within a cap on memory."""

import re
import sys

import pytest
from django.urls import reverse
from rasterio.crs import CRS

from imaging.cameras.frames import read_frames
from imaging.vegetation.outlines import Outline
from models_ml.models import StudioJob
from tests import bombs, pots
from tests.annotation_files import unzipped, zipped
from tests.bombs import as_file, capped
from tests.imaging.vegetation.test_outlines import shapefile_of
from tests.studios import finished, scored_files
from tests.surveys import run_job, sha256, upload
from tests.workbooks import shell
from trials.errors import InputError
from trials.sheets.arm_filling import filled_shell

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory"),
    pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning"),
]


@pytest.fixture
def refuses(client, people, trial):
    def knock(door, name, data, said="limit", field="file", user=people.manager, **more):
        route, *records = door
        client.force_login(user)
        url = reverse(route, args=[record.pk for record in records])
        with capped(f"{route} {name}"):
            response = client.post(url, {field: as_file(name, data), **more})
        is_json = "json" in response["Content-Type"]
        assert response.status_code == (400 if is_json else 200), (route, name)
        told = response.json()["detail"] if is_json else response.text
        assert re.search(said, told), (route, name, told[:300])

    return knock


def test_the_cap_holds():
    with capped(), pytest.raises(MemoryError):
        bytearray(2 * bombs.CAP_BYTES)


def test_images_are_refused_at_every_door(refuses, people, assessment, photo_set, survey):
    for name, data in bombs.images().items():
        photo = {"name": name, "data": data, "said": "more than the limit"}
        refuses(["api:score"], **photo, field="photo", crop="BRSNW")
        refuses(["api:photos", photo_set], **photo, field="photo")
        rated = {"field": "photo", "plot": "101", "user": people.rater}
        refuses(["api:rating-photos", assessment], **photo, **rated)
        refuses(["api:survey-files", survey], **photo)
        refuses(["api:logo"], **photo)
        refuses(["exports", survey.trial], **photo)


def test_an_image_sent_in_parts_is_refused(manager, survey):
    data = bombs.images()["tile.tif"]
    manager.put(reverse("api:part", args=[survey.pk, sha256(data)]), data)
    asked = {"name": "tile.tif", "parts": [sha256(data)]}
    with capped():
        response = manager.post(reverse("api:uploads", args=[survey.pk]), asked, "application/json")
    assert "120 megapixels" in response.json()["detail"]


def test_a_logo_has_a_limit_of_its_own(refuses):
    refuses(["api:logo"], "logo.tif", bombs.grey_tiff(10_000), "30 megapixels")


def test_images_in_a_folder_are_left_out(tmp_path):
    for name, data in bombs.images().items():
        (tmp_path / name).write_bytes(data)
    with capped():
        frames, left_out = read_frames(tmp_path)
    assert not frames
    assert all("more than the limit" in left_out[name] for name in bombs.images())


def test_an_image_in_a_dataset_fails_its_job(manager, trial):
    files = scored_files() | {"images/0.jpg": bombs.images()["a.png"]}
    manager.post(reverse("api:upload-dataset"), {"file": as_file("a.zip", zipped(files))})
    with capped():
        job = finished(StudioJob.objects.latest("pk"))
    assert "120 megapixels" in job.error


def test_the_labels_of_a_dataset_are_limited(refuses):
    data = bombs.zip_with({"data.yaml": "names: [a]"}, "labels/val/a.txt", 2**29)
    refuses(["api:upload-dataset"], "a.zip", data, "`labels` in a.zip .* 50 MB")


@pytest.mark.parametrize(("data", "said"), bombs.rasters(), ids=range(2))
def test_an_orthomosaic_fails_its_job(people, survey, data, said):
    upload(people.manager, survey, "a.tif", data, "orthomosaic")
    with capped():
        assert said in run_job(people.manager, survey, "import").error


def test_archives_are_refused_at_every_door(refuses, people, photo_set, proposed, survey):
    proposed("101.jpg", [10])
    result = pots.imported(people.manager, survey)
    for data, said in bombs.archives({}, "pots.json"):
        refuses(["api:polygons", result], "a.zip", data, said)
        for route in ("api:annotation-import", "exchange"):
            refuses([route, photo_set], "a.zip", data, said)
    for data, said in bombs.archives({"card.json": "{}"}, "model.onnx"):
        for route in ("api:models", "upload-model"):
            refuses([route], "a.zip", data, said)
    stated, _, *others = bombs.archives({"labels.csv": ""}, "images/a.jpg")
    for data, said in (stated, *others):
        for route in ("api:upload-dataset", "upload-dataset"):
            refuses([route], "a.zip", data, said)


def test_nested_text_is_refused_at_every_door(refuses, people, photo_set, proposed, survey):
    proposed("101.jpg", [10])
    result, annotations = (
        pots.imported(people.manager, survey),
        ["api:annotation-import", photo_set],
    )
    for data in bombs.jsons():
        refuses(["api:polygons", result], "a.json", data, "limit|damaged")
        refuses(["api:frozen-models", survey.trial], "a.json", data, "not a PHYGEN")
        refuses(annotations, "a.json", data, "limit|too deeply")
    for text, said in bombs.xmls():
        refuses(annotations, "a.xml", text.encode(), said)
    for text in bombs.yamls():
        refuses(annotations, "a.zip", zipped({"data.yaml": text, "labels/a.txt": ""}), "data.yaml")


@pytest.mark.parametrize("data", bombs.jsons(10**7), ids=["deep", "wide"])
def test_nested_json_is_refused_as_a_request(manager, data):
    with capped():
        response = manager.post(reverse("api:trials"), data, "application/json")
    assert re.search("limit|too deeply", response.json()["detail"])


def test_a_shapefile_cannot_claim_corners(refuses, people, survey):
    files = shapefile_of([Outline.of("1", pots.square(0, 0, 9))], CRS.from_epsg(32632))
    files["Pots.SHP"] = bombs.shapefile_claiming(2**30)
    door = ["api:polygons", pots.imported(people.manager, survey)]
    refuses(door, "a.zip", zipped(files), "damaged")


def test_sheets_are_refused_at_every_door(refuses, trial):
    every = bombs.sheets()
    for data, said in every:
        refuses(["api:imports", trial], "a.xlsx", data, said)
    for door in (["api:import-trial"], ["import-trial"], ["import-scores", trial]):
        refuses(door, "a.xlsx", every[0][0], "past the limit")


def test_a_part_that_an_import_did_not_read_cannot_blow_up_the_filled_shell():
    data = bombs.zip_with(unzipped(shell()), "xl/media/a.png", 2**31, stated=100)
    with capped(), pytest.raises(InputError, match="damaged"):
        filled_shell(data, {})


def test_a_stated_length_is_refused_before_the_body_is_read(manager, photo_set):
    url = reverse("api:photos", args=[photo_set.pk])
    assert manager.generic("POST", url, CONTENT_LENGTH=str(2**40)).status_code == 413
