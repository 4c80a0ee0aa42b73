import re
import threading
import time

import pytest
from django.core import mail
from django.test import Client
from django.urls import reverse

from trials.models import User
from trials.selectors.people import managed_only_by
from trials.services import passwords
from trials.services.passwords import MAX_REQUESTS, MAX_REQUESTS_PER_ADDRESS, reset_secret
from trials.services.people import close_account, create_token, reopen_account, set_roles
from trials.sign_in import MAX_GUESSES, key_of, network_of

NEW = "mustard-beetle-41"
JSON = {"content_type": "application/json"}


@pytest.fixture
def rater(people, settings):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "mail.invalid", "https://trials.example.org"
    people.rater.email = "Rater@example.org"
    people.rater.save()
    return people.rater


def ask(client, account, **options):
    response = client.post("/password/", {"account": account}, follow=True, **options)
    for thread in threading.enumerate():
        if thread.name == "letters":
            thread.join()
    return response


def link_of(user):
    return reverse("reset-password", args=[reset_secret(user)])


def test_a_link_resets_the_password_once_and_ends_sessions_and_tokens(client, rater):
    phone, token = Client(), create_token(user=rater, name="Script")[1]
    phone.force_login(rater)
    rater.refresh_from_db()
    for _ in range(MAX_GUESSES + 1):
        client.post("/sign-in/", {"username": "rater", "password": "forgotten"})
    ask(client, " rater@EXAMPLE.org ", HTTP_HOST="localhost:9")
    (letter,) = mail.outbox
    assert letter.to == [rater.email]
    link = re.search(r"^https://trials\.example\.org(/\S+)$", letter.body, re.M)[1]

    assert "<strong>rater</strong>" in client.get(link).text
    assert "too common" in client.post(link, {"password": "password", "again": "password"}).text
    assert "differ" in client.post(link, {"password": NEW, "again": "other"}).text
    assert phone.get("/").status_code == 200
    assert client.post(link, {"password": NEW, "again": NEW}).url == "/sign-in/"

    assert client.get(link).status_code == 404
    assert phone.get("/").status_code == 302
    assert phone.get("/api/v1/me", HTTP_AUTHORIZATION=f"Bearer {token}").status_code == 401
    assert client.post("/sign-in/", {"username": "rater", "password": NEW}).url == "/"


def test_the_answer_does_not_tell_whether_an_account_exists(rater, people):
    people.viewer.email, people.viewer.is_active = "viewer@example.org", False
    people.viewer.save()

    def answers(account):
        pages = [ask(Client(), account).text for _ in range(MAX_REQUESTS + 1)]
        return [re.findall(r'class="notice \w+" role="\w+">([^<]+)', page) for page in pages]

    known = answers("rater")
    assert "on its way" in known[0][0]
    assert "Too many" in known[-1][0]
    assert known == answers("nobody") == answers("manager") == answers("viewer")
    assert [letter.to for letter in mail.outbox] == [[rater.email]] * MAX_REQUESTS


def test_a_mail_server_that_fails_is_only_logged(client, rater, monkeypatch, caplog):
    def refuse(letter):
        raise ConnectionRefusedError("No mail today")

    monkeypatch.setattr(mail.EmailMessage, "send", refuse)
    assert "on its way" in ask(client, "rater").text
    assert "No mail today" in caplog.text


def test_one_client_cannot_ask_for_many_accounts(client, rater):
    def status(n):
        sent = {"data": {"account": f"user{n}"}, "REMOTE_ADDR": f"2001:db8::{n}"}
        return client.post("/api/v1/password-resets", **sent, **JSON).status_code

    assert [status(n) for n in range(21)] == [202] * MAX_REQUESTS_PER_ADDRESS + [429]


def test_spellings_of_a_name_share_a_count_and_other_networks_do_not():
    assert key_of("guesses", "Kris") == key_of("guesses", "\u212ar\u0131\u017f")
    assert (
        len({*map(network_of, ["2001:db8::1", "2001:db8:0:1::1", "192.0.2.1", "192.0.2.2"])}) == 4
    )


