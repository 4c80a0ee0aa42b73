"""From measured and rated pots to a reviewed digital assessment."""

import uuid

import pytest
from django.db import DatabaseError, transaction

from frontend.agenda import agenda
from imaging.services.photos import add_photo, add_photo_set, update_photo_set
from models_ml.selectors.checklist import checklist, gaps_in
from models_ml.selectors.fitted import is_in_use, points_of
from models_ml.selectors.notes import NOT_CHECKED, notes_on, report_notes
from models_ml.selectors.pot_days import MEASUREMENTS, measured_days, visual_scores
from models_ml.services.freezing import freeze_model
from models_ml.services.pot_proposals import offer_proposals, renew_proposals, start_fitting
from models_ml.services.pot_review import accept_pots, decide_pot
from models_ml.services.review import remove_photo
from tests.greenhouses import FIRST, LATER, SECOND, Greenhouse, finished, fitted_greenhouse
from tests.pictures import plain_jpeg
from tests.values import unit_values
from trials.errors import ConflictError, InputError
from trials.selectors.report import report_of
from trials.selectors.scores import results_of
from trials.services.assessments import add_assessment
from trials.services.exclusions import exclude_plot
from trials.services.planning import update_trial
from trials.services.scores import Entry, record_scores


@pytest.fixture
def greenhouse(people):
    return fitted_greenhouse(people)


def accept(greenhouse, date):
    proposal_set = greenhouse.gallery(date).proposal_set
    return accept_pots(user=greenhouse.people.reviewer, proposal_set=proposal_set)


def decide(greenhouse, pot, decision, **given):
    given.setdefault("supersedes", pot.score and pot.score.pk)
    decide_pot(user=greenhouse.people.reviewer, proposal=pot.proposal, decision=decision, **given)


def test_the_model_learns_from_the_first_rating_of_whole_plants_in_per_cent(people, trial):
    for value, variable, details in [
        (9, "other", {"name": "EWRC", "code": "PHYGEN", "unit": "1-9"}),
        (63, "phytotoxicity_classes", {"part": "LEAF"}),
        (13, "phytotoxicity_classes", {}),
        (20, "phytotoxicity", {}),
    ]:
        rated = add_assessment(
            user=people.manager, trial=trial, variable=variable, date=FIRST, **details
        )
        record_scores(user=people.rater, assessment=rated, entries=[Entry("101", value)])
    assert list(visual_scores(trial)[FIRST].values()) == [13]


def test_a_sheets_column_called_phytotoxicity_counts_until_one_has_the_code(people, trial):
    for value, details in [
        (40, {"variable": "other", "name": "phytotoxicity", "unit": "%"}),
        (20, {"variable": "phytotoxicity"}),
    ]:
        rated = add_assessment(user=people.manager, trial=trial, date=FIRST, **details)
        record_scores(user=people.rater, assessment=rated, entries=[Entry("101", value)])
        assert list(visual_scores(trial)[FIRST].values()) == [value]


def test_the_home_page_lists_the_pots_that_wait_for_review(people, greenhouse):
    def waiting(user):
        return {task.date: task.title for task in agenda(user) if task.standing == "review"}

    assert waiting(people.reviewer) == dict.fromkeys((FIRST, SECOND), "16 pots to review")
    accept(greenhouse, FIRST)
    assert waiting(people.reviewer) == {SECOND: "16 pots to review"}
    assert waiting(people.rater) == {}


def test_accepted_proposals_are_analysed_and_reported_with_their_model(people, greenhouse):
    trial = greenhouse.trial
    assert not trial.scores.filter(rater=None).exists()
    assert (accept(greenhouse, FIRST), accept(greenhouse, FIRST)) == (16, 0)

    fitted, digital = trial.fitted_models.get(), greenhouse.gallery(FIRST).assessment
    out_of_fold = {p.plot: p.prediction.score for p in points_of(fitted) if p.date == FIRST}
    results = results_of(people.viewer, digital)
    assert results.values == pytest.approx(out_of_fold, abs=0.05)
    assert results.values == pytest.approx(greenhouse.damage, abs=20)
    assert ["Untreated", "Secretox 4"] in results.analysis.as_json()["different_pairs"]

    visual = unit_values(trial.assessments.get(date=FIRST, method="visual"))
    mae = sum(abs(visual[unit] - value) for unit, value in unit_values(digital).items()) / 16
    (reported,) = (
        each
        for each in report_of(people.viewer, trial, report_notes).assessments
        if each.method == "digital"
    )
    notes = " ".join(reported.method_notes)
    assert reported.method_notes[0] == f"Measured on {FIRST}."
    assert f"SHA-256 {fitted.file.sha256}" in notes
    on_page = notes_on(trial.assessments.get(method="digital")).method
    assert f"before corrections: MAE {mae:.1f} points" in on_page[-1]
    assert "Agreement" not in notes
    assert reported.pairings[0].agreement.mae == pytest.approx(mae)
    assert "16 of the 16 were accepted in bulk" in notes
    with pytest.raises(DatabaseError), transaction.atomic():
        greenhouse.gallery(FIRST).proposal_set.proposals.update(prediction=None)


