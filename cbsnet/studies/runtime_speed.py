"""One semantic network on each runtime and precision: its time for a tile, and for a whole photo."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

import cbsnet
from cbsnet.data.crops import Pool
from cbsnet.data.drawn import drawn_set
from cbsnet.data.sample import Photo, Sample
from cbsnet.hardware import best_device, fastest_dtype, fastest_memory_format
from cbsnet.inference.export import OpenVinoExport
from cbsnet.inference.graphs import SemanticGraph
from cbsnet.inference.model_file import load_model
from cbsnet.inference.model_info import ModelInfo, read_info
from cbsnet.inference.openvino_runtime import OpenVinoRuntime, has_precision
from cbsnet.inference.predictor import Runtime, SemanticPredictor
from cbsnet.inference.torch_runtime import DTYPES, CudaGraphRuntime, TorchRuntime
from cbsnet.studies.fps import Timing, drawn_photos, timed
from cbsnet.studies.int8 import Int8, best_int8, calibration_photos, miou

_PATCH = 1000  # the side of the drawn photo that is repeated to fill a large one
_LEAST_SECONDS = 3  # for which a whole photo is predicted again and again
_MOST_ROUNDS = 6


class Setup(NamedTuple):
    runtime: str
    precision: str

    def is_possible(self) -> bool:
        """Emulated types are left out: they say nothing of the hardware that has them."""
        if self.runtime == "openvino":
            return has_precision(self.precision)
        device = best_device().type
        if self.precision == "int8" or (self.runtime == "cuda_graphs" and device != "cuda"):
            return False
        if self.precision == "fp16":
            return device != "cpu"
        return DTYPES[self.precision] in (torch.float32, fastest_dtype(best_device()))


PLAIN = Setup("plain", "fp32")  # PyTorch as it comes: not channels-last, and with the allocator's defaults
BASE = Setup("pytorch", "fp32")


class PhotoTiming(NamedTuple):
    runtime: str
    first: float  # seconds, with compiling for the size of the tiles
    again: float  # the median of the rest


@dataclass(frozen=True, kw_only=True)
class Contender:
    """Without `val` and `test` photos it is untrained: it is timed, but not scored."""

    name: str
    file: Path
    train: Sequence[Pool]
    val: Sequence[Sample] = ()
    test: Sequence[Sample] = ()

    def measure(self, setup: Setup, size: int, images: int) -> tuple[Timing, float | None]:
        """The time from a tile's bytes to its mask, and the mIoU."""
        photos, runtime = cycle(drawn_photos(size)), self._runtime(setup, one_size=True)
        timing = timed(lambda: list(runtime.run([next(photos)])), images)
        if not self.test or setup == PLAIN:  # which computes what BASE does
            return timing, None
        as_loaded = self._runtime(setup, one_size=self._info.resize is not None)
        return timing, miou(SemanticPredictor(as_loaded, self._info), self.test)

    def time_photo(self, megapixels: float, setup: Setup | None = None) -> PhotoTiming:
        """By default as `cbsnet.load` runs it. Even a model that would squeeze the photo tiles it."""
        model = (
            SemanticPredictor(self._runtime(setup, one_size=False), self._info)
            if setup
            else cbsnet.load(self.file)
        )
        model.info = replace(model.info, resize=None)
        photo, seconds = _large_photo(megapixels), list[float]()
        while len(seconds) < 2 or (sum(seconds) < _LEAST_SECONDS and len(seconds) < _MOST_ROUNDS):
            start = time.perf_counter()
            model.predict(photo)
            seconds.append(time.perf_counter() - start)
        return PhotoTiming(
            " ".join(setup) if setup else model.runtime, seconds[0], statistics.median(seconds[1:])
        )

    def _runtime(self, setup: Setup, *, one_size: bool) -> Runtime:
        if setup == PLAIN:
            return TorchRuntime(self._plain())
        if setup.precision == "int8":
            return OpenVinoRuntime(self.int8.export.model(), one_size=one_size)
        if setup.runtime == "openvino":
            return OpenVinoRuntime(self._converted.model(), setup.precision, one_size=one_size)
        if setup.runtime == "cuda_graphs":
            return CudaGraphRuntime(self._on_device, DTYPES[setup.precision], one_size=one_size)
        return TorchRuntime(self._on_device, DTYPES[setup.precision])

    def _plain(self) -> SemanticGraph:
        """Only the network is plain: it is not charged for a slow search of its logits."""
        network, info = load_model(self.file)
        layout = fastest_memory_format(best_device())
        network.register_forward_pre_hook(lambda _, photos: photos[0].contiguous())
        network.register_forward_hook(lambda _, __, logits: logits.contiguous(memory_format=layout))
        return SemanticGraph(network, info).to(best_device())

    @cached_property
    def _info(self) -> ModelInfo:
        return read_info(self.file)

    @cached_property
    def _on_device(self) -> SemanticGraph:
        device = best_device()
        return SemanticGraph(*load_model(self.file)).to(device, memory_format=fastest_memory_format(device))  # type: ignore[call-overload]

    @cached_property
    def _converted(self) -> OpenVinoExport:
        return OpenVinoExport.of(SemanticGraph(*load_model(self.file)), self._info)

    @cached_property
    def int8(self) -> Int8:
        photos = calibration_photos(self.train, self._info)
        if not self.val:
            return Int8(self._converted.quantised(photos[:1]), cautious=False)
        return best_int8(self._converted, photos, self.val)


def _large_photo(megapixels: float) -> Photo:
    height = max(1, round((megapixels * 1e6 * 3 / 4) ** 0.5))
    patch = drawn_set(count=1, size=_PATCH).samples[0].photo()
    return patch[np.arange(height) % _PATCH][:, np.arange(height * 4 // 3) % _PATCH].copy()
