"""Opening a file from `cbsnet export`. It holds layers that OpenVINO knows, and no code."""

from pathlib import Path

from cbsnet.errors import UserError
from cbsnet.inference.model_info import ModelInfo, naming_damage
from cbsnet.inference.openvino_files import Serialised, is_openvino, parse_openvino, weights_path
from cbsnet.inference.quiet_openvino import ov

_OUTPUTS = {"semantic": ["mask", "logits"], "instance": ["logits", "kernels", "features"]}


def parse_exported(content: bytes, path: Path) -> tuple[ov.Model, ModelInfo]:
    with naming_damage(path):
        if is_openvino(content):
            if not (weights := weights_path(path)).is_file():
                raise UserError(f"{path} needs its weights beside it, in {weights.name}.")
            model, info = parse_openvino(Serialised(content, weights.read_bytes()), path)
        else:
            from cbsnet.inference.onnx_files import parse_onnx

            model, info = parse_onnx(content, path)
        if not all(name in port.names for name, port in zip(_OUTPUTS[info.kind], model.outputs, strict=True)):
            raise ValueError("its outputs are not those of an export")
        logits = ov.PartialShape([1, len(info.classes), -1, -1])
        if info.kind == "semantic" and not model.output("logits").partial_shape.compatible(logits):
            raise ValueError("its classes do not fit its outputs")
    return model, info
