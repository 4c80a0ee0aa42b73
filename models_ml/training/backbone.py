"""The pretrained part that both models start from, and the pyramid that joins its levels."""

import json
import logging
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from models_ml.cards import Card
from models_ml.training import PILLOWS_OPEN
from models_ml.training.plan import Plan
from models_ml.training.settings import BACKBONES, PRETRAINED, TIMM_NAME
from trials.errors import InputError

# ultralytics replaces it with one that meets a damaged file by trying to install a package.
Image.open = PILLOWS_OPEN
# timm warns that a backbone has no use for the classifier's weights.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)

ARCHITECTURE = PRETRAINED.partition(".")[0]
STRIDES = (4, 8, 16, 32)
SCALING = ("mean", "std")


class Float32Conv(nn.Conv2d):
    """On a CPU, a depthwise layer's backward pass takes up to 20 times as long in bf16."""

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cuda:
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


class Backbone(nn.Module):
    """From 8-bit RGB images, channels last, to features at strides 4, 8, 16 and 32."""

    def __init__(
        self, name: str | None, pretrained: bool = True, folder: Path | None = None
    ) -> None:
        """A timm model with its weights from the folder, or else downloaded. None is untrained."""
        super().__init__()
        net = _timm_model(name or ARCHITECTURE, pretrained and name is not None, folder)
        self.stem: Any = None
        self.body: Any = None
        if name and name.partition(".")[0] != ARCHITECTURE:
            levels = dict(zip(net.feature_info.reduction(), count()))
            self.body, self.levels = net, [levels[stride] for stride in STRIDES]
            self.channels = tuple(net.feature_info.channels()[n] for n in self.levels)
        else:
            # Edges are the same in every picture, and relearning them takes a quarter of a step.
            self.stem = nn.Sequential(net.conv_stem, net.bn1).requires_grad_(False).eval()
            self.stages = nn.ModuleList(net.blocks[:4])
            self.channels = (32, 64, 96, 128)
        for layer in self.modules():
            if type(layer) is nn.Conv2d and layer.groups > 1:
                layer.__class__ = Float32Conv
        for key in SCALING:
            self.register_buffer(key, torch.tensor(net.pretrained_cfg[key]).view(3, 1, 1) * 255)

    def train(self, mode: bool = True) -> "Backbone":
        super().train(mode)
        if self.stem is not None:
            self.stem.eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        x = (images.permute(0, 3, 1, 2).float() - self.mean) / self.std
        if self.body is not None:
            features = self.body(x)
            return [features[level] for level in self.levels]
        x = self.stem(x)
        return [x := stage(x) for stage in self.stages]


def starting_backbone(card: Card, plan: Plan) -> Backbone:
    """Pretrained, unless an earlier model or a checkpoint is about to fill it."""
    if plan.start or plan.resume:
        return Backbone(card.backbone, pretrained=False)
    name = plan.settings.backbone
    same = name.partition(".")[0] == card.backbone
    return Backbone(name if same else card.backbone, folder=plan.backbone_folder)


def architecture_of(folder: Path | None, name: str) -> str:
    """What the folder says, or else the name."""
    return str(_said_in(folder).get("architecture", name)).partition(".")[0]


def _said_in(folder: Path | None) -> dict[str, Any]:
    """The architecture and the scaling of colours in `config.json`, as Hugging Face gives it."""
    if not folder or not (folder / "config.json").exists():
        return {}
    try:
        config = json.loads((folder / "config.json").read_bytes())
        scaling = {k: v for k, v in config.get("pretrained_cfg", {}).items() if k in SCALING}
        return {"architecture": config["architecture"]} | scaling
    except (ValueError, KeyError, AttributeError):
        raise InputError(f"{folder / 'config.json'} names no timm architecture.") from None


def _timm_model(name: str, pretrained: bool, folder: Path | None) -> nn.Module:
    # Some of timm's other spellings of a name are paths or addresses.
    if not TIMM_NAME.fullmatch(name) or not timm.is_model(name):
        raise InputError(f"timm has no model called {name}. Try {' or '.join(BACKBONES[:4])}.")
    architecture = name.partition(".")[0]
    options: dict[str, Any] = {} if architecture == ARCHITECTURE else {"features_only": True}
    if options and pretrained and not set(STRIDES) <= set(_strides_of(architecture)):
        raise InputError(f"{name} has no features at strides of 4 to 32. Choose a CNN.")
    source = folder and _said_in(folder) | {"file": str(folder / "model.safetensors")}
    try:
        if folder and options:
            # Only the whole model insists that the file holds its weights.
            timm.create_model(name, pretrained, pretrained_cfg_overlay=source)
        return timm.create_model(name, pretrained, pretrained_cfg_overlay=source, **options)
    except Exception as error:
        raise InputError(
            f"The backbone could not be loaded from {folder or name} ({type(error).__name__}). "
            f"Give --backbone a folder with the files of huggingface.co/timm/{name}."
        ) from error


def _strides_of(architecture: str) -> list[int]:
    try:
        return list(timm.create_model(architecture, features_only=True).feature_info.reduction())
    except RuntimeError:
        return []


class Pyramid(nn.Module):
    """Carries what the coarse levels know down to the fine ones."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.lateral = nn.ModuleList(Conv(c, width, 1, act=nn.ReLU()) for c in channels)
        self.blend = nn.ModuleList(Conv(width, width, 3, act=nn.ReLU()) for _ in channels)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        joined: list[Tensor] = []
        for n in reversed(range(len(levels))):
            x = self.lateral[n](levels[n])
            if joined:
                x = x + functional.interpolate(joined[0], scale_factor=2.0)
            joined.insert(0, self.blend[n](x))
        return joined
