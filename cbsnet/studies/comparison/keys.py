"""Keys under which work is kept. Whatever would change a result changes its key."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from cbsnet.data.sample import IGNORE, Sample, short_hash


def key_of(*settings: object) -> str:
    return short_hash(json.dumps(settings, sort_keys=True).encode())


def files_key(paths: Iterable[Path]) -> str:
    return key_of([(path.name, _digest(path)) for path in paths])


def classes_key(samples: Sequence[Sample], classes: Sequence[str]) -> str:
    """What the labels mean, which a legend such as data.yaml can change while no label file does.

    Two classes that are always seen together are told apart by which is the larger in one photo.
    """
    mixed = {number: each for each in samples if len(each.present) > 1 for number in each.present}
    by_size = {
        number: np.bincount(each.mask().ravel(), minlength=IGNORE)[: len(classes)]
        .argsort(kind="stable")
        .tolist()
        for number, each in mixed.items()
    }
    return key_of(classes, [sorted(each.present) for each in samples], by_size)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
