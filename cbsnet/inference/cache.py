"""Converted models, kept in the user's cache folder. Whatever befalls it only costs time."""

import gc
import hashlib
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from cbsnet.files import atomic_path
from cbsnet.inference.openvino_files import Serialised

MOST_BYTES = 2**30
_SUFFIX = ".cbsnet-converted"  # nothing else is ever deleted, wherever the folder is
_LIBRARIES = ("openvino", "torch", "torchvision", "timm", "segmentation-models-pytorch")
_OWN_CODE = ("cbsnet.inference", "cbsnet.models", "solo")


def cache_folder() -> Path:
    moved = os.environ.get("CBSNET_CACHE")
    return Path(moved).expanduser() if moved else user_cache_path("cbsnet", appauthor=False)


def cached(file_hash: str, convert: Callable[[], Serialised]) -> Serialised:
    """An entry is a zip file, whose checksums show damage and whose comment shows a mix-up."""
    key = hashlib.sha256(f"{file_hash} {_converter()}".encode()).hexdigest()[:32]
    entry = cache_folder() / f"{key}{_SUFFIX}"
    with suppress(Exception), zipfile.ZipFile(entry) as archive:  # damage raises half a dozen kinds
        if archive.comment == key.encode():
            found = Serialised(*map(archive.read, Serialised._fields))
            with suppress(OSError):
                entry.touch()
            return found
    converted = convert()
    gc.collect()  # tracing leaves copies of the network in cycles, which would lie beside the first photos
    with suppress(OSError):
        _make_room(entry.parent, sum(map(len, converted)))
        with atomic_path(entry) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.comment = key.encode()
            for name, content in converted._asdict().items():
                archive.writestr(name, content)
    return converted


@cache
def _converter() -> str:
    """Changes with any code that a conversion runs."""
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for package in _OWN_CODE:
        spec = find_spec(package)
        assert spec and spec.origin
        for source in sorted(Path(spec.origin).parent.rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def _make_room(folder: Path, needed: int) -> None:
    """Those that were used longest ago go first."""
    entries = [(entry, entry.stat()) for entry in folder.glob(f"*{_SUFFIX}")]
    for entry, status in sorted(entries, key=lambda pair: -pair[1].st_mtime):
        needed += status.st_size
        if needed > MOST_BYTES:
            entry.unlink(missing_ok=True)
