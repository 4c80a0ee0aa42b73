"""Models that are kept for other days and trials, and the CNN."""

from dataclasses import replace

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied

from models_ml.selectors.fitted import frozen_at_hand, model_in
from models_ml.selectors.notes import NOT_CHECKED, notes_on
from models_ml.services.freezing import freeze_model, remove_model, upload_model
from models_ml.services.pot_proposals import SAME_POTS, offer_proposals
from models_ml.services.pot_review import accept_pots, decide_pot
from tests.greenhouses import FIRST, LATER, SECOND, Greenhouse, fitted_greenhouse
from trials.errors import InputError
from trials.services.files import intact
from trials.services.people import set_roles


@pytest.fixture
def greenhouse(people):
    return fitted_greenhouse(people)


@pytest.fixture
def frozen(people, greenhouse):
    fitted = greenhouse.trial.fitted_models.get()
    return freeze_model(user=people.manager, fitted=fitted, name="Spring")


def test_pots_unlike_any_seen_or_not_measured_are_left_out_of_a_bulk_accept(people, frozen):
    other = Greenhouse(people, seed=5)
    odd, absent = [unit.label for unit in other.units if not unit.treatment.is_control][:2]
    other.measure(LATER, changes={odd: {"area": 90_000}, absent: None})
    assert other.apply(frozen, LATER).status == "done"
    assert other.trial.frozen_models.get().file.sha256 == frozen.file.sha256
    assert len(frozen_at_hand(people.manager, other.trial)) == 1

    gallery = other.gallery(LATER)
    pots = {pot.proposal.unit.label: pot for pot in gallery.pots}
    assert pots[odd].flags == ["Plant area is higher than in any pot that the model has seen."]
    assert accept_pots(user=people.reviewer, proposal_set=gallery.proposal_set) == 14
    review = {"user": people.reviewer, "proposal": pots[absent].proposal}
    with pytest.raises(InputError, match="can only be marked missing"):
        decide_pot(**review, decision="accepted")
    decide_pot(**review, decision="missing", reason="No photo")
    scores = other.trial.scores.filter(unit__label=absent, successor=None)
    decide_pot(**review, decision="missing", reason="Dropped", supersedes=scores.get().pk)
    assert scores.get().missing_reason == "Dropped"
    decide_pot(user=people.reviewer, proposal=pots[odd].proposal, decision="accepted")

    notes = notes_on(other.gallery(LATER).assessment)
    assert (notes.caveat, notes.method[-1]) == ("", NOT_CHECKED)
    assert f"frozen model “Spring”, SHA-256 {frozen.file.sha256}" in " ".join(notes.method)
    assert notes.method[-2].endswith(f"reviewed singly: {odd}.")
    assert SAME_POTS not in notes.method
    with pytest.raises(InputError, match="stays on record"):
        remove_model(user=people.manager, model=other.trial.frozen_models.get())


def test_a_model_is_refused_for_its_own_days_another_kind_and_another_manager(
    people, greenhouse, frozen
):
    data = intact(frozen.file)
    remove_model(user=people.manager, model=frozen)
    again = upload_model(**greenhouse.manage, file_name="Spring.json", data=b"\n" + data)
    with pytest.raises(InputError, match=f"fitted to the scores of {SECOND}"):
        greenhouse.apply(again, SECOND)
    greenhouse.measure(LATER, mask="otsu")
    with pytest.raises(InputError, match=r"for photo colours of green, but .* \(mask: otsu\)"):
        greenhouse.apply(again, LATER)

    other = Greenhouse(people, seed=5)
    other.measure(FIRST)
    set_roles(**greenhouse.manage, username="viewer", roles=["manager"])
    set_roles(user=people.viewer, trial=greenhouse.trial, username="manager", roles=["viewer"])
    assert frozen_at_hand(people.manager, other.trial) == []
    with pytest.raises(PermissionDenied):
        other.apply(again, FIRST)


def test_a_file_must_be_a_model_and_say_what_it_was_fitted_on(greenhouse, frozen):
    unnamed = replace(model_in(frozen.file), kind="").as_bytes()
    for data, message in [(unnamed[:-9], "not whole JSON"), (unnamed, "which kind")]:
        with pytest.raises(InputError, match=message):
            upload_model(**greenhouse.manage, file_name="m.json", data=data)
    told = upload_model(**greenhouse.manage, file_name="m.json", data=unnamed, kind=frozen.kind)
    assert told == frozen


def test_any_refined_mask_makes_all_of_its_day_stale_so_that_no_control_stands_out(
    greenhouse, frozen
):
    greenhouse.measure(LATER)
    greenhouse.apply(frozen, LATER)
    accept_pots(
        user=greenhouse.people.reviewer, proposal_set=greenhouse.gallery(LATER).proposal_set
    )
    greenhouse.refine(LATER, next(u for u in greenhouse.units if not u.treatment.is_control))
    assert greenhouse.gallery(LATER).changes
    assert not greenhouse.gallery(FIRST).changes
    greenhouse.apply(frozen, LATER)
    assert {pot.state for pot in greenhouse.gallery(LATER).pots} == {"changed"}


def seedlings(damage):
    picture = np.full((64, 64, 3), (110, 80, 60), np.uint8)
    picture[:, : int(64 - 0.6 * damage)] = int(40 + 2 * damage), 170, 40
    return picture


@pytest.mark.parametrize("pictures_tell", [True, False])
def test_the_cnn_is_offered_only_where_it_wins(people, pictures_tell):
    greenhouse = Greenhouse(people)
    noise = {
        label: {"area": greenhouse.rng.uniform(8000, 9000), "yellow_share": 1}
        for label in greenhouse.damage
    }
    greenhouse.measure(FIRST, **{"changes": noise, "picture": seedlings} if pictures_tell else {})
    greenhouse.rate(FIRST)
    assert greenhouse.fit(cnn=True).error == ""
    regression, cnn = greenhouse.trial.fitted_models.all()
    assert greenhouse.gallery(FIRST).proposal_set.fitted == regression
    assert (cnn.cv_mae < regression.cv_mae, cnn.on_offer) == (pictures_tell, pictures_tell)
    if not pictures_tell:
        with pytest.raises(InputError, match="not offered"):
            offer_proposals(user=people.manager, fitted=cnn)
        return
    offer_proposals(user=people.manager, fitted=cnn)
    assert greenhouse.gallery(FIRST).proposal_set.fitted == cnn
    greenhouse.measure(LATER, picture=seedlings)
    greenhouse.apply(freeze_model(user=people.manager, fitted=cnn, name="CNN"), LATER)
    scores = {p.proposal.unit.label: p.proposed["score"] for p in greenhouse.gallery(LATER).pots}
    assert scores == pytest.approx(greenhouse.damage, abs=25)


def test_the_report_says_when_a_frozen_model_has_learnt_from_the_same_pots(greenhouse, frozen):
    greenhouse.measure(LATER)
    greenhouse.apply(frozen, LATER)
    assert SAME_POTS in greenhouse.gallery(LATER).proposal_set.method
