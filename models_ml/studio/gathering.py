"""What people have vouched for in trials' photos. A model's unreviewed guess is never a label."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from models_ml.frames import Frame
from models_ml.models import AnnotationSet
from models_ml.plants import Plant
from models_ml.selectors.photos import frames_in, plants_in
from models_ml.selectors.specimens import consensus
from models_ml.studio.writing import Labelled
from trials.crops import ALL_PLANTS, canonical
from trials.errors import InputError
from trials.models import Trial


def labelled_in(trials: Sequence[Trial], kind: str, with_bulk: bool) -> list[Labelled]:
    """A photo with no plot cannot be split by plot, and is left out."""
    sets = list(
        AnnotationSet.objects.filter(
            trial__in=trials, capture__removed=False, capture__unit__isnull=False
        )
        .select_related("capture__asset", "trial")
        .order_by("capture__asset__sha256", "trial")
    )
    photos = _boxed(sets, with_bulk) if kind == "detector" else _scored(sets)
    # The same photo in two trials could otherwise be on both sides of the split.
    return list({photo.sha256: photo for photo in photos}.values())


def _boxed(sets: list[AnnotationSet], with_bulk: bool) -> list[Labelled]:
    accepted = [each for each in sets if each.accepted_version]
    usable = [each for each in accepted if with_bulk or not each.accepted_in_bulk]
    # A count of all plants does not tell crop from weed, and would contradict those that do.
    sorted_ = [s for s in usable if s.counted_at(s.accepted_version or 0)[0] != ALL_PLANTS]
    bulk, usable = len(accepted) - len(usable), sorted_ or usable
    plants, frames = plants_in(usable, accepted=True), frames_in(usable, accepted=True)
    photos = []
    for each in usable:
        frame = frames.get(each.pk)
        there = [p for p in plants[each.pk] if not p.lost and (not frame or frame.holds(p.box))]
        photos.append(_labelled(each, there, frame))
    if not any(photo.plants for photo in photos):
        raise InputError(
            "These trials have no plants in photos that a reviewer has accepted"
            + (
                f" one by one. {bulk} were accepted in bulk, which you can include."
                if bulk
                else "."
            )
        )
    return photos


def _scored(sets: list[AnnotationSet]) -> list[Labelled]:
    """A plant's score is the mean of all that people gave it, in the editor and in the gallery."""
    scores: dict[int, dict[tuple[float, ...], list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in {each.trial for each in sets}:
        for each_plant in consensus(trial):
            single = each_plant.single
            scores[single.photo.pk][single.plant.box] += each_plant.scores.values()
    plants, photos = plants_in(sets), []
    for each in sets:
        for plant in plants[each.pk]:
            if plant.rated and plant.species == each.crop and not plant.lost:
                scores[each.pk][plant.box] += [] if plant.damage is None else [plant.damage]
        scored = [
            Plant(box, canonical(each.trial.crop), damage=round(fmean(given), 2))
            for box, given in scores[each.pk].items()
            if given
        ]
        if scored:
            photos.append(_labelled(each, scored))
    if not photos:
        raise InputError(
            "No person has scored a plant in these trials. Score some in the gallery or the editor."
        )
    return photos


def _labelled(of: AnnotationSet, plants: Sequence[Plant], frame: Frame | None = None) -> Labelled:
    asset, unit = of.capture.asset, of.capture.unit_id
    assert unit
    ordered = tuple(sorted(plants, key=lambda plant: plant.box))
    return Labelled(asset.sha256, str(asset.file), (of.trial_id, unit), ordered, frame)
