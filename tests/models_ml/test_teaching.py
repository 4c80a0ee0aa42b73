import io
from dataclasses import replace

import numpy as np
import pytest
from django.db import DatabaseError, transaction
from PIL import Image

from imaging.cameras.photos import encode_jpeg
from imaging.services.photos import add_photo
from models_ml.models import PlantScore, Specimen
from models_ml.plants import Plant
from models_ml.selectors import lessons
from models_ml.selectors.gallery import next_to_mark, next_to_score, picture_of
from models_ml.selectors.notes import report_notes
from models_ml.selectors.photos import annotations_of, plants_at
from models_ml.selectors.specimens import consensus, singles_of
from models_ml.services import review, teaching
from models_ml.services.proposals import start_scoring
from models_ml.services.specimens import mark_plant, score_plant
from models_ml.tasks import score_photos
from tests.lessons import DAMAGES, done, field, mark_some, score_all, studied, taught
from tests.pictures import rendered
from trials.errors import ConflictError, InputError
from trials.selectors.scores import results_of
from trials.services.jobs import cancel_job
from trials.services.planning import update_trial

HIGH = [min(100, 1.5 * damage) for damage in DAMAGES]


def plants_of(capture):
    return plants_at(annotations_of(capture))


def damages(capture):
    return [plant.damage for plant in plants_of(capture) if plant.species != "weed"]


def digital(trial, name):
    return trial.assessments.get(variable__name=name)


def test_a_lesson_changes_proposals_only_keeps_decisions_and_can_be_taken_back(
    people, trial, photo_set, proposed
):
    first, second, *_ = field(trial, proposed)
    plants = plants_of(first)
    edited = [plants[0], replace(plants[2], damage=11), *plants[3:]]
    review.save_plants(user=people.reviewer, capture=first, version=1, plants=edited)
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    scores = trial.scores.count()
    score_all(people.rater, trial)
    lesson = taught(people.manager, trial, "damage", apply=False)
    assert lesson.agreement["after"]["mae"] < 0.5 < 8 < lesson.agreement["before"]["mae"]
    assert damages(second) == list(DAMAGES)

    done(teaching.apply_lesson(user=people.manager, lesson=lesson))
    assert damages(second) == pytest.approx(HIGH, abs=0.3)
    assert damages(first) == pytest.approx([0, 11, *HIGH[3:]], abs=0.3)
    assert trial.scores.count() == scores
    assert not annotations_of(second).accepted
    assert lesson.method not in report_notes(digital(trial, "Insect damage"))

    review.accept_photo(user=people.reviewer, capture=second, version=2, reason="Taught")
    some = f"{lesson.method} It was applied to 1 of the 4 photos."
    assert some in report_notes(digital(trial, "Insect damage"))
    review.accept_all(user=people.reviewer, photo_set=photo_set, reason="Taught")
    assert lesson.method in report_notes(digital(trial, "Insect damage"))
    assert "28 plants of 4 plots" in lesson.method
    assert lesson.method not in report_notes(digital(trial, "Stand count"))

    done(teaching.take_back(user=people.manager, lesson=lesson))
    assert damages(second) == list(DAMAGES)
    assert damages(first) == [0, 11, *DAMAGES[3:]]
    review.accept_all(user=people.reviewer, photo_set=photo_set, reason="Taken back")
    assert "Lesson" not in str(report_notes(digital(trial, "Insect damage")))


def test_marks_remove_a_look_alike_everywhere_as_the_preview_said(people, trial, proposed):
    photos = field(trial, proposed, plots=5)
    mark_some(people.reviewer, photos[:3])
    plants = plants_of(photos[3])
    plants[1] = replace(plants[1], damage=5)
    review.save_plants(user=people.reviewer, capture=photos[3], version=1, plants=plants)
    lesson = taught(people.manager, trial, "species")
    changes = lessons.changes_by(people.viewer, lesson)
    assert {change.single.plot for change in changes} == {photos[n].unit_id for n in (0, 1, 2, 4)}
    assert [change.to_crop for change in changes] == [False] * 4
    assert [len(damages(photo)) for photo in photos] == [7, 7, 7, 8, 7]

    later = studied(proposed("203.jpg", DAMAGES))
    assert lessons.standing_of(people.viewer, trial).photos_behind == 1
    done(teaching.start_reading(user=people.manager, trial=trial))
    assert len(damages(later)) == 7
    done(teaching.take_back(user=people.manager, lesson=lesson))
    assert damages(photos[0]) == damages(later) == list(DAMAGES)


