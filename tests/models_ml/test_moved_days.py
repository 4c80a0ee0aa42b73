"""What follows when a manager corrects the date or the plot that photos were given."""

from imaging.models import Capture
from imaging.services.photos import add_photo, update_photo_set
from models_ml.selectors.checklist import checklist
from models_ml.selectors.proposed import waiting_in
from models_ml.services.pot_review import accept_pots
from models_ml.services.review import accept_photo, move_photo
from tests.greenhouses import FIRST, LATER, SECOND, fitted_greenhouse
from tests.pictures import plain_jpeg


def test_pots_leave_no_task_on_their_old_date_and_are_stale_on_the_new_one(people):
    greenhouse = fitted_greenhouse(people)
    trial = greenhouse.trial
    accept_pots(user=people.reviewer, proposal_set=greenhouse.gallery(FIRST).proposal_set)
    day = trial.photo_sets.get(date=FIRST)
    update_photo_set(user=people.manager, photo_set=day, date=LATER, reason="The wrong date")

    stale = [gap.text for gap in checklist(people.manager, trial)[-1].gaps]
    waiting = [each.date for each in waiting_in([trial.pk])]
    assert (waiting, sum(str(LATER) in text for text in stale)) == ([SECOND], 1)


def test_an_empty_photo_that_was_moved_meanwhile_counts_for_its_new_plot(people, photo_set, values):
    shown, _ = add_photo(
        user=people.manager, photo_set=photo_set, name="101.jpg", data=plain_jpeg()
    )
    move_photo(user=people.manager, capture=Capture.objects.get(pk=shown.pk), plot="102")
    accept_photo(user=people.reviewer, capture=shown, version=0)
    assert values() == {"Stand count": {"102": 0}}
