"""Large photos, decoded once and kept on disk in tiles, so that a crop costs only the tiles under it."""

import itertools
import zipfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.examples import Example
from cbsnet.data.sample import IGNORE, Mask, Sample, short_hash
from cbsnet.files import atomic_path

_TILE = 256
_MOST_SPOTS_PER_CLASS = 2000
# Within about one grey level of the photo, in a quarter of the space that raw pixels would take.
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 98, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]

Spots = NDArray[np.int32]  # rows of (class, y, x)


def defect_spots(labels: Mask) -> Spots:
    """An even selection of the pixels of each defect class."""
    mask = labels.ravel()
    marked = np.flatnonzero((mask > 0) & (mask != IGNORE))
    classes = mask[marked]
    by_class = [marked[classes == class_id] for class_id in np.flatnonzero(np.bincount(classes))]
    chosen = np.concatenate([marked[:0], *(at[:: 1 + len(at) // _MOST_SPOTS_PER_CLASS] for at in by_class)])
    return np.stack([mask[chosen], *np.divmod(chosen, labels.shape[1])], axis=1).astype(np.int32)


class TiledExample:
    """One sample's archive of tiles, written when it is first needed."""

    def __init__(self, folder: Path, sample: Sample, read: Callable[[Sample], Example]) -> None:
        self._sample = sample
        self._path = folder / f"{short_hash(ascii(sample.name).encode())}.zip"
        if not self._path.exists():
            try:
                self._write(read(sample))
            except PermissionError:  # Windows will not replace what a quicker worker is already reading
                if not self._path.exists():
                    raise
        self._archive = zipfile.ZipFile(self._path)  # opened once: its index costs more than a tile

    def _write(self, example: Example) -> None:
        height, width = example.labels.shape
        with atomic_path(self._path) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr("spots", defect_spots(example.mask).tobytes())
            for y, x in itertools.product(range(0, height, _TILE), range(0, width, _TILE)):
                tile = example.cropped(y, x, _TILE, _TILE)
                bgr = cv2.cvtColor(tile.photo, cv2.COLOR_RGB2BGR)
                archive.writestr(f"{y}_{x}.jpg", cv2.imencode(".jpg", bgr, _JPEG)[1].tobytes())
                if tile.labels.any():
                    archive.writestr(f"{y}_{x}.labels", tile.labels.tobytes(), zipfile.ZIP_DEFLATED, 1)

    def spots(self) -> Spots:
        return np.frombuffer(self._archive.read("spots"), np.int32).reshape(-1, 3)

    def cropped(self, top: int, left: int, height: int, width: int) -> Example:
        """The window must lie within the photo."""
        rows = range(top - top % _TILE, top + height, _TILE)
        columns = range(left - left % _TILE, left + width, _TILE)
        tiles = [[_read_tile(self._archive, f"{y}_{x}") for x in columns] for y in rows]
        photo, labels = (np.vstack([np.hstack([tile[n] for tile in row]) for row in tiles]) for n in (0, 1))
        block = Example(self._sample.name, photo, labels, self._sample.unlabelled)
        return block.cropped(top % _TILE, left % _TILE, height, width)


def _read_tile(archive: zipfile.ZipFile, name: str) -> tuple[NDArray[np.generic], NDArray[np.int32]]:
    photo = np.asarray(
        cv2.imdecode(np.frombuffer(archive.read(f"{name}.jpg"), np.uint8), cv2.IMREAD_COLOR_RGB)
    )
    if f"{name}.labels" not in archive.namelist():
        return photo, np.zeros(photo.shape[:2], np.int32)
    return photo, np.frombuffer(archive.read(f"{name}.labels"), np.int32).reshape(photo.shape[:2])
