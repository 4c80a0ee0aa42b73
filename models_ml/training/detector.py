"""Train the detector: ultralytics' YOLO head and loss on a pretrained backbone."""

import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from ultralytics.nn.modules import Conv, Detect
from ultralytics.utils.loss import v8DetectionLoss

from imaging.pixels import Array
from models_ml.cards import Card, read_card
from models_ml.datasets import BoxedImage, boxed_images
from models_ml.detection.detector import Detector
from models_ml.diagnostics import best_confidence
from models_ml.matching import match_images
from models_ml.training.backbone import Backbone, Pyramid, starting_backbone
from models_ml.training.evolution import evolve
from models_ml.training.files import export
from models_ml.training.fitting import fit
from models_ml.training.gpu import training_device
from models_ml.training.journal import Journal
from models_ml.training.learner import Batch, Lesson
from models_ml.training.plan import Plan
from models_ml.training.settings import DetectorSettings
from models_ml.training.start import check_photos, new_card, set_aside, weights_in
from models_ml.training.tiles import drawn_tiles, tile_counts
from trials.crops import WEED
from trials.errors import InputError

WIDTH = 64
EXPORT_PX = 320


class Yolo(nn.Module):
    def __init__(self, classes: int, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.pyramid = Pyramid(backbone.channels[1:], WIDTH)
        self.down = nn.ModuleList(Conv(WIDTH, WIDTH, 3, 2, act=nn.ReLU()) for _ in range(2))
        self.head = Detect(classes, reg_max=12, ch=(WIDTH,) * 3)
        self.head.stride = torch.tensor([8.0, 16.0, 32.0])
        self.head.bias_init()

    def forward(self, images: Tensor) -> Any:
        levels = self.pyramid(self.backbone(images)[1:])
        for n, down in enumerate(self.down):
            levels[n + 1] = levels[n + 1] + down(levels[n])
        if self.training:
            return self.head(levels)
        self.head.dynamic = self.head.xyxy = True
        raw = self.head.forward_head(levels, **self.head.one2many)
        return self.head._get_decode_boxes(raw), raw["scores"].sigmoid()


def detector_net(card: Card) -> Yolo:
    return Yolo(len(card.species), Backbone(card.backbone, pretrained=False))


def train_detector(dataset: Path, plan: Plan) -> Card:
    settings = plan.settings
    assert isinstance(settings, DetectorSettings)
    train, tune, val = (
        [_only(settings.species, image) for image in boxed_images(dataset, split)]
        for split in ("train", "tune", "val")
    )
    classes = sorted({name for image in train for name in image.species})
    if not classes:
        raise InputError(f"{dataset} has no labelled images in images/train and labels/train.")
    if missing := sorted(set(settings.species) - {*classes, WEED}):
        raise InputError(f"{dataset} has no plants of {', '.join(missing)} in labels/train.")
    if not tune:
        train, tune = set_aside(train, lambda image: image.path.name)
    check_photos([image.path for image in tune + val + train], plan)
    card = new_card("detector", dataset, plan, len(train), species=classes)
    torch.manual_seed(plan.seed)
    model = Yolo(len(classes), starting_backbone(card, plan))
    if plan.start:
        _go_on_from(plan.start, model, classes)
    counts = tile_counts(train, settings)

    def lesson_of(net: nn.Module, tried: DetectorSettings) -> Lesson:
        # The loss keeps the device on which it finds the network.
        net.to(training_device())
        gains = SimpleNamespace(box=tried.box_gain, cls=tried.class_gain, dfl=1.2)
        criterion = v8DetectionLoss(
            SimpleNamespace(parameters=net.parameters, args=gains, model=[net.head])
        )

        def loss_of(outputs: dict[str, Any], batch: Batch) -> Tensor:
            outputs |= {key: outputs[key].float() for key in ("boxes", "scores")}
            return criterion(outputs, batch)[0].sum() / tried.batch

        def batch_of(rng: Generator) -> Batch:
            return _batch(drawn_tiles(train, counts, tried, rng), classes)

        return Lesson(batch_of, loss_of, _export, int(counts.sum()), tune, val)

    journal = Journal.of(plan, card)
    settings = evolve(model, lesson_of, settings, plan, journal)
    card = fit(model, card, lesson_of(model, settings), replace(plan, settings=settings), journal)
    threshold = best_confidence(match_images(Detector(plan.out), tune))
    return replace(card, threshold=threshold or card.threshold)


def _only(species: tuple[str, ...], image: BoxedImage) -> BoxedImage:
    names = tuple(name if not species or name in species else WEED for name in image.species)
    return replace(image, species=names)


def _go_on_from(folder: Path, model: Yolo, classes: list[str]) -> None:
    """A class that the earlier model knew keeps its output, and a new one starts afresh."""
    known, state, fresh = read_card(folder).species, weights_in(folder), model.state_dict()
    for name in state:
        if re.fullmatch(r"head\.cv3\.\d\.2\.(weight|bias)", name):
            rows = [
                state[name][known.index(c)] if c in known else fresh[name][n]
                for n, c in enumerate(classes)
            ]
            state[name] = torch.stack(rows)
    model.load_state_dict(state)


def _batch(tiles: list[tuple[Array, Array, Array]], classes: list[str]) -> Batch:
    rows = []
    for n, (tile, boxes, species) in enumerate(tiles):
        for (low, high), name in zip(boxes.reshape(-1, 2, 2) / len(tile), species, strict=True):
            rows.append([n, classes.index(name), *(low + high) / 2, *high - low])
    table = torch.tensor(rows, dtype=torch.float32).reshape(-1, 6)
    return {
        "images": torch.from_numpy(np.stack([tile for tile, _, _ in tiles])),
        "batch_idx": table[:, 0],
        "cls": table[:, 1],
        "bboxes": table[:, 2:],
    }


def _export(model: nn.Module, folder: Path) -> None:
    export(model, folder, EXPORT_PX, {1: "height", 2: "width"})
