"""Record a trial's conditions, deviations and attachments."""

from pathlib import PureWindowsPath
from typing import IO, Any

from trials.access import require
from trials.errors import InputError, check_size
from trials.models import Attachment, Conditions, Deviation, Trial, User
from trials.selectors.records import conditions_of
from trials.services.changes import amended, changing, saved
from trials.services.files import store

MAX_ATTACHMENT_BYTES = 50 * 2**20


def record_conditions(*, user: User, trial: Trial, reason: str = "", **values: Any) -> Conditions:
    """Once there are scores, changing what is on record needs a reason."""
    require(user, trial, "manage")
    with changing(trial.pk, by=user, reason=reason):
        conditions = amended(conditions_of(trial), values, reason, settled=trial.scores.exists())
        steps = (conditions.sowing_date, conditions.emergence_date, conditions.harvest_date)
        if (dates := list(filter(None, steps))) != sorted(dates):
            raise InputError("Sowing, emergence and harvest must follow in that order.")
        return saved(conditions)


def add_deviation(*, user: User, trial: Trial, **values: Any) -> Deviation:
    require(user, trial, "manage")
    with changing(trial.pk, by=user):
        return saved(Deviation(trial=trial, recorded_by=user, **values))


def update_deviation(
    *, user: User, deviation: Deviation, reason: str = "", **values: Any
) -> Deviation:
    require(user, deviation.trial, "manage")
    with changing(deviation.trial_id, by=user, reason=reason):
        deviation.refresh_from_db()
        return saved(amended(deviation, values, reason))


def add_attachment(
    *, user: User, trial: Trial, name: str, content: IO[bytes], description: str = ""
) -> tuple[Attachment, bool]:
    """The attachment, and whether it is new. Any kind of file is kept, and none is opened."""
    require(user, trial, "manage")
    name = PureWindowsPath(name).name[-255:]
    data = content.read(MAX_ATTACHMENT_BYTES + 1)
    if not data:
        raise InputError(f"{name} is empty.")
    check_size(name, len(data), MAX_ATTACHMENT_BYTES)
    with changing(trial.pk, by=user):
        asset = store(trial, data)
        if known := trial.attachments.filter(asset=asset, name=name, removed=False).first():
            return known, False
        new = Attachment(
            trial=trial, asset=asset, name=name, description=description, added_by=user
        )
        return saved(new), True


def remove_attachment(*, user: User, attachment: Attachment, reason: str = "") -> None:
    require(user, attachment.trial, "manage")
    if not reason:
        raise InputError("Give a reason for removing the attachment.")
    with changing(attachment.trial_id, by=user, reason=reason):
        attachment.removed = True
        attachment.save(update_fields=["removed"])
