"""A reviewer decides which plants are lost, and those carry on to the plot's later photos."""

from collections.abc import Collection

from imaging.models import Capture
from models_ml.models import Loss
from models_ml.plants import LOST_DAMAGE, Annotated, Origin
from models_ml.selectors.followed import Photo, among_its_plot
from models_ml.selectors.loss_proposals import CARRIED
from models_ml.selectors.photos import plants_at
from models_ml.services.revising import revise_plants
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import User
from trials.services.changes import changing


def decide_losses(*, user: User, capture: Capture, losses: Collection[int], decision: str) -> None:
    """Confirm, reject or reopen the proposals with these ids, and no others."""
    from models_ml.tracking.carrying import besides

    require(user, capture.trial, "review")
    with changing(capture.trial_id, by=user):
        capture.refresh_from_db()
        photo, photos = among_its_plot(capture)
        on_offer = {each.loss.pk: each for each in photo.proposals}
        if set(losses) - on_offer.keys():
            raise ConflictError("This photo no longer has that proposed loss. Load it again.")
        chosen = [on_offer[pk] for pk in dict.fromkeys(losses)]
        for each in chosen:
            if each.state == CARRIED and decision != Loss.Decision.REJECTED:
                continue
            each.loss.decision = decision
            each.loss.decided_by = None if decision == Loss.Decision.UNDECIDED else user
            each.loss.save()
        count_losses(user, photos[photos.index(photo) :])
        boxes = [tuple(each.loss.box) for each in chosen]
        if decision == Loss.Decision.CONFIRMED and besides(boxes, photo.lost):
            raise InputError("A reviewer has boxed or deleted a plant there. Use the editor.")
        if decision == Loss.Decision.REJECTED and besides(boxes, photo.lost) != boxes:
            raise InputError("A reviewer has boxed that lost plant by hand. Use the editor.")


def count_losses(user: User, photos: list[Photo]) -> None:
    """Give a plot's photos, oldest first, their lost plants. Call within `changing`."""
    from models_ml.tracking.carrying import besides, taken

    for photo in (photo for photo in photos if photo.matches or photo.losses):
        ours = [p for p in photo.plants if p.lost and p.origin == Origin.TRACKING]
        others = [p for p in photo.plants if not (p.lost and p.origin == Origin.TRACKING)]
        wanted = besides(_lost_in(photo), (plant.box for plant in others if plant.lost))
        # A box that is there stays as it is, so that matching again reopens no accepted photo.
        staying = [ours[n] for n in sorted(taken((plant.box for plant in ours), wanted))]
        new = [
            Annotated(box, photo.annotations.crop, damage=LOST_DAMAGE, lost=True)
            for box in besides(wanted, (plant.box for plant in staying))
        ]
        if new or len(staying) < len(ours):
            plants = others + staying + new
            revision = revise_plants(
                user=user, capture=photo.capture, origin=Origin.TRACKING, plants=plants
            )
            photo.plants = plants_at(revision.annotations)


def _lost_in(photo: Photo) -> list[tuple[float, ...]]:
    """Those confirmed in this photo, and those that an earlier photo has as lost."""
    from models_ml.tracking.carrying import besides, still_lost, within
    from models_ml.tracking.geometry import Alignment

    confirmed, rejected = (
        [tuple(loss.box) for loss in photo.losses if loss.decision == decision]
        for decision in (Loss.Decision.CONFIRMED, Loss.Decision.REJECTED)
    )
    lost = besides(confirmed, photo.living)
    for match, earlier in photo.matched:
        alignment, source = Alignment.from_json(match.alignment), earlier.capture
        longest = max(source.width, source.height)
        places = still_lost(alignment, earlier.plants, photo.living, longest)
        shown = (within(box, photo.capture.width, photo.capture.height) for box in places)
        lost += besides([box for box in shown if box and photo.counts(box)], lost + rejected)
    return lost