def test_a_correction_needs_a_reason_and_outlasts_a_bulk_accept_and_a_new_fit(greenhouse):
    first, second, *_ = greenhouse.gallery(FIRST).pots
    for decision, given, message in [
        ("corrected", {"value": 0}, "give a reason"),
        ("corrected", {"value": 101, "reason": "x"}, "cannot be 101"),
        ("corrected", {"reason": "x"}, "takes a value"),
        ("accepted", {"value": 5}, "nothing else does"),
        ("missing", {"reason": " "}, "give a reason"),
    ]:
        with pytest.raises(InputError, match=message):
            decide(greenhouse, first, decision, **given)
    for _ in range(2):
        decide(greenhouse, first, "corrected", value=0, reason="Only thirsty")
        decide(greenhouse, second, "missing", reason="Knocked over")
    with pytest.raises(ConflictError, match="Someone else"):
        decide(greenhouse, first, "corrected", value=5, reason="Mine", supersedes=uuid.uuid4())
    assert accept(greenhouse, FIRST) == 14
    assert greenhouse.gallery(FIRST).assessment.scores.count() == 16

    greenhouse.fit(recipe="published")
    gallery = greenhouse.gallery(FIRST)
    assert [pot.state for pot in gallery.pots[:3]] == ["corrected", "missing", "changed"]
    assert (gallery.pots[0].score.value, gallery.pots[1].score.value) == (0, None)
    notes = notes_on(gallery.assessment)
    assert notes.caveat.startswith("Only 2 of this day's 16 pots")
    assert f"of the model's {first.proposed['score']:g}: Only thirsty" in " ".join(notes.method)
    with pytest.raises(ConflictError, match="scored again"):
        decide(greenhouse, first, "accepted")
    with pytest.raises(InputError, match="overruled"):
        decide(greenhouse, gallery.pots[0], "accepted")

    earlier = greenhouse.trial.fitted_models.first()
    assert not is_in_use(earlier)
    offer_proposals(user=greenhouse.people.manager, fitted=earlier)
    assert is_in_use(earlier)
    assert greenhouse.gallery(FIRST).waiting == 0


def test_a_refined_mask_makes_the_scores_stale_until_they_are_renewed(people, greenhouse):
    accept(greenhouse, FIRST)
    refined = greenhouse.refine(SECOND, greenhouse.units[0])
    gallery, fitted = greenhouse.gallery(FIRST), greenhouse.trial.fitted_models.get()
    assert gallery.changes == (MEASUREMENTS,)
    assert "out of date" in notes_on(gallery.assessment).caveat
    assert greenhouse.gallery(SECOND).pots[0].measurement == refined
    with pytest.raises(ConflictError, match="out of date"):
        accept(greenhouse, SECOND)
    with pytest.raises(ConflictError, match="Fit the model again"):
        freeze_model(user=people.manager, fitted=fitted, name="Stale")

    finished(renew_proposals(user=people.manager, proposal_set=gallery.proposal_set))
    assert {pot.state for pot in greenhouse.gallery(FIRST).pots} == {"changed"}
    assert accept(greenhouse, FIRST) == 16
    assert gallery.assessment.scores.exclude(supersedes=None).count() == 16
    assert notes_on(gallery.assessment).caveat == ""


