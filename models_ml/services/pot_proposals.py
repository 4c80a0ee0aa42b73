"""The jobs that fit a phytotoxicity model or apply one. They write proposals, never scores."""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from imaging.selectors.measured import hash_of, picture_of
from imaging.services.stages import Stages
from models_ml.models import FittedModel, FrozenModel, Proposal, ProposalSet
from models_ml.selectors.fitted import fitted_dates, model_in
from models_ml.selectors.pot_days import Basis, PotDay, basis_of, chosen_days, measured_days
from models_ml.selectors.proposed import APPLY_JOB, FIT_JOB, phygen_job
from models_ml.services.freezing import copy_into, require_usable, store_model
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import Job, Trial, User
from trials.services.changes import changing
from trials.services.jobs import Attempt, start_job

if TYPE_CHECKING:
    from models_ml.phygen.model import Model
    from models_ml.phygen.results import Prediction
    from models_ml.phygen.rows import Pictures

Learner = FittedModel.Learner
RECIPES = {"default": "Default", "published": "As published"}
SCORING = "scoring"
OUT_OF_FOLD = (
    "Each pot was scored by a model fitted to this trial's raters that saw no score of that pot."
)
SAME_POTS = (
    "The model was fitted to these pots' scores on other days, so its agreement with the raters "
    "may be closer here than in a new trial."
)


def start_fitting(
    *,
    user: User,
    trial: Trial,
    recipe: str = "default",
    cnn: bool = False,
    kind: str = "",
    dates: Collection[dt.date] | None = None,
) -> Job:
    """Fit to the days' visual scores, and propose a score for each pot on each of the days.

    `kind` is needed where the trial has several kinds of measurements. Without `dates`, it takes
    all days of that kind.
    """
    require(user, trial, "manage")
    if recipe not in RECIPES:
        raise InputError(f"The recipes are {' and '.join(RECIPES)}, not “{recipe}”.")
    with changing(trial.pk, by=user):
        every = measured_days(trial)
        kind = _kind_among([d for d in every if dates is None or d.date in dates], kind)
        if dates is None:
            dates = [day.date for day in every if day.kind == kind]
        days = chosen_days(every, kind, dates)
        if not any(day.rated for day in days):
            raise InputError(
                "No pot has a visual phytotoxicity score on these days. Add an assessment of "
                "phytotoxicity with the date of the measurements, and rate it."
            )
        return _started(user, trial, FIT_JOB, days, {"recipe": recipe, "cnn": cnn, "kind": kind})


def _kind_among(days: Sequence[PotDay], wanted: str) -> str:
    kinds = sorted({day.kind for day in days})
    if not kinds:
        raise InputError("Choose at least one day on which pots were measured.")
    if wanted in kinds or (len(kinds) == 1 and not wanted):
        return wanted or kinds[0]
    raise InputError(f"A model takes one kind of measurements. Choose from: {'; '.join(kinds)}.")


def start_applying(
    *, user: User, trial: Trial, model: FrozenModel, dates: Collection[dt.date]
) -> Job:
    """Propose scores by a frozen model, which may be another trial's that the user manages."""
    require(user, trial, "manage")
    require(user, model.trial, "manage")
    if not dates:
        raise InputError("Choose at least one day to score.")
    with changing(trial.pk, by=user):
        days = chosen_days(measured_days(trial), model.kind, dates)
        if seen := fitted_dates(trial).get(model.file.sha256, set()).intersection(dates):
            raise InputError(
                f"This model was fitted to the scores of {min(seen)}, and would only repeat them. "
                "Use the fit's own proposals for that day, which leave each pot out."
            )
        own = copy_into(user, trial, model)
        return _started(user, trial, APPLY_JOB, days, {"model": own.pk, "kind": own.kind})


def renew_proposals(*, user: User, proposal_set: ProposalSet) -> Job:
    """Do again what made the set, on the trial as it is now."""
    trial, basis = proposal_set.trial, proposal_set.basis
    require(user, trial, "manage")
    if proposal_set.frozen:
        dates = [proposal_set.date]
        return start_applying(user=user, trial=trial, model=proposal_set.frozen, dates=dates)
    days = [day for day in measured_days(trial) if str(day.date) in basis["dates"]]
    return start_fitting(
        user=user,
        trial=trial,
        recipe=proposal_set.job.parameters["recipe"],
        cnn=proposal_set.job.parameters["cnn"],
        dates=[day.date for day in days],
        kind=basis["kind"] if any(day.kind == basis["kind"] for day in days) else "",
    )


def offer_proposals(*, user: User, fitted: FittedModel) -> FittedModel:
    """Put an earlier fit's proposals, or a winning CNN's, before the reviewer."""
    require(user, fitted.trial, "manage")
    with changing(fitted.trial_id, by=user):
        require_usable(fitted)
        fitted.proposal_sets.update(offered_at=timezone.now())
    return fitted


def _started(
    user: User, trial: Trial, kind: str, days: Sequence[PotDay], options: dict[str, Any]
) -> Job:
    """If the same is under way, give the running job."""
    parameters = options | {"dates": [str(day.date) for day in days]}
    if (job := phygen_job(trial)) and job.active:
        if job.parameters != parameters:
            raise ConflictError("Another model is at work in this trial. Wait, or cancel it.")
        return job
    return start_job(
        user=user, trial=trial, kind=kind, parameters=parameters, inputs=_picture_hashes(days)
    )


