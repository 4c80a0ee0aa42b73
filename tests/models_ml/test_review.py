import datetime as dt
from dataclasses import replace

import pytest
from django.core.files.storage import default_storage

from imaging.cameras.photos import encode_jpeg
from imaging.services.photos import add_photo, update_photo_set
from models_ml.cards import SHIPPED, weights_hash
from models_ml.plants import Plant
from models_ml.selectors.notes import report_notes
from models_ml.selectors.photos import annotations_of, photos_of
from models_ml.services import review
from models_ml.services.proposals import start_scoring
from models_ml.tasks import score_photos
from tests.pictures import counted, plain_jpeg, rendered
from trials.errors import ConflictError, InputError
from trials.models import Score
from trials.selectors.report import method_notes, report_of
from trials.services.planning import update_trial


def plants_of(capture, version=None):
    annotations = annotations_of(capture)
    return [box.plant for box in annotations.boxes_at(version or annotations.version)]


def test_damage_is_the_mean_over_plants_and_the_count_is_per_photo(people, proposed, values):
    first, second = proposed("101a.jpg", [0, 10, 20], weeds=2), proposed("101b.jpg", [90])
    review.accept_photo(user=people.reviewer, capture=first, version=1)
    assert values() == {}
    review.accept_photo(user=people.reviewer, capture=second, version=1)
    assert values() == {"Insect damage": {"101": 30}, "Stand count": {"101": 2}}


def test_an_empty_plot_has_a_count_of_zero_and_no_damage(people, photo_set, proposed, values):
    proposed("101.jpg", [])
    proposed("102.jpg", [40, None])
    proposed("unmatched.jpg", [5])
    assert review.accept_all(user=people.reviewer, photo_set=photo_set) == 2
    assert values() == {"Insect damage": {"102": 40}, "Stand count": {"101": 0, "102": 2}}


def test_accepting_twice_yields_no_score_twice(people, photo_set, proposed):
    capture = proposed("101.jpg", [10])
    for _ in range(2):
        review.accept_photo(user=people.reviewer, capture=capture, version=1)
        review.accept_all(user=people.reviewer, photo_set=photo_set)
    assert Score.objects.count() == 2


def test_a_correction_supersedes_the_score_and_keeps_what_it_saw(people, proposed, values):
    capture = proposed("101.jpg", [10, 30])
    as_reviewer = {"user": people.reviewer, "capture": capture}
    review.accept_photo(**as_reviewer, version=1)
    kept, wrong = plants_of(capture)
    review.save_plants(**as_reviewer, version=1, plants=[kept, replace(wrong, damage=50)])
    assert values()["Insect damage"] == {"101": 20}
    assert photos_of(capture.photo_set).get().state == "changed"
    with pytest.raises(InputError, match="give a reason"):
        review.accept_photo(**as_reviewer, version=2)
    review.accept_photo(**as_reviewer, version=2, reason="Missed holes")
    assert values()["Insect damage"] == {"101": 30}
    assert plants_of(capture, 1) == [kept, wrong]
    assert [plant.confidence for plant in plants_of(capture)] == [0.9, None]
    assert Score.objects.get(value=30).supersedes.evidence[0]["version"] == 1


def test_a_second_editor_gets_a_conflict_but_a_retry_does_not(people, proposed):
    as_reviewer = {"user": people.reviewer, "capture": (capture := proposed("101.jpg", [10, 30]))}
    first, second = plants_of(capture)
    for _ in range(2):
        assert review.save_plants(**as_reviewer, version=1, plants=[first]).version == 2
    with pytest.raises(ConflictError):
        review.save_plants(**as_reviewer, version=1, plants=[second])
    with pytest.raises(ConflictError):
        review.accept_photo(**as_reviewer, version=1)
    review.save_plants(**as_reviewer, version=2, plants=[first, replace(second, confidence=None)])
    assert plants_of(capture) == [first, second]


@pytest.mark.parametrize(
    "plant",
    [
        Plant((0, 0, 500, 10), "BRSNN"),
        Plant((9, 0, 9, 10), "BRSNN"),
        Plant((0, 0, 9, 9), "a b"),
        Plant((0, 0, 9, 9), "BRSNN", damage=101),
        Plant((0, 0, 9, 9), "weed", damage=5),
    ],
)
def test_an_impossible_plant_is_refused(people, proposed, plant):
    capture = proposed("101.jpg", [10])
    with pytest.raises(InputError, match=r"box|plant is|Damage"):
        review.save_plants(user=people.reviewer, capture=capture, version=1, plants=[plant])
    assert annotations_of(capture).version == 1


