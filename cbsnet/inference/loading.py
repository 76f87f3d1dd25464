"""From a model file to its predictor, on the fastest runtime. Each library is imported only if it is used."""

import ctypes
import hashlib
import platform
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from cbsnet.errors import UserError
from cbsnet.inference.model_info import ModelInfo, is_safetensors, model_path, safetensors_info
from cbsnet.inference.predictor import Predictor, SemanticPredictor

if TYPE_CHECKING:
    from cbsnet.inference.openvino_files import Serialised
    from cbsnet.inference.quiet_openvino import ov

RUNTIMES = ("openvino", "pytorch")
PRECISIONS = ("fp32", "bf16", "fp16")


def load_predictor(path: Path, runtime: str | None = None, precision: str | None = None) -> Predictor:
    if runtime not in (None, *RUNTIMES):
        raise UserError(f"runtime is {' or '.join(RUNTIMES)}, not '{runtime}'.")
    if precision not in (None, *PRECISIONS):
        raise UserError(
            f"precision is one of {', '.join(PRECISIONS)}, not '{precision}'. "
            "For int8, open a file from `cbsnet export --int8`."
        )
    path = model_path(path)
    content = path.read_bytes()  # once, for a training run may replace the file at any moment
    file_hash = hashlib.sha256(content).hexdigest()
    if not is_safetensors(content):
        if runtime == "pytorch":
            raise UserError(f"PyTorch runs only a run folder or its .safetensors file, not {path}.")
        from cbsnet.inference.exported import parse_exported

        return in_openvino(*parse_exported(content, path), precision, file_hash)
    info = safetensors_info(content, path)
    if runtime == "openvino":
        return in_openvino(_converted(content, path, file_hash), info, precision, file_hash)
    if runtime is None and info.kind == "semantic" and not has_gpu():
        # PyTorch runs what cannot be converted, if only for a full disk, or says what is wrong with the file.
        with suppress(UserError, OSError, RuntimeError):
            return in_openvino(_converted(content, path, file_hash), info, precision, file_hash)
    return _in_pytorch(content, path, precision, file_hash)


def has_gpu() -> bool:
    """Importing torch takes seconds, so it is asked only if its build and the drivers allow a yes."""
    spec = find_spec("torch")
    assert spec and spec.origin
    libraries = " ".join(file.name for file in Path(spec.origin).with_name("lib").glob("*torch_*"))
    on_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if not (
        on_apple_silicon or "torch_hip" in libraries or ("torch_cuda" in libraries and _has_cuda_driver())
    ):
        return False
    from cbsnet.hardware import best_device

    return best_device().type != "cpu"


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _converted(content: bytes, path: Path, file_hash: str) -> "ov.Model":
    from cbsnet.inference.cache import cached

    def convert() -> "Serialised":
        from cbsnet.inference.conversion import check, to_openvino
        from cbsnet.inference.graphs import graph_of
        from cbsnet.inference.model_file import parse_model
        from cbsnet.inference.openvino_files import serialised

        graph = graph_of(*parse_model(content, path))
        converted = serialised(to_openvino(graph))
        check(converted.model(), graph)
        return converted

    return cached(file_hash, convert).model()


def in_openvino(
    model: "ov.Model", info: ModelInfo, precision: str | None = None, file_hash: str = ""
) -> Predictor:
    from cbsnet.inference.openvino_runtime import OpenVinoRuntime

    runtime = OpenVinoRuntime(model, precision, one_size=info.resize is not None)
    if info.kind == "semantic":
        return SemanticPredictor(runtime, info, file_hash)
    from cbsnet.inference.converted_solo import ConvertedSolo
    from cbsnet.inference.instances import InstancePredictor

    return InstancePredictor(ConvertedSolo(runtime, info), info, file_hash=file_hash, runtime=runtime.name)


def _in_pytorch(content: bytes, path: Path, precision: str | None, file_hash: str) -> Predictor:
    from cbsnet.hardware import best_device, fastest_dtype, fastest_memory_format
    from cbsnet.inference.instances import InstancePredictor
    from cbsnet.inference.model_file import parse_model
    from cbsnet.inference.torch_runtime import DTYPES, semantic_runtime

    network, info = parse_model(content, path)
    device = best_device()
    network.to(device, memory_format=fastest_memory_format(device))  # type: ignore[call-overload]
    dtype = DTYPES[precision] if precision else fastest_dtype(device)
    if info.kind == "semantic":
        return SemanticPredictor(semantic_runtime(network, info, dtype), info, file_hash)
    return InstancePredictor(network, info, dtype, file_hash=file_hash)
