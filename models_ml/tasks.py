"""Celery tasks."""

from celery import shared_task

from models_ml.proposed import APPLY_JOB, FIT_JOB
from models_ml.selectors import JOB_KIND
from models_ml.services.pot_proposals import apply_model, fit_model
from models_ml.services.proposals import propose_plants
from trials.queues import HEAVY, SHORT
from trials.services.jobs import run_job


@shared_task(name=JOB_KIND, waits_in=SHORT)
def score_photos(job_id: int) -> None:
    run_job(job_id, propose_plants)


@shared_task(name=FIT_JOB, waits_in=HEAVY)
def fit_phygen(job_id: int) -> None:
    run_job(job_id, fit_model)


@shared_task(name=APPLY_JOB, waits_in=SHORT)
def apply_phygen(job_id: int) -> None:
    run_job(job_id, apply_model)
