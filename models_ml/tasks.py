"""Celery tasks."""

from celery import shared_task

from models_ml.models import StudioJob
from models_ml.selectors.followed import TRACK_JOB
from models_ml.selectors.lessons import TEACH_JOB
from models_ml.selectors.photos import SCORE_JOB
from models_ml.selectors.proposed import APPLY_JOB, FIT_JOB
from models_ml.services import datasets, training, validating
from models_ml.services.pot_proposals import apply_model, fit_model
from models_ml.services.proposals import propose_plants
from models_ml.services.teaching import teach
from models_ml.services.tracking import propose_losses
from models_ml.studio.selectors import FREEZING, TRAINING, VALIDATING
from trials.queues import HEAVY, SHORT
from trials.services.jobs import run_job, run_work


@shared_task(name=SCORE_JOB, waits_in=SHORT)
def score_photos(job_id: int) -> None:
    run_job(job_id, propose_plants)


@shared_task(name=TEACH_JOB, waits_in=SHORT)
def teach_trial(job_id: int) -> None:
    run_job(job_id, teach)


@shared_task(name=TRACK_JOB, waits_in=SHORT)
def track_plants(job_id: int) -> None:
    run_job(job_id, propose_losses)


@shared_task(name=FIT_JOB, waits_in=HEAVY)
def fit_phygen(job_id: int) -> None:
    run_job(job_id, fit_model)


@shared_task(name=APPLY_JOB, waits_in=SHORT)
def apply_phygen(job_id: int) -> None:
    run_job(job_id, apply_model)


@shared_task(name=FREEZING, waits_in=HEAVY)
def freeze_dataset(job_id: int) -> None:
    run_work(StudioJob, job_id, datasets.freeze_dataset)


@shared_task(name=TRAINING, waits_in=HEAVY)
def train_model(job_id: int) -> None:
    run_work(StudioJob, job_id, training.train_model)


@shared_task(name=VALIDATING, waits_in=HEAVY)
def validate_models(job_id: int) -> None:
    run_work(StudioJob, job_id, validating.validate_models)
