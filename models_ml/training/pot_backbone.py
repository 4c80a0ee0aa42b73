"""Write the frozen backbone of the CNN for pots: `python -m models_ml.training.pot_backbone`.

A model names its backbone by hash, so models fitted on other weights are refused afterwards.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from models_ml.phygen.features import FOLDER, VIEW_PX
from models_ml.training.backbone import Backbone
from models_ml.training.files import export
from models_ml.training.settings import PRETRAINED

STAGES = 3
"""Up to a stride of 16. The later stages know objects rather than tissue, and weigh the most."""


class PooledBackbone(nn.Module):
    """Each channel's mean and standard deviation over the picture."""

    def __init__(self, source: str | None) -> None:
        super().__init__()
        self.backbone = Backbone(source)
        del self.backbone.stages[STAGES:]

    def forward(self, images: Tensor) -> Tensor:
        pooled = []
        for level in self.backbone(images):
            mean = level.mean(dim=(2, 3), keepdim=True)
            pooled += [mean.flatten(1), (level - mean).square().mean(dim=(2, 3)).sqrt()]
        return torch.cat(pooled, dim=1)


def write_backbone(folder: Path, source: str | None = PRETRAINED) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export(PooledBackbone(source), folder, VIEW_PX, {0: "pots", 1: "rows", 2: "columns"})


if __name__ == "__main__":
    write_backbone(FOLDER)
