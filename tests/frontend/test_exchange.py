import io
import json
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from imaging.services.photos import add_photo
from models_ml.exchange.records import WRITTEN
from models_ml.models import AnnotationSet, Box
from models_ml.plants import Annotated, Origin
from models_ml.selectors.photos import annotations_of, plants_at
from models_ml.services.review import accept_all, save_plants
from tests.annotation_files import (
    SIZE,
    SPOT,
    box,
    cvat,
    label_studio,
    read,
    result,
    spot_in,
    spotted,
    unzipped,
)
from tests.doors import check_door, check_locked
from tests.frontend.exchange_doors import DOORS

PLAIN = (120, 90)


@pytest.fixture
def export(manager, photo_set):
    def get(to, status=200, **options):
        address = f"/api/v1/photo-sets/{photo_set.pk}/annotations.zip"
        response = manager.get(address, {"to": to, **options})
        assert (response.status_code, response.streaming) == (status, status == 200)
        return response.getvalue()

    return get


@pytest.fixture
def send(manager, photo_set):
    def post(content, name="a.xml", status=200, labels=None, **options):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        body = {"file": file, **options} | ({"labels": json.dumps(labels)} if labels else {})
        response = manager.post(f"/api/v1/photo-sets/{photo_set.pk}/annotations", body)
        assert response.status_code == status, response.text
        return response.json()

    return post


def plants(capture):
    return [(p.box, p.species, p.damage) for p in plants_at(annotations_of(capture))]


def outcomes(answer):
    return [image["outcome"] for image in answer["images"]]


def test_only_the_right_roles_get_in(client, people, trial, photo_set, proposed):
    records = {"trial": trial, "day": photo_set, "photo": proposed("101 Secretox.jpg", [10])}
    for door in DOORS:
        check_door(client, people, records, door)
    check_locked(client, people, records, DOORS)


def test_an_export_that_comes_back_changes_nothing_and_fills_an_empty_photo(proposed, export, send):
    photo = proposed("101.jpg", [0, 12.3, None], weeds=1)
    odd = Annotated((50.123456, 40.98765, 70.5551, 60.0049), "BRSNN", 0.7, 33.333333)
    lost = Annotated((80, 60, 90, 70), "BRSNN", damage=100, origin=Origin.TRACKING, lost=True)
    Box.objects.bulk_create(Box.of(photo.annotations, plant) for plant in (odd, lost))
    other = proposed("102.jpg", [])
    for format in WRITTEN:
        data = export(format)
        assert sorted(outcomes(send(data, "a.zip"))) == ["empty", "unchanged"]
        assert annotations_of(photo).version == 1
        shapes = max((image.shapes for image in read(unzipped(data)).images), key=len)
        assert [shape.damage for shape in shapes] == [0, 12.3, None, None, 33.333333]
    xml = unzipped(export("cvat"))["annotations.xml"].decode().replace(str(other.pk), "x")
    send(xml.replace(str(photo.pk), str(other.pk)))
    assert plants(other)[:4] == plants(photo)[:4]


def test_a_preview_stores_nothing_and_says_what_the_import_then_does(proposed, send):
    photo = proposed("day/101 Fläche.HEIC", [10, 20])
    shapes = box(label="Winter oilseed rape", damage="7,5") + box((60, 9, 70, 19), "mallow", 5)
    xml = cvat({"101 fläche.jpg": shapes, "other.jpg": box(label="cat")}, PLAIN)
    asked = send(xml, preview=True)
    assert [(x["name"], x["species"]) for x in asked["labels"]] == [
        ("Winter oilseed rape", "BRSNN"),
        ("mallow", None),
    ]
    assert (asked["ready"], outcomes(asked)) == (False, ["matched", "unmatched"])
    assert send(xml, status=400)["detail"] == "Say which species “mallow” is."
    seen = send(xml, labels={"mallow": "weed"}, preview=True)
    assert (seen["images"][0]["added"], seen["images"][0]["removed"]) == (2, 2)
    assert seen["notes"] == ["Damage left out, as it is not scored for weeds (1)."]
    assert annotations_of(photo).version == 1
    assert send(xml, labels={"mallow": "weed"}) == seen | {"stored": True}
    assert plants(photo) == [(SPOT, "BRSNN", 7.5), ((60, 9, 70, 19), "weed", None)]
    assert outcomes(send(xml, labels={"mallow": "weed"}))[0] == "unchanged"


