"""A model's two files of weights, stored in half precision and widened when they are loaded."""

import logging
import warnings
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import save
from torch import Tensor, nn

HALF_MAX = float(np.finfo(np.float16).max)


def write_tensors(tensors: Mapping[str, Tensor], path: Path, **metadata: str) -> None:
    """An interruption leaves the file as it was."""
    plain = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
    path.with_name("saving").write_bytes(save(plain, metadata or None))
    path.with_name("saving").replace(path)


def write_weights(state: Mapping[str, Tensor], folder: Path) -> None:
    """Biases and norms stay whole: they are few, and a variance can be too small for a half."""
    halved = {
        name: value.half() if _is_kernel(value.detach().cpu().numpy()) else value
        for name, value in state.items()
    }
    write_tensors(halved, folder / "model.safetensors")


def export(model: nn.Module, folder: Path, side: int, free_axes: dict[int, str]) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter writes the source files' paths into the model.
        torch.onnx.export(
            deepcopy(model).cpu().eval(),
            (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
            folder / "model.onnx",
            input_names=["images"],
            dynamic_axes={"images": free_axes},
            opset_version=17,
            dynamo=False,
        )
    halve_onnx(folder / "model.onnx")


def halve_onnx(path: Path) -> None:
    model = onnx.load(path)
    for weights in model.graph.initializer:
        if _is_kernel(values := numpy_helper.to_array(weights)):
            name = weights.name
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = helper.make_node("Cast", [weights.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, path)


def _is_kernel(values: np.ndarray) -> bool:
    return values.dtype == np.float32 and values.ndim == 4 and np.abs(values).max() < HALF_MAX
