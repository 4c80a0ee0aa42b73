"""The GPU's back end, run on torch's CPU device, and the choice between it and OpenVINO."""

import shutil
import sys

import numpy as np
import pytest

from models_ml import runtime
from models_ml.cards import SHIPPED, read_card
from models_ml.scoring import Scorer
from tests.pictures import rendered
from tests.servers import run
from trials.errors import InputError


@pytest.fixture
def as_if_gpu(monkeypatch):
    from models_ml.training import gpu

    real = gpu.TorchBackEnd
    monkeypatch.delenv("PHYTOSCORE_DEVICE", raising=False)
    monkeypatch.setattr(runtime, "has_cuda_driver", lambda: True)
    monkeypatch.setattr(gpu, "cuda_works", lambda: True)
    monkeypatch.setattr(gpu, "TorchBackEnd", lambda folder, card, _: real(folder, card, "cpu"))


def test_torch_scores_a_photo_as_openvino_does(as_if_gpu, monkeypatch):
    pixels, scorers = rendered(3, 900, 8).pixels, [Scorer(), Scorer()]
    by_torch = scorers[0].score(pixels, "BRSNN", 0.5).plants
    monkeypatch.setenv("PHYTOSCORE_DEVICE", "cpu")
    by_openvino = scorers[1].score(pixels, "BRSNN", 0.5).plants
    ran = [[model["runtime"].split()[0] for model in s.provenance("BRSNN")] for s in scorers]
    assert ran == [["torch"] * 2, ["OpenVINO"] * 2]
    assert len(by_torch) == len(by_openvino) > 5
    for plant in by_torch:
        twin = min(by_openvino, key=lambda other: np.abs(np.subtract(other.box, plant.box)).sum())
        assert (plant.species, plant.box) == (twin.species, pytest.approx(twin.box, abs=1))
        assert plant.confidence == pytest.approx(twin.confidence, abs=0.03)
        assert plant.damage == pytest.approx(twin.damage, abs=2)


def test_a_model_without_weights_for_torch_is_scored_on_the_cpu(as_if_gpu, monkeypatch, tmp_path):
    for name in ("card.json", "model.onnx"):
        shutil.copy(SHIPPED / "damage" / name, tmp_path)
    assert runtime.Network(tmp_path).back_end.name.startswith("OpenVINO")
    monkeypatch.setenv("PHYTOSCORE_DEVICE", "cuda")
    with pytest.raises(InputError, match=r"model\.safetensors"):
        runtime.Network(tmp_path)


@pytest.mark.parametrize(("device", "message"), [("cuda", "finds no GPU"), ("gpu", "auto, cpu")])
def test_a_device_that_cannot_be_had_is_named(monkeypatch, device, message):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setenv("PHYTOSCORE_DEVICE", device)
    with pytest.raises(InputError, match=message):
        runtime.Network(SHIPPED / "damage")


def test_a_signal_is_survived_after_networks_were_freed_out_of_order():
    script = (
        "import signal; from models_ml.cards import SHIPPED;"
        "from models_ml.runtime import OpenVino;"
        "first, second = (OpenVino(SHIPPED / 'damage') for _ in range(2)); del first, second;"
        "signal.signal(signal.SIGINT, lambda *_: print('heard'));"
        "signal.raise_signal(signal.SIGINT)"
    )
    assert run("-c", script, program=[sys.executable]).stdout == "heard\n"


def test_no_tensor_of_the_damage_network_stays_on_the_cpu():
    """torch's meta device refuses such a mixture, as CUDA does."""
    import torch

    from models_ml.training.damage import damage_net

    net = damage_net(read_card(SHIPPED / "damage")).to("meta").eval()
    assert net(torch.zeros(2, 64, 64, 3, dtype=torch.uint8, device="meta"))[0].is_meta
