"""CUDA, where there is a GPU: the device to train on, and a back end that scores with torch."""

from pathlib import Path

import numpy as np
import torch

from imaging.pixels import Array
from models_ml.cards import Card
from models_ml.runtime import wanted_device
from trials.errors import InputError


def cuda_works() -> bool:
    works = bool(torch.cuda.is_available())
    if not works and wanted_device() == "cuda":
        raise InputError("PHYTOSCORE_DEVICE is cuda, but torch finds no GPU that it can use.")
    return works


def training_device() -> torch.device:
    return torch.device("cuda" if wanted_device() != "cpu" and cuda_works() else "cpu")


class TorchBackEnd:
    """Runs the network that `model.onnx` was exported from, with the same inputs and outputs."""

    precision = "f32"

    def __init__(self, folder: Path, card: Card, device: str) -> None:
        from models_ml.training.damage import damage_net
        from models_ml.training.detector import detector_net
        from models_ml.training.start import weights_in

        net = (detector_net if card.kind == "detector" else damage_net)(card)
        try:
            net.load_state_dict(weights_in(folder))
        except RuntimeError:
            raise InputError(f"{folder / 'model.safetensors'} is of another network.") from None
        self.name = f"torch {torch.__version__} on {device}"
        self._device = torch.device(device)
        self._net = net.to(self._device, memory_format=torch.channels_last).eval()

    def __call__(self, images: Array) -> tuple[Array, ...]:
        with torch.inference_mode():
            outputs = self._net(torch.from_numpy(np.array(images, order="C")).to(self._device))
        return tuple(output.cpu().numpy() for output in outputs)
