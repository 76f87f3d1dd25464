"""Running a network in OpenVINO, on the CPU."""

import os
import threading
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from cbsnet.data.sample import Photo
from cbsnet.errors import UserError
from cbsnet.inference.quiet_openvino import ov
from cbsnet.inference.tiling import KEPT_SIZES, MANY_TILES, Outputs

_TYPES = {"fp32": ov.Type.f32, "bf16": ov.Type.bf16, "fp16": ov.Type.f16}
_FIRST_PROCESS = os.getpid()
_KEPT_KERNELS = 300  # enough for a few sizes; by default, each new size of photo adds 3 MB


@cache
def core() -> ov.Core:
    return ov.Core()


def thread_settings() -> dict[str, object]:
    threads = os.environ.get("OMP_NUM_THREADS", "")  # which PyTorch obeys too
    return {
        "INFERENCE_NUM_THREADS": int(threads) if threads.isdecimal() else 0,
        "ENABLE_CPU_PINNING": False,  # or two programs would crowd onto the same cores
    }


def default_precision() -> str:
    default = core().get_property("CPU", "INFERENCE_PRECISION_HINT")
    return next(name for name, kind in _TYPES.items() if kind == default)


def has_precision(precision: str) -> bool:
    return precision.upper() in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def checked_precision(precision: str | None) -> str:
    """OpenVINO would quietly take float32 for a type that the processor lacks."""
    if precision is None:
        return default_precision()
    if not has_precision(precision):
        raise UserError(f"OpenVINO cannot compute in {precision} on this processor.")
    return precision


class OpenVinoRuntime:
    """Many tiles get a model compiled for their size, and run side by side. A few share one for any size.

    The choice follows the tiles alone, so that a photo's mask does not depend on the photos before it.
    """

    def __init__(self, model: ov.Model, precision: str | None = None, *, one_size: bool = False) -> None:
        self._model, self._precision, self._one_size = model, checked_precision(precision), one_size
        quantised = any(
            step.get_type_name() in ("FakeQuantize", "QuantizeLinear") for step in model.get_ops()
        )
        self.name = f"OpenVINO, {'int8 with ' * quantised}{self._precision}"
        self._compiled = lru_cache(KEPT_SIZES)(self._compile)
        self._lock = threading.Lock()

    def run(self, tiles: Sequence[Photo]) -> Generator[Outputs, None, None]:
        many = len(tiles) >= MANY_TILES
        shape = tiles[0].shape if many or self._one_size else None
        with self._lock:
            compiled = self._compiled(shape, many, forked=os.getpid() != _FIRST_PROCESS)
        streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        started: deque[ov.InferRequest] = deque()
        for tile in tiles:
            # A request for each tile: its outputs then need no copying, and threads share nothing.
            started.append(compiled.create_infer_request())
            started[-1].start_async(tile[None])
            if len(started) > 2 * streams:
                yield _outputs(started.popleft())
        while started:
            yield _outputs(started.popleft())

    def _compile(self, shape: tuple[int, ...] | None, side_by_side: bool, forked: bool) -> ov.CompiledModel:
        settings = thread_settings() | {
            "INFERENCE_PRECISION_HINT": _TYPES[self._precision],
            "PERFORMANCE_HINT": "THROUGHPUT" if side_by_side else "LATENCY",
            "CPU_RUNTIME_CACHE_CAPACITY": str(_KEPT_KERNELS),
        }
        if forked:  # OpenVINO's threads stay behind in the parent, and it would wait for them for ever
            settings["NUM_STREAMS"] = 0
        if shape:
            # With a fixed size, OpenVINO fuses some layers into ones that it has no bfloat16 kernel for.
            with suppress(RuntimeError):
                sized = self._model.clone()
                sized.reshape([1, *shape])
                return core().compile_model(sized, "CPU", settings)
        return core().compile_model(self._model, "CPU", settings)


def _outputs(request: ov.InferRequest) -> Outputs:
    request.wait()
    return [tensor.data for tensor in request.output_tensors]
