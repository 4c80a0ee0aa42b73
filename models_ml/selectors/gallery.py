"""The plants to show a person next. Neither their ids nor their order tell anything of them."""

import io
from collections.abc import Collection, Sequence
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import F, Q

from models_ml.models import PlantScore, Specimen
from models_ml.selectors.few_plants import crop_of_each_grade, some_of_each_species, spoken_of
from models_ml.selectors.specimens import (
    Single,
    crop_among,
    looks_of,
    marked_plants,
    marks_of,
    standing_scores,
)
from trials.access import require, rights_of
from trials.errors import InputError
from trials.models import Trial, User

BATCH = 12
GRID = 24
PER_GRADE, PER_SPECIES = 100, 600
"""The next plants are chosen among so many, drawn anew each time."""
SIZES_PX = {"large": 640, "small": 240}
SURROUND = 1.35
SHOWN = {
    "doubtful": "Worth marking",
    "crop": "Taken for the crop",
    "weeds": "Taken for weeds",
    "marked": "Marked",
}


def next_to_score(user: User, trial: Trial, waiting: Collection[int] = ()) -> list[int]:
    """After those that the rater has `waiting`.

    What other raters have scored comes first. A plant's mean is then over all of them, and a
    strict rater's plants do not pass for the more damaged.
    """
    import numpy as np

    from models_ml.teaching.choosing import most_telling

    require(user, trial, "score_plants")
    said = list(standing_scores(trial).values_list("specimen", "rater", "damage"))
    own = {specimen for specimen, rater, _ in said if rater == user.pk} | set(waiting)
    scored = {specimen for specimen, _, damage in said if damage is not None}
    some = crop_of_each_grade(trial, PER_GRADE)
    rng, crop = np.random.default_rng(), crop_among(trial, spoken_of(trial, [*waiting, *some]))
    rng.shuffle(crop)
    known, chosen = [each for each in crop if each.id in own], list[int]()
    for shared in (True, False):
        others = [each for each in crop if each.id not in own and (each.id in scored) == shared]
        pool = known + _some_of_each_grade(others)
        if others and len(chosen) < BATCH:
            grades, plots = np.array([(each.grade, each.plot) for each in pool]).T
            seen = np.arange(len(pool)) < len(known)
            rows = most_telling(grades, looks_of(pool), plots, seen, BATCH - len(chosen), rng)
            known += [pool[row] for row in rows]
            chosen += [pool[row].id for row in rows]
    rng.shuffle(chosen)
    return chosen


def _some_of_each_grade(singles: Sequence[Single]) -> list[Single]:
    by_grade: dict[int, list[Single]] = {}
    for each in singles:
        by_grade.setdefault(each.grade, []).append(each)
    return [each for of_grade in by_grade.values() for each in of_grade[:PER_GRADE]]


def count_scored(user: User, trial: Trial) -> int:
    return standing_scores(trial).filter(rater=user, damage__isnull=False).count()


def scores_for(user: User, trial: Trial) -> list[Any]:
    """The blind get their own only, and not where the plants stand."""
    scores = PlantScore.objects.filter(trial=trial)
    fields = "rater", "verdict", "damage", "recorded_at"
    told = {"plant": F("specimen"), "superseded": Q(successor__isnull=False)}
    if rights_of(user, trial).see_treatments:
        return list(scores.values(*fields, "box", photo=F("capture"), **told))
    return list(scores.filter(rater=user).values(*fields, **told))


def next_to_mark(user: User, trial: Trial, show: str) -> tuple[list[Single], dict[int, bool]]:
    """A grid's plants, or all the marked ones, and the trial's marks. `show` is of `SHOWN`."""
    import numpy as np

    from models_ml.teaching.choosing import worth_marking

    require(user, trial, "see_photos")
    if show not in SHOWN:
        raise InputError(f"Show one of: {', '.join(SHOWN)}.")
    some = [] if show == "marked" else some_of_each_species(trial, PER_SPECIES)
    singles = list({each.id: each for each in (*spoken_of(trial), *some)}.values())
    marks = marks_of(trial, singles)
    if show == "marked":
        return sorted((each for each in singles if each.id in marks), key=lambda s: s.id), marks
    offered = [
        not each.decided and (show == "doubtful" or each.is_crop == (show == "crop"))
        for each in singles
    ]
    plants, plots = marked_plants(singles, marks), np.array([each.plot for each in singles])
    rows = worth_marking(plants, plots, np.array(offered, bool), GRID, np.random.default_rng())
    return [singles[row] for row in rows], marks


def picture_of(specimen: Specimen, size: str) -> bytes:
    """A square around the plant, with its box bright. It has no tags, and no name."""
    from PIL import Image, ImageEnhance

    side_px, (x0, y0, x1, y1) = SIZES_PX[size], specimen.box
    side = SURROUND * max(x1 - x0, y1 - y0)
    left, top = (x0 + x1 - side) / 2, (y0 + y1 - side) / 2
    capture = specimen.capture
    with default_storage.open(capture.copy_path("large")) as file, Image.open(file) as photo:
        zoom = side_px / side
        photo.draft("RGB", (int(capture.width * zoom) + 1, int(capture.height * zoom) + 1))
        scale = photo.width / capture.width
        x, y, length = round(left * scale), round(top * scale), max(1, round(side * scale))
        square = photo.crop((x, y, x + length, y + length))
    square = square.resize((side_px, side_px), Image.Resampling.BICUBIC)
    margin = 0.04 * side
    own = x0 - left - margin, y0 - top - margin, x1 - left + margin, y1 - top + margin
    a, b, c, d = (round(value * side_px / side) for value in own)
    picture, written = ImageEnhance.Brightness(square).enhance(0.6), io.BytesIO()
    picture.paste(square.crop((a, b, c, d)), (a, b))
    picture.save(written, "JPEG", quality=90)
    return written.getvalue()
