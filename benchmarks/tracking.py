"""Lost plants found and falsely proposed, with the shipped detector's boxes on both dates.

Usage: python -m benchmarks.tracking [SOYBEAN_IMAGES]
"""

import sys
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.timing import row
from imaging.cameras.photos import decode_photo, encode_jpeg, read_photo
from imaging.pixels import Array
from imaging.simulate.visits import Field, Visit
from models_ml.detection.boxes import iou
from models_ml.scoring import shipped_scorer
from models_ml.tracking.fates import Fate, outcomes
from models_ml.tracking.geometry import widths
from models_ml.tracking.matching import align
from models_ml.tracking.scene import Scene

SEEDS = range(1000, 1030)
"""The thresholds were set on seeds under 100."""
RAIN = {"Same soil": 0, "Half new soil": 0.5, "All new soil": 1}
PLANTS_ACROSS = 18, 22, 26
CROP = "BRSNN"


@dataclass(frozen=True)
class Seen:
    scene: Scene
    is_crop: Array
    halves: tuple[Scene, Scene]


def detected(pixels: Array, crop: str) -> Seen:
    detector = shipped_scorer().detector
    found = detector.detect(pixels, crop, detector.card.threshold)
    boxes, half = found.boxes, pixels.shape[1] // 2
    left = Scene(pixels[:, :half], boxes[boxes[:, 2] < half])
    right = Scene(pixels[:, half:], boxes[boxes[:, 0] > half] - (half, 0, half, 0))
    return Seen(Scene(pixels, boxes), np.array(found.species) == crop, (left, right))


def proposed(before: Seen, after: Seen) -> Array | None:
    """The earlier boxes of the crop plants that are proposed as lost. None without a match."""
    if (alignment := align(before.scene, after.scene)) is None:
        return None
    lost = [each.fate == Fate.LOST for each in outcomes(before.scene, after.scene, alignment)]
    return before.scene.boxes[np.array(lost, bool) & before.is_crop]


def judged(first: Visit, second: Visit, frame: Scene, boxes: Array | None) -> Counter[str]:
    tally = Counter(pairs=1, matched=int(boxes is not None))
    boxes = np.empty((0, 4)) if boxes is None else boxes
    right = set()
    for old, new in zip(first.plants, second.plants, strict=True):
        if not old.box or old.seedling.species != CROP:
            continue
        true_box, stems = np.array([old.box]), np.array([complex(*old.stem), complex(*new.stem)])
        in_view = frame.shows(stems).all() and not old.under_label and not new.under_label
        if old.seedling.stands(1):
            tally["surviving"] += in_view
            continue
        overlaps = iou(true_box, boxes)[0]
        if found := bool((overlaps > 0.2).any()):
            right.add(overlaps.argmax())
        whole = in_view and frame.shows(stems, widths(true_box) / 2).all()
        tally.update(lost=int(whole), found=int(whole and found))
        tally.update(lost_to_edge=int(in_view), found_to_edge=int(in_view and found))
    tally.update(proposed=len(boxes), false=len(boxes) - len(right))
    return tally


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({100 * part / max(whole, 1):.1f} %)"


def rendered_pairs() -> None:
    tallies = {name: Counter[str]() for name in RAIN}
    unmatched = {"Another plot": [], "Another part of the same rows": []}
    last = None
    for n, seed in enumerate(SEEDS):
        field, soil = Field(seed, PLANTS_ACROSS[n // 3 % 3]), list(RAIN)[n % 3]
        first = field.visit(0, width=1500, height=1000)
        second = field.visit(1, width=1500, height=1000, rain=RAIN[soil])
        before, after = (
            detected(decode_photo(encode_jpeg(visit.pixels), ""), CROP) for visit in (first, second)
        )
        tally = judged(first, second, after.scene, proposed(before, after))
        tallies[soil].update(tally)
        if last:
            unmatched["Another plot"].append(align(last.scene, after.scene))
        unmatched["Another part of the same rows"].append(align(*before.halves))
        last = before
        by_chance = sum(any(results[-1:]) for results in unmatched.values())
        print(f"Seed {seed}: {dict(tally)}, {by_chance} matched by chance", file=sys.stderr)
    row("Soil", "Matched", "Lost found", "With the edges", "False, of proposals", "Of survivors")
    row(*["---"] * 6)
    for name, t in (tallies | {"All": sum(tallies.values(), Counter())}).items():
        parts = "matched", "found", "found_to_edge", "false", "false"
        wholes = "pairs", "lost", "lost_to_edge", "proposed", "surviving"
        row(name, *(share(t[part], t[whole]) for part, whole in zip(parts, wholes, strict=True)))
    for name, results in unmatched.items():
        print(f"{name}: {sum(each is not None for each in results)} of {len(results)} matched.")


def time_of_a_large_pair() -> None:
    field = Field(SEEDS[0], 26)
    visits = [field.visit(n, width=6000, height=4000, rain=n) for n in range(2)]
    files = [encode_jpeg(visit.pixels, quality=92) for visit in visits]
    boxes = [np.array([plant.box for plant in visit.plants if plant.box]) for visit in visits]
    began = time.process_time()
    before, after = (Scene(decode_photo(f, ""), b) for f, b in zip(files, boxes, strict=True))
    alignment = align(before, after)
    assert alignment
    outcomes(before, after, alignment)
    took = time.process_time() - began
    print(f"24 MP, {len(boxes[0])} plants, all new soil: {took:.2f} CPU s from the two JPEGs.")


def real_pairs(folder: Path) -> None:
    """Frames are named VIDEO_NUMBER. Nothing was lost between two that are 20 apart."""
    tally = Counter[str]()
    frames = ((path.stem.split("_"), read_photo(path)) for path in sorted(folder.glob("*.jpg")))
    seen = ((video, int(number), detected(pixels, "GLXMA")) for (video, number), pixels in frames)
    for (video, number, before), (other, later, after) in pairwise(seen):
        if (video, number + 20) == (other, later):
            boxes = proposed(before, after)
            tally.update(pairs=1, matched=int(boxes is not None))
            if boxes is not None:
                tally.update(plants=int(before.is_crop.sum()), false=len(boxes))
    matched, false = share(tally["matched"], tally["pairs"]), share(tally["false"], tally["plants"])
    print(f"Real frames: {matched} matched, and {false} plants were proposed as lost.")


if __name__ == "__main__":
    rendered_pairs()
    time_of_a_large_pair()
    if len(sys.argv) > 1:
        real_pairs(Path(sys.argv[1]))
