"""A trained network applied to whole photos, whichever library runs it."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from os import PathLike
from typing import Protocol

import numpy as np

from cbsnet.data.images import read_photo
from cbsnet.data.overview import crack_number, shrunk
from cbsnet.data.resizing import resize_labels, resize_photo
from cbsnet.data.sample import Mask, Photo, short_hash
from cbsnet.errors import UserError
from cbsnet.inference.crack_leads import followed_cracks, leads_of, tiled_leads
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.overview import sure_areas, with_overview
from cbsnet.inference.tiling import Outputs, predict_tiled

PhotoOrPath = Photo | str | PathLike[str]


class Runtime(Protocol):
    """Runs one network, for any number of threads."""

    name: str  # the library and the precision, as in "OpenVINO, bf16"

    def run(self, tiles: Sequence[Photo]) -> Generator[Outputs, None, None]: ...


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
    def __init__(self, info: ModelInfo, runtime: str, file_hash: str) -> None:
        self.info, self.runtime = info, runtime
        self.fingerprint = short_hash(f"{file_hash} {runtime}".encode())

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    @abstractmethod
    def predict(self, photo: PhotoOrPath) -> Mask:
        """The class number of each pixel of the upright photo."""


class SemanticPredictor(Predictor):
    def __init__(self, runtime: Runtime, info: ModelInfo, file_hash: str = "") -> None:
        super().__init__(info, runtime.name, file_hash)
        self.run = runtime.run

    def predict(self, photo: PhotoOrPath) -> Mask:
        photo = as_photo(photo)
        side = self.info.resize
        if side is None:
            return self._at_full_resolution(photo)
        squeezed = predict_tiled(resize_photo(photo, (side, side)), self.run, side, 0)
        return resize_labels(squeezed, (photo.shape[0], photo.shape[1]))

    def _at_full_resolution(self, photo: Photo) -> Mask:
        info, tiles = self.info, (self.info.tile, self.info.overlap)
        if info.overview is None:
            return predict_tiled(photo, self.run, *tiles)
        crack = crack_number(info.classes)
        ((coarse, logits),) = self.run([shrunk(photo, info.overview)])
        is_whole = coarse[0].shape == photo.shape[:2]
        if crack is None:
            cracks = np.zeros(photo.shape[:2], np.uint8)
        elif info.follow_cracks:
            leads = leads_of(logits[0], crack) if is_whole else tiled_leads(photo, self.run, *tiles, crack)
            cracks = followed_cracks(leads, crack)
        else:
            fine = coarse[0] if is_whole else predict_tiled(photo, self.run, *tiles)
            cracks = fine * (fine == crack)
        return with_overview(cracks, sure_areas(coarse[0], logits[0], crack, info.sure_lead))