def test_a_link_is_closed_by_time_by_a_new_address_and_by_any_edit(
    client, people, rater, monkeypatch
):
    link, secret = link_of(rater), reset_secret(rater)
    of_another = f"{people.manager.pk}.{secret.partition('.')[2]}"
    for wrong in (of_another, secret[:-2], "x", "9" * 30 + ".a.b", f"{rater.pk}..é"):
        assert client.get(reverse("reset-password", args=[wrong])).status_code == 404
    client.get(reverse("sign-in-link", args=[rater.pk, secret]))
    assert client.get("/").status_code == 302
    with monkeypatch.context() as clock:
        later = time.time() + 3601
        clock.setattr(time, "time", lambda: later)
        assert "has expired" in client.get(link).text
    assert client.get(link).status_code == 200
    rater.email = "new@example.org"
    rater.save()
    assert client.get(link).status_code == 404


def test_with_no_mail_server_the_page_and_the_api_name_the_command(client, db):
    page = client.get("/password/").text
    assert "phytoscore reset-password" in page
    assert "<input" not in page.partition("<main")[2].partition("</main>")[0]
    refused = client.post("/api/v1/password-resets", {"account": "x"}, **JSON)
    assert (refused.status_code, "reset-password" in refused.json()["detail"]) == (400, True)


def test_the_api_sets_an_address_and_resets(api, client, people):
    api("put", "me/email", {"email": "m@example.org", "password": "wrong"}, 400)
    api("put", "me/email", {"email": "m@example.org", "password": "right"})
    assert api("get", "me/email") == {"email": "m@example.org"}
    people.manager.refresh_from_db()
    address = f"/api/v1/password-resets/{reset_secret(people.manager)}"
    statuses = [client.put(address, {"password": p}, **JSON).status_code for p in ("1", NEW, NEW)]
    assert statuses == [400, 204, 404]
    api("get", "me", status=401)


def test_a_session_alone_cannot_change_the_address_or_guess_the_password(manager, people):
    def save(password):
        form = {"action": "email", "email": "m@example.org", "password": password}
        return manager.post("/account/", form)

    assert "The password is wrong" in save("wrong").text
    assert save("right").status_code == 302
    people.manager.refresh_from_db()
    assert people.manager.email == "m@example.org"
    change = {"action": "password", "new_password1": NEW, "new_password2": NEW}
    for _ in range(MAX_GUESSES):
        manager.post("/account/", change | {"old_password": "wrong"})
    assert "Too many" in manager.post("/account/", change | {"old_password": "right"}).text


def test_setting_an_address_does_not_undo_a_reset_made_meanwhile(people, monkeypatch):
    user, check = people.manager, passwords.require_password

    def checked_and_then_reset(*given):
        check(*given)
        passwords.reset_password(user=User.objects.get(pk=user.pk), password="a new long one")

    monkeypatch.setattr(passwords, "require_password", checked_and_then_reset)
    passwords.set_email(user=user, email="m@example.org", password="right")
    user.refresh_from_db()
    assert (user.email, user.check_password("a new long one")) == ("m@example.org", True)


def test_tokens_are_listed_for_their_owner_only(api, client, people):
    other, _ = create_token(user=people.rater, name="Not the manager's")
    (listed,) = api("get", "tokens")
    assert listed == {"id": api.token["id"], "name": "API", "created_at": listed["created_at"]}
    api("delete", f"tokens/{other.pk}", status=404)
    assert client.get("/api/v1/tokens").status_code == 401


def test_a_closed_account_has_no_way_in_even_when_opened_again(manager, people, trial):
    user, (_, secret) = people.manager, create_token(user=people.manager, name="Script")
    assert [*managed_only_by(user)] == [trial]
    set_roles(user=user, trial=trial, username="viewer", roles=["manager"])
    assert not managed_only_by(user)
    close_account(user)
    assert [*managed_only_by(people.viewer)] == [trial]
    for _ in range(2):
        assert manager.get("/").status_code == 302
        by_token = Client().get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"})
        assert by_token.status_code == 401
        assert not Client().login(username="manager", password="right")
        reopen_account(user)
    passwords.reset_password(user=user, password=NEW)
    assert Client().login(username="manager", password=NEW)
