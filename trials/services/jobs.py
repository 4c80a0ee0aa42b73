"""Jobs that are safe to deliver twice, and that go on after their worker has been killed."""

import contextlib
import datetime as dt
import logging
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from trials.access import require
from trials.errors import InputError
from trials.models import Job, Trial, User
from trials.models.jobs import Work
from trials.services.changes import changing

logger = logging.getLogger(__name__)

HEARTBEAT_S = 2
SILENCE = dt.timedelta(seconds=12)
MAX_STALLS = 3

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
        Job.objects.filter(pk=job.pk, status__in=Job.ACTIVE).update(status=Job.Status.CANCELLED)
    job.refresh_from_db()
    return job


def revive_jobs() -> None:
    """Send again each job whose worker fell silent or whose message was lost."""
    for table in Work.__subclasses__():
        _revive(table._default_manager.filter(status__in=Job.ACTIVE, heartbeat__lt=Now() - SILENCE))


def _revive(silent: QuerySet[Work]) -> None:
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

    current_app.send_task(job.kind, args=[job.pk], retry=False)


class Hold(Generic[W]):
    """A worker's hold on a job."""

    def __init__(self, job: W) -> None:
        self.job = job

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

    def advance(self) -> contextlib.AbstractContextManager[None]:
        return self.step(done=F("done") + 1, stalls=0)

    def end(self, status: str, error: str = "") -> None:
        with contextlib.suppress(TakenAwayError), self.step(status=status, error=error):
            pass

    def beat(self, stopped: threading.Event) -> None:
        while not stopped.wait(HEARTBEAT_S):
            try:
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
        attempt.end(Job.Status.FAILED, f"{type(error).__name__}. The worker's log has the details.")
    finally:
        stopped.set()
