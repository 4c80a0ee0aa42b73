"""Networks run by OpenVINO, in bf16 where the processor has it, or by torch on a GPU."""

import ctypes
import importlib.util
import logging
import os
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from imaging.pixels import Array
from models_ml.cards import Card, read_card, weights_hash
from trials.errors import InputError


@cache
def load_openvino() -> Any:
    # Importing OpenVINO's converter sends a usage report. The package works without it.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino


@cache
def openvino_core() -> Any:
    """One for the process. Each swaps the stack for signals in and out, so two that are freed in
    the wrong order leave a freed one in place, and the next Ctrl-C is a segmentation fault."""
    return load_openvino().Core()


def wanted_device() -> str:
    device = os.environ.get("PHYTOSCORE_DEVICE", "").strip().lower() or "auto"
    if device not in ("auto", "cpu", "cuda"):
        raise InputError("PHYTOSCORE_DEVICE must be auto, cpu or cuda.")
    return device


@cache
def has_cuda_driver() -> bool:
    """Asked first, because loading torch takes seconds and half a gigabyte."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


class BackEnd(Protocol):
    name: str
    precision: str

    def __call__(self, images: Array) -> tuple[Array, ...]: ...


class OpenVino:
    def __init__(self, folder: Path) -> None:
        core = openvino_core()
        try:
            graph = core.read_model((folder / "model.onnx").read_bytes())
        except RuntimeError:
            raise InputError(f"{folder / 'model.onnx'} is damaged, or is not ONNX.") from None
        # Pinned threads stall whenever the web server or the database is using their core.
        options = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        self._compiled = core.compile_model(graph, "CPU", options)
        self.name = f"OpenVINO {load_openvino().get_version().split('-')[0]}"
        self.precision = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self._request, self._busy = self._compiled.create_infer_request(), threading.Lock()
        _loaded.add(self)

    def __call__(self, images: Array) -> tuple[Array, ...]:
        with self._busy:
            return tuple(self._request.infer([np.ascontiguousarray(images)]).to_tuple())

    def release_buffers(self) -> None:
        with self._busy:
            self._request = self._compiled.create_infer_request()
            self._compiled.release_memory()


_loaded: WeakSet[OpenVino] = WeakSet()


def release_buffers() -> None:
    """The networks stay loaded, without the room that they work in. A call takes it again."""
    for network in _loaded.copy():
        network.release_buffers()


def _on_gpu(folder: Path, card: Card) -> BackEnd | None:
    """None where the CPU is to be used. Only a GPU that was insisted on makes that an error."""
    device = wanted_device()
    if device == "cpu" or (device == "auto" and not has_cuda_driver()):
        return None
    try:
        require_training_libraries("Scoring on a GPU")
        from models_ml.training.gpu import TorchBackEnd, cuda_works

        return TorchBackEnd(folder, card, "cuda") if cuda_works() else None
    except InputError as error:
        if device == "cuda":
            raise
        logging.getLogger(__name__).info("The CPU scores instead. %s", error)
        return None


def require_training_libraries(purpose: str) -> None:
    if not all(importlib.util.find_spec(name) for name in ("torch", "timm", "ultralytics")):
        raise InputError(
            f"{purpose} needs more libraries. In the clone, run: pip install '.[train]'"
        )


class Network:
    """Takes a batch of 8-bit RGB images. One thread at a time may call it."""

    def __init__(self, folder: Path) -> None:
        self.card = read_card(folder)
        self.sha256 = weights_hash(folder)
        self.back_end = _on_gpu(folder, self.card) or OpenVino(folder)

    def __call__(self, images: Array) -> tuple[Array, ...]:
        return self.back_end(images)

    def provenance(self, crop: str) -> dict[str, Any]:
        return {
            "kind": self.card.kind,
            "limits": self.card.limits_for(crop),
            "sha256": self.sha256,
            "runtime": self.back_end.name,
            "precision": self.back_end.precision,
        }