def test_one_bad_image_stores_nothing(proposed, send, monkeypatch):
    photos = [proposed(name, [10]) for name in ("101/a.jpg", "102/a.jpg", "b.jpg")]
    good = {"101/a.jpg": box()}
    monkeypatch.setattr("models_ml.services.revising.MAX_PLANTS", 1)
    for xml, message in [
        (cvat(good | {"a.jpg": box()}, PLAIN), "could be any of 2 photos"),
        (cvat(good | {"x/b.jpg": box(), "y/b.jpg": box()}, PLAIN), "names the same photo"),
        (cvat(good | {"b.jpg": box(damage=150)}, PLAIN), "not “150”"),
        (cvat(good | {"b.jpg": box() + box(damage=1)}, PLAIN), "b.jpg: A photo has at most"),
        (cvat(good, (90, 120)), "annotated at 90 × 120"),
        (cvat({"c.jpg": box()}), "No image matches"),
    ]:
        assert message in send(xml, status=400)["detail"]
    assert "can be crop" in send(cvat(good, PLAIN), status=400, labels={"BRSNN": "?"})["detail"]
    assert [annotations_of(photo).version for photo in photos] == [1, 1, 1]


def test_an_image_without_boxes_empties_a_photo_only_if_asked(proposed, send):
    photo = proposed("101.jpg", [10])
    assert outcomes(send(cvat({"101.jpg": ""}, PLAIN))) == ["empty"]
    assert outcomes(send(cvat({"101.jpg": ""}, PLAIN), empty_images=True)) == ["changed"]
    assert plants(photo) == []


def test_an_older_file_leaves_a_reviewers_edit_and_needs_accepting(
    people, photo_set, proposed, export, send
):
    photo = proposed("101.jpg", [10, 20])
    older = unzipped(export("cvat"))["annotations.xml"].replace(b">20.0<", b">25<")
    first, second = plants_at(photo.annotations)
    edited = [replace(first, damage=50), second]
    save_plants(user=people.reviewer, capture=photo, version=1, plants=edited)
    accept_all(user=people.reviewer, photo_set=photo_set)
    assert send(older)["images"][0]["withheld"] == 1
    assert [damage for *_, damage in plants(photo)] == [50, 25]
    assert not annotations_of(photo).accepted
    [image] = read(unzipped(export("coco", accepted=True))).images
    assert [shape.damage for shape in image.shapes] == [50, 20]


def test_a_rotated_photo_has_its_boxes_in_place_in_every_import_and_export(
    people, photo_set, export, send
):
    data, stored = spotted(6)
    photo, _ = add_photo(user=people.manager, photo_set=photo_set, name="101.jpg", data=data)
    assert b"no annotated photos" in export("yolo", 400)
    as_stored = send(cvat({"101.jpg": box(spot_in(stored))}, SIZE[::-1]))
    assert "were turned (1)" in as_stored["notes"][0]
    shares = {"x": 40 / 3, "y": 10, "width": 80 / 3, "height": 30, "rectanglelabels": ["crop"]}
    task = label_studio(
        result("rectanglelabels", **shares), image="/data/upload/1/0a1b2c3d-101.jpg"
    )
    assert outcomes(send(task, "a.json")) == ["unchanged"]
    assert plants(photo) == [(SPOT, "BRSNN", None)]
    for format in WRITTEN:
        files = unzipped(export(format, photos=True))
        [picture] = (Image.open(io.BytesIO(v)) for k, v in files.items() if k.endswith(".jpg"))
        assert read(files).images[0].shapes[0].box_px(picture.size) == spot_in(picture) == SPOT


def test_the_blind_learn_nothing_from_names_order_tags_or_matches(
    people, manager, photo_set, export, send
):
    for n in range(10):
        data, name = spotted(caption=f"Secretox {n}")[0], f"101/Secretox {n}.jpg"
        add_photo(user=people.manager, photo_set=photo_set, name=name, data=data)
    assert "101/Secretox 0.jpg" in str(read(unzipped(export("coco", original_names=True))))
    manager.force_login(people.reviewer)
    files = unzipped(data := export("cvat", photos=True))
    assert b"Secretox" not in data
    names = [f"plot-101-{pk}.jpg" for pk in sorted(c.pk for c in photo_set.captures.all())]
    assert [image.name for image in read(files).images] == names
    assert [name for name in files if name.endswith(".jpg")] == [f"images/{n}" for n in names]
    guessed = send(cvat({"101/Secretox 0.jpg": box(), names[0]: box()}), preview=True)
    assert outcomes(guessed) == ["unmatched", "changed"]
    assert not AnnotationSet.objects.exists()


def test_an_exports_queries_do_not_grow_and_its_page_tells_errors(
    manager, photo_set, proposed, export
):
    counts = []
    for names in (["101.jpg"], ["102.jpg", "103.jpg"]):
        for name in names:
            proposed(name, [1, 2])
        with CaptureQueriesContext(connection) as queries:
            export("yolo", photos=True)
        counts.append(len(queries))
    assert counts[0] == counts[1]
    address = f"/photo-sets/{photo_set.pk}/annotations/?to=coco&accepted=true"
    assert "This day has no accepted photos." in manager.get(address, follow=True).text
