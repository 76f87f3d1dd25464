"""From floats to 8-bit integers, with NNCF. The ranges are those that some photos of one size reach.

If `cautious`, the first and last convolutions, attention and normalisation stay in floats.
"""

import logging
import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import onnx
from numpy.typing import NDArray

from cbsnet.data.sample import Photo
from cbsnet.inference.graphs import INPUT_NAME
from cbsnet.inference.onnx_files import from_onnx
from cbsnet.inference.openvino_runtime import core, thread_settings
from cbsnet.inference.quiet_openvino import ov

_ENLARGING = ("GroupConvolutionBackpropData", "Resize")
_ATTENTION_AND_NORMS = [
    *("MatMul", "ReduceMean", "ReduceL2", "Softmax"),
    *("Multiply", "Divide", "Subtract", "MVN"),  # in OpenVINO's words
    *("Mul", "Div", "Sub", "LayerNormalization"),  # and in ONNX's
]


def quantised_openvino(model: ov.Model, photos: Sequence[Photo], cautious: bool) -> ov.Model:
    from openvino._offline_transformations import apply_moc_transformations

    model = model.clone()
    apply_moc_transformations(model, cf=True)  # folds batch normalisation into convolutions, as NNCF expects
    ops = [(op.get_type_name(), op.friendly_name) for op in model.get_ordered_ops()]
    return _quantised(model, photos, _left_in_floats(ops, cautious), "mixed" if cautious else "performance")


def quantised_onnx(proto: onnx.ModelProto, photos: Sequence[Photo], cautious: bool) -> onnx.ModelProto:
    # NNCF's own engine is ONNX Runtime, which sends telemetry.
    sys.modules["nncf.onnx.engine"] = SimpleNamespace(ONNXEngine=_OnnxEngine)  # type: ignore[assignment]
    ops = [(node.op_type, node.name) for node in proto.graph.node]
    # Never "mixed": from ONNX, OpenVINO cannot join features with such zero points in bfloat16.
    return _quantised(proto, photos, _left_in_floats(ops, cautious), "performance")


def _left_in_floats(ops: Sequence[tuple[str, str]], cautious: bool) -> list[str]:
    """`ops` are the types and names of the layers, in order. The enlarging of the logits is always left."""
    first, *_, last = (n for n, (kind, _) in enumerate(ops) if kind in ("Convolution", "Conv"))
    return [
        name
        for n, (kind, name) in enumerate(ops)
        if (kind in _ENLARGING and n > last)
        or (cautious and (kind in _ATTENTION_AND_NORMS or n in (first, last)))
    ]


def _quantised(model: Any, photos: Sequence[Photo], left_in_floats: list[str], preset: str) -> Any:
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # NNCF makes it look for CUDA
    import nncf  # only now that quiet_openvino has stopped its telemetry

    nncf.set_log_level(logging.ERROR)
    return nncf.quantize(
        model,
        nncf.Dataset([{INPUT_NAME: photo[None].copy()} for photo in photos]),
        subset_size=len(photos),
        preset=nncf.QuantizationPreset(preset),
        ignored_scope=nncf.Scope(names=left_in_floats, validate=False),
    )


class _OnnxEngine:
    """Runs the networks, and parts of networks, that NNCF measures."""

    def __init__(self, proto: onnx.ModelProto) -> None:
        self._proto = onnx.ModelProto.FromString(proto.SerializeToString())
        self._compiled: ov.CompiledModel | None = None

    def infer(self, inputs: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        graph = self._proto.graph
        if self._compiled is None:
            for port in graph.input:  # a part may not know its input's shape, which OpenVINO must
                kind, shape = port.type.tensor_type.elem_type, inputs[port.name].shape
                port.type.CopyFrom(onnx.helper.make_tensor_type_proto(kind, shape))
            settings = thread_settings() | {"INFERENCE_PRECISION_HINT": ov.Type.f32}
            self._compiled = core().compile_model(from_onnx(self._proto), "CPU", settings)
        return dict(zip((port.name for port in graph.output), self._compiled(inputs).to_tuple(), strict=True))
