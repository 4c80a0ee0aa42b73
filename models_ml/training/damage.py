"""Train the damage model. Masks teach its map directly; scores alone are enough."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from imaging.cameras.photos import read_photo
from models_ml.cards import Card
from models_ml.damage.estimator import DamageEstimator
from models_ml.datasets import SPLITS, ScoredImage, scored_images
from models_ml.diagnostics import spread
from models_ml.training.backbone import Backbone, starting_backbone
from models_ml.training.damage_batches import Batches
from models_ml.training.damage_net import DamageNet
from models_ml.training.files import export
from models_ml.training.fitting import fit
from models_ml.training.learner import Batch, Lesson
from models_ml.training.plan import Plan
from models_ml.training.settings import DamageSettings
from models_ml.training.start import check_photos, new_card, set_aside, weights_in
from trials.errors import InputError

UNDAMAGED_AT_ZERO = 0.97
LEAST_HEALTHY = 30
MASKS_CHECKED = 2000


def damage_net(card: Card) -> DamageNet:
    """The card's network, without its weights."""
    return DamageNet(Backbone(card.backbone, pretrained=False))


def train_damage(dataset: Path, plan: Plan) -> Card:
    settings = plan.settings
    assert isinstance(settings, DamageSettings)
    train, tune, val = (scored_images(dataset, split) for split in SPLITS)
    if not tune:
        train, tune = set_aside(train, lambda image: image.group)
    train = [image for image in train if image.damage <= settings.max_damage]
    if not train:
        raise InputError(f"No image in `train` has a damage of {settings.max_damage:g} or less.")
    for image in spread(train, MASKS_CHECKED):
        image.tissue()
    check_photos([image.path for image in tune + val + train], plan)
    card = new_card("damage", dataset, plan, len(train))
    torch.manual_seed(plan.seed)
    model = DamageNet(starting_backbone(card, plan))
    if plan.start:
        model.load_state_dict(weights_in(plan.start))
    lesson = Lesson(
        # An earlier model knows leaves better than their colour tells, and whose they are.
        batch_of=Batches(train, settings, guess="after" not in card.training),
        loss_of=_loss,
        export=lambda net, folder: export(net, folder, card.view_px, {0: "plants"}),
        epoch=len(train),
        tune=tune,
        val=val,
    )
    card = fit(model, card, lesson, plan)
    return replace(card, threshold=_threshold(plan.out, tune))


def _threshold(model: Path, tune: list[ScoredImage]) -> float:
    """The chance under which nearly all of the undamaged plants stay."""
    healthy = [image for image in tune if image.damage == 0]
    if len(healthy) < LEAST_HEALTHY:
        return 0.5
    chance = DamageEstimator(model).read(read_photo(image.path) for image in healthy).chance
    return round(max(0.5, float(np.quantile(chance, UNDAMAGED_AT_ZERO))), 3)


def _loss(outputs: tuple[Tensor, ...], batch: Batch) -> Tensor:
    amount, damaged, logits, _ = outputs
    truth = batch["damage"] / 100
    # Where nothing is known of the map it is all zeros, and so adds nothing here.
    mapping = -(batch["maps"] * logits.log_softmax(dim=1)).sum(dim=1).mean()
    return (
        4 * mapping
        + 10 * functional.smooth_l1_loss(amount.sigmoid(), truth, beta=0.03)
        # The term above has no slope near 0, and alone would leave a plant there for good.
        + 2 * functional.binary_cross_entropy_with_logits(amount, truth)
        + 0.5 * functional.binary_cross_entropy_with_logits(damaged, (truth > 0).float())
    )
