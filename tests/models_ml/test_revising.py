from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from imaging.services.photos import add_photo, update_photo_set
from models_ml.plants import Annotated, Origin, Plant, damage_of
from models_ml.selectors.notes import report_notes
from models_ml.selectors.photos import annotations_of, photos_of, plants_at
from models_ml.services import review
from models_ml.services.revising import revise_plants
from tests.pictures import plain_jpeg
from trials.errors import ConflictError, InputError
from trials.services.changes import changing
from trials.services.planning import update_trial

LOST = Annotated((50, 50, 60, 60), "BRSNN", lost=True)


def plants_of(capture):
    return plants_at(annotations_of(capture))


@pytest.fixture
def revise(people):
    def call(capture, origin, plants, **options):
        with changing(capture.trial_id, by=people.manager):
            given = {"capture": capture, "origin": origin, "plants": plants}
            return revise_plants(user=people.manager, **given, **options)

    return call


@pytest.fixture
def save(people):
    def call(capture, plants, version=None):
        version = annotations_of(capture).version if version is None else version
        return review.save_plants(
            user=people.reviewer, capture=capture, version=version, plants=plants
        )

    return call


def test_teaching_leaves_what_a_person_decided(proposed, save, revise):
    capture = proposed("101.jpg", [10, 20, 30, 40, 50])
    found = plants_of(capture)
    scored, weed, _, moved, untouched = found
    edits = [replace(scored, damage=15), replace(weed, species="weed", damage=None)]
    edits += [replace(moved, box=(30, 0, 39, 8)), untouched]
    for _ in range(2):
        assert save(capture, edits, version=1).version == 2
    taught = [replace(plant, species="BRSNN", damage=5) for plant in plants_of(capture)]
    revision = revise(capture, Origin.TEACHING, [*taught, found[2]])
    assert (revision.added, revision.withheld) == (2, 3)
    assert [(p.species, p.damage, p.origin, p.marked, p.rated) for p in plants_of(capture)] == [
        ("BRSNN", 15, "person", False, True),
        ("weed", None, "person", True, False),
        ("BRSNN", 5, "person", False, False),
        ("BRSNN", 5, "teaching", False, False),
    ]
    assert revise(capture, Origin.TEACHING, taught).annotations.version == 3


def test_a_plant_stays_when_a_person_boxes_its_close_neighbour(proposed, save, revise):
    capture = proposed("101.jpg", [10])
    save(capture, [*plants_of(capture), Plant((1, 0, 9, 8), "weed")])
    found, drawn = plants_of(capture)
    revise(capture, Origin.TEACHING, [replace(found, damage=5), drawn])
    assert [plant.damage for plant in plants_of(capture)] == [5, None]


def test_the_models_damage_is_not_rated_for_coming_back(proposed, save):
    capture = proposed("101.jpg", [10])
    (found,) = plants_of(capture)
    save(capture, [replace(found, species="weed", damage=None)])
    save(capture, [replace(found, marked=True)])
    assert [(p.damage, p.marked, p.rated) for p in plants_of(capture)] == [(10, True, False)]


def test_only_another_import_replaces_an_import(proposed, revise):
    capture = proposed("101.jpg", [10])
    for origin, damage, stays in (("import", 1, 1), ("teaching", 2, 1), ("import", 3, 3)):
        revise(capture, Origin(origin), [Plant((0, 0, 8, 9), "BRSNW", damage=damage)])
        assert [(p.species, p.damage) for p in plants_of(capture)] == [("BRSNN", stays)]


def test_a_lost_plant_counts_in_damage_once_confirmed(people, trial, proposed, revise, values):
    capture = proposed("101.jpg", [10, 40])
    review.accept_photo(user=people.reviewer, capture=capture, version=1)
    revise(capture, Origin.TRACKING, [*plants_of(capture), LOST], method="Plants were followed.")
    assert photos_of(capture.photo_set).get().state == "changed"
    assert values()["Insect damage"] == {"101": 25}
    review.accept_photo(user=people.reviewer, capture=capture, version=2, reason="It is gone")
    assert values() == {"Insect damage": {"101": 50}, "Stand count": {"101": 2}}
    notes = " ".join(report_notes(trial.assessments.get(variable__name="Insect damage")))
    assert "Plants were followed." in notes
    assert "not in the stand: 1." in notes


