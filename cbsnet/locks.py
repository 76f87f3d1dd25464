"""Keeping two runs out of one folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cbsnet.errors import UserError


@contextmanager
def held(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold the lock, or refuse at once if another process does. A killed one lets go of it."""
    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(refusal) from None
    try:
        yield
    finally:
        lock.release()
