import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging.cameras.photos import decode_photo, encode_jpeg
from imaging.services.photos import add_photo
from models_ml.frames import Frame
from models_ml.selectors.notes import report_notes
from models_ml.selectors.photos import annotations_of, frame_of, photos_of, plants_at
from models_ml.services import review
from tests.pictures import plain_jpeg
from trials.errors import ConflictError, InputError
from trials.models import Score
from trials.selectors.report import report_of


def strip(width, area_m2=None):
    """The proposed plants have their centres at 4, 14, 24 and so on."""
    return Frame.of([(0, 0), (width, 0), (width, 50), (0, 50)], area_m2)


def reframe(people, capture, frame):
    annotations = annotations_of(capture)
    return review.save_plants(
        user=people.reviewer,
        capture=capture,
        version=annotations.version,
        plants=plants_at(annotations),
        reframing=review.Reframing(frame),
    )


@given(st.integers(1, 19), st.integers(1, 19))
def test_adjoining_frames_count_each_plant_once(x, y):
    halves = Frame.of([(0, 0), (20, 0), (20, 20)]), Frame.of([(0, 0), (20, 20), (0, 20)])
    assert sum(half.holds((x - 3, y - 3, x + 3, y + 3)) for half in halves) == 1


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (Frame.of([(0, 0), (9, 9)]), "3 to 100 corners"),
        (Frame.of([(0, 0), (50, 40), (50, 0), (0, 20)]), "cross"),
        (Frame.of([(0, 0), (5, 5), (9, 9)]), "enclose nothing"),
        (strip(500), "leaves the photo"),
        (strip(50, 0), "not 0"),
        (Frame.of(strip(50).corners, sides_m=(-1, -1)), "longer than 0"),
    ],
)
def test_an_impossible_frame_is_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        frame.check(120, 90)


def test_density_is_over_the_photos_with_a_sized_frame(people, trial, photo_set, proposed, values):
    reframe(people, proposed("101a.jpg", [10, 20, 90]), strip(15, 0.25))
    reframe(people, proposed("101b.jpg", [30, 90]), strip(13, 0.5))
    proposed("101c.jpg", [40, 40, 70])
    reframe(people, proposed("102.jpg", [10, 90]), strip(5))
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    assert values() == {
        "Insect damage": {"101": 35, "102": 10},
        "Stand count": {"101": 2, "102": 1},
        "Plant density": {"101": 4},
    }
    report = report_of(people.viewer, trial, report_notes)
    notes = {each.variable: " ".join(each.method_notes) for each in report.assessments}
    for fact in ("centre of its box", "0.25 to 0.5 m²", "want of a sized frame: 101, 102."):
        assert fact in notes["Plant density"]
    assert "not comparable" in notes["Stand count"]


def test_a_score_keeps_its_frame_and_follows_its_removal(
    people, trial, photo_set, proposed, values
):
    capture = proposed("101.jpg", [10, 20])
    reframe(people, capture, strip(10, 0.1))
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    reframe(people, capture, None)
    assert review.accept_all(user=people.reviewer, photo_set=photo_set) == 0
    assert values()["Plant density"] == {"101": 10}
    assert review.accept_all(user=people.reviewer, photo_set=photo_set, reason="No quadrat") == 1
    assert (values()["Plant density"], values()["Stand count"]) == ({}, {"101": 2})
    old = Score.objects.get(assessment__variable__name="Plant density", value=10)
    assert "frame of known size" in old.successor.missing_reason
    assert frame_of(capture, old.evidence[0]["version"]) == strip(10, 0.1)
    assert trial.audit.filter(table_name="models_ml_countingframe", actor="reviewer").count() == 2


def test_a_frame_is_copied_to_photos_of_its_shape(people, photo_set, proposed):
    def upload(name, pixels):
        data = encode_jpeg(pixels.copy())
        return add_photo(user=people.manager, photo_set=photo_set, name=name, data=data)[0]

    source, plain, own = (proposed(f"10{n}.jpg", [10]) for n in (1, 2, 3))
    pixels = decode_photo(plain_jpeg(7), "photo")
    smaller, turned = upload("201.jpg", pixels[::2, ::2]), upload("202.jpg", pixels.swapaxes(0, 1))
    reframe(people, source, strip(120, 1))
    reframe(people, own, strip(30))
    assert review.copy_frame(user=people.reviewer, capture=source) == review.Copied(2, 1, 1)
    assert (frame_of(plain, 1), frame_of(plain, 2)) == (None, strip(120, 1))
    assert (frame_of(smaller).corners[2], frame_of(turned)) == ((60, 25), None)
    assert photos_of(photo_set).get(pk=smaller.pk).state == "unscored"
    assert review.copy_frame(user=people.reviewer, capture=source, overwrite=True).copied == 1
    assert [annotations_of(photo).version for photo in (plain, own)] == [2, 3]
    stale = review.Reframing(strip(9), seen=0)
    with pytest.raises(ConflictError):
        review.save_plants(
            user=people.reviewer, capture=smaller, version=0, plants=[], reframing=stale
        )
