"""What a stored result was made from, in a few characters. It is used again only if its key is the same."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from cbsnet.data.images import BadFile
from cbsnet.data.readers.reading import parsing
from cbsnet.data.sample import short_hash

VERSION = version("cbsnet")


def key_of(*sources: object) -> str:
    return short_hash(ascii((VERSION, *sources)).encode())


def file_digest(path: Path) -> str:
    """Of all its bytes: cameras use names again, and copying keeps dates."""
    with parsing(path):
        if path.exists() and not path.is_file():  # reading a pipe would never end
            raise BadFile(path, "not a file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
