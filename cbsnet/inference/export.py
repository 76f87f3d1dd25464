"""A network as the bytes of a file for other programs, so that what is checked is what is written."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self
from unittest.mock import patch

import onnx
import torch

from cbsnet.data.sample import Photo
from cbsnet.errors import UserError
from cbsnet.files import atomic_path
from cbsnet.inference.conversion import example_input, to_openvino
from cbsnet.inference.graphs import INPUT_NAME, Graph
from cbsnet.inference.model_info import METADATA_KEY, ModelInfo
from cbsnet.inference.onnx_files import from_onnx
from cbsnet.inference.openvino_files import described, weights_path
from cbsnet.inference.quantisation import quantised_onnx, quantised_openvino
from cbsnet.inference.quiet_openvino import ov

_OPSET = 17  # the first with layer normalisation


class Export(Protocol):
    info: ModelInfo

    def model(self) -> ov.Model: ...

    def quantised(self, photos: Sequence[Photo], cautious: bool = False) -> Self: ...

    def write(self, path: Path) -> None: ...


class OnnxExport:
    def __init__(self, proto: onnx.ModelProto, info: ModelInfo) -> None:
        onnx.helper.set_model_props(proto, {METADATA_KEY: info.to_json()})
        self.info, self._content = info, proto.SerializeToString()

    @classmethod
    def of(cls, graph: Graph, info: ModelInfo) -> Self:
        return cls(_traced_onnx(graph), info)

    def model(self) -> ov.Model:
        return from_onnx(onnx.ModelProto.FromString(self._content))

    def quantised(self, photos: Sequence[Photo], cautious: bool = False) -> Self:
        return type(self)(
            quantised_onnx(onnx.ModelProto.FromString(self._content), photos, cautious), self.info
        )

    def write(self, path: Path) -> None:
        _write(path, self._content)


class OpenVinoExport:
    def __init__(self, model: ov.Model, info: ModelInfo) -> None:
        self.info, self._files = info, described(model, info)

    @classmethod
    def of(cls, graph: Graph, info: ModelInfo) -> Self:
        return cls(to_openvino(graph), info)

    def model(self) -> ov.Model:
        return self._files.model()

    def quantised(self, photos: Sequence[Photo], cautious: bool = False) -> Self:
        return type(self)(quantised_openvino(self.model(), photos, cautious), self.info)

    def write(self, path: Path) -> None:
        """Both files or neither. The small one is replaced first, for it is the easier to put back."""
        earlier = path.read_bytes() if path.exists() else None
        try:
            with atomic_path(weights_path(path)) as weights:
                weights.write_bytes(self._files.weights)
                _write(path, self._files.layers)
        except BaseException:
            if earlier is None:
                path.unlink(missing_ok=True)
            else:
                _write(path, earlier)
            raise


def _write(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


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
