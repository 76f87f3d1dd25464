"""OpenVINO's own format: an XML file of layers, and beside it a .bin file of weights."""

import hashlib
import tempfile
from pathlib import Path
from typing import NamedTuple

from cbsnet.errors import UserError
from cbsnet.inference.model_info import METADATA_KEY, ModelInfo
from cbsnet.inference.openvino_runtime import core
from cbsnet.inference.quiet_openvino import ov

_WEIGHTS_KEY = "cbsnet_weights_sha256"


class Serialised(NamedTuple):
    layers: bytes
    weights: bytes

    def model(self) -> ov.Model:
        return core().read_model(self.layers, self.weights)


def serialised(model: ov.Model) -> Serialised:
    with tempfile.TemporaryDirectory() as folder:
        layers = Path(folder, "model.xml")
        ov.save_model(model, layers, compress_to_fp16=False)
        return Serialised(layers.read_bytes(), weights_path(layers).read_bytes())


def described(model: ov.Model, info: ModelInfo) -> Serialised:
    """The layers carry `info`, and a hash of the weights: any others of that length would load too."""
    model.set_rt_info(info.to_json(), METADATA_KEY)
    model.set_rt_info(hashlib.sha256(serialised(model).weights).hexdigest(), _WEIGHTS_KEY)
    return serialised(model)


def weights_path(layers: Path) -> Path:
    return layers.with_suffix(".bin")


def is_openvino(content: bytes) -> bool:
    return content.startswith(b"<?xml")


def is_export_of_ours(layers: Path) -> bool:
    return layers.is_file() and _WEIGHTS_KEY.encode() in layers.read_bytes()


def parse_openvino(files: Serialised, path: Path) -> tuple[ov.Model, ModelInfo]:
    if _WEIGHTS_KEY.encode() not in files.layers:
        raise ValueError("it names no classes")
    if hashlib.sha256(files.weights).hexdigest().encode() not in files.layers:
        raise UserError(f"{weights_path(path)} is damaged, or was not exported with {path.name}.")
    model = files.model()
    return model, ModelInfo.from_json(model.get_rt_info(METADATA_KEY).astype(str), path)
