"""Jobs on a day's pictures, which work in stages and store their result at the end."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from imaging.models import PhotoSet, Survey
from imaging.selectors.surveys import jobs_of, naming
from trials.errors import ConflictError
from trials.models import Job, User
from trials.services.jobs import Attempt, start_job

FETCHING, STORING = "fetching", "storing"
STEPS_PER_STAGE = 100
TELL_EVERY_S = 0.5


def start_once(
    user: User, day: Survey | PhotoSet, kind: str, parameters: dict[str, Any], inputs: list[str]
) -> Job:
    """If the same job is under way, give that. Call within `changing`."""
    return under_way(day, kind, parameters) or start_job(
        user=user, trial=day.trial, kind=kind, parameters=naming(day) | parameters, inputs=inputs
    )


def under_way(day: Survey | PhotoSet, kind: str, parameters: dict[str, Any]) -> Job | None:
    job = jobs_of(day, kind).filter(status__in=Job.ACTIVE).last()
    if job and job.parameters != naming(day) | parameters:
        raise ConflictError("A job with other inputs is running. Wait, or cancel it.")
    return job


class Stages:
    """Tells the job's row how far the work is. That is also where a cancelled job stops."""

    def __init__(self, attempt: Attempt, names: Sequence[str]) -> None:
        self.attempt, self.names = attempt, [FETCHING, *names, STORING]
        self.total = STEPS_PER_STAGE * len(self.names)
        self.stage, self.done, self.told_at = FETCHING, 0, 0.0
        attempt.update(summary={"stages": self.names}, total=self.total, done=0, stage=FETCHING)

    def __call__(self, stage: str, share: float) -> None:
        if stage == self.stage and time.monotonic() - self.told_at < TELL_EVERY_S:
            return
        if stage in self.names:
            self.done = max(self.done, int(STEPS_PER_STAGE * (self.names.index(stage) + share)))
        with self.attempt.step(stage=stage, done=self.done):
            self.stage, self.told_at = stage, time.monotonic()

    def within(self, stage: str) -> Callable[[str, float], None]:
        """A callback for a computation whose own stages are all shown as this one."""
        return lambda _, share: self(stage, share)
