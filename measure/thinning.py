"""Guo and Hall's thinning (CACM 1989), visiting only the pixels that may still change.

A crack fills a hundredth of its bounding box, so this is far quicker than sweeping the box.
"""

import numpy as np
from numpy.typing import NDArray

_AROUND = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])  # from east
_BITS = (1 << np.arange(8)).astype(np.uint8)


def _removable(half_turns: int) -> NDArray[np.bool_]:
    """For each of the 256 neighbourhoods, whether a pass removes its middle pixel."""
    ring = np.roll(np.arange(256) & _BITS[:, None] > 0, 4 * half_turns, axis=0)
    side, corner, next_side = ring[::2], ring[1::2], np.roll(ring[::2], -1, axis=0)
    pieces = (~side & (corner | next_side)).sum(axis=0)
    neighbours = np.minimum((side | corner).sum(axis=0), (corner | next_side).sum(axis=0))
    sheltered = (ring[1] | ring[2] | ~ring[7]) & ring[0]
    return (pieces == 1) & (neighbours >= 2) & (neighbours <= 3) & ~sheltered


_PASSES = (_removable(0), _removable(1))


def thin(pixels: NDArray[np.uint8], edge: NDArray) -> NDArray[np.uint8]:
    """The skeleton of a 0/1 image with a margin of background, given its edge pixels' flat places."""
    skeleton, row = pixels.flatten(), pixels.shape[1]
    steps = (_AROUND @ (1, row))[:, None]
    exposed = waiting = edge
    while len(waiting):
        for removable in _PASSES:
            waiting = np.sort(waiting.compress(skeleton.take(waiting)))
            waiting = np.concatenate([waiting[:1], waiting[1:][waiting[1:] != waiting[:-1]]])  # each once
            around = np.bitwise_or.reduce(skeleton.take(waiting + steps) * _BITS[:, None])
            removed = waiting.compress(removable.take(around))
            skeleton[removed] = 0
            # A pixel gets both kinds of pass after each change beside it.
            earlier, exposed = exposed, (removed + steps).ravel()
            exposed = exposed.compress(skeleton.take(exposed))
            waiting = np.concatenate([earlier, exposed])
    return skeleton.reshape(pixels.shape)
