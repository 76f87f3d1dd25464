"""Running a network in PyTorch, on its own device."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import torch
from torch import Tensor, nn

from cbsnet.data.sample import Photo
from cbsnet.inference.graphs import SemanticGraph
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.tiling import KEPT_SIZES, MANY_TILES, Outputs

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_PRECISIONS = {dtype: name for name, dtype in DTYPES.items()}
_WARM_UP_PASSES = 3  # before a capture, as PyTorch asks


class TorchRuntime:
    """`network` is in evaluation mode."""

    def __init__(self, network: nn.Module, dtype: torch.dtype = torch.float32) -> None:
        self.network, self.dtype = network, dtype
        self.device = next(network.parameters(), torch.empty(0)).device
        where = "" if self.device.type == "cpu" else f" on {self.device.type.upper()}"
        self.name = f"PyTorch{where}, {_PRECISIONS[dtype]}"

    def run(self, tiles: Sequence[Photo]) -> Generator[Outputs, None, None]:
        with self.running():
            for tile in tiles:
                yield _arrays(self.network(self.batch_of_one(tile)))

    @contextmanager
    def running(self, *, keep_halved_weights: bool = True) -> Iterator[None]:
        halved = self.dtype != torch.float32
        # Unlike inference_mode, no_grad lets autocast keep the halved weights from tile to tile.
        with (
            torch.no_grad(),
            torch.autocast(self.device.type, self.dtype if halved else None, halved, keep_halved_weights),
        ):
            yield

    def batch_of_one(self, tile: Photo) -> Tensor:
        return torch.from_numpy(tile[None].copy()).to(self.device)


class CudaGraphRuntime(TorchRuntime):
    """Records the kernels for a size of tile, and then launches them all in one call."""

    def __init__(self, network: nn.Module, dtype: torch.dtype, *, one_size: bool) -> None:
        super().__init__(network, dtype)
        self.name += ", CUDA graphs"
        self._one_size = one_size
        self._captured = lru_cache(KEPT_SIZES)(self._capture)
        self._lock = threading.Lock()  # a graph reads and writes the same tensors each time

    def run(self, tiles: Sequence[Photo]) -> Generator[Outputs, None, None]:
        if len(tiles) < MANY_TILES and not self._one_size:
            yield from super().run(tiles)
            return
        for tile in tiles:
            with self._lock:
                graph, photo, outputs = self._captured(tile.shape)
                photo.copy_(self.batch_of_one(tile))
                graph.replay()
                arrays = _arrays(outputs)
            yield arrays

    def _capture(self, shape: tuple[int, ...]) -> tuple[torch.cuda.CUDAGraph, Tensor, Sequence[Tensor]]:
        photo = torch.zeros(1, *shape, dtype=torch.uint8, device=self.device)
        graph, aside = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        # Autocast would free its halved weights while the graph still points at them.
        with self.running(keep_halved_weights=False):
            aside.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(aside):
                for _ in range(_WARM_UP_PASSES):
                    self.network(photo)
            torch.cuda.current_stream().wait_stream(aside)
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                outputs = self.network(photo)
        return graph, photo, outputs


def semantic_runtime(network: nn.Module, info: ModelInfo, dtype: torch.dtype) -> TorchRuntime:
    """The fastest that PyTorch has on the network's device."""
    graph = SemanticGraph(network, info)
    if next(network.parameters()).is_cuda:
        return CudaGraphRuntime(graph, dtype, one_size=info.resize is not None)
    return TorchRuntime(graph, dtype)


def _arrays(outputs: Sequence[Tensor]) -> Outputs:
    """NumPy has no bfloat16."""
    return [(output.float() if output.is_floating_point() else output).cpu().numpy() for output in outputs]
