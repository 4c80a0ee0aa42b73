"""What has become of proposed losses, given the plants that their photos have now."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from models_ml.models import Box, CountingFrame, Loss, Match
from models_ml.models.plants import CORNERS
from models_ml.selectors.photos import latest_frames
from trials.lookups import among

CARRIED = "carried"


@dataclass(frozen=True)
class Proposed:
    loss: Loss
    state: str
    """A `Loss.Decision`, or `CARRIED` if a loss confirmed on an earlier date stands there."""


def matches_in_use() -> QuerySet[Match]:
    """Each pair's latest. A photo that has moved to another plot or date leaves its own behind."""
    pair = Match.objects.filter(earlier=OuterRef("earlier"), later=OuterRef("later"))
    return Match.objects.filter(
        ~Exists(pair.filter(pk__gt=OuterRef("pk"))),
        earlier__removed=False,
        earlier__unit=F("later__unit"),
        earlier__photo_set__date__lt=F("later__photo_set__date"),
    )


def losses_in(photos: Iterable[int]) -> list[Loss]:
    """Their matches come without what they found."""
    losses = Loss.objects.filter(among("match__later", photos)).select_related("match")
    return list(losses.defer("match__alignment", "match__fates"))


def proposals_among(losses: Sequence[Loss]) -> list[Proposed]:
    """Without the undecided ones that an edit of either photo has since settled.

    Give all of a photo's losses or none, since one plant can take the place of only one.
    """
    if not losses:
        return []
    lost = _taken(losses, Q(lost=True))
    pending = [loss for loss in losses if loss.decision == Loss.Decision.UNDECIDED]
    photos = {loss.match.later_id for loss in pending if loss not in lost}
    missing = _missing([loss for loss in losses if loss.match.later_id in photos])
    found = []
    for loss in losses:
        if loss in lost:
            confirmed = loss.decision == Loss.Decision.CONFIRMED
            found.append(Proposed(loss, loss.decision if confirmed else CARRIED))
        elif loss.decision != Loss.Decision.UNDECIDED:
            found.append(Proposed(loss, Loss.Decision.REJECTED))
        elif loss in missing:
            found.append(Proposed(loss, loss.decision))
    return found


def undecided_among(proposals: Iterable[Proposed]) -> list[Loss]:
    return [each.loss for each in proposals if each.state == Loss.Decision.UNDECIDED]


def _missing(losses: Sequence[Loss]) -> set[Loss]:
    """Those whose plant a matched photo has, and whose place is empty and inside any frame."""
    if not losses:
        return set()
    photos = {loss.match.later_id for loss in losses}
    matched = matches_in_use().filter(among("later", photos), alignment__isnull=False)
    by_pair: dict[Any, list[Loss]] = {pair: [] for pair in matched.values_list("earlier", "later")}
    for loss in losses:
        by_pair.get((loss.match.earlier_id, loss.match.later_id), []).append(loss)
    crop = _boxes({earlier for earlier, _ in by_pair}, Q(species=F("annotations__crop")))
    stood = _linked([(own, crop[earlier]) for (earlier, _), own in by_pair.items()], "earlier_box")
    frames = latest_frames(CountingFrame.objects.filter(among("capture", photos)))
    return {
        loss
        for loss in stood - _taken(losses, Q(lost=False))
        if (frame := frames.get(loss.match.later_id)) is None or frame.holds(loss.box)
    }


def _taken(losses: Sequence[Loss], plants: Q) -> set[Loss]:
    """Those in whose place their own photo has one of these plants."""
    by_photo = defaultdict(list)
    for loss in losses:
        by_photo[loss.match.later_id].append(loss)
    boxes = _boxes(by_photo, plants)
    return _linked([(own, boxes[photo]) for photo, own in by_photo.items()], "box")


def _linked(photos: Sequence[tuple[list[Loss], list[Any]]], place: str) -> set[Loss]:
    from models_ml.tracking.carrying import taken_in_each

    losses = [loss for own, _ in photos for loss in own]
    places = [[getattr(loss, place) for loss in own] for own, _ in photos]
    return {losses[n] for n in taken_in_each(places, [boxes for _, boxes in photos])}


def _boxes(photos: Collection[int], plants: Q) -> dict[int, list[Any]]:
    rows = Box.objects.filter(among("annotations__capture", photos), plants, removed_in=None)
    boxes = defaultdict(list)
    for row in rows.order_by().values_list("annotations__capture", *CORNERS):
        boxes[row[0]].append(row[1:])
    return boxes
