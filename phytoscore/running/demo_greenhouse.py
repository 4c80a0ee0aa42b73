"""A rendered greenhouse trial, made through the same services as a real one."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

from django.db import transaction

from imaging.selectors.outlined import Pot
from imaging.services.calibration import make_reflectance, start_calibration
from imaging.services.measuring import measure_pots, start_measuring
from imaging.services.reconstruction import make_products, start_reconstruction
from imaging.services.regions import save_regions
from imaging.services.survey_files import add_file
from imaging.services.surveys import add_survey
from imaging.simulate.bench import pots as rendered
from imaging.simulate.bench.overhead import render_overhead
from imaging.simulate.bench.plan import Plan
from imaging.simulate.bench.rater import rater_scores
from models_ml.selectors.pot_days import measured_days
from models_ml.selectors.proposed import ACCEPTED, gallery_of
from models_ml.services.freezing import freeze_model
from models_ml.services.pot_proposals import fit_model, start_fitting
from models_ml.services.pot_review import accept_pots, decide_pot
from phytoscore.commands.options import progress
from phytoscore.running.demo import stand_in
from trials.models import Role, Trial, User
from trials.scratch import scratch_folder
from trials.services.assessments import add_assessment
from trials.services.jobs import run_job
from trials.services.planning import create_trial
from trials.services.scores import Entry, record_scores

TITLE = "Demo: a greenhouse trial"
TREATMENTS = {"Untreated": 0, "Half rate": 0.5, "Full rate": 1, "Double rate": 2}
BLOCKS, PIXEL_M = 5, 0.0012
DAYS, RATED_DAYS = (3, 7, 14), (3, 7)


@transaction.atomic
def create_greenhouse_demo(owner: User, seed: int) -> None:
    """The first day is reviewed, the second waits for that, and the third for the frozen model."""
    applied = dt.date.today() - dt.timedelta(days=DAYS[-1])
    trial = create_trial(
        user=owner,
        title=TITLE,
        objective="Selectivity of a herbicide at three rates.",
        site="A rendered greenhouse",
        crop="BRSNW",
        rendered=True,
        unit_kind="pot",
        treatments=list(TREATMENTS),
        blocks=BLOCKS,
        seed=seed,
        application_date=applied,
    )
    rater, reviewer = (stand_in(owner, trial, role) for role in (Role.RATER, Role.REVIEWER))
    for daa in progress(DAYS, len(DAYS), TITLE):
        date = applied + dt.timedelta(days=daa)
        plan = Plan(seed, BLOCKS * len(TREATMENTS), daa, tuple(TREATMENTS.values()))
        with scratch_folder() as folder:
            pots = render_overhead(plan, folder, PIXEL_M, pot_photos=False).pots
            _measure(owner, trial, date, folder, pots)
        if daa in RATED_DAYS:
            visual = add_assessment(
                user=owner, trial=trial, variable="phytotoxicity_classes", date=date
            )
            scores = zip(pots, rater_scores(plan, pots), strict=True)
            entries = [Entry(pot.plot.label, score) for pot, score in scores]
            record_scores(user=rater, assessment=visual, entries=entries)
    rated = [assessment.date for assessment in trial.assessments.all()]
    run_job(start_fitting(user=owner, trial=trial, dates=rated).pk, fit_model)
    freeze_model(user=owner, fitted=trial.fitted_models.get(), name="Rendered herbicide")
    first = trial.proposal_sets.earliest("date")
    accept_pots(user=reviewer, proposal_set=first)
    for pot in gallery_of(first, measured_days(trial)).pots:
        if not pot.done:
            decide_pot(user=reviewer, proposal=pot.proposal, decision=ACCEPTED)


def _measure(
    owner: User, trial: Trial, date: dt.date, folder: Path, pots: Sequence[rendered.Pot]
) -> None:
    survey = add_survey(user=owner, trial=trial, date=date)
    for role in ("orthomosaic", "dsm"):
        add_file(user=owner, survey=survey, role=role, path=folder / f"{role}.tif")
    run_job(start_reconstruction(user=owner, survey=survey, source="import").pk, make_products)
    result = survey.reconstructions.get()
    run_job(start_calibration(user=owner, result=result).pk, make_reflectance)
    outlines = [Pot(plot=pot.plot.label, name="", ring=pot.outline.tolist()) for pot in pots]
    save_regions(user=owner, result=result, version=None, pots=outlines)
    run_job(start_measuring(user=owner, day=survey).pk, measure_pots)
