from django.urls import reverse

from frontend.views.account import sign_in_link
from models_ml.services.review import accept_all
from trials.models import Organisation, User
from trials.services.planning import update_trial


def test_an_error_keeps_what_was_typed(manager):
    typed = {"title": "Mine", "crop": "BRSNW", "treatments": "Same\nsame", "blocks": 4}
    typed |= {"application_date": "2026-05-01", "time_zone": "UTC"}
    page = manager.post(reverse("new-trial"), typed).text
    assert "Two treatments are called" in page
    assert 'value="Mine"' in page


def test_users_text_stays_text(manager, people, trial, photo_set, proposed):
    markup = "<img src=x onerror=alert(1)>"
    update_trial(user=people.manager, trial=trial, title=markup, treatments=[markup, "b", "c"])
    photo = proposed(f"101 {markup}.jpg", [5])
    accept_all(user=people.reviewer, photo_set=photo_set)
    pages = {"trial": trial, "audit": trial, "edit-trial": trial, "photo-set": photo_set}
    for name, record in (pages | {"review": photo, "results": trial.assessments.first()}).items():
        response = manager.get(reverse(name, args=[record.pk]))
        assert markup not in response.text
        assert "&lt;img src=x" in response.text
        assert response["Content-Security-Policy"].startswith("default-src 'self'")


def test_pages_take_no_more_queries_with_more_photos(
    manager, people, trial, photo_set, proposed, django_assert_max_num_queries
):
    for n in range(18):
        photo = proposed(f"{101 + n % 3 + n % 2 * 100}_{n}.jpg", [n, 2 * n])
    accept_all(user=people.reviewer, photo_set=photo_set)
    pages = {"trial": trial, "photo-set": photo_set, "review": photo, "api:photos": photo_set}
    for name, record in (pages | {"results": trial.assessments.first()}).items():
        with django_assert_max_num_queries(29 if name == "results" else 16):
            assert manager.get(reverse(name, args=[record.pk])).status_code == 200


def test_guessing_passwords_is_limited_on_the_page_and_in_the_api(client, people):
    for _ in range(10):
        client.post(reverse("sign-in"), {"username": "rater", "password": "wrong"})
    right = {"username": "RATER", "password": "right"}
    assert "Too many wrong passwords" in client.post(reverse("sign-in"), right).text
    assert client.post(reverse("api:tokens"), right, "application/json").status_code == 429


def test_a_sign_in_link_works_once(client, people):
    link = sign_in_link(people.manager)
    assert "New trial" in client.get(link, follow=True).text
    client.logout()
    assert "That link has been used" in client.get(link, follow=True).text


def test_a_trial_keeps_a_manager_and_takes_nobody_from_another_organisation(manager, trial):
    User.objects.create_user("rival", organisation=Organisation.objects.create(name="Rival"))
    url = reverse("people", args=[trial.pk])
    assert "needs a manager" in manager.post(url, {"username": "manager"}).text
    assert "has no user" in manager.post(url, {"username": "rival", "roles": "viewer"}).text
    assert trial.memberships.count() == 4


def test_only_its_first_user_renames_the_organisation(client, people):
    for user, expected in ((people.rater, "Test station"), (people.manager, "Renamed")):
        client.force_login(user)
        client.post(reverse("account"), {"action": "names", "organisation": "Renamed"})
        assert Organisation.objects.get().name == expected
