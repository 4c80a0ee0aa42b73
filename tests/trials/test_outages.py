"""A full disk, and storage, a broker or a database that is away."""

import datetime as dt
import shutil
import socket
from types import SimpleNamespace

import pytest
from botocore.config import Config
from celery import current_app
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.utils import timezone
from kombu import Connection

from tests.pictures import plain_jpeg
from trials import outages
from trials.models import Job
from trials.scratch import scratch_folder
from trials.services import jobs
from trials.services.files import intact, store


@pytest.fixture
def disk(monkeypatch):
    disk = SimpleNamespace(total=10**9, free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: disk)
    return disk


@pytest.fixture
def closed_port():
    """Ours, so that nothing else can be listening on it."""
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield taken.getsockname()[1]


@pytest.fixture(params=[outages.DISK_FULL, outages.NO_STORAGE])
def fault(request, people, settings, disk, closed_port):
    usual = settings.STORAGES
    if request.param == outages.DISK_FULL:
        disk.free = 10**7
    else:
        options = {"endpoint_url": f"http://127.0.0.1:{closed_port}", "region_name": "us-east-1"}
        options |= {"bucket_name": "trials", "access_key": "a", "secret_key": "b"}
        options["client_config"] = Config(retries={"total_max_attempts": 1}, proxies={})
        bucket = {"BACKEND": "trials.bucket.Bucket", "OPTIONS": options}
        settings.STORAGES = usual | {"default": bucket}

    def end():
        settings.STORAGES, disk.free = usual, disk.total

    return SimpleNamespace(cause=request.param, end=end)


@pytest.fixture
def manager(people, client):
    client.force_login(people.manager)
    client.raise_request_exception = False
    return client


@pytest.fixture
def job(people, trial):
    return jobs.start_job(
        user=people.manager, trial=trial, kind="score_photos", parameters={}, inputs=[]
    )


def test_a_photo_is_refused_with_the_cause_and_taken_afterwards(manager, photo_set, fault):
    def upload():
        photo = SimpleUploadedFile("a.jpg", plain_jpeg())
        return manager.post(f"/api/v1/photo-sets/{photo_set.pk}/photos", {"photo": photo})

    refusal = upload()
    assert refusal.status_code == (507 if fault.cause == outages.DISK_FULL else 503)
    assert refusal.json()["detail"].startswith(fault.cause)
    assert not photo_set.trial.assets.exists()
    fault.end()
    assert upload().status_code == 201


def test_a_job_says_why_it_waits_and_is_tried_again_only_afterwards(job, fault, monkeypatch):
    def work(attempt):
        with attempt.step():
            store(job.trial, b"result", "ab")

    monkeypatch.setattr(jobs, "_send", lambda job: jobs.run_job(job.pk, work))
    jobs.run_job(job.pk, work)
    Job.objects.update(heartbeat=timezone.now() - dt.timedelta(hours=1))
    jobs.revive_jobs()
    job.refresh_from_db()
    assert (job.status, job.attempt) == ("queued", 1)
    assert job.error.startswith(fault.cause)
    fault.end()
    jobs.revive_jobs()
    job.refresh_from_db()
    assert (job.status, job.error) == ("done", "")


def test_a_folder_that_is_gone_is_not_begun_anew(trial, tmp_path):
    asset = store(trial, b"first", "ab")
    (tmp_path / "files").rename(tmp_path / "unmounted")
    for use in (lambda: intact(asset), lambda: store(trial, b"second", "cd")):
        with pytest.raises(OSError, match="is gone") as raised:
            use()
        assert outages.outage(raised.value) == outages.NO_STORAGE
    assert not (tmp_path / "files").exists()


def test_a_job_is_kept_when_the_broker_is_away(job, closed_port, monkeypatch):
    broker = Connection(f"amqp://127.0.0.1:{closed_port}")
    monkeypatch.setattr(current_app, "connection_for_write", lambda: broker)
    jobs._send(job)
    job.refresh_from_db()
    assert job.status == "queued"
    assert job.error.startswith(outages.NO_BROKER)


def test_a_librarys_own_error_on_a_full_disk_is_known_for_that(people, disk):
    def write():
        with scratch_folder():
            disk.free = 0
            raise RuntimeError("TIFFAppendToStrip: Write error")

    with pytest.raises(OSError, match="disk is full") as raised:
        write()
    assert outages.outage(raised.value) == outages.DISK_FULL


def test_a_page_says_that_the_database_is_away(manager):
    def away(*query):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(away):
        page = manager.get("/")
    assert page.status_code == 503
    assert outages.NO_DATABASE in page.text


def test_a_fault_of_the_query_is_no_outage(db):
    with pytest.raises(OperationalError) as raised, connection.cursor() as cursor:
        cursor.execute("SELECT repeat('ab', 2000000000)")
    assert outages.outage(raised.value) is None
