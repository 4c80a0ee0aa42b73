"""From photos to a free network, with the reason for each photo that is not in it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from imaging.cameras.frames import Frame, name_order
from imaging.photogrammetry.adjustment import LensPrior
from imaging.photogrammetry.block import Block
from imaging.photogrammetry.cores import libraries_unthreaded, side_by_side
from imaging.photogrammetry.features import Features, find_features, sharpness
from imaging.photogrammetry.growth import grow, refined
from imaging.photogrammetry.matching import groups, match_photos, tracks
from imaging.photogrammetry.patches import sharpened
from imaging.photogrammetry.planning import Rig
from imaging.photogrammetry.positions import expected_positions
from imaging.photogrammetry.similarity import levelled
from imaging.pixels import Array
from imaging.progress import Progress
from trials.errors import InputError

T = TypeVar("T")
LEAST_PHOTOS = 3
MAX_PHOTOS = 1000
LEAST_SHARPNESS = 0.16
"""Sharp photos give 0.3 to 0.75. A photo must also reach 60 % of its block's median."""

BLURRED = "It is blurred."
BLANK = "It has too little detail to match."
FOREIGN = "It shares nothing with any other photo: it is of another scene, or overlaps none."
LOOSE = "It has too little overlap with the aligned photos."


@dataclass(frozen=True)
class Alignment:
    block: Block
    prior: LensPrior
    left_out: dict[str, str]
    positions: Array
    """Where the block's photos are said to have been taken, by the rig or by GPS."""
    positions_crs: str | None
    rig: Rig | None = None


@libraries_unthreaded()
def align(
    frames: Sequence[Frame], unread: dict[str, str], rig: Rig | None, progress: Progress
) -> Alignment:
    """`unread` says why each other file of the block is not among the frames."""
    if len(frames) > MAX_PHOTOS:
        raise InputError(f"A block may have {MAX_PHOTOS} photos, and this has {len(frames)}.")
    left_out = unread | _other_cameras(frames)
    alike = [frame for frame in frames if frame.name not in left_out]
    found = dict(each_frame(find_features, alike, left_out, "features", progress))
    left_out |= _unusable(found)
    usable = [frame for frame in found if frame.name not in left_out]
    if len(usable) < LEAST_PHOTOS:
        raise InputError(_too_few(len(usable), len(frames) + len(unread), left_out))

    features = [found[frame] for frame in usable]
    # A damaged photo had its place on the rig too. A stray file or a copy has another sort of name.
    lost = [name for name in unread if _pattern(name) == _pattern(usable[0].name)]
    taken = sorted([*(frame.name for frame in alike), *lost], key=lambda n: name_order(Path(n)))
    taken = taken if lost else [frame.name for frame in alike]
    positions = expected_positions(usable, taken, rig)[0][:, :2]
    matches = match_photos(features, None if np.isnan(positions).any() else positions, progress)
    group = groups(len(usable), list(matches))
    sizes = np.bincount(group)
    main = [pair for pair in matches if group[pair[0]] == sizes.argmax()]
    prior, step_px, block = _lens_prior(usable[0], rig), features[0].step_px, None
    if main:
        pairs = sorted(main, key=lambda pair: -len(matches[pair]))
        block = grow(usable, tracks(features, matches), pairs, prior, step_px, progress)
    if block:
        block = sharpened(block, [found[frame] for frame in block.frames])
        block = refined(block, prior, 1.5 * step_px, rounds=2)
    if block is None or len(block.frames) < LEAST_PHOTOS:
        raise InputError(
            "The photos do not align: they have too little overlap, or were taken from one spot. "
            "Move the camera between photos, so that each overlaps the next by 70 % or more."
        )
    aligned = set(block.frames)
    for frame, number in zip(usable, group, strict=True):
        if frame not in aligned:
            left_out[frame.name] = FOREIGN if sizes[number] == 1 else LOOSE
    return Alignment(
        levelled(block), prior, left_out, *expected_positions(block.frames, taken, rig), rig
    )


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name.casefold())


def _lens_prior(frame: Frame, rig: Rig | None) -> LensPrior:
    focal_px = frame.focal_px
    if rig and not focal_px:
        reduced = max(frame.width, frame.height) / max(rig.camera.width_px, rig.camera.height_px)
        focal_px = rig.camera.focal_px * reduced
    return LensPrior.around(frame.width, frame.height, focal_px)


def each_frame(
    work: Callable[[Frame], T],
    frames: Sequence[Frame],
    left_out: dict[str, str],
    stage: str,
    progress: Progress,
) -> Iterator[tuple[Frame, T]]:
    """On all cores. A frame that proves to be damaged is added to `left_out`."""
    with side_by_side(work, frames) as results:
        for number, (frame, result) in enumerate(zip(frames, results, strict=True)):
            progress(stage, number / len(frames))
            try:
                yield frame, result.result()
            except InputError as error:
                left_out[frame.name] = str(error)


def _other_cameras(frames: Sequence[Frame]) -> dict[str, str]:
    """One lens is calibrated, and one sensor's values are measured: the commonest."""

    def camera(frame: Frame) -> str:
        focal = f", focal length {frame.focal_px:.0f} px" if frame.focal_px else ""
        kind = f"{frame.width} × {frame.height}{' RAW' if frame.raw else ''}"
        return f"{frame.camera or 'unnamed'}, {kind}{focal}"

    cameras = [camera(frame) for frame in frames]
    usual = max(cameras, key=Counter(cameras).__getitem__, default="")
    return {
        frame.name: f"It is from another camera or setting ({own}) than the others ({usual})."
        for frame, own in zip(frames, cameras, strict=True)
        if own != usual
    }


def _unusable(found: dict[Frame, Features]) -> dict[str, str]:
    sharp = {frame: sharpness(features.grey) for frame, features in found.items()}
    least = max(0.6 * np.median([*sharp.values()] or 0), LEAST_SHARPNESS)
    return {
        frame.name: BLURRED if features.grey.std() > 3 and sharp[frame] < least else BLANK
        for frame, features in found.items()
        if sharp[frame] < least or len(features.pixels) < 30
    }


def _too_few(usable: int, given: int, left_out: dict[str, str]) -> str:
    needed = f"A block needs at least {LEAST_PHOTOS} photos"
    if not left_out:
        return f"{needed}, and this has {given}."
    return f"{needed}, and only {usable} of {given} can be used. {commonest_cause(left_out)}"


def commonest_cause(left_out: dict[str, str]) -> str:
    cause, count = Counter(left_out.values()).most_common(1)[0]
    name = next(name for name in left_out if left_out[name] == cause)
    return f"{name}{f' and {count - 1} more' if count > 1 else ''}: {cause}"
