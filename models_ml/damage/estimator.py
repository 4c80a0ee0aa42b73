"""The damage of each plant, from 0 to 100 %, and where on the plant it was seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from imaging.pixels import Array
from models_ml.damage.views import MAP_STRIDE, plant_view, turned_back, varied, whole_view
from models_ml.runtime import Network

BATCH = 16


@dataclass(frozen=True)
class Readings:
    """What the model sees in some plants, a row for each."""

    damage: Array
    """The score: 0 where `chance` is under the card's threshold, else `amount`."""
    amount: Array
    """Per cent of the leaf area, if the plant has any damage."""
    chance: Array
    """The probability that it has."""
    maps: Array
    """Over the view, the share that is the plant's own healthy leaf, and its own damage."""
    features: Array
    """The network's last hidden layer, to refit on. It has no columns if the model gives none."""


class DamageEstimator:
    def __init__(self, folder: Path) -> None:
        self.network = Network(folder)
        self.card = self.network.card

    def read_boxes(self, pixels: Array, boxes: Iterable[Sequence[float] | Array]) -> Readings:
        return self.read(plant_view(pixels, np.asarray(box), self.card.view_px) for box in boxes)

    def read(self, plants: Iterable[Array]) -> Readings:
        """Each picture, of any size, is one plant. It is the mean over the card's `views`."""
        parts = [self._read(batch) for batch in self._batches(plants)]
        if not parts:
            none, cells = np.empty(0), self.card.view_px // MAP_STRIDE
            return Readings(none, none, none, np.empty((0, cells, cells, 2)), np.empty((0, 0)))
        amount, chance, maps, features = map(np.concatenate, zip(*parts, strict=True))
        amount, chance = (100 * amount.astype(float)).clip(0, 100), chance.astype(float)
        damage = np.where(chance < self.card.threshold, 0, amount)
        return Readings(damage, amount, chance, maps, features)

    def estimate(self, plants: Iterable[Array]) -> Array:
        """The scores alone, without holding every plant's map."""
        return np.concatenate([[], *(self.read(batch).damage for batch in self._batches(plants))])

    def _batches(self, plants: Iterable[Array]) -> Iterator[list[Array]]:
        views = (whole_view(plant, self.card.view_px) for plant in plants)
        while batch := list(islice(views, BATCH)):
            yield batch

    def _read(self, batch: list[Array]) -> tuple[Array, Array, Array, Array]:
        seen = []
        for variant in range(self.card.views):
            images = np.stack([varied(view, variant) for view in batch])
            amount, chance, logits, *hidden = self.network(images)
            features = hidden[0] if hidden else np.empty((len(batch), 0), np.float32)
            seen.append((amount, chance, turned_back(logits, variant), features))
        amount, chance, logits, features = (np.mean(v, axis=0) for v in zip(*seen, strict=True))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        maps = odds[:, 1:] / odds.sum(axis=1, keepdims=True)
        return amount, chance, maps.transpose(0, 2, 3, 1), features
