import pytest
from django.urls import reverse

from models_ml.services.specimens import score_plant
from models_ml.tasks import teach_trial
from tests.doors import check_door, check_locked
from tests.frontend.teaching_doors import DOORS
from tests.lessons import field, mark_some, score_all, taught
from trials.services.people import set_roles


def test_only_the_right_roles_get_in(client, people, trial, proposed):
    mark_some(people.reviewer, field(trial, proposed, plots=3))
    score_all(people.rater, trial)
    damage = taught(people.manager, trial, "damage")
    records = {
        "trial": trial,
        "plant": trial.specimens.get(damage=80, capture__unit__label="101"),
        "damage": damage,
        "species": taught(people.manager, trial, "species", apply=False),
        "job": damage.job,
    }
    for door in DOORS:
        check_door(client, people, records, door)
    check_locked(client, people, records, DOORS)


def test_a_rater_learns_nothing_but_the_picture(client, people, trial, proposed):
    field(trial, proposed, plots=2)
    score_plant(user=people.reviewer, specimen=trial.specimens.first(), damage=55)
    client.force_login(people.rater)
    url = reverse("api:gallery", args=[trial.pk])
    first = client.get(url).json()
    assert first.keys() == {"scored", "plants"}
    for plant in first["plants"]:
        assert plant == {
            "id": plant["id"],
            "picture": f"/api/v1/plants/{plant['id']}/pictures/large",
        }
    ids = [plant["id"] for plant in first["plants"]]
    rest = [plant["id"] for plant in client.get(url, {"waiting": ids}).json()["plants"]]
    assert sorted(ids + rest) == sorted(
        trial.specimens.filter(is_crop=True).values_list("pk", flat=True)
    )
    client.put(f"/api/v1/plants/{ids[0]}/score", {"damage": 0}, content_type="application/json")
    (own,) = client.get(reverse("api:plant-scores", args=[trial.pk])).json()
    assert (own["damage"], own["superseded"]) == (0, False)
    assert not own.keys() & {"photo", "box"}


def test_the_api_goes_from_scores_to_an_applied_lesson(api, people, trial, proposed):
    photo, *_ = field(trial, proposed, plots=3)
    set_roles(user=people.manager, trial=trial, username="manager", roles=["manager", "reviewer"])
    lessons = f"trials/{trial.pk}/lessons"
    teach_trial(job := api("post", lessons, {"subject": "damage"}, 202)["id"])
    assert "Score at least 10 plants" in api("get", f"jobs/{job}")["error"]
    while plants := api("get", f"trials/{trial.pk}/gallery")["plants"]:
        for plant in trial.specimens.filter(pk__in=[each["id"] for each in plants]):
            api("put", f"plants/{plant.pk}/score", {"damage": plant.damage / 2}, 204)
    assert api("get", f"trials/{trial.pk}/teaching")["scored"] == 24
    teach_trial(api("post", lessons, {"subject": "damage"}, 202)["id"])
    (lesson,) = api("get", lessons)
    assert lesson["agreement"]["before"]["slope"] == pytest.approx(2)
    assert len(api("get", f"lessons/{lesson['id']}")["points"]) == 24
    teach_trial(api("put", f"lessons/{lesson['id']}/applied", status=202)["id"])
    now = [plant["damage"] or 0 for plant in api("get", f"photos/{photo.pk}/plants")["plants"]]
    assert max(now) == pytest.approx(40, abs=0.3)

    score = f"plants/{plant.pk}/score"
    for bad in ({}, {"damage": 101}, {"damage": "x"}, {"damage": 5, "verdict": "unclear"}):
        api("put", score, bad, 400)
    api("post", lessons, {"subject": "damage", "raters": [people.viewer.pk]}, 400)
    api("get", f"trials/{trial.pk}/plants-to-mark?show=all", status=400)
    api("get", f"trials/{trial.pk}/gallery?waiting=x", status=400)


def test_a_trial_with_no_plants_has_pages_that_say_so(client, people, trial):
    client.force_login(people.reviewer)
    assert client.get(reverse("api:gallery", args=[trial.pk])).json()["plants"] == []
    assert "no such plants" in client.get(reverse("plant-marks", args=[trial.pk])).text
    client.force_login(people.manager)
    assert "no plants yet" in client.get(reverse("teaching", args=[trial.pk])).text