def test_scores_follow_a_photo_that_is_moved_or_removed(people, photo_set, proposed, values):
    moved, other = proposed("101.jpg", [10]), proposed("102.jpg", [40, 70])
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    with pytest.raises(InputError, match="give a reason"):
        review.move_photo(user=people.manager, capture=moved, plot="102")
    review.move_photo(user=people.manager, capture=moved, plot="102", reason="Wrong label")
    assert values() == {"Insect damage": {"102": 40}, "Stand count": {"102": 1.5}}
    review.remove_photo(user=people.manager, capture=other, reason="Blurred")
    assert values() == {"Insect damage": {"102": 10}, "Stand count": {"102": 1}}


def test_removing_the_last_unreviewed_photo_completes_the_plot(people, proposed, values):
    good, blurred = proposed("101a.jpg", [10]), proposed("101b.jpg", [90])
    review.accept_photo(user=people.reviewer, capture=good, version=1)
    review.remove_photo(user=people.manager, capture=blurred)
    assert values()["Insect damage"] == {"101": 10}


def test_digital_assessments_move_with_their_photos_date(people, trial, photo_set, proposed):
    proposed("101.jpg", [10])
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    update_photo_set(user=people.manager, photo_set=photo_set, date=dt.date(2026, 9, 4), reason="x")
    proposed("102.jpg", [10])
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    assert [assessment.daa for assessment in trial.assessments.all()] == [3, 3]


def test_the_job_proposes_and_the_report_names_its_models(people, trial, photo_set, values):
    data = encode_jpeg(rendered().pixels)
    add_photo(user=people.manager, photo_set=photo_set, name="101.jpg", data=data)
    job = start_scoring(user=people.manager, photo_set=photo_set)
    assert start_scoring(user=people.manager, photo_set=photo_set) == job
    score_photos(job.pk)
    assert values() == {}
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    assert values()["Stand count"] == {"101": 12}
    assessments = report_of(people.viewer, trial, report_notes).assessments
    damage, count = (" ".join(each.method_notes) for each in assessments)
    for fact in (weights_hash(SHIPPED / "detector"), "charlock", "OpenVINO"):
        assert fact in damage
        assert fact in count
    for fact in (weights_hash(SHIPPED / "damage"), "painted feeding"):
        assert fact in damage
        assert fact not in count
    job.refresh_from_db()
    assert job.summary["models"][0]["precision"] in ("bf16", "f16", "f32")


def test_a_file_lost_from_storage_does_not_stop_the_others(people, photo_set):
    lost, kept = (
        add_photo(user=people.manager, photo_set=photo_set, name=f"10{n}.jpg", data=plain_jpeg(n))[
            0
        ]
        for n in (1, 2)
    )
    default_storage.delete(lost.asset.file.name)
    score_photos(start_scoring(user=people.manager, photo_set=photo_set).pk)
    assert "in storage: a photo of plot 101." in kept.annotations.job.error
    add_photo(user=people.manager, photo_set=photo_set, name="101.jpg", data=plain_jpeg(1))
    score_photos(start_scoring(user=people.manager, photo_set=photo_set).pk)
    assert lost.annotations.job.status == "done"


def test_an_unknown_crop_is_counted_only_when_asked(people, trial, photo_set, values):
    update_trial(user=people.manager, trial=trial, crop="HELAN")
    data = encode_jpeg(rendered().pixels)
    add_photo(user=people.manager, photo_set=photo_set, name="101.jpg", data=data)
    with pytest.raises(InputError, match="does not know Sunflower"):
        start_scoring(user=people.manager, photo_set=photo_set)
    score_photos(start_scoring(user=people.manager, photo_set=photo_set, all_plants=True).pk)
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    assert values() == {"Count of all plants": {"101": counted(data, "plant")}}


def test_a_counts_method_keeps_a_limit_that_both_models_state(people, photo_set, proposed):
    job = proposed("101.jpg", [10]).annotations.job
    limits = {"detector": ["One site."], "damage": ["One site.", "Painted."]}
    models = [{"kind": kind, "sha256": kind, "limits": own} for kind, own in limits.items()]
    job.summary = {"models": models, "method": ["One site.", "Painted."]}
    job.save()
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    notes = {a.variable.name: method_notes(a) for a in photo_set.trial.assessments.all()}
    assert "Painted." in notes["Insect damage"]
    assert {"One site.", "Painted."} & {*notes["Stand count"]} == {"One site."}
