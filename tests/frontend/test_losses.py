from dataclasses import replace

import pytest
from django.urls import reverse

from models_ml.frames import Frame
from models_ml.models import Loss
from models_ml.selectors.followed import among_its_plot
from models_ml.selectors.notes import report_notes
from models_ml.services import review
from models_ml.services.losses import decide_losses
from tests.doors import check_door, check_locked
from tests.frontend.tracking_doors import DOORS
from tests.visits import photographed, track, visit
from trials.errors import ConflictError, InputError
from trials.selectors.scores import results_of


@pytest.fixture
def first(people, trial):
    return photographed(people.manager, trial, 8, visit(0))


@pytest.fixture
def second(people, trial, first):
    capture = photographed(people.manager, trial, 12, visit(1))
    assert track(people.manager, capture).status == "done"
    return capture


@pytest.fixture
def decide(people):
    def decide(capture, losses, decision):
        ids = [loss.pk for loss in losses]
        decide_losses(user=people.reviewer, capture=capture, losses=ids, decision=decision)

    return decide


def now(capture):
    return among_its_plot(capture)[0]


def edit(user, capture, plants):
    version = now(capture).annotations.version
    review.save_plants(user=user, capture=capture, version=version, plants=plants)


def test_only_confirmed_losses_reach_a_score(people, trial, second, decide):
    photo = now(second)
    living, losses = sum(p.species == photo.annotations.crop for p in photo.plants), photo.undecided
    review.accept_all(user=people.reviewer, photo_set=second.photo_set)
    damage = trial.assessments.get(variable__name="Insect damage")
    assert results_of(people.viewer, damage).values == {"101": 10}
    assert f"undecided, and not counted: {len(losses)}." in " ".join(report_notes(damage))

    decide(second, losses[:1], "confirmed")
    decide(second, losses[1:2], "rejected")
    assert results_of(people.viewer, damage).values == {"101": 10}
    review.accept_all(user=people.reviewer, photo_set=second.photo_set, reason="Losses")
    mean = (10 * living + 100) / (living + 1)
    assert results_of(people.viewer, damage).values["101"] == pytest.approx(mean, abs=0.01)
    assert "1 of 1 matched" in " ".join(report_notes(damage))

    before = now(second)
    track(people.manager, second)
    assert now(second).annotations.version == before.annotations.version
    assert now(second).undecided == losses[2:]


def test_losses_carry_on_and_are_taken_back_with_their_source(people, trial, second, decide, api):
    third = photographed(people.manager, trial, 16, visit(2))
    track(people.manager, third)
    waiting, losses = len(now(third).undecided), now(second).undecided
    decide(second, losses, "confirmed")
    carried = len(now(third).lost)
    assert 0 < carried <= len(losses)
    assert len(now(third).undecided) < waiting
    plants = api("get", f"photos/{third.pk}/history")
    stories = [tuple(seen["lost"] for seen in plant["sightings"]) for plant in plants]
    assert stories.count((False, True, True)) == carried
    assert stories.count((False, False, False)) >= 5

    decide(second, losses, "undecided")
    assert (now(second).lost, now(third).lost, len(now(third).undecided)) == ([], [], waiting)


def test_edits_in_either_photo_overrule_a_proposal(people, first, second, decide):
    one, other, *_ = now(second).undecided
    decide(second, [one], "confirmed")
    edit(people.reviewer, second, [plant for plant in now(second).plants if not plant.lost])
    track(people.manager, second)
    assert (now(second).lost, now(second).proposals[0].state) == ([], "rejected")
    with pytest.raises(InputError, match="Use the editor"):
        decide(second, [one], "confirmed")

    edit(people.reviewer, first, [p for p in now(first).plants if list(p.box) != other.earlier_box])
    with pytest.raises(ConflictError):
        decide(second, [other], "confirmed")


def test_a_plot_may_have_several_photos_a_day(people, trial, second):
    proposed = len(now(second).undecided)
    photographed(people.manager, trial, 8, replace(visit(0), pixels=visit(0).pixels // 2 * 2))
    elsewhere = photographed(people.manager, trial, 12, visit(0, seed=8))
    track(people.manager, second)
    assert (len(now(second).matched), len(now(second).undecided)) == (2, proposed)
    assert (len(now(elsewhere).matches), now(elsewhere).matched) == (2, [])
    assert not now(elsewhere).losses


def test_nothing_is_proposed_outside_the_frame_or_once_the_photo_has_moved(people, first, second):
    review.move_photo(user=people.manager, capture=first, plot="102")
    assert not now(second).undecided
    with pytest.raises(InputError, match="nothing to compare"):
        track(people.manager, second)
    review.move_photo(user=people.manager, capture=first, plot="101")
    photo = now(second)
    reframing = review.Reframing(Frame.of([(0, 0), (9, 0), (9, 9)]), None)
    review.save_plants(
        user=people.reviewer,
        capture=second,
        version=photo.annotations.version,
        plants=photo.plants,
        reframing=reframing,
    )
    assert photo.undecided
    assert not now(second).undecided


def test_a_day_is_counted_whole_and_shown_in_pages(client, people, trial, second, monkeypatch, api):
    photographed(people.manager, trial, 8, visit(0, seed=8), plot="102")
    other = photographed(people.manager, trial, 12, visit(1, seed=8), plot="102")
    track(people.manager, other)
    day, both = second.photo_set_id, sorted((second, other), key=lambda photo: photo.unit.column)
    assert api("get", f"photo-sets/{day}/tracking")["photos"] == [
        api("get", f"photos/{photo.pk}/losses") for photo in both
    ]
    client.force_login(people.manager)
    undecided = [len(now(photo).undecided) for photo in both]
    assert all(undecided)
    for view, name, link in (("photos", "photo-set", "review"), ("tracking", "tracking", "losses")):
        monkeypatch.setattr(f"frontend.views.{view}.PHOTOS_A_PAGE", 1)
        for number, photo in enumerate(both, 1):
            page = client.get(reverse(name, args=[day]), {"page": number})
            assert len(page.context["page"]) == 1
            assert f'<a href="{reverse(link, args=[photo.pk])}"' in page.text
            assert f"{sum(undecided)} plants seem to have vanished" in page.text
    # A folder that is dropped again must not send the photos of other pages.
    assert both[1].asset.sha256 in client.get(reverse("photo-set", args=[day])).text


def test_only_the_right_roles_get_in(client, people, trial, second):
    loss = Loss.objects.first()
    records = {"trial": trial, "photo_set": second.photo_set, "photo": second, "loss": loss}
    records["job"] = loss.match.job
    for door in DOORS:
        check_door(client, people, records, door)
    page = client.get(reverse("photo-set", args=[second.photo_set_id]))
    assert reverse("losses", args=[second.pk]) in page.text
    check_locked(client, people, records, DOORS)
