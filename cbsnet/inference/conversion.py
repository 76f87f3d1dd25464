"""From PyTorch to OpenVINO, with a check that both compute the same."""

import warnings

import numpy as np
import torch

from cbsnet.data.sample import Photo
from cbsnet.errors import UserError
from cbsnet.inference.doubling import speed_up_doubling
from cbsnet.inference.graphs import INPUT_NAME, NEVER, Graph, SemanticGraph
from cbsnet.inference.model_info import gist
from cbsnet.inference.openvino_runtime import OpenVinoRuntime
from cbsnet.inference.quiet_openvino import ov
from cbsnet.inference.torch_runtime import TorchRuntime

_TOLERANCE = 1e-3  # of an output's largest value


def example_input() -> torch.Tensor:
    return torch.zeros(1, 96, 128, 3, dtype=torch.uint8)


def to_openvino(graph: Graph) -> ov.Model:
    """Not by `ov.convert_model`, which sends telemetry in a program that imported OpenVINO before us."""
    from openvino.frontend.pytorch.ts_decoder import TorchScriptPythonDecoder

    try:
        with warnings.catch_warnings(action="ignore"):  # tracing warns of each branch; the check decides
            decoder = TorchScriptPythonDecoder(graph, example_input=example_input())
        frontend = ov.frontend.FrontEndManager().load_by_framework("pytorch")
        model = frontend.convert(frontend.load(decoder))
        model.get_parameters()[0].set_element_type(ov.Type.u8)
        model.reshape([1, -1, -1, 3])
        speed_up_doubling(model)
    except Exception as error:  # the tracer and the frontend each raise their own kinds
        raise UserError(f"OpenVINO cannot convert {_name(graph)} ({gist(error)}).") from error
    for port, name in zip([model.input(), *model.outputs], [INPUT_NAME, *graph.output_names], strict=True):
        port.set_names({name})
    return model


def check(model: ov.Model, graph: Graph) -> float:
    """The largest difference in float32, as a share of the output's largest value.

    The photo is larger than the traced one, and stands upright, which shows any size that tracing fixed.
    """
    size = (171, 141) if isinstance(graph, SemanticGraph) else (192, 160)
    photo: Photo = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    (expected,) = TorchRuntime(graph).run([photo])
    try:
        (found,) = OpenVinoRuntime(model, "fp32").run([photo])
        list(OpenVinoRuntime(model).run([photo]))  # the default precision has kernels of its own
        differences = [
            _difference(theirs, ours)
            for theirs, ours in zip(found, expected, strict=True)
            if ours.dtype == np.float32
        ]
    except (RuntimeError, ValueError) as error:
        raise UserError(f"{_name(graph)} does not run once converted ({gist(error)}).") from error
    difference = float(np.max(differences))
    if not difference <= _TOLERANCE:
        raise UserError(f"{_name(graph)}, once converted, differs from PyTorch by {difference:.1%}.")
    return difference


def _difference(found: np.ndarray, expected: np.ndarray) -> float:
    if found.shape != expected.shape:
        raise ValueError(f"an output is {found.shape}, not {expected.shape}")
    largest = np.abs(expected).max(where=expected != NEVER, initial=1)
    return np.abs(found - expected).max() / largest


def _name(graph: Graph) -> str:
    return type(graph.network).__name__
