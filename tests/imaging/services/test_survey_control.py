import json
import math
from dataclasses import replace

import pytest

from imaging.models import TargetMark
from imaging.photogrammetry.control_files import read_control
from imaging.selectors.surveys import control_in, inputs_of
from imaging.services.control import (
    Click,
    record_marks,
    remove_target,
    set_check,
    set_distance,
    set_target,
)
from imaging.services.survey_files import remove_file
from tests.pictures import plain_jpeg
from tests.surveys import upload
from trials.errors import ConflictError, InputError

ODM = "EPSG:32632\n500000.25 5000000.5 1 10 20 IMG_1.JPG A\n500001 5000002 2 30 40 img_2.jpg B\n"


@pytest.fixture
def here(people, survey):
    return {"user": people.manager, "survey": survey}


@pytest.fixture
def load(people, survey):
    return lambda text, name="gcp.txt": upload(people.manager, survey, name, text, "control")


@pytest.fixture
def photo(people, survey):
    return upload(people.manager, survey, "img_1.jpg", plain_jpeg())


def control_of(survey):
    survey.refresh_from_db()
    return control_in(json.loads(json.dumps(inputs_of(survey, "photos"), allow_nan=False)))


def test_real_control_files_reach_the_job_as_the_command_reads_them(people, survey, load, shared):
    folder = shared / "photogrammetry/gcp-files"
    for path in sorted(set(folder.iterdir()) - {folder / "SOURCE.md"}):
        file = load(path.read_bytes(), path.name)
        stored, read = control_of(survey), read_control(path.read_bytes(), path.name)
        assert set(map(repr, stored.points)) == set(map(repr, read.points)), path.name
        assert (set(stored.marks), stored.crs) == (set(read.marks), read.crs)
        remove_file(user=people.manager, file=file)
        assert control_of(survey) == type(read)()


def test_a_corrected_file_keeps_the_choice_of_checks_and_the_clicked_marks(here, load, photo):
    survey = here["survey"]
    load(ODM)
    set_check(user=here["user"], target=survey.targets.get(label="B"), is_check=True)
    old = TargetMark.objects.get(image="IMG_1.JPG").pk
    record_marks(**here, clicks=[Click("a", "img_1", 11, 21, supersedes=old)])
    load(ODM.replace("500001", "500003"))
    control = control_of(survey)
    assert [(p.label, p.xyz[0], p.check) for p in control.points] == [
        ("A", 500000.25, False),
        ("B", 500003, True),
    ]
    assert [(mark.x, mark.line) for mark in control.marks] == [(11, None), (30, 3)]
    assert survey.files.filter(role="control", removed=False).count() == 1


def test_a_later_file_wins_and_removing_it_brings_the_earlier_back(here, load):
    load(ODM, "first.txt")
    first = control_of(here["survey"])
    later = load(ODM.replace("500001", "500003").replace("30 40", "33 44"), "later.txt")
    control = control_of(here["survey"])
    assert (control.points[1].xyz[0], [mark.x for mark in control.marks]) == (500003, [10, 33])
    remove_file(user=here["user"], file=later)
    assert control_of(here["survey"]) == first


def test_a_corrected_file_can_make_its_check_point_a_control_point(here, load):
    load("label,x,y,z,role\nA,0,0,0,check\n")
    load("label,x,y,z,role\nA,0,0,0,control\n")
    assert not control_of(here["survey"]).points[0].check


def test_removing_a_file_or_a_photo_takes_away_only_what_it_gave(here, load, photo):
    file = load(ODM)
    record_marks(**here, clicks=[Click("B", photo.name, 5, 6)])
    remove_file(user=here["user"], file=file)
    control = control_of(here["survey"])
    assert (control.points, control.crs, [m.label for m in control.marks]) == ((), None, ["B"])
    remove_file(user=here["user"], file=photo)
    assert control_of(here["survey"]).marks == ()


def test_local_and_map_coordinates_are_never_mixed(here, load):
    typed = set_target(**here, label="post", x=0.5, y=1)
    with pytest.raises(InputError, match="does not go with the survey's other points"):
        load(ODM)
    assert not here["survey"].files.exists()
    assert math.isnan(control_of(here["survey"]).points[0].xyz[2])
    remove_target(user=here["user"], target=typed)
    load(ODM)
    load("label,longitude,latitude,z\nC,9,45.1534,1", "more.csv")
    control = control_of(here["survey"])
    assert control.crs == "EPSG:32632"
    assert control.points[2].xyz[:2] == pytest.approx((500_000, 5_000_000), abs=20)


def test_a_mark_arrives_once_and_a_second_editor_gets_a_conflict(here, photo):
    set_target(**here, label="A")
    mine = Click("A", photo.name, 1, 2)
    record_marks(**here, clicks=[mine, mine])
    with pytest.raises(ConflictError, match=r"changed the mark of A in img_1\.jpg"):
        record_marks(**here, clicks=[Click("A", photo.name, 3, 4)])
    assert [(mark.x, mark.y) for mark in control_of(here["survey"]).marks] == [(1, 2)]
    with pytest.raises(InputError, match=r"outside img_1\.jpg"):
        record_marks(**here, clicks=[Click("A", photo.name, 120, 4, supersedes=mine.id)])
    away = Click("A", photo.name, supersedes=mine.id)
    record_marks(**here, clicks=[away, away])
    assert control_of(here["survey"]).marks == ()


def test_typed_control_is_corrected_by_typing_it_again(here):
    set_target(**here, label="Post 1", x=1, y=2, z=0)
    set_target(**here, label="post 1", x=0, y=0, z=0, accuracy_xy_m=0.002)
    set_distance(**here, start="post 1", end="7", metres=1)
    set_distance(**here, start="7", end="POST 1", metres=1.5)
    (point,), (distance,) = (control := control_of(here["survey"])).points, control.distances
    assert point == replace(point, label="Post 1", xyz=(0, 0, 0), accuracy_m=(0.002, 0.002))
    assert (distance.start, distance.end, distance.metres) == ("7", "Post 1", 1.5)


def test_control_that_makes_no_sense_is_refused(here):
    unplaced = set_target(**here, label="A")
    set_target(**here, label="B", x=1, y=1)
    for wrong, message in [
        (lambda: set_target(**here, label="C", x=1), "both x and y"),
        (lambda: set_target(**here, label="b"), "already listed"),
        (lambda: set_target(**here, label="C", x=1, y=1, accuracy_z_m=0), "more than 0"),
        (lambda: set_distance(**here, start="A", end="a", metres=1), "two different"),
        (lambda: set_distance(**here, start="A", end="B", metres=-1), "more than 0"),
        (lambda: set_check(user=here["user"], target=unplaced, is_check=True), "no coordinates"),
        (lambda: record_marks(**here, clicks=[Click("A", "none.jpg", 1, 1)]), "no photo called"),
    ]:
        with pytest.raises(InputError, match=message):
            wrong()
