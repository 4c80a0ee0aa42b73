"""Which photos overlap, and the tracks of the spots that they share."""

from collections import Counter
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from imaging.photogrammetry.block import Sightings
from imaging.photogrammetry.features import Features
from imaging.pixels import Array
from imaging.progress import Progress

Pair = tuple[int, int]
Matches = dict[Pair, Array]
"""For each pair that overlaps, rows of a feature in the first photo and in the second."""

NEIGHBOURS = 8
GLANCE = 400
DIMENSIONS = 56
RATIO = 0.82
LEAST_MATCHES = 18


def match_photos(
    features: Sequence[Features], positions: Array | None, progress: Progress
) -> Matches:
    """Positions only suggest pairs. Where they mislead, or are absent, looks suggest others."""
    count, looks = len(features), _shortened(features)
    matches: Matches = {}
    tried: set[Pair] = set()

    def attempt(pairs: Iterable[Pair], start: float, end: float) -> None:
        fresh = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]} - tried)
        for number, (a, b) in enumerate(fresh):
            progress("matching", start + (end - start) * number / len(fresh))
            alike = _nearest(looks[a], looks[b])
            if len(rows := _verified(alike, features[a], features[b])):
                matches[a, b] = rows
        tried.update(fresh)

    pairs = [(n, n + 1) for n in range(count - 1)]
    if positions is not None:
        near = KDTree(positions).query(positions, min(NEIGHBOURS + 1, count))[1]
        pairs += [(a, int(b)) for a in range(count) for b in near[a]]
    attempt(pairs, 0, 0.2 if positions is None else 0.9)

    likeness = np.full((count, count), -1)
    for wanted in (NEIGHBOURS - 2, 2 * NEIGHBOURS):
        partners = Counter(photo for pair in matches for photo in pair)
        group = groups(count, list(matches))
        apart = group != np.bincount(group).argmax()
        pairs = []
        for a in (n for n in range(count) if partners[n] < 3 or apart[n]):
            progress("matching", 0.2 if positions is None else 0.9)
            for b in np.flatnonzero(likeness[a] < 0):
                alike = _nearest(looks[a][:GLANCE], looks[b][:GLANCE], 0.75)
                likeness[a, b] = likeness[b, a] = len(alike) * (a != b)
            pairs += [(a, int(b)) for b in np.argsort(-likeness[a], kind="stable")[:wanted]]
        attempt(pairs, 0.2 if positions is None else 0.9, 1)
    return matches


def groups(count: int, links: Sequence[Pair] | Array) -> Array:
    """For each of `count` things, the number of the linked group that it is in."""
    a, b = np.reshape(links, (-1, 2)).astype(int).T
    graph = coo_array((np.ones(len(a), bool), (a, b)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _shortened(features: Sequence[Features]) -> list[Array]:
    """Descriptors on the block's own principal axes, with a length of 1."""
    sample = np.concatenate([each.descriptors[:: len(features)] for each in features]).astype("f4")
    mean = sample.sum(axis=0) / max(len(sample), 1)
    axes = np.linalg.eigh((sample - mean).T @ (sample - mean))[1][:, -DIMENSIONS:]
    short = ((each.descriptors - mean) @ axes for each in features)
    return [rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1) for rows in short]


def _nearest(a: Array, b: Array, ratio: float = RATIO) -> Array:
    """One-to-one matches that are clearly nearer than the next best."""
    if min(len(a), len(b)) < 2:
        return np.empty((0, 2), int)
    best, nearest, next_best = np.empty(len(a), int), np.empty(len(a)), np.empty(len(a))
    # In slices, the table of similarities stays in the processor's cache.
    for start in range(0, len(a), 100):
        part = np.s_[start : start + 100]
        table = a[part] @ b.T
        best[part] = table.argmax(axis=1)
        winners = np.arange(len(table)), best[part]
        nearest[part] = table[winners]
        table[winners] = 0
        next_best[part] = table.max(axis=1)
    rows = np.flatnonzero(1 - nearest < ratio**2 * (1 - next_best))
    rows = rows[np.bincount(best[rows], minlength=1)[best[rows]] == 1]
    return np.column_stack([rows, best[rows]])


def _verified(rows: Array, first: Features, second: Features) -> Array:
    a, b = first.pixels[rows[:, 0]], second.pixels[rows[:, 1]]
    together = _among_friends(a, b)
    rows, a, b = rows[together], a[together], b[together]
    if len(rows) < LEAST_MATCHES:
        return rows[:0]
    _, fits = cv2.findFundamentalMat(a, b, cv2.USAC_DEFAULT, 1.5 * first.step_px, 0.999, 1000)
    rows = rows[:0] if fits is None else rows[fits.ravel() > 0]
    return rows if len(rows) >= LEAST_MATCHES else rows[:0]


def _among_friends(a: Array, b: Array) -> Array:
    """True matches share their neighbours in both photos. Flat ground cannot expose false ones
    by epipolar geometry alone, and dropping them first makes that test quick."""
    if len(a) < LEAST_MATCHES:
        return np.zeros(len(a), bool)
    here, there = (KDTree(pixels).query(pixels, 9)[1][:, 1:] for pixels in (a, b))
    return np.asarray((here[:, :, None] == there[:, None]).sum(axis=(1, 2)) >= 3)


def tracks(features: Sequence[Features], matches: Matches) -> Sightings:
    """Matches chained into points, in the order of the points."""
    starts = np.cumsum([0, *(len(each.pixels) for each in features)])
    photo = np.repeat(np.arange(len(features)), np.diff(starts))
    pixels = np.concatenate([each.pixels for each in features])
    # SIFT lists a spot once for each of its directions.
    _, first, spot = np.unique(
        photo * 1e6 + pixels[:, 0] + 1j * pixels[:, 1], return_index=True, return_inverse=True
    )
    links = np.concatenate([spot[rows + starts[list(pair)]] for pair, rows in matches.items()])
    seen = Sightings(photo[first], groups(len(first), links), pixels[first])
    _, place, repeats = np.unique(
        seen.point * len(features) + seen.photo, return_inverse=True, return_counts=True
    )
    seen = seen[repeats[place] == 1]
    seen = seen[np.argsort(seen.point, kind="stable")].of_shared_points()
    return Sightings(seen.photo, np.unique(seen.point, return_inverse=True)[1], seen.pixels)
