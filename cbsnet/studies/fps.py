"""What a network costs for one photo, on the best device and in its fastest precision."""

import copy
import os
import platform
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.autograd.profiler import profile
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from cbsnet.data.drawn import drawn_set
from cbsnet.data.sample import Photo
from cbsnet.hardware import best_device, fastest_dtype, fastest_memory_format, keep_freed_memory
from cbsnet.inference.graphs import network_input

_PHOTOS = 3  # which take turns
_WARM_UP_PASSES = 3
_GPU_WARM_UP_PASSES = 20  # its clocks take longer to rise


@dataclass(frozen=True)
class Timing:
    fps: float  # photos over the time that they all took
    median_ms: float
    p95_ms: float


def time_network(network: nn.Module, *, size: int = 512, images: int = 100) -> Timing:
    """At batch 1, with the photos already on the device. An instance network's time includes its masks."""
    keep_freed_memory()
    with _passes(network, size) as one_pass:
        return timed(one_pass, images)


def timed(one_pass: Callable[[], object], images: int) -> Timing:
    device, seconds = best_device(), []
    warm_up = _WARM_UP_PASSES if device.type == "cpu" else _GPU_WARM_UP_PASSES
    torch.backends.cudnn.benchmark = True
    for _ in range(warm_up + images):
        start = time.perf_counter()
        one_pass()
        torch.get_device_module(device).synchronize()
        seconds.append(time.perf_counter() - start)
    median, p95 = np.percentile(seconds[warm_up:], [50, 95]).tolist()
    return Timing(images / sum(seconds[warm_up:]), 1000 * median, 1000 * p95)


def count_flops(network: nn.Module, size: int) -> int:
    """Of convolutions and matrix products, with a multiply-add as two."""
    # The counter misses the CPU's fused attention.
    with (
        _passes(network, size) as one_pass,
        sdpa_kernel(SDPBackend.MATH),
        FlopCounterMode(display=False) as counter,
    ):
        one_pass()
    return counter.get_total_flops()


def peak_bytes(network: nn.Module, size: int) -> int | None:
    """The weights, and the most that one pass allocates beside them. Apple's GPUs report no peak."""
    if best_device().type == "mps":
        return None
    with _passes(network, size) as one_pass:
        allocated = _cuda_peak(one_pass) if best_device().type == "cuda" else _cpu_peak(one_pass)
    return allocated + sum(tensor.nbytes for tensor in network.state_dict().values())


def _cuda_peak(one_pass: Callable[[], object]) -> int:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    one_pass()
    return torch.cuda.max_memory_allocated() - before


def _cpu_peak(one_pass: Callable[[], object]) -> int:
    """From each allocation and release: the process's own peak would be that of the largest model so far."""
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces each start and stop
    with profile(profile_memory=True) as recorded:
        one_pass()
    changes = [event for event in recorded.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return max(accumulate(event.nbytes() for event in changes))


def drawn_photos(size: int) -> list[Photo]:
    return [sample.photo() for sample in drawn_set(count=_PHOTOS, size=size).samples]


@contextmanager
def _passes(network: nn.Module, size: int) -> Iterator[Callable[[], object]]:
    """Runs a copy of the network on drawn photos, in which a trained instance network finds masks to draw."""
    device = best_device()
    dtype = fastest_dtype(device)
    ready: Any = copy.deepcopy(network).eval()
    ready.to(device, memory_format=fastest_memory_format(device))
    photos = cycle([network_input(torch.from_numpy(each[None]).to(device)) for each in drawn_photos(size)])
    halved = dtype != torch.float32
    with torch.no_grad(), torch.autocast(device.type, dtype if halved else None, enabled=halved):
        yield lambda: ready.decode(ready, next(photos)) if hasattr(ready, "decode") else ready(next(photos))


def hardware() -> str:
    """The device and precision that the functions above use."""
    precision = str(fastest_dtype(best_device())).removeprefix("torch.")
    return f"{_gpu() or _threads()}, {precision}, PyTorch {torch.__version__}"


def machine() -> str:
    """With its processor even where it has a GPU, for OpenVINO runs there."""
    return " and ".join(filter(None, (_gpu(), _threads())))


def _gpu() -> str | None:
    device = best_device()
    return (
        torch.cuda.get_device_name(device) if device.type == "cuda" else {"mps": "Apple GPU"}.get(device.type)
    )


def _threads() -> str:
    return f"{_processor()}, {torch.get_num_threads()} of {os.cpu_count()} threads"


def _processor() -> str:
    """On Linux, `platform` knows only the architecture."""
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text(encoding="utf-8"))
    return named[1] if named else platform.processor() or platform.machine()
