"""Jobs that are safe to deliver twice, and that go on after their worker has been killed."""

import contextlib
import datetime as dt
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, Generic, TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from trials.access import require
from trials.errors import InputError
from trials.models import Job, Trial, User
from trials.models.jobs import Work
from trials.outages import DISK_FULL, NO_BROKER, outage
from trials.services.changes import changing
from trials.services.files import can_store

logger = logging.getLogger(__name__)

HEARTBEAT_S = 2
SILENCE = dt.timedelta(seconds=12)
MAX_STALLS = 3
LONGEST_PAUSE_S = 600
WILL_RESUME = "The job is kept, and goes on once that is put right."

W = TypeVar("W", bound=Work)


class TakenAwayError(Exception):
    """The job was cancelled, or another worker has it now."""


def start_job(
    *, user: User, trial: Trial, kind: str, parameters: dict[str, Any], inputs: list[str]
) -> Job:
    """Call within `changing`."""
    job = Job.objects.create(
        trial=trial,
        kind=kind,
        parameters=parameters,
        inputs=inputs,
        total=len(inputs),
        created_by=user,
    )
    send_on_commit(job)
    return job


def send_on_commit(job: Work) -> None:
    # If the broker is away the job is still stored, and `revive_jobs` sends it later.
    transaction.on_commit(lambda: _send(job), robust=True)


def cancel_job(*, user: User, job: Job) -> Job:
    require(user, job.trial, "manage")
    with changing(job.trial_id, by=user):
        Job.objects.filter(pk=job.pk, status__in=Job.ACTIVE).update(
            status=Job.Status.CANCELLED, error=""
        )
    job.refresh_from_db()
    return job


def revive_jobs(kinds: Collection[str] | None = None) -> None:
    """Send again each job whose worker fell silent, whose message was lost, or that had to wait."""
    for table in Work.__subclasses__():
        silent = table._default_manager.filter(status__in=Job.ACTIVE, heartbeat__lt=Now() - SILENCE)
        _revive(silent if kinds is None else silent.filter(kind__in=kinds))


def _revive(silent: QuerySet[Work]) -> None:
    # Each attempt adds to the audit trail, so none is made while it is bound to fail.
    if silent.exclude(error="").exists() and not can_store():
        silent = silent.filter(error="")
    for job in silent.all():
        with _changing(job):
            if job.status == Job.Status.RUNNING and job.stalls >= MAX_STALLS:
                error = f"The worker stopped {job.stalls} times at the same place. Is memory short?"
                silent.filter(pk=job.pk).update(status=Job.Status.FAILED, error=error)
                continue
            revived = silent.filter(pk=job.pk).update(status=Job.Status.QUEUED, heartbeat=Now())
        if revived:
            _send(job)


def _changing(job: Work) -> contextlib.AbstractContextManager[None]:
    return changing(job.trial_id if isinstance(job, Job) else None, by=job)


def _send(job: Work) -> None:
    from celery import current_app

    try:
        # A connection of its own, since one from the pool may date from before an outage.
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            current_app.send_task(job.kind, args=[job.pk], retry=False, connection=broker)
    except Exception as error:
        logger.warning("%s could not be sent: %s", job, error)
        job.error = f"{NO_BROKER} {WILL_RESUME}"
        with _changing(job):
            rows = type(job)._default_manager
            rows.filter(pk=job.pk, status=Job.Status.QUEUED).update(error=job.error)


class Hold(Generic[W]):
    """A worker's hold on a job."""

    def __init__(self, job: W) -> None:
        self.job, self.began = job, time.monotonic()

    def _held(self) -> QuerySet[W]:
        job, rows = self.job, type(self.job)._default_manager
        return rows.filter(pk=job.pk, attempt=job.attempt, status=Job.Status.RUNNING)

    @contextlib.contextmanager
    def step(self, **fields: Any) -> Iterator[None]:
        """A transaction that stores results with the job's fields, if the job is still ours."""
        with _changing(self.job):
            if not self._held().update(heartbeat=Now(), **fields):
                raise TakenAwayError
            yield

    def update(self, **fields: Any) -> None:
        """A `step` that stores only the job's own fields."""
        with self.step(**fields):
            pass

    def advance(self) -> contextlib.AbstractContextManager[None]:
        return self.step(done=F("done") + 1, stalls=0)

    def end(self, status: str, error: str = "") -> None:
        with contextlib.suppress(TakenAwayError):
            self.update(status=status, error=error)

    def put_back(self, cause: str) -> None:
        """It waits for the end of an outage, which is no stall of its own."""
        # A job that itself fills the disk must leave the worker to others in between.
        pause_s = min(time.monotonic() - self.began, LONGEST_PAUSE_S) if cause == DISK_FULL else 0
        with _changing(self.job):
            self._held().update(
                status=Job.Status.QUEUED,
                error=f"{cause} {WILL_RESUME}",
                stalls=0,
                heartbeat=Now() + dt.timedelta(seconds=pause_s),
            )

    def beat(self, stopped: threading.Event) -> None:
        while not stopped.wait(HEARTBEAT_S):
            try:
                # The row's trigger takes the trial's lock. Taken second, it deadlocks with a step.
                if self._held().exists():
                    with _changing(self.job):
                        self._held().update(heartbeat=Now())
            except (DatabaseError, InterfaceError):
                connection.close()
        connection.close()


Attempt = Hold[Job]


def run_job(job_id: int, work: Callable[[Attempt], None]) -> None:
    run_work(Job, job_id, work)


def run_work(table: type[W], job_id: int, work: Callable[[Hold[W]], None]) -> None:
    """Claim the job and do it. `work` must skip what earlier attempts stored."""
    job = table._default_manager.filter(pk=job_id).first()
    if job is None:
        return
    with _changing(job):
        if not table._default_manager.filter(pk=job_id, status=Job.Status.QUEUED).update(
            status=Job.Status.RUNNING,
            attempt=F("attempt") + 1,
            stalls=F("stalls") + 1,
            error="",
            heartbeat=Now(),
        ):
            return
        job.refresh_from_db()
    attempt, stopped = Hold(job), threading.Event()
    threading.Thread(target=attempt.beat, args=[stopped], daemon=True).start()
    try:
        work(attempt)
        attempt.end(Job.Status.DONE)
    except TakenAwayError:
        logger.info("%s was cancelled or taken over.", job)
    except (OperationalError, InterfaceError):
        logger.warning("%s lost the database, and will be taken up again.", job)
    except InputError as error:
        attempt.end(Job.Status.FAILED, str(error))
    except Exception as error:
        logger.exception("%s failed.", job)
        if cause := outage(error):
            attempt.put_back(cause)
        else:
            told = f"{type(error).__name__}. The worker's log has the details."
            attempt.end(Job.Status.FAILED, told)
    finally:
        stopped.set()
