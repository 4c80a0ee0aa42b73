import datetime as dt
import os
import tracemalloc

import boto3
import numpy as np
import pytest
from django.core.files.storage import default_storage
from moto import mock_aws

from imaging.cameras.photos import decode_photo
from imaging.photogrammetry.products import tiles
from imaging.selectors.surveys import files_of, layers_of
from imaging.services import parts, survey_files
from imaging.services.surveys import remove_survey
from tests.pictures import on_its_side, plain_jpeg
from tests.surveys import geotiff, run_job, sha256, upload
from trials import scratch
from trials.errors import ConflictError, InputError


@pytest.fixture
def send(people, survey):
    """Uploads as a browser does, stopping after `most` parts. Gives the file and the parts sent."""

    def in_parts(name, data, role="photo", step=1000, most=None):
        cut = [data[at : at + step] for at in range(0, len(data), step)]
        here = {"user": people.manager, "survey": survey}
        asked = here | {"role": role, "name": name, "parts": [sha256(part) for part in cut]}
        try:
            return parts.add_file_from_parts(**asked)[0], 0
        except parts.PartsMissingError as error:
            missing = error.missing
        for part in missing[:most]:
            parts.store_part(**here, sha256=part, data=cut[asked["parts"].index(part)])
        return (None if most else parts.add_file_from_parts(**asked)[0]), len(missing[:most])

    return in_parts


def waiting_parts():
    return default_storage.listdir(parts.FOLDER)[1]


def test_an_upload_resumes_in_the_middle_and_is_never_sent_twice(send):
    data = geotiff(size=(50, 60))
    send("ortho.tif", data, "orthomosaic", most=4)
    file, sent = send("ortho.tif", data, "orthomosaic")
    assert sent == len(data) // 1000 + 1 - 4
    assert (file.asset.file.read(), file.asset.sha256) == (data, sha256(data))
    assert waiting_parts() == []
    assert send("ortho.tif", data, "orthomosaic") == (file, 0)


def test_a_part_damaged_on_its_way_or_in_storage_is_asked_for_again(people, survey, send):
    with pytest.raises(InputError, match="Send it again"):
        parts.store_part(user=people.manager, survey=survey, sha256=sha256(b"a"), data=b"b")
    data = plain_jpeg()
    send("1.jpg", data, most=99)
    with default_storage.open(f"{parts.FOLDER}/{waiting_parts()[0]}", "wb") as file:
        file.write(b"cut short")
    file, sent = send("1.jpg", data)
    assert (sent, file.asset.sha256) == (1, sha256(data))


def test_parts_are_dropped_after_a_week(send):
    send("1.jpg", plain_jpeg(), most=2)
    old, recent = waiting_parts()
    then = (dt.datetime.now() - dt.timedelta(days=8)).timestamp()
    os.utime(default_storage.path(f"{parts.FOLDER}/{old}"), (then, then))
    parts.drop_abandoned_parts()
    assert waiting_parts() == [recent]


def test_a_large_file_is_never_whole_in_memory(people, survey):
    here, pieces = {"user": people.manager, "survey": survey}, [b"II*\0", bytes(2**22)]
    for piece in pieces:
        parts.store_part(**here, sha256=sha256(piece), data=piece)
    hashes = [sha256(pieces[0])] + [sha256(pieces[1])] * 12
    upload(people.manager, survey, "warm-up.tif", pieces[0], "dsm")
    tracemalloc.start()
    file, _ = parts.add_file_from_parts(**here, role="dsm", name="dsm.tif", parts=hashes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < file.asset.size / 8


def test_a_photo_is_known_by_its_content_and_a_name_is_used_once(people, survey, send):
    first = upload(people.manager, survey, "DCIM/100/IMG_1.JPG", plain_jpeg())
    assert first.name == "IMG_1.JPG"
    assert send("copy.jpg", plain_jpeg())[0] == first
    assert send("copy.jpg", plain_jpeg()) == (first, 0)
    with pytest.raises(ConflictError, match=r"different photo called img_1\.jpg"):
        upload(people.manager, survey, "img_1.jpg", plain_jpeg(1))
    survey_files.remove_file(user=people.manager, file=first)
    second = upload(people.manager, survey, "img_1.jpg", plain_jpeg(1))
    assert list(files_of(survey)) == [second]
    with pytest.raises(InputError, match="stays on record"):
        remove_survey(user=people.manager, survey=survey)


def test_a_photo_is_shown_as_stored_and_a_raw_file_is_kept_unseen(people, survey):
    upright = np.zeros((60, 90, 3), np.uint8)
    photo = upload(people.manager, survey, "写真.jpg", on_its_side(upright, "JPEG"))
    thumbnail = decode_photo(default_storage.open(photo.thumbnail_path).read(), "thumbnail")
    assert (photo.width, photo.height) == thumbnail.shape[1::-1] == (60, 90)
    assert upload(people.manager, survey, "1.RAW", bytes(3000)).width is None


@pytest.mark.parametrize(
    ("name", "data", "role", "message"),
    [
        ("1.jpg", plain_jpeg()[:2000], "photo", r"1\.jpg is truncated"),
        ("notes.txt", b"text", "photo", "not a photo"),
        ("photos/..", plain_jpeg(), "photo", "needs a name"),
        ("é" * 101 + ".jpg", plain_jpeg(), "photo", "longer than 200 bytes"),
        ("ortho.tif", plain_jpeg(), "orthomosaic", "not a GeoTIFF"),
        ("gcp.csv", b"label,x,y,z\nA,1,two,3", "control", r"gcp\.csv: .*two"),
        ("gcp.csv", b"label,x,y,z\n" + b"A" * 201 + b",1,2,3", "control", "characters"),
        ("gcp.csv", b"label,x,y,z\nA\0B,1,2,3\nC,2,3,4", "control", r"gcp\.csv"),
        ("gcp.csv", bytes(3 * 2**20), "control", "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_wrong_file_is_named_and_stores_nothing(people, survey, name, data, role, message):
    with pytest.raises(InputError, match=message):
        upload(people.manager, survey, name, data, role)
    assert not survey.trial.assets.exists()


def test_a_survey_is_imported_and_viewed_in_s3(people, survey, send, settings, monkeypatch):
    monkeypatch.setattr(scratch, "COPIES_BYTES", 1)
    with mock_aws():
        boto3.client("s3", "us-east-1").create_bucket(Bucket="trials")
        bucket = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": "trials"}}
        settings.STORAGES = settings.STORAGES | {"default": bucket}
        send("ortho.tif", geotiff(), "orthomosaic", step=200_000, most=1)
        assert send("ortho.tif", geotiff(), "orthomosaic", step=200_000)[1] == 1
        upload(people.manager, survey, "dsm.tif", geotiff(heights=True), "dsm")
        layers = layers_of(run_job(people.manager, survey, "import").reconstruction)
        for product in layers.values():
            picture = tiles.tile(scratch.local_path(product.asset), 0, 0, 0)
            assert decode_photo(picture, "tile").std() > 10
    copies = [path.name for path in (settings.SCRATCH / "copies").iterdir()]
    assert copies == [layers["heights"].asset.sha256]


def test_a_killed_process_s_scratch_folder_is_cleared_but_not_one_in_use(people, monkeypatch):
    monkeypatch.setattr(scratch, "UNCLAIMED_S", -1)
    with scratch.scratch_folder() as used:
        (left := used.with_name("left")).mkdir()
        with scratch.scratch_folder():
            assert (used.exists(), left.exists()) == (True, False)
    assert not used.exists()
