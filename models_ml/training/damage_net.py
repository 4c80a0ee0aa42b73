"""The damage network.

It maps a view into background, the plant's healthy leaf and its damage, and the amount is the
damaged share of the leaf. That keeps the slope near 1, where a plain regression shrinks towards
the mean. A neighbour's leaves are background.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from models_ml.training.backbone import Backbone, Pyramid

WIDTH = 40
HIDDEN = 64


class OwnLeaves(nn.Module):
    """A second look at the whole view, which corrects the map for whose each leaf is.

    It is told where each cell lies, since a plant fills its box and a neighbour runs out of it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Sequential(
            Conv(WIDTH + 3, WIDTH, 3, 2, act=nn.ReLU()),
            Conv(WIDTH, WIDTH, 3, d=2, act=nn.ReLU()),
            Conv(WIDTH, WIDTH, 3, d=2, act=nn.ReLU()),
        )
        self.blend = Conv(WIDTH, WIDTH // 2, 3, act=nn.ReLU())
        self.correction = nn.Conv2d(WIDTH // 2, 3, 1, bias=False)
        nn.init.zeros_(self.correction.weight)
        self.register_load_state_dict_pre_hook(self._fill_in)

    @staticmethod
    def _fill_in(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
        """A model that was trained without this part gets one that corrects nothing."""
        for name, value in module.state_dict().items():
            state.setdefault(prefix + name, value)

    def forward(self, features: Tensor) -> Tensor:
        steps = torch.linspace(-1, 1, int(features.shape[-1]), device=features.device)
        y, x = torch.meshgrid(steps, steps, indexing="ij")
        places = 2 * torch.stack([x, y, torch.maximum(x.abs(), y.abs()) ** 4])
        places = places.to(features.dtype) + torch.zeros_like(features[:, :3])
        whole = self.across(torch.cat([features, places], dim=1))
        joined = self.blend(features + functional.interpolate(whole, scale_factor=2.0))
        correction = self.correction(joined).float()
        return functional.interpolate(correction, scale_factor=2.0, mode="bilinear")


class DamageNet(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.pyramid = Pyramid(backbone.channels, WIDTH)
        self.tissue = nn.Conv2d(WIDTH, 3, 1)
        # Most leaf is healthy. A network that starts at half damage overshoots to none at all.
        self.tissue.bias = nn.Parameter(torch.tensor([0.0, 0.0, -3.0]))
        self.own_leaves = OwnLeaves()
        features = backbone.channels[-1] + WIDTH + 1
        self.head = nn.Sequential(nn.Linear(features, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The amount from 0 to 1, the chance of any damage, the map's logits, and features.

        In training, the first two are logits as well.
        """
        levels = self.backbone(images)
        fine, coarser, *_ = self.pyramid(levels)
        logits = self.tissue(fine).float() + self.own_leaves(coarser)
        _, healthy, harmed = logits.softmax(dim=1).mean(dim=(2, 3)).unbind(1)
        odds = ((harmed + 1e-5) / (healthy + 1e-5)).log()
        pooled = [levels[-1].mean(dim=(2, 3)), fine.amax(dim=(2, 3)), odds[:, None] / 4]
        hidden = self.head[:2](torch.cat(pooled, dim=1))
        # The head corrects for leaf that the map cannot show, such as a margin outside the view.
        shift, damaged = self.head[2](hidden).float().unbind(1)
        amount, damaged = odds + shift / 4, damaged + odds + 4
        if not self.training:
            amount, damaged = amount.sigmoid(), damaged.sigmoid()
        return amount, damaged, logits, hidden.float()
