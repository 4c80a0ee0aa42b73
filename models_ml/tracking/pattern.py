"""Matching by the pattern of plants, which outlasts a soil that rain has changed."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from imaging.pixels import Array
from models_ml.tracking.geometry import carried, fitted, similarity, turns, xy
from models_ml.tracking.scene import HARMONICS, Scene

MIN_PLANTS = 5
MAX_BEFORE, MAX_AFTER = 120, 1500
"""In a crowded photo, only so many plants around the middle are used."""
SEEDS, NEIGHBOURS, GROWN = 24, 8, 150
SCALES, GROWTH = (0.5, 2.0), (0.6, 3.0)
"""Of the ground in the photo, and of a plant on the ground."""
WANDER = 0.11
"""How far a box's centre moves as its plant grows, in widths."""
UNPAIRED = 0.25


@dataclass(frozen=True)
class Candidate:
    homography: Array
    evidence: float
    """The log of how much likelier the plants' places and shapes are if it is right."""
    plants: Array
    """The places in the earlier photo of those that have a partner."""


def candidates(before: Scene, after: Scene) -> list[Candidate]:
    """Distinct ways to lay one pattern on the other, the best first."""
    if min(len(before.boxes), len(after.boxes)) < MIN_PLANTS:
        return []
    patterns = _Patterns(before, after)
    homographies, origins = patterns.seeded()
    if not len(homographies):
        return []
    source = patterns.source
    distance = abs(source - origins[:, None])
    ranked = np.sort(distance, axis=1)
    for count in (8, 12, 20, 40, MAX_BEFORE, MAX_BEFORE):
        near = distance <= ranked[:, min(count, len(source)) - 1, None]
        partners, misses = patterns.paired(carried(homographies, source))
        weights = near / patterns.wander[partners] / (1 + (misses / 3) ** 4) + 1e-4
        homographies = fitted(source, patterns.target[partners], weights, after.longest / 2)
    evidence, held = patterns.weighed(homographies)
    places = carried(homographies, source)
    distinct: list[int] = []
    for n in np.argsort(-evidence):
        apart = (np.median(abs(places[n] - places[k])[held[k]]) for k in distinct)
        if held[n].sum() >= 3 and all(gap > 0.6 * after.plant_px for gap in apart):
            distinct.append(n)
        if len(distinct) == 3:
            break
    return [Candidate(homographies[n], float(evidence[n]), source[held[n]]) for n in distinct]


class _Patterns:
    def __init__(self, before: Scene, after: Scene) -> None:
        self.before, self.after = before, after
        self.old, self.new = _central(before, MAX_BEFORE), _central(after, MAX_AFTER)
        self.source, self.target = before.centres[self.old], after.centres[self.new]
        self.tree = KDTree(xy(self.target))
        self.wander = WANDER * np.sqrt(after.widths[self.new] * after.plant_px)

    def paired(self, places: Array) -> tuple[Array, Array]:
        """The nearest later plant to each place, and its distance in standard deviations."""
        distance, partners = self.tree.query(xy(places))
        return partners, distance / self.wander[partners]

    def likeness(self, old: Array, new: Array, turn: Array) -> Array:
        """The correlation of two plants' shapes, once the earlier is turned."""
        first, second = self.before.shapes[self.old][old], self.after.shapes[self.new][new]
        phase = (turn / (abs(turn) + 1e-9))[..., None] ** np.arange(1, HARMONICS + 1)
        return np.asarray(((first.conj() * second).sum(axis=-2) * phase).sum(axis=-1).real)

    def seeded(self) -> tuple[Array, Array]:
        """Lay two neighbours on each two of the later photo, and keep what suits those around.

        Gives the similarities, and the place in the earlier photo where each holds.
        """
        source, target = self.source, self.target
        around = KDTree(xy(source)).query(xy(source), min(NEIGHBOURS + 1, len(source)))[1]
        beside = self.tree.query(xy(target), min(7, len(target)))[1][:, 1:]
        c, d = np.repeat(np.arange(len(target)), beside.shape[1]), beside.ravel()
        found = []
        for a in range(min(SEEDS, len(source))):
            steps = source[around[a, 1:4], None] - source[a]
            turn = ((target[d] - target[c]) / (steps + 1e-9)).ravel()
            onto = np.tile(c, len(steps))
            keep = self._plausible(turn)
            turn, onto = turn[keep], onto[keep]
            places = target[onto, None] + turn[:, None] * (source[around[a]] - source[a])
            partners, misses = self.paired(places)
            alike = self.likeness(around[a], partners, turn[:, None])
            score = (np.exp(-((misses / 3) ** 2)) * (1 + 2 * alike)).sum(axis=1)
            for n in np.argsort(-score)[:20]:
                found.append((score[n], turn[n], target[onto[n]] - turn[n] * source[a], source[a]))
        found.sort(key=lambda seed: -seed[0])
        _, turn, shift, origins = np.array(found[:GROWN]).reshape(-1, 4).T
        return similarity(turn, shift), origins

    def _plausible(self, turn: Array) -> Array:
        scale = abs(turn) * self.before.longest / self.after.longest
        growth = self.after.plant_px / (self.before.plant_px * abs(turn) + 1e-9)
        in_scale = (SCALES[0] < scale) & (scale < SCALES[1])
        return np.asarray(in_scale & (GROWTH[0] < growth) & (growth < GROWTH[1]))

    def weighed(self, homographies: Array) -> tuple[Array, Array]:
        """The evidence for each, and which earlier plants it pairs."""
        after = self.after
        places, turn = carried(homographies, self.source), turns(homographies, self.source)
        partners, misses = self.paired(places)
        closest = np.full((len(places), len(self.target)), np.inf)
        np.minimum.at(closest, (np.arange(len(places))[:, None], partners), misses)
        shown = after.shows(places)
        held = shown & (misses < 4) & (misses == np.take_along_axis(closest, partners, axis=1))
        density = len(after.boxes) / (after.width * after.height)
        near = (1 + misses**2 / 6) ** -4 / (2 * np.pi * self.wander[partners] ** 2)  # Student's t
        by_place = (np.log(UNPAIRED + (1 - UNPAIRED) * held * near / density) * shown).sum(axis=1)
        alike = self.likeness(np.arange(len(self.source)), partners, turn)
        by_shape = (held * 4.5 * (alike - 0.25)).sum(axis=1)
        # Plants that have changed beyond recognition count neither way.
        evidence = by_place + by_shape.clip(0)
        return np.where(self._plausible(turn[:, 0]), evidence, -np.inf), held


def _central(scene: Scene, count: int) -> Array:
    return np.argsort(abs(scene.centres - complex(scene.width, scene.height) / 2))[:count]
