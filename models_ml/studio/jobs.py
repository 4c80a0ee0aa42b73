"""What the jobs of an organisation share."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from django.db import transaction

from models_ml.models import StudioJob
from models_ml.models.studio import Confidential
from trials.errors import InputError
from trials.models import Trial, User
from trials.scratch import scratch_folder
from trials.services.jobs import Hold, send_on_commit

C = TypeVar("C", bound=Confidential)
Held = Hold[StudioJob]


def kept_as(record: C, user: User, trials: Iterable[Trial], *, private: bool) -> C:
    record.organisation_id, record.keeper = user.organisation_id, user if private else None
    with transaction.atomic():
        record.save()
        record.trials.set(trials)
    return record


def derived(record: C, user: User, *sources: Confidential) -> C:
    """Save it, as open only to those who may see all of its sources."""
    trials = {trial for source in sources for trial in source.trials.all()}
    return kept_as(record, user, trials, private=any(source.keeper_id for source in sources))


def new_job(user: User, kind: str, name: str, **fields: Any) -> StudioJob:
    return StudioJob(created_by=user, kind=kind, name=as_name(name), **fields)


def as_name(text: str) -> str:
    return " ".join(text.split())[:100]


def sent(job: StudioJob) -> StudioJob:
    send_on_commit(job)
    return job


@contextlib.contextmanager
def workroom() -> Iterator[Path]:
    """A scratch folder, whose path is kept out of messages."""
    with scratch_folder() as folder:
        try:
            yield folder
        except InputError as error:
            raise type(error)(str(error).replace(f"{folder}/", "")) from None
