import datetime as dt
from unittest.mock import Mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from trials.errors import InputError
from trials.models import Job
from trials.services import jobs


@pytest.fixture
def job(people, trial):
    return jobs.start_job(user=people.manager, trial=trial, kind="x", parameters={}, inputs=["a"])


@pytest.fixture
def sent(monkeypatch):
    messages = []
    monkeypatch.setattr(jobs, "_send", messages.append)
    return messages


def fall_silent(**fields):
    Job.objects.update(heartbeat=timezone.now() - dt.timedelta(minutes=5), **fields)


def advance(attempt):
    with attempt.advance():
        pass


def test_a_job_delivered_twice_runs_once(job):
    def work(attempt):
        jobs.run_job(job.pk, advance)
        advance(attempt)

    jobs.run_job(job.pk, work)
    jobs.run_job(job.pk, work)
    job.refresh_from_db()
    assert (job.status, job.done) == ("done", 1)


def test_a_worker_that_was_given_up_for_dead_can_write_no_more(job, sent):
    def stall_and_wake(attempt):
        fall_silent()
        jobs.revive_jobs()
        jobs.run_job(job.pk, advance)
        advance(attempt)

    jobs.run_job(job.pk, stall_and_wake)
    job.refresh_from_db()
    assert sent == [job]
    assert (job.status, job.done, job.attempt) == ("done", 1, 2)


def test_only_a_silent_job_is_sent_again(job, sent):
    jobs.revive_jobs()
    assert sent == []
    fall_silent()
    jobs.revive_jobs(["another kind"])
    assert sent == []
    jobs.revive_jobs(["x"])
    assert sent == [job]


def test_a_job_that_keeps_killing_its_worker_fails(job, sent):
    fall_silent(status="running", stalls=jobs.MAX_STALLS)
    jobs.revive_jobs()
    job.refresh_from_db()
    assert (job.status, sent) == ("failed", [])


def test_cancelling_keeps_what_was_done(people, job):
    def work(attempt):
        advance(attempt)
        jobs.cancel_job(user=people.manager, job=job)
        advance(attempt)

    jobs.run_job(job.pk, work)
    job.refresh_from_db()
    assert (job.status, job.done) == ("cancelled", 1)


@pytest.mark.parametrize(
    ("error", "shown"), [(InputError("No good."), "No good."), (KeyError("secret"), "KeyError. ")]
)
def test_a_failure_is_told_without_internals(job, error, shown):
    def work(attempt):
        raise error

    jobs.run_job(job.pk, work)
    job.refresh_from_db()
    assert job.status == "failed"
    assert job.error.startswith(shown)
    assert "secret" not in job.error


def test_a_heartbeat_locks_the_trial_before_the_job_as_a_step_does(job, monkeypatch):
    """The row's trigger locks the trial too, so the other order is a deadlock with a step."""

    def locks(action):
        with CaptureQueriesContext(connection) as queries:
            action()
        kinds = {"pg_advisory_xact_lock": "trial", 'UPDATE "trials_job"': "job"}
        return [kind for each in queries for sign, kind in kinds.items() if sign in each["sql"]]

    def beat_once():
        attempt.beat(Mock(wait=Mock(side_effect=[False, True])))

    monkeypatch.setattr(connection, "close", lambda: None)
    fall_silent(status="running")
    attempt = jobs.Hold(job)
    assert locks(beat_once) == locks(lambda: advance(attempt)) == ["trial", "job"]
    attempt.end("done")
    assert locks(beat_once) == []
