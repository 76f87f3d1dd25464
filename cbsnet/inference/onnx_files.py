"""ONNX files, which OpenVINO runs. ONNX Runtime is never imported: it sends telemetry of its own."""

import io
from pathlib import Path

import onnx
from google.protobuf.message import Message

from cbsnet.errors import UserError
from cbsnet.inference.model_info import METADATA_KEY, ModelInfo
from cbsnet.inference.quiet_openvino import ov


def parse_onnx(content: bytes, path: Path) -> tuple[ov.Model, ModelInfo]:
    proto = onnx.ModelProto.FromString(content)
    metadata = {entry.key: entry.value for entry in proto.metadata_props}
    if METADATA_KEY not in metadata:
        raise ValueError("it names no classes")
    info = ModelInfo.from_json(metadata[METADATA_KEY], path)
    if _points_outside(proto):
        raise UserError(f"{path} takes weights from other files, which cbsnet's own exports never do.")
    return from_onnx(proto), info


def from_onnx(proto: onnx.ModelProto) -> ov.Model:
    frontend = ov.frontend.FrontEndManager().load_by_framework("onnx")
    return frontend.convert(frontend.load(io.BytesIO(proto.SerializeToString())))


def _points_outside(message: Message) -> bool:
    """Tensors also lie in attributes, subgraphs and functions, so every field is searched."""
    if isinstance(message, onnx.TensorProto):
        return message.data_location == onnx.TensorProto.EXTERNAL or len(message.external_data) > 0
    return any(
        _points_outside(part)
        for field, value in message.ListFields()
        if field.message_type
        for part in ([value] if isinstance(value, Message) else value)
    )
