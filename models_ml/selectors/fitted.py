"""A trial's fitted and frozen models, and how they did. This only reads."""

import datetime as dt
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import FloatField, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from models_ml.models import FittedModel, FrozenModel, Proposal
from models_ml.selectors.proposed import sets_on_offer
from trials.errors import InputError
from trials.models import Asset, Membership, Role, Trial, User
from trials.services.files import intact

if TYPE_CHECKING:
    from models_ml.phygen.model import Model
    from models_ml.phygen.results import Interval


@dataclass(frozen=True)
class Point:
    """A pot on a day, as its raters saw it and as a model did that had none of its scores."""

    plot: str
    date: dt.date
    measurement: int
    observed: float
    prediction: "Interval"


def model_in(file: Asset) -> "Model":
    from models_ml.phygen.model import read_model

    if (data := intact(file)) is None:
        raise InputError("The model's file is lost or damaged in storage.")
    return read_model(data, "The model's file")


def fitted_models(trial: Trial) -> QuerySet[FittedModel]:
    return trial.fitted_models.select_related("file").order_by("-job", "id")


def is_in_use(fitted: FittedModel) -> bool:
    """Whether its proposals are those under review on all of its days."""
    offered = sum(each.fitted_id == fitted.pk for each in sets_on_offer(fitted.trial))
    return offered == len(fitted.basis["dates"])


def rival_of(fitted: FittedModel) -> FittedModel | None:
    """The regression or the CNN that was fitted in the same folds."""
    return fitted.job.fitted_models.exclude(pk=fitted.pk).first()


def frozen_at_hand(user: User, trial: Trial) -> list[FrozenModel]:
    """The trial's own, then those of the other trials that the user manages. Each is there once."""
    managed = Membership.objects.filter(user=user, role=Role.MANAGER).values("trial")
    every = FrozenModel.objects.select_related("file", "trial")
    models = [*every.filter(trial=trial), *every.filter(trial__in=managed).exclude(trial=trial)]
    by_hash: dict[str, FrozenModel] = {}
    for model in models:
        by_hash.setdefault(model.file.sha256, model)
    return list(by_hash.values())


def fitted_dates(trial: Trial) -> dict[str, set[dt.date]]:
    """By a model's hash, the trial's days whose scores it has seen, wherever they are now."""
    seen = Proposal.objects.filter(
        proposal_set__trial=trial, proposal_set__fitted__isnull=False, observed__isnull=False
    ).values_list(
        "proposal_set__fitted__file__sha256",
        "measurement__measurement_set__reconstruction__survey__date",
        "measurement__measurement_set__photo_set__date",
    )
    dates: dict[str, set[dt.date]] = {}
    for sha256, surveyed, photographed in seen.order_by().distinct():
        dates.setdefault(sha256, set()).add(surveyed or photographed)
    return dates


def points_of(fitted: FittedModel) -> list[Point]:
    from models_ml.phygen.results import Interval

    proposals = Proposal.objects.filter(
        proposal_set__fitted=fitted, prediction__isnull=False, observed__isnull=False
    )
    rows = proposals.values_list(
        *("unit__label", "proposal_set__date", "measurement", "observed"),
        *(Cast(KT(f"prediction__{name}"), FloatField()) for name in Interval._fields),
    )
    return [Point(plot, date, pk, seen, Interval(*ends)) for plot, date, pk, seen, *ends in rows]


def disagreements(points: list[Point]) -> list[Point]:
    from models_ml.phygen.results import second_look
    from models_ml.phygen.rows import Row

    rows = [Row(point.plot, 0, {}, point.observed) for point in points]
    return [points[at] for at in second_look(rows, [point.prediction for point in points])]