def test_a_rejected_loss_is_not_proposed_again(proposed, save, revise):
    capture = proposed("101.jpg", [10])
    living = plants_of(capture)
    revise(capture, Origin.TRACKING, [*living, LOST])
    save(capture, living)
    again = revise(capture, Origin.TRACKING, [*living, replace(LOST, box=(51, 50, 61, 60))])
    assert (again.withheld, plants_of(capture)) == (1, living)


def test_lost_plants_weigh_by_their_share_when_few_are_scored():
    unscored, scored = (Annotated((0, 0, 1, 1), "BRSNN", damage=d) for d in (None, 20))
    assert damage_of([scored, unscored, unscored, LOST]) == 40
    assert damage_of([unscored, LOST]) is None
    assert damage_of([LOST]) == 100


def test_an_accepted_version_keeps_what_it_counted(people, photo_set, proposed, revise, values):
    first, second = proposed("101a.jpg", [10, 30]), proposed("101b.jpg", [20])
    review.accept_photo(user=people.reviewer, capture=first, version=1)
    revise(first, Origin.TEACHING, [], crop="plant", scores_damage=False)
    review.accept_photo(user=people.reviewer, capture=second, version=1)
    assert values() == {"Insect damage": {"101": 20}, "Stand count": {"101": 1.5}}


def test_a_crop_that_no_model_knows_is_scored_by_hand(people, trial, photo_set, save, values):
    update_trial(user=people.manager, trial=trial, crop="HELAN")
    capture, empty = (
        add_photo(user=people.manager, photo_set=photo_set, name=f"{n}.jpg", data=plain_jpeg(n))[0]
        for n in (101, 102)
    )
    drawn = [Plant((0, 0, 9, 9), "HELAN", damage=30), Plant((9, 9, 20, 20), "gerpu", damage=80)]
    assert save(capture, drawn, version=0).version == 2
    with pytest.raises(ConflictError):
        save(capture, drawn[:1], version=0)
    review.accept_photo(user=people.reviewer, capture=capture, version=2)
    review.accept_photo(user=people.reviewer, capture=empty, version=0)
    assert values() == {"Insect damage": {"101": 30}, "Stand count": {"101": 1, "102": 0}}
    assert [plant.species for plant in plants_of(capture)] == ["HELAN", "GERPU"]
    assert "No model proposed" in report_notes(trial.assessments.first())[0]


def test_accepting_more_photos_takes_no_more_queries(people, photo_set, proposed):
    def queries(*plots):
        for plot in plots:
            proposed(f"{plot}.jpg", [10, 20])
        with CaptureQueriesContext(connection) as made:
            review.accept_all(user=people.reviewer, photo_set=photo_set)
        return len(made)

    queries(101)
    assert queries(102) == queries(103, 201, 202, 203)


def test_a_plant_can_be_lost_where_a_person_deleted_a_box_on_its_remains(proposed, save, revise):
    capture = proposed("101.jpg", [10])
    (found,) = plants_of(capture)
    save(capture, [])
    assert revise(capture, Origin.TRACKING, [replace(LOST, box=found.box)]).added == 1


def test_teaching_leaves_a_damage_that_was_imported_into_a_persons_box(proposed, save, revise):
    capture, drawn = proposed("101.jpg", []), Plant((0, 0, 8, 9), "BRSNN")
    save(capture, [drawn])
    revise(capture, Origin.IMPORT, [replace(drawn, damage=30)])
    revise(capture, Origin.TEACHING, [replace(drawn, damage=5)])
    assert [(p.damage, p.origin, p.rated) for p in plants_of(capture)] == [(30, "person", True)]


def test_a_day_that_was_boxed_by_hand_cannot_become_one_of_pots(people, photo_set, save):
    day = {"user": people.manager, "photo_set": photo_set}
    capture, _ = add_photo(**day, name="101.jpg", data=plain_jpeg(1))
    save(capture, [Plant((0, 0, 8, 8), "BRSNN", damage=20)], version=0)
    with pytest.raises(InputError, match="worked on as plots"):
        update_photo_set(**day, date=photo_set.date, kind="pots")
