"""Writing a network for other programs. The very bytes that are to be written are checked first."""

import io
import warnings
from pathlib import Path
from unittest.mock import patch

import onnx
import torch

from cbsnet.errors import UserError
from cbsnet.files import atomic_path
from cbsnet.inference.conversion import check, example_input, to_openvino
from cbsnet.inference.graphs import INPUT_NAME, Graph
from cbsnet.inference.model_info import METADATA_KEY, ModelInfo
from cbsnet.inference.onnx_files import parse_onnx
from cbsnet.inference.openvino_files import Serialised, described, parse_openvino, weights_path

_OPSET = 17  # the first with layer normalisation


def export_onnx(graph: Graph, info: ModelInfo, path: Path) -> float:
    """Returns the difference from PyTorch, as `check` gives it."""
    proto = _traced_onnx(graph)
    onnx.helper.set_model_props(proto, {METADATA_KEY: info.to_json()})
    content = proto.SerializeToString()
    difference = check(parse_onnx(content, path)[0], graph)
    with atomic_path(path) as partial:
        partial.write_bytes(content)
    return difference


def _traced_onnx(graph: Graph) -> onnx.ModelProto:
    sides = {
        INPUT_NAME: {1: "height", 2: "width"},
        "mask": {1: "height", 2: "width"},
    }
    written = io.BytesIO()
    try:
        # PyTorch would print the whole graph before an error, however `verbose` is set.
        with warnings.catch_warnings(action="ignore"), patch("torch._C._jit_onnx_log"):
            torch.onnx.export(
                graph,
                (example_input(),),
                written,  # type: ignore[arg-type]
                dynamo=False,  # the same trace as OpenVINO's, in a twentieth of the time
                verbose=False,
                opset_version=_OPSET,
                input_names=[INPUT_NAME],
                output_names=list(graph.output_names),
                dynamic_axes={
                    name: axes for name, axes in sides.items() if name in (INPUT_NAME, *graph.output_names)
                },
            )
    except RuntimeError as error:
        cause = str(error).partition(". ")[0][:200]
        raise UserError(f"ONNX cannot hold {type(graph.network).__name__} ({cause}).") from error
    return onnx.ModelProto.FromString(written.getvalue())


def checked_openvino(graph: Graph, info: ModelInfo, path: Path) -> tuple[Serialised, float]:
    files = described(to_openvino(graph), info)
    return files, check(parse_openvino(files, path)[0], graph)


def write_openvino(files: Serialised, path: Path) -> None:
    with atomic_path(path) as layers, atomic_path(weights_path(path)) as weights:
        layers.write_bytes(files.layers)
        weights.write_bytes(files.weights)
