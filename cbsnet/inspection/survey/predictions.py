"""The network's masks, kept so that a new scale or a kill does not run it on a photo twice."""

import threading
import zipfile
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cbsnet.data.sample import Mask, Photo
from cbsnet.files import atomic_path
from cbsnet.inspection.survey.keys import key_of

if TYPE_CHECKING:
    from cbsnet.inference.predictor import Predictor


class Predictions:
    """Masks are stored as runs of equal pixels, which takes a few milliseconds."""

    def __init__(self, predictor: "Predictor", folder: Path) -> None:
        self._predictor, self._folder = predictor, folder
        self._network = threading.Lock()  # one photo keeps all cores busy
        self._is_cancelled = False

    def cancel(self) -> None:
        """Photos that are waiting for the network give up."""
        self._is_cancelled = True

    def mask(self, photo: Photo, digest: str) -> Mask:
        file = self._folder / f"{key_of(digest, self._predictor.fingerprint)}.npz"
        with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile), file.open("rb") as stored:
            runs = np.load(stored)
            return np.repeat(runs["classes"], runs["lengths"]).reshape(photo.shape[:2])
        with self._network:
            if self._is_cancelled:
                raise CancelledError
            mask = self._predictor.predict(photo)
        pixels = mask.ravel()
        ends = np.append(np.flatnonzero(pixels[1:] != pixels[:-1]), len(pixels) - 1)
        with atomic_path(file) as partial:
            np.savez(partial, classes=pixels[ends], lengths=np.diff(ends, prepend=-1).astype(np.int32))
        return mask
