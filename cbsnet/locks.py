"""Keeping two runs out of one folder."""

from pathlib import Path

from filelock import FileLock, Timeout

from cbsnet.errors import UserError


class FolderLock:
    """Refuses at once if another process holds it. A killed one lets go of it."""

    def __init__(self, lock_file: Path, refusal: str) -> None:
        self._lock, self._refusal = FileLock(lock_file, blocking=False), refusal

    def acquire(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise UserError(self._refusal) from None

    def release(self, *_raised: object) -> None:
        self._lock.release()

    __enter__, __exit__ = acquire, release
