"""Keep a model for other days and trials."""

from dataclasses import replace
from typing import TYPE_CHECKING

from models_ml.models import FittedModel, FrozenModel
from models_ml.selectors.fitted import model_in
from models_ml.selectors.pot_days import changes_under, measured_days
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import Asset, Trial, User
from trials.services.changes import changing, saved
from trials.services.files import store

if TYPE_CHECKING:
    from models_ml.phygen.model import Model


def freeze_model(*, user: User, fitted: FittedModel, name: str) -> FrozenModel:
    """Freezing it again gives the one that is there."""
    require(user, fitted.trial, "manage")
    with changing(fitted.trial_id, by=user):
        require_usable(fitted)
        return _kept(user, fitted.trial, model_in(fitted.file), name)


def upload_model(
    *, user: User, trial: Trial, file_name: str, data: bytes, name: str = "", kind: str = ""
) -> FrozenModel:
    """`kind` is for a model fitted on a table, whose file cannot say what was measured."""
    from models_ml.phygen.model import read_model

    require(user, trial, "manage")
    model = read_model(data, file_name)
    if not model.kind:
        kinds = sorted({day.kind for day in measured_days(trial)})
        if kind not in kinds:
            raise InputError(
                f"{file_name} does not say which kind of measurements it was fitted on. "
                + (f"Choose from: {'; '.join(kinds)}." if kinds else "Measure some pots first.")
            )
        model = replace(model, kind=kind)
    with changing(trial.pk, by=user):
        return _kept(user, trial, model, name or file_name.removesuffix(".json")[:100])


def remove_model(*, user: User, model: FrozenModel) -> None:
    require(user, model.trial, "manage")
    with changing(model.trial_id, by=user):
        if model.proposal_sets.exists():
            raise InputError("This model has scored pots of the trial, so it stays on record.")
        model.delete()


def require_usable(fitted: FittedModel) -> None:
    """Call within `changing`."""
    if not fitted.on_offer:
        raise InputError("The CNN did not beat the regression in this trial, so it is not offered.")
    if changes := changes_under(fitted.basis, measured_days(fitted.trial)):
        raise ConflictError(f"Fit the model again. Changed since: {', '.join(changes)}.")


def copy_into(user: User, trial: Trial, model: FrozenModel) -> FrozenModel:
    """The trial's own copy, so that its record needs no other trial. Call within `changing`."""
    own = model.trial_id == trial.pk
    return model if own else _kept(user, trial, model_in(model.file), model.name)


def store_model(trial: Trial, model: "Model") -> Asset:
    """Call within `changing`."""
    return store(trial, model.as_bytes())


def _kept(user: User, trial: Trial, model: "Model", name: str) -> FrozenModel:
    file, name = store_model(trial, model), " ".join(name.split())
    return trial.frozen_models.filter(file=file).first() or saved(
        FrozenModel(trial=trial, name=name, file=file, kind=model.kind, added_by=user)
    )
