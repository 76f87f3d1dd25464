"""The built-in data set: drawn concrete with cracks, spalling and exposed rebar, and exact masks."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cbsnet.data.drawn.scene import draw_scene
from cbsnet.data.drawn.wall import CRACK, REBAR, SPALLING
from cbsnet.data.sample import DEFAULT_CLASSES, LabelledSet, Mask, Photo, Sample, short_hash
from cbsnet.errors import UserError

SMALLEST_SIZE = 64

# Nine tenths follow the CBS-Net paper's Table 1. Exposed rebar always comes with the spall that bares it.
_GROUP_SHARES: dict[frozenset[int], float] = {
    frozenset(): 0.10,
    frozenset({CRACK}): 0.22,
    frozenset({SPALLING}): 0.15,
    frozenset({SPALLING, REBAR}): 0.24,
    frozenset({CRACK, SPALLING}): 0.13,
    frozenset({CRACK, SPALLING, REBAR}): 0.16,
}
_GOLDEN_TURN = (5**0.5 - 1) / 2


@dataclass(frozen=True, kw_only=True)
class DrawnSample(Sample):
    seed: tuple[int, int]  # the set's seed and the sample's number

    def photo(self) -> Photo:
        return _drawing(self)[0].copy()

    def mask(self) -> Mask:
        return _drawing(self)[1].copy()

    def fingerprint(self) -> str:
        return short_hash(repr((self.seed, self.size)).encode())

    def labels_fingerprint(self) -> str:
        return self.fingerprint()


@lru_cache(maxsize=2)  # a photo and its mask are asked for one after the other
def _drawing(sample: DrawnSample) -> tuple[Photo, Mask]:
    return draw_scene(np.random.default_rng(sample.seed), sample.size[0], sample.present)


def _groups(count: int, seed: int) -> list[frozenset[int]]:
    """Each sample's classes. Golden-ratio steps give even a small set its share of every group."""
    groups = list(_GROUP_SHARES)
    turns = (np.random.default_rng(seed).random() + _GOLDEN_TURN * np.arange(count)) % 1
    return [groups[n] for n in np.digitize(turns, np.cumsum(list(_GROUP_SHARES.values()))[:-1])]


def drawn_set(*, count: int, size: int = 512, seed: int = 0) -> LabelledSet:
    """`count` square photos, drawn only when asked for. Sample n is the same whatever `count` is."""
    for setting, value, least in (("count", count, 1), ("size", size, SMALLEST_SIZE), ("seed", seed, 0)):
        if value < least:
            raise UserError(f"The {setting} of the drawn data must be at least {least}, not {value}.")
    samples = [
        DrawnSample(
            name=(name := f"drawn_{n:05}"), source=name, size=(size, size), present=group, seed=(seed, n)
        )
        for n, group in enumerate(_groups(count, seed))
    ]
    return LabelledSet(
        name="drawn",
        format="Drawn",
        classes=DEFAULT_CLASSES,
        labelled=frozenset(DEFAULT_CLASSES[1:]),
        samples=samples,
        synthetic=True,
    )