def test_a_mark_from_the_editor_is_checked_against_the_detectors_call(people, trial, proposed):
    for photo in field(trial, proposed, plots=3):
        plants = plants_of(photo)
        plants[1] = replace(plants[1], species="weed", damage=None, marked=True)
        drawn = replace(plants[1], box=(1, 1, 9, 9), confidence=None)
        review.save_plants(user=people.reviewer, capture=photo, version=1, plants=[*plants, drawn])
        mark_plant(
            user=people.reviewer,
            specimen=trial.specimens.get(capture=photo, damage=20),
            is_crop=True,
        )
    lesson = taught(people.manager, trial, "species", apply=False)
    found = [lesson.agreement[when]["weeds"] for when in ("marked", "before", "after")]
    assert (lesson.plants, found) == (9, [3, 0, 3])


def test_a_lesson_stays_with_its_model(people, trial, proposed, monkeypatch):
    first, *_ = field(trial, proposed)
    score_all(people.rater, trial)
    lesson = taught(people.manager, trial, "damage")
    monkeypatch.setattr(lessons, "shipped_hash", lambda kind: "0" * 64)
    later = studied(proposed("203.jpg", DAMAGES))
    assert lessons.standing_of(people.viewer, trial).outdated == [lesson.pk]
    with pytest.raises(InputError, match="another model"):
        teaching.apply_lesson(user=people.manager, lesson=lesson)
    monkeypatch.setattr(teaching, "unread", lambda trial, model: {})
    done(teaching.start_reading(user=people.manager, trial=trial))
    assert damages(later) == list(DAMAGES)
    assert damages(first) == pytest.approx(HIGH, abs=0.3)


def test_raters_are_averaged_compared_and_can_be_left_out(people, trial, proposed):
    field(trial, proposed, plots=3)
    score_all(people.rater, trial, bias=1)
    assert set(next_to_score(people.reviewer, trial)) <= {p.single.id for p in consensus(trial)}
    score_all(people.reviewer, trial, bias=0.5)
    assert max(plant.damage for plant in consensus(trial)) == 60
    above = [rater.above_others for rater in lessons.standing_of(people.viewer, trial).raters]
    assert above == pytest.approx([120 / 7, -120 / 7])
    lesson = taught(people.manager, trial, "damage", apply=False, raters=[people.rater.pk])
    assert lesson.agreement["before"]["mae"] == 0
    assert lesson.no_better


def test_a_plants_scores_are_only_added_to(people, trial, proposed):
    field(trial, proposed, plots=1)
    plant = trial.specimens.get(damage=20)
    for said in ({"damage": 0}, {"damage": 0}, {"verdict": "withdrawn"}, {"damage": 35}):
        score_plant(user=people.rater, specimen=plant, **said)
    assert [score.damage for score in PlantScore.objects.all()] == [0, None, 35]
    assert [each.damage for each in consensus(trial)] == [35]
    assert trial.audit.last().after["box"] == list(plant.box)
    with pytest.raises(DatabaseError), transaction.atomic():
        PlantScore.objects.update(damage=1)
    score_plant(user=people.rater, specimen=plant, verdict="not_crop")
    assert consensus(trial) == []
    assert lessons.standing_of(people.viewer, trial).marked_weeds == 1
    assert plant.pk not in next_to_score(people.reviewer, trial)


def test_one_step_at_a_time_and_a_cancelled_one_is_made_up_for(people, trial, proposed):
    first, *_ = field(trial, proposed)
    score_all(people.rater, trial)
    lesson = taught(people.manager, trial, "damage", apply=False)
    job = teaching.apply_lesson(user=people.manager, lesson=lesson)
    assert teaching.apply_lesson(user=people.manager, lesson=lesson) == job
    with pytest.raises(ConflictError):
        teaching.take_back(user=people.manager, lesson=lesson)
    cancel_job(user=people.manager, job=job)
    assert lessons.standing_of(people.viewer, trial).photos_behind == 4
    done(teaching.start_reading(user=people.manager, trial=trial))
    assert damages(first) == pytest.approx(HIGH, abs=0.3)


