"""Faults of similar tools, followed from a photo's file to its plants."""

import cv2
import numpy as np
import pytest
from PIL import Image

from imaging.cameras.photos import decode_photo, photos_in, read_photo
from imaging.services.photos import add_photo
from models_ml.overlay import CROP, overlay
from models_ml.plants import Plant
from models_ml.scoring import ScoredPhoto
from tests.annotation_files import SIZE, SPOT, read, spot_in, spotted, unzipped
from tests.pictures import saved_as

PIXELS = spotted()[1]
GREY = PIXELS[..., 0].copy()


def by_opencv(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def test_every_kind_of_photo_opens_with_its_colours_whatever_its_name(people, photo_set, tmp_path):
    deep = PIXELS[..., ::-1].astype(np.uint16) * 257
    hidden = np.dstack([PIXELS, np.full_like(GREY, 255)])
    hidden[-8:] = 255, 0, 0, 0
    files = {
        "区画.HEIC": spotted(format="HEIF")[0],
        "участок 16.TIF": by_opencv(".tiff", deep),
        "deep.Png": by_opencv(".png", deep),
        "πρασιά.PNG": saved_as(hidden, "PNG"),
        "grey.JPG": saved_as(GREY, "JPEG"),
        "grey 16.TIFF": by_opencv(".tiff", deep[..., 2].copy()),
        "grey 16.png": by_opencv(".png", deep[..., 2].copy()),
        "grey alpha.png": saved_as(Image.fromarray(GREY).convert("LA"), "PNG"),
    }
    (folder := tmp_path / "photos").mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
        capture, _ = add_photo(user=people.manager, photo_set=photo_set, name=name, data=data)
        assert (capture.name, capture.width, capture.height) == (name, *SIZE)
    assert len(photos_in(folder)) == len(files)
    for path in photos_in(folder):
        pixels = read_photo(path)
        assert (pixels.dtype, spot_in(pixels)) == (np.uint8, SPOT), path
        colour = [250] * 3 if path.name.startswith("grey") else [250, 20, 20]
        assert pixels[20, 32].tolist() == pytest.approx(colour, abs=5), path


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_overlay_of_a_rotated_photo_draws_the_box_around_its_plant(orientation):
    pixels = decode_photo(spotted(orientation, "PNG")[0], "a.png")
    x0, y0, x1, y1 = SPOT
    photo = ScoredPhoto(*SIZE, "BRSNN", (Plant(SPOT, "BRSNN"),))
    picture = overlay(pixels, photo)
    assert (picture[y1, x0:x1] == CROP).all()
    assert (picture[y1 - 4 : y1, [x0, x1]] == CROP).all()
    assert (picture[y1 - 4 : y1, x0 + 1 : x1] == PIXELS[y0, x0]).all()


def test_a_thousand_plants_are_stored_edited_exported_and_counted(
    client, people, trial, photo_set, proposed
):
    photo = proposed("101.jpg", [])
    corners = [(3 * x, 3 * y) for x in range(40) for y in range(25)]
    plants = [{"box": [x, y, x + 2, y + 2], "species": "BRSNN"} for x, y in corners]
    client.force_login(people.reviewer)
    address = f"/api/v1/photos/{photo.pk}"
    client.put(f"{address}/plants", {"version": 1, "plants": plants}, "application/json")
    client.post(f"{address}/accept", {"version": 2}, "application/json")
    assert 1000 in trial.scores.values_list("value", flat=True)
    export = client.get(f"/api/v1/photo-sets/{photo_set.pk}/annotations.zip?to=yolo")
    assert len(read(unzipped(export.getvalue())).images[0].shapes) == 1000
