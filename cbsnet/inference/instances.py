"""An instance network applied to whole photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import value_indices
from torch import nn

from cbsnet.data.resizing import resize_labels, resize_photo
from cbsnet.data.sample import Mask, Photo
from cbsnet.errors import UserError
from cbsnet.inference.graphs import network_input
from cbsnet.inference.instance_tiles import Found, find_tiled
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.predictor import PhotoOrPath, Predictor, as_photo
from cbsnet.inference.torch_runtime import TorchRuntime
from cbsnet.models.solo import InstanceNetwork
from measure import CRACK_TYPES, crack_type
from solo.network import SIDE_MULTIPLE

Pixels = tuple[NDArray[np.intp], ...]  # rows and columns


@dataclass(frozen=True, kw_only=True, eq=False)
class Detection:
    """One defect, kept as a list of its pixels so that hundreds fit in memory."""

    class_id: int
    score: float
    crack_type: str | None  # None unless it is a crack
    pixels: Pixels
    size: tuple[int, int]  # of the photo

    @property
    def mask(self) -> NDArray[np.bool_]:
        mask = np.zeros(self.size, bool)
        mask[self.pixels] = True
        return mask


def categories_of(info: ModelInfo) -> list[tuple[int, int]]:
    """The class number and the crack type (or −1) of each of the network's categories."""
    typed = info.arguments.get("crack_types")
    if typed and "crack" not in info.classes:
        raise UserError(
            f"model.crack_types needs a class named crack, not only {', '.join(info.classes[1:])}."
        )
    return [
        (class_id, kind)
        for class_id, name in enumerate(info.classes[1:], start=1)
        for kind in (range(len(CRACK_TYPES)) if typed and name == "crack" else [-1])
    ]


def type_of(pixels: Pixels, aspect: float = 1) -> str:
    """`aspect` is a pixel's width over its height, in a photo that was squeezed out of shape."""
    rows, columns = (places - places.min() for places in pixels)
    box = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    box[rows, columns] = 1
    if aspect != 1:
        box = resize_labels(box, (round(len(box) * max(1, 1 / aspect)), round(box.shape[1] * max(1, aspect))))
    return crack_type(box.astype(bool))


def class_mask(detections: Sequence[Detection], size: tuple[int, ...]) -> Mask:
    mask = np.zeros(size, np.uint8)
    for detection in detections:
        mask[detection.pixels] = detection.class_id
    return mask


class InstancePredictor(Predictor):
    """`network` is in evaluation mode. `runtime` names what computes it, if that is not PyTorch."""

    def __init__(
        self,
        network: nn.Module,
        info: ModelInfo,
        dtype: torch.dtype = torch.float32,
        *,
        file_hash: str = "",
        runtime: str | None = None,
    ) -> None:
        self.network, self._torch = cast(InstanceNetwork, network), TorchRuntime(network, dtype)
        super().__init__(info, runtime or self._torch.name, file_hash)

    def predict(self, photo: PhotoOrPath) -> Mask:
        found = self._find(as_photo(photo))
        return (found.classes * (found.scores >= self.network.threshold)).astype(np.uint8)[found.numbers]

    def instances(self, photo: PhotoOrPath, threshold: float | None = None) -> list[Detection]:
        """The defects that score at least `threshold` (by default the model's), best first. None overlap."""
        found = self._find(as_photo(photo))
        least = self.network.threshold if threshold is None else threshold
        detections = [
            Detection(
                class_id=int(found.classes[number]),
                score=float(found.scores[number]),
                crack_type=self._crack_type(found, number, pixels),
                pixels=pixels,
                size=(found.numbers.shape[0], found.numbers.shape[1]),
            )
            for number, pixels in value_indices(found.numbers, ignore_value=0).items()
            if found.scores[number] >= least
        ]
        return sorted(detections, key=lambda detection: -detection.score)

    def _crack_type(self, found: Found, number: int, pixels: Pixels) -> str | None:
        if self.classes[found.classes[number]] != "crack":
            return None
        return type_of(pixels) if found.types[number] < 0 else CRACK_TYPES[found.types[number]]

    def _find(self, photo: Photo) -> Found:
        side, (height, width) = self.info.resize, photo.shape[:2]
        with self._torch.running():
            if side is None:
                return find_tiled(photo, self._find_in_tile, self.info.tile, self.info.overlap)
            found = self._find_in_tile(resize_photo(photo, (side, side)))
        # resize_labels keeps thin things whole class by class, and reads the class from the lowest byte.
        labels = found.numbers << 8 | found.classes.astype(np.int32)[found.numbers]
        types = found.types if height == width else np.full_like(found.types, -1)  # squeezing turns cracks
        return replace(found, numbers=resize_labels(labels, (height, width)) >> 8, types=types)

    def _find_in_tile(self, tile: Photo) -> Found:
        height, width = tile.shape[:2]
        padded = cv2.copyMakeBorder(
            tile, 0, -height % SIDE_MULTIPLE, 0, -width % SIDE_MULTIPLE, cv2.BORDER_REFLECT
        )
        found = self.network.decode(self.network, network_input(self._torch.batch_of_one(np.asarray(padded))))
        categories = categories_of(self.info)
        classes, types = np.transpose([(0, -1), *(categories[n] for n in found.categories.tolist())])
        numbers = found.numbers[:height, :width].int().cpu().numpy()
        return Found(numbers, classes, types, np.array([0.0, *found.scores.tolist()]))
