"""A trained network applied to whole photos."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

import numpy as np
import torch
from torch import Tensor, nn

from cbsnet.data.images import read_photo
from cbsnet.data.resizing import resize_labels, resize_photo
from cbsnet.data.sample import Mask, Photo
from cbsnet.errors import UserError
from cbsnet.hardware import fastest_memory_format
from cbsnet.inference.model_file import ModelInfo
from cbsnet.inference.tiling import predict_tiled

PhotoOrPath = Photo | str | PathLike[str]


def network_input(photos: Tensor) -> Tensor:
    """Bytes as batch × height × width × RGB, to what networks take."""
    return photos.permute(0, 3, 1, 2).contiguous(memory_format=fastest_memory_format(photos.device)) / 255


def as_photo(photo: PhotoOrPath) -> Photo:
    if isinstance(photo, str | PathLike):
        return read_photo(photo)
    photo = np.asarray(photo)
    if photo.dtype != np.uint8 or photo.ndim != 3 or photo.shape[2] != 3 or not photo.size:
        raise UserError(
            f"A photo is a height × width × 3 array of uint8, not {photo.shape} of {photo.dtype}."
        )
    return photo


class Predictor(ABC):
    """Runs `network`, which is in evaluation mode, on its own device and in precision `dtype`."""

    def __init__(self, network: nn.Module, info: ModelInfo, dtype: torch.dtype = torch.float32) -> None:
        self.network, self.info, self.dtype = network, info, dtype
        self.device = next(network.parameters()).device

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    @abstractmethod
    def predict(self, photo: PhotoOrPath) -> Mask:
        """The class number of each pixel of the upright photo."""

    @contextmanager
    def _running(self) -> Iterator[None]:
        halved = self.dtype != torch.float32
        # Unlike inference_mode, no_grad lets autocast keep the halved weights from tile to tile.
        with (
            torch.no_grad(),
            torch.autocast(self.device.type, self.dtype if halved else None, enabled=halved),
        ):
            yield

    def _batch_of_one(self, photo: Photo) -> Tensor:
        return network_input(torch.from_numpy(photo[None].copy()).to(self.device))


class SemanticPredictor(Predictor):
    def predict(self, photo: PhotoOrPath) -> Mask:
        photo = as_photo(photo)
        side = self.info.resize
        with self._running():
            if side is None:
                return predict_tiled(photo, self._logits, self.info.tile, self.info.overlap)
            squeezed = predict_tiled(resize_photo(photo, (side, side)), self._logits, side, 0)
        return resize_labels(squeezed, (photo.shape[0], photo.shape[1]))

    def _logits(self, tile: Photo) -> Tensor:
        logits = self.network(self._batch_of_one(tile))[0]
        for name in self.info.untaught:
            logits[self.classes.index(name)] = -torch.inf
        return logits