def test_an_excluded_pot_is_neither_fitted_nor_a_control(people, greenhouse):
    control = next(unit for unit in greenhouse.units if unit.treatment.is_control)
    exclude_plot(**greenhouse.manage, plot=control.label, reason="Knocked over")
    for day in measured_days(greenhouse.trial):
        row = next(row for row in day.rows(scored=True) if row.pot == control.label)
        assert (row.score, row.control) == (None, False)
    found = [gap.text for gap in gaps_in(checklist(people.manager, greenhouse.trial))]
    assert f"Proposals for {FIRST}: 16 of 16 pots not reviewed." in found
    assert any(text.startswith(f"Proposals for {FIRST} are out of date") for text in found)


def test_only_what_a_fit_rests_on_makes_it_stale(people, greenhouse):
    trial = greenhouse.trial
    accept(greenhouse, FIRST)
    greenhouse.measure(LATER)
    greenhouse.fit()
    assert greenhouse.gallery(FIRST).waiting == 0
    assert accept(greenhouse, LATER) == 16
    assert notes_on(greenhouse.gallery(LATER).assessment).method[-1] == NOT_CHECKED
    greenhouse.rate(LATER)
    assert greenhouse.gallery(LATER).changes == ()
    assert "n = 16" in notes_on(greenhouse.gallery(LATER).assessment).method[-1]

    old = trial.scores.filter(assessment__date=FIRST, rater=people.rater).first()
    entry = Entry(old.unit.label, 50, supersedes=old.pk, correction_reason="A slip")
    record_scores(user=people.rater, assessment=old.assessment, entries=[entry])
    assert greenhouse.gallery(LATER).changes == ("the visual scores",)
    update_trial(**greenhouse.manage, control=2, reason="The wrong one")
    assert greenhouse.gallery(LATER).changes == ("the visual scores", "the trial's plan")


def test_scores_follow_their_day_and_not_the_field_photos_of_that_date(people, greenhouse):
    accept(greenhouse, FIRST)
    digital, day = greenhouse.gallery(FIRST).assessment, greenhouse.trial.photo_sets.first()
    update_photo_set(user=people.manager, photo_set=day, date=LATER, reason="The wrong date")
    digital.refresh_from_db()
    assert digital.date == LATER
    assert "out of date" in notes_on(digital).caveat

    field = add_photo_set(**greenhouse.manage, date=FIRST)
    greenhouse.trial.assessments.filter(pk=digital.pk).update(date=FIRST)
    photo, _ = add_photo(user=people.manager, photo_set=field, name="101.jpg", data=plain_jpeg())
    remove_photo(user=people.manager, capture=photo)
    assert digital.scores.count() == 16


def test_a_fit_that_cannot_be_made_names_the_cause(people):
    greenhouse = Greenhouse(people)

    def refused(message, **options):
        with pytest.raises(InputError, match=message):
            start_fitting(**greenhouse.manage, **options)

    refused("on which pots were measured")
    greenhouse.measure(FIRST)
    refused("No pot has a visual phytotoxicity score")
    greenhouse.rate(FIRST, score=lambda damage: 13)
    refused(f"No pots were measured on {SECOND}", dates=[FIRST, SECOND])
    greenhouse.measure(SECOND, mask="otsu")
    refused("one kind of measurements")

    job = start_fitting(**greenhouse.manage, dates=[FIRST])
    assert start_fitting(**greenhouse.manage, dates=[FIRST]) == job
    refused("Another model is at work", dates=[FIRST], recipe="published")
    assert "equal (13)" in finished(job).error
    assert not greenhouse.trial.proposal_sets.exists()


def test_a_fit_waits_for_a_photo_that_came_after_the_measuring(people):
    greenhouse = Greenhouse(people)
    greenhouse.measure(FIRST, changes={"102": None})
    greenhouse.rate(FIRST)
    photo_set = greenhouse.trial.photo_sets.get()
    add_photo(user=people.manager, photo_set=photo_set, name="102.jpg", data=plain_jpeg())
    with pytest.raises(InputError, match="Pot 102 was added since"):
        start_fitting(**greenhouse.manage)


def test_a_correction_can_be_given_a_better_reason(greenhouse):
    for reason in ("Moss", "Moss was taken for leaves"):
        pot = greenhouse.gallery(FIRST).pots[0]
        given = {"value": 5, "reason": reason, "supersedes": pot.score and pot.score.pk}
        decide(greenhouse, pot, "corrected", **given)
    assert greenhouse.gallery(FIRST).pots[0].score.correction_reason == reason
