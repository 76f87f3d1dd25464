"""A few photos in hand at once, so that decoding, measuring and writing go on while the network runs."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

_PHOTOS_AT_ONCE = 3  # one before the network, one in it, and one after it
_PIXELS_AT_ONCE = 100_000_000
_PIXELS_BESIDE_TORCH = 80_000_000  # it takes a gigabyte, so 2 GB hold only one photo of 45 MP

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class PixelBudget:
    """Holds photos back until there is room for them. One that is larger than all the room has it alone."""

    def __init__(self, pixels: int | None = None) -> None:
        self._room = pixels or (_PIXELS_BESIDE_TORCH if "torch" in sys.modules else _PIXELS_AT_ONCE)
        self._held, self._changed = 0, threading.Condition()

    @contextmanager
    def holding(self, pixels: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._held + pixels <= self._room)
            self._held += pixels
        try:
            yield
        finally:
            with self._changed:
                self._held -= pixels
                self._changed.notify_all()


@contextmanager
def overlapped(
    work: Callable[[Item], Outcome], items: Iterable[Item], cancel: Callable[[], None]
) -> Iterator[Iterator[Outcome]]:
    """Gives outcomes as they come. However the block ends, no work goes on after it."""
    pool = ThreadPoolExecutor(_PHOTOS_AT_ONCE)
    try:
        yield (done.result() for done in as_completed([pool.submit(work, item) for item in items]))
    finally:
        cancel()
        pool.shutdown(cancel_futures=True)
