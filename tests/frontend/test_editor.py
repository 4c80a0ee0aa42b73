import io

from PIL import Image

from imaging.cameras.photos import decode_photo
from imaging.services.photos import add_photo
from models_ml.frames import Frame
from models_ml.services.review import Reframing, save_plants
from tests.doors import check_door, check_locked
from tests.frontend.editor_doors import DOORS
from tests.pictures import on_its_side, plain_jpeg
from trials.services.people import set_roles

CORNERS = [[0, 0], [100, 0], [100, 80], [0, 80]]


def test_each_role_gets_only_its_doors(client, people, trial, proposed):
    photo = proposed("101 Secretox.jpg", [10])
    proposed("102.jpg", [10])
    framed = Reframing(Frame.of(CORNERS))
    save_plants(user=people.reviewer, capture=photo, version=1, plants=[], reframing=framed)
    records = {"trial": trial, "photo": photo}
    for door in DOORS:
        check_door(client, people, records, door)
    check_locked(client, people, records, DOORS)


def test_a_frame_stays_unless_it_is_given(api, people, trial, proposed):
    set_roles(user=people.manager, trial=trial, username="manager", roles=["manager", "reviewer"])
    path = f"photos/{proposed('101.jpg', [10]).pk}/plants"
    frame = {"corners": CORNERS, "sides_m": [0.5, 0.25]}
    api("put", path, {"version": 1, "plants": api("get", path)["plants"], "frame": frame})
    assert api("put", path, {"version": 2, "plants": []})["frame"] == frame | {"area_m2": 0.125}
    assert api("put", path, {"version": 3, "plants": [], "frame": None})["frame"] is None
    assert api("get", f"{path}?version=3")["frame"]["corners"] == CORNERS
    crooked = {"version": 4, "plants": [], "frame": {"corners": [[0, 0], [1], [2, 9]]}}
    assert "frame.corners[1]" in api("put", path, crooked, 400)["detail"]


def test_the_full_size_is_upright_and_has_no_tags(api, people, photo_set):
    data = on_its_side(decode_photo(plain_jpeg(), "photo"), "JPEG")
    photo, _ = add_photo(user=people.manager, photo_set=photo_set, name="101.jpg", data=data)
    picture = Image.open(io.BytesIO(api("get", f"photos/{photo.pk}/full-size")))
    assert (picture.size, dict(picture.getexif())) == ((120, 90), {})