def test_photos_scored_before_plants_were_read_are_read_when_asked(people, trial, proposed):
    photo = proposed("101.jpg", [12.5], weeds=1)
    assert lessons.standing_of(people.viewer, trial).unread == 2
    done(teaching.start_reading(user=people.manager, trial=trial))
    assert lessons.standing_of(people.viewer, trial).unread == 0
    assert next_to_score(people.rater, trial) == [trial.specimens.get(damage=12.5, is_crop=True).pk]
    assert annotations_of(photo).version == 1
    trial.specimens.update(descriptor="an earlier release's", looks=b"")
    assert len(next_to_score(people.rater, trial)) == 1
    assert done(teaching.start_reading(user=people.manager, trial=trial))
    assert not trial.specimens.filter(looks=b"").exists()


def test_a_picture_shows_the_plant_and_dims_the_rest(people, trial, photo_set):
    pixels = np.full((300, 400, 3), 200, np.uint8)
    pixels[100:160, 340:400] = 0, 250, 0
    photo, _ = add_photo(
        user=people.manager, photo_set=photo_set, name="a", data=encode_jpeg(pixels)
    )
    plant = Specimen(capture=photo, x0=340, y0=100, x1=400, y1=160)
    picture = np.array(Image.open(io.BytesIO(picture_of(plant, "small"))))
    assert picture[[45, 195], [45, 195]] == pytest.approx(np.array([[0, 250, 0]] * 2), abs=25)
    assert picture[120, 5] == pytest.approx([120] * 3, abs=8)


def test_an_unknown_crop_gets_its_stand_and_damage_and_so_do_later_photos(people, trial, photo_set):
    def scored(*labels, **options):
        for label in labels:
            data = encode_jpeg(rendered(seed=int(label), width=640, plants=7, damage=30).pixels)
            add_photo(user=people.manager, photo_set=photo_set, name=f"{label}.jpg", data=data)
        job = start_scoring(user=people.manager, photo_set=photo_set, **options)
        score_photos(job.pk)
        job.refresh_from_db()
        assert (job.status, job.done) == ("done", len(labels))

    update_trial(user=people.manager, trial=trial, crop="HELAN")
    trial.refresh_from_db()
    scored("101", "102", "103", all_plants=True)
    review.accept_all(user=people.reviewer, photo_set=photo_set)
    for each in singles_of(trial):
        label = trial.units.get(pk=each.plot).label
        truth = rendered(seed=int(label), width=640, plants=7, damage=30)
        plant = min(truth.plants, key=lambda p: np.abs(np.subtract(p.box, each.plant.box)).sum())
        specimen = Specimen.objects.get(pk=each.id)
        mark_plant(user=people.reviewer, specimen=specimen, is_crop=plant.species != "weed")
        if plant.species != "weed":
            score_plant(user=people.rater, specimen=specimen, damage=plant.damage / 2)
    species = taught(people.manager, trial, "species")
    assert {each.plant.damage for each in singles_of(trial)} == {None}
    damage = taught(people.manager, trial, "damage")
    scored("201")
    review.accept_all(user=people.reviewer, photo_set=photo_set, reason="Taught")
    stand = results_of(people.viewer, digital(trial, "Stand count")).values
    harm = results_of(people.viewer, digital(trial, "Insect damage")).values
    assert stand == pytest.approx(dict.fromkeys(("101", "102", "103", "201"), 7), abs=2)
    assert harm["201"] == pytest.approx(15, abs=8)
    assert report_notes(digital(trial, "Insect damage"))[-2:] == (species.method, damage.method)
    assert "learnt from painted feeding" in damage.method

    photo = trial.captures.get(unit__label="101")
    drawn = [*plants_of(photo), Plant((1, 1, 9, 9), "HELAN")]
    version = annotations_of(photo).version
    review.save_plants(user=people.reviewer, capture=photo, version=version, plants=drawn)
    done(teaching.take_back(user=people.manager, lesson=species))
    assert {(each.plant.species, each.plant.damage) for each in singles_of(trial)} == {
        ("plant", None)
    }


def test_unread_photos_take_no_places_among_the_plants_to_mark(
    people, trial, proposed, monkeypatch
):
    (read,) = field(trial, proposed, plots=1)
    proposed("203.jpg", DAMAGES * 20, weeds=20)
    monkeypatch.setattr("models_ml.selectors.gallery.PER_SPECIES", 2)
    singles, _ = next_to_mark(people.reviewer, trial, "doubtful")
    assert sorted(each.is_crop for each in singles) == [False, False, True, True]
    assert {each.photo.capture_id for each in singles} == {read.pk}
