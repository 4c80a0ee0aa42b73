"""Train the shipped descriptor: `python -m models_ml.training.descriptor SETS`.

It learns to tell apart hundreds of species, most of them invented, and so to describe any other.
"""

import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from imaging.pixels import Array
from models_ml.teaching.descriptor import FOLDER, SHAPE_FEATURES, VIEW_PX
from models_ml.training.augment import recoloured
from models_ml.training.backbone import Backbone
from models_ml.training.files import export
from models_ml.training.learner import Batch, Learner, Lesson
from models_ml.training.recipe.sources import read_sources
from models_ml.training.recipe.species import species_views
from models_ml.training.recipe.stock import Stock
from models_ml.training.settings import PRETRAINED, Settings

UNMET = ("GERPU", "GALAP")
"""Cleavers is kept for developing the rule that uses the descriptor, and cranesbill to test it."""
SETTINGS = replace(Settings(), batch=96, rate=2.5e-3)
STEPS = 2500
SHARPNESS = 16


class DescriptorNet(nn.Module):
    def __init__(self, species: int, backbone: str | None = PRETRAINED) -> None:
        super().__init__()
        self.backbone = Backbone(backbone)
        self.head = nn.Sequential(
            nn.Conv2d(self.backbone.channels[-1], 384, 1, bias=False),
            nn.BatchNorm2d(384),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(384, SHAPE_FEATURES, bias=False),
            nn.BatchNorm1d(SHAPE_FEATURES),
        )
        self.centres = nn.Parameter(0.05 * torch.randn(species, SHAPE_FEATURES))

    def forward(self, images: Tensor) -> Tensor:
        return functional.normalize(self.head(self.backbone(images)[-1]).float())


def train_descriptor(
    by_species: list[list[Array]], out: Path, steps: int = STEPS, backbone: str | None = PRETRAINED
) -> None:
    views = [view for own in by_species for view in own]
    species = np.repeat(np.arange(len(by_species)), [len(own) for own in by_species])
    torch.manual_seed(0)
    model = DescriptorNet(len(by_species), backbone)

    def batch_of(rng: np.random.Generator) -> Batch:
        chosen = rng.integers(len(views), size=SETTINGS.batch)
        turned = (np.rot90(views[n], int(rng.integers(4)))[:: rng.choice([-1, 1])] for n in chosen)
        images = np.stack([recoloured(np.ascontiguousarray(view), rng, 0.6) for view in turned])
        return {"images": torch.from_numpy(images), "species": torch.from_numpy(species[chosen])}

    def loss_of(described: Tensor, batch: Batch) -> Tensor:
        likeness = described @ functional.normalize(model.centres).T
        return functional.cross_entropy(SHARPNESS * likeness, batch["species"])

    def write(net: nn.Module, folder: Path) -> None:
        export(net, folder, VIEW_PX, {0: "plants"})

    learner = Learner(model, Lesson(batch_of, loss_of, write, len(views), [], []), SETTINGS, False)
    for step, batch in enumerate(islice(learner.batches(0, 0), steps)):
        learner.learn(batch, step, step / steps)
    out.mkdir(parents=True, exist_ok=True)
    write(learner.averaged.module, out)


if __name__ == "__main__":
    sources = read_sources(Path(sys.argv[1]), "train", UNMET)
    stock = Stock(sources, np.random.default_rng(0), drawn=200)
    train_descriptor(list(species_views(stock)), FOLDER)
