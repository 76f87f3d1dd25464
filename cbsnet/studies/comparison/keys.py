"""Keys under which work is kept. Whatever would change a result changes its key."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from cbsnet.data.sample import short_hash


def key_of(*settings: object) -> str:
    return short_hash(json.dumps(settings, sort_keys=True).encode())


def files_key(paths: Iterable[Path]) -> str:
    return key_of([(path.name, _digest(path)) for path in paths])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
