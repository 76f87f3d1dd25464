"""OpenVINO's own format: an XML file of layers, and beside it a .bin file of weights."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from cbsnet.inference.openvino_runtime import core
from cbsnet.inference.quiet_openvino import ov


class Serialised(NamedTuple):
    layers: bytes
    weights: bytes

    def model(self) -> ov.Model:
        return core().read_model(self.layers, self.weights)


def serialised(model: ov.Model) -> Serialised:
    with tempfile.TemporaryDirectory() as folder:
        layers = Path(folder, "model.xml")
        ov.save_model(model, layers, compress_to_fp16=False)
        return Serialised(layers.read_bytes(), layers.with_suffix(".bin").read_bytes())
