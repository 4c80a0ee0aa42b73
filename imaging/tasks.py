"""Celery tasks."""

from celery import shared_task

from imaging.selectors.surveys import CALIBRATING, CARRYING, MEASURING, RECONSTRUCTING
from imaging.services import calibration, measuring, reconstruction, regions
from trials.queues import HEAVY, SHORT
from trials.services.jobs import run_job


@shared_task(name=RECONSTRUCTING, waits_in=HEAVY)
def reconstruct_survey(job_id: int) -> None:
    run_job(job_id, reconstruction.make_products)


@shared_task(name=CALIBRATING, waits_in=HEAVY)
def calibrate_survey(job_id: int) -> None:
    run_job(job_id, calibration.make_reflectance)


@shared_task(name=CARRYING, waits_in=SHORT)
def carry_outlines(job_id: int) -> None:
    run_job(job_id, regions.carry_regions)


@shared_task(name=MEASURING, waits_in=SHORT)
def measure_pots(job_id: int) -> None:
    run_job(job_id, measuring.measure_pots)
