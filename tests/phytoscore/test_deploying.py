"""The settings, accounts and limits of a server that others can reach."""

import datetime as dt
import shutil
import stat
import subprocess
from ipaddress import ip_network
from pathlib import Path

import pytest
from django.db import connection
from django.http import HttpResponse
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from frontend.api import throttle
from frontend.proxies import behind_proxy
from phytoscore import environment
from phytoscore.celery import kinds_in
from phytoscore.running import preparation
from phytoscore.running.demo import stand_in
from trials import counters, sign_in
from trials.errors import InputError
from trials.models import Counter, Score, Trial
from trials.queues import HEAVY, SHORT
from trials.services.people import create_token

MINUTE = dt.timedelta(minutes=1)


@pytest.mark.parametrize(
    ("peer", "forwarded", "client", "trusted"),
    [
        ("10.0.0.2", "192.0.2.7", "192.0.2.7", True),
        ("::ffff:10.0.0.2", "198.51.100.1, 2001:db8::7", "2001:db8::7", True),
        ("10.0.0.2", "unknown", "10.0.0.2", True),
        ("192.0.2.7", "198.51.100.1", "192.0.2.7", False),
    ],
)
def test_only_our_proxy_can_name_the_client(rf, settings, peer, forwarded, client, trusted):
    settings.PROXIES = [ip_network("10.0.0.0/24")]
    headers = {"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"}
    request = rf.get("/", headers=headers, REMOTE_ADDR=peer)
    behind_proxy(lambda request: HttpResponse())(request)
    assert request.META["REMOTE_ADDR"] == client
    assert ("HTTP_X_FORWARDED_PROTO" in request.META) == trusted


def test_a_count_starts_again_after_its_window(db):
    assert [counters.count("key", MINUTE) for _ in range(3)] == [1, 2, 3]
    Counter.objects.update(expires=timezone.now() - MINUTE)
    assert [counters.count("key", MINUTE) for _ in range(2)] == [1, 2]
    counters.count("old", -MINUTE)
    counters.drop_expired()
    assert Counter.objects.get().key == "key"


def test_each_user_has_a_limit_of_their_own(people, client, monkeypatch):
    monkeypatch.setattr(throttle, "MAX_REQUESTS", 2)
    for user in (people.manager, people.rater):
        client.force_login(user)
        assert [client.get("/api/v1/trials").status_code for _ in range(3)] == [200, 200, 429]


def signs_in(client, name, password="right"):
    form = {"username": name, "password": password}
    return client.post("/sign-in/", form, REMOTE_ADDR="172.18.0.1").status_code == 302


def test_a_strangers_guesses_at_one_address_shut_nobody_out_of_their_own_browser(people, client):
    assert signs_in(client, "rater")
    client.post("/sign-out/")
    for _ in range(sign_in.MAX_GUESSES_PER_ADDRESS):
        signs_in(Client(), "rater", "wrong")
    assert not signs_in(Client(), "rater")
    assert not signs_in(client, "manager")
    assert signs_in(client, "rater")
    for _ in range(sign_in.MAX_GUESSES):
        signs_in(client, "rater", "wrong")
    assert not signs_in(client, "rater")


def test_those_turned_away_while_a_team_signs_in_do_not_use_up_its_address(people):
    key = "guesses-from:172.18.0.1"
    for _ in range(sign_in.MAX_GUESSES_PER_ADDRESS):
        counters.count(key, MINUTE)
    assert not signs_in(Client(), "rater")
    counters.take_back(key)
    assert signs_in(Client(), "rater")


@pytest.mark.parametrize(
    "harm",
    [
        "DROP TRIGGER {name} ON trials_score",
        "ALTER TABLE trials_score DISABLE TRIGGER {name}",
        "CREATE OR REPLACE FUNCTION {name}() RETURNS trigger AS $$BEGIN END$$ LANGUAGE plpgsql",
    ],
)
def test_a_start_mends_a_harmed_trigger_and_locks_no_other_table(db, settings, harm):
    settings.BROKER_URL = "redis://"
    name = Score._meta.triggers[0].get_pgid(Score)
    with connection.cursor() as cursor:
        cursor.execute(harm.format(name=name))
    with CaptureQueriesContext(connection) as queries:
        preparation.migrate()
        preparation.migrate()
    (change,) = (each["sql"] for each in queries if "DROP TRIGGER" in each["sql"])
    assert name in change
    assert sum("pg_advisory_lock" in each["sql"] for each in queries) == 1


def test_a_phones_photo_and_a_reconstruction_have_different_queues():
    assert {"score_photos", "measure_pots"} <= set(kinds_in([SHORT]))
    assert {"reconstruct_survey", "fit_phygen"} <= set(kinds_in([HEAVY]))


def test_a_demo_account_that_was_opened_is_closed_again(people, trial):
    Trial.objects.update(rendered=True)
    rater = stand_in(people.manager, trial, "rater")
    rater.is_active = True
    rater.set_password("shown in a talk")
    rater.save()
    for user in (rater, people.rater):
        create_token(user=user, name="script")
    preparation.close_demo_accounts()
    rater.refresh_from_db()
    assert not any([rater.is_active, rater.has_usable_password(), rater.tokens.exists()])
    assert people.rater.tokens.exists()


def test_an_account_joins_the_only_organisation_or_must_name_one(people, monkeypatch):
    monkeypatch.setattr(preparation, "migrate", lambda: None)
    user, password = preparation.open_account("first", "", "first@example.org", None)
    assert user.check_password(password)
    assert (user.organisation, user.email) == (people.manager.organisation, "first@example.org")
    assert preparation.open_account("second", "", "", "Other")[0].organisation.name == "Other"
    with pytest.raises(InputError, match="one of"):
        preparation.open_account("third", "", "", None)
    with pytest.raises(InputError, match="is taken"):
        preparation.open_account("FIRST", "", "", "other")


def test_the_mail_server_is_read_from_one_address(monkeypatch):
    monkeypatch.setenv("PHYTOSCORE_EMAIL_URL", "smtps://me%40example.org:a%23b@mail.example.org")
    expected = "smtps", "mail.example.org", 465, "me@example.org", "a#b"
    assert environment.mail_server() == environment.MailServer(*expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PHYTOSCORE_URL", "http://trials.example.org"),
        ("PHYTOSCORE_URL", "https://example.org/trials"),
        ("PHYTOSCORE_URL", "https://example.org:port"),
        ("PHYTOSCORE_PROXIES", "proxy"),
        ("PHYTOSCORE_EMAIL_URL", "mail.example.org"),
        ("PHYTOSCORE_EMAIL_URL", "smtp://me:a#b@mail.example.org"),
    ],
)
def test_a_mistaken_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name):
        environment.check()


def test_configure_makes_passwords_once_and_keeps_them_private(tmp_path):
    script = shutil.copy(Path(__file__).parents[2] / "docker/configure", tmp_path)
    subprocess.run([script, "trials.example.org"], check=True)
    written = (tmp_path / ".env").read_text()
    assert len({line.partition("=")[2] for line in written.splitlines()[-4:]} - {""}) == 4
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert subprocess.run([script, "other.example.org"]).returncode == 1
    assert (tmp_path / ".env").read_text() == written