def fit_model(attempt: Attempt) -> None:
    """Nothing is kept until the end, so an attempt after a killed one starts afresh."""
    from models_ml.phygen.fitting import STAGES, fit

    job, asked = attempt.job, attempt.job.parameters
    progress = Stages(attempt, STAGES if asked["cnn"] else STAGES[:1])
    days = _days_of(job)
    rows = [row for day in days for row in day.rows(scored=True)]
    pictures = _pictures(days) if asked["cnn"] else None
    regression = fit(rows, recipe=asked["recipe"], pictures=pictures, progress=progress)
    basis = basis_of(days, asked["kind"], [str(day.date) for day in days if day.rated])
    with attempt.step(status=Job.Status.DONE, done=progress.total, inputs=_picture_hashes(days)):
        for learner, result in ((Learner.REGRESSION, regression), (Learner.CNN, regression.cnn)):
            if result is None:
                continue
            model = replace(result.model, kind=asked["kind"])
            fitted = FittedModel.objects.create(
                trial=job.trial,
                job=job,
                learner=learner,
                recipe=asked["recipe"],
                file=store_model(job.trial, model),
                basis=basis,
                cv_mae=model.validation.cv.mae,
                on_offer=learner == Learner.REGRESSION or regression.cnn_wins,
                notes=list(result.notes),
            )
            method = [f"{OUT_OF_FOLD} Model file: SHA-256 {fitted.file}.", *model.description()]
            predictions = iter(result.predictions)
            for day in days:
                own = [next(predictions) for _ in day.pots]
                _propose(job, fitted, day, own, basis, method)


def apply_model(attempt: Attempt) -> None:
    job = attempt.job
    progress = Stages(attempt, [SCORING])
    frozen = FrozenModel.objects.filter(pk=job.parameters["model"]).first()
    if frozen is None:
        raise InputError("The frozen model has been removed.")
    model, days = model_in(frozen.file), _days_of(job)
    predictions = []
    for number, day in enumerate(days):
        progress(SCORING, number / len(days))
        predictions.append(_predicted(model, day))
    method = [
        f"The pots were scored by the frozen model “{frozen}”, SHA-256 {frozen.file}.",
        f"As its file records of the trial that it was fitted in: {' '.join(model.description())}",
    ]
    if frozen.file.sha256 in fitted_dates(job.trial):
        method.append(SAME_POTS)
    with attempt.step(status=Job.Status.DONE, done=progress.total, inputs=_picture_hashes(days)):
        for day, own in zip(days, predictions, strict=True):
            _propose(job, frozen, day, own, basis_of([day], frozen.kind), method)


def _predicted(model: "Model", day: PotDay) -> Sequence["Prediction | None"]:
    from models_ml.phygen.prediction import predict

    pictures = _pictures([day]) if model.needs_pictures else None
    return predict(model, day.rows(scored=False), pictures=pictures)


def _days_of(job: Job) -> list[PotDay]:
    """Writers wait, so that the measurements and the scores are those of one moment."""
    dates = [dt.date.fromisoformat(date) for date in job.parameters["dates"]]
    with changing(job.trial_id, by=job):
        return chosen_days(measured_days(job.trial), job.parameters["kind"], dates)


def _picture_hashes(days: Sequence[PotDay]) -> list[str]:
    return [asset.sha256 for day in days for pot in day.pots if (asset := pot.measurement.overlay)]


def _pictures(days: Sequence[PotDay]) -> "Pictures":
    from imaging.cameras.photos import decode_photo

    pots = {(pot.unit.label, float(pot.daa)): pot.measurement for day in days for pot in day.pots}
    return lambda row: decode_photo(picture_of(pots[row.pot, row.daa]), f"Pot {row.pot}")


def _propose(
    job: Job,
    model: FittedModel | FrozenModel,
    day: PotDay,
    predictions: Sequence["Prediction | None"],
    basis: Basis,
    method: list[str],
) -> None:
    fitted = model if isinstance(model, FittedModel) else None
    measuring = [line for pot in day.pots for line in pot.method]
    # Scores that another job gives again, for a further day or beside a CNN, stay accepted.
    scores = [prediction and round(prediction.score, 3) for prediction in predictions]
    proposal_set = ProposalSet.objects.create(
        trial=job.trial,
        job=job,
        application=day.day.application,
        date=day.date,
        growth_stage=day.day.growth_stage,
        fitted=fitted,
        frozen=model if isinstance(model, FrozenModel) else None,
        basis=basis,
        key=hash_of([model.file.sha256, basis_of([day], day.kind), scores]),
        method=list(dict.fromkeys([*measuring, *method])),
        offered_at=None if fitted and fitted.learner == Learner.CNN else timezone.now(),
    )
    proposals = {
        unit.pk: Proposal(trial=job.trial, proposal_set=proposal_set, unit=unit)
        for unit in job.trial.units.all()
    }
    for pot, prediction in zip(day.pots, predictions, strict=True):
        proposal = proposals[pot.unit.pk]
        proposal.measurement = pot.measurement
        proposal.prediction = prediction.as_json() if prediction else None
        proposal.observed = day.observed.get(pot.unit.pk) if fitted else None
    Proposal.objects.bulk_create(proposals.values())
