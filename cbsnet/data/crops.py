"""The endless, seeded sequence of training examples."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.augment import Recipe
from cbsnet.data.examples import Example, read_example
from cbsnet.data.overview import Overviews
from cbsnet.data.sample import Sample
from cbsnet.data.tile_cache import Spots, TiledExample, defect_spots
from cbsnet.data.transplant import transplanted

_MOST_PIXELS_READ_WHOLE = 600_000  # above this, a crop comes sooner from tiles
_FALSE_ALARM_SHARE = 0.7  # at most, of a photo's crops that are not placed on a defect
_MANY_FALSE_SPOTS = 1000  # with fewer, the share is less in proportion
_NO_SPOTS: Spots = np.zeros((0, 3), np.int32)


@dataclass(frozen=True)
class Pool:
    """One data set's samples. Its share of the examples follows `weight`, whatever its size."""

    samples: Sequence[Sample]
    weight: float = 1.0
    drawn: bool = False  # drawing costs more than reading, so drawn photos are cached at any size


@dataclass(kw_only=True)
class Crops:
    """Example n depends on the seed and n alone: not on workers, processes or where a run was resumed.

    Each is `side` pixels square: the whole photo squeezed to that if `resize`, or else a part of it.
    """

    pools: Sequence[Pool]
    side: int
    resize: bool
    defect_share: float  # how many crops are placed on a defect; the rest fall anywhere
    recipe: Recipe
    instances: bool
    seed: int
    cache: Path
    overviews: Overviews | None = None
    false_alarms: Mapping[str, Spots] = field(default_factory=dict)  # by sample name

    def __post_init__(self) -> None:
        self.epoch_length = sum(len(pool.samples) for pool in self.pools)
        self._orders: dict[int, list[tuple[Pool, Sample]]] = {}

    def __getitem__(self, index: int) -> Example:
        epoch, place = divmod(index, self.epoch_length)
        if epoch not in self._orders:
            self._orders = {epoch: self._order(epoch)}
        rng = np.random.default_rng([self.seed, epoch, place, 1])
        order = self._orders[epoch]
        crop = self._cut(*order[place], rng, self.defect_share)
        if (share := self.recipe.transplant_share) and not self.instances and rng.random() < share:
            host = self._cut(*order[rng.integers(len(order))], rng, defect_share=0)
            crop = transplanted(crop, host, rng)
        return self.recipe.apply(crop, rng)

    def _order(self, epoch: int) -> list[tuple[Pool, Sample]]:
        rng = np.random.default_rng([self.seed, epoch])
        shares = np.cumsum([pool.weight for pool in self.pools]) / sum(pool.weight for pool in self.pools)
        # Rounding at random keeps a pool with less than one place in an epoch at its share.
        ends = np.floor(shares[:-1] * self.epoch_length + rng.random()).astype(int)
        counts = np.diff([0, *ends, self.epoch_length])
        chosen = [
            (pool, pool.samples[n])
            for pool, count in zip(self.pools, counts, strict=True)
            for n in np.resize(rng.permutation(len(pool.samples)), count)
        ]
        return [chosen[n] for n in rng.permutation(len(chosen))]

    def _read(self, sample: Sample) -> Example:
        return read_example(sample, instances=self.instances, resize=self.side if self.resize else None)

    def whole(self, sample: Sample) -> Example:
        """The photo as validation sees it, again and again. Resizing a large one is done only once."""
        if self.resize and math.prod(sample.size) > _MOST_PIXELS_READ_WHOLE:
            return TiledExample(self.cache, sample, self._read).cropped(0, 0, self.side, self.side)
        return self._read(sample)

    def _cut(self, pool: Pool, sample: Sample, rng: np.random.Generator, defect_share: float) -> Example:
        costly = pool.drawn or math.prod(sample.size) > _MOST_PIXELS_READ_WHOLE
        if self.overviews:
            sample = self.overviews.now_and_then(sample, rng)
        whole = TiledExample(self.cache, sample, self._read) if costly else self._read(sample)
        if self.resize:
            return whole.cropped(0, 0, self.side, self.side)

        wanted = round(self.side * self.recipe.zoom(rng))
        span = min(wanted, max(self.side, min(sample.size)))
        extent = np.minimum(span, sample.size)
        room: NDArray[np.int64] = np.subtract(sample.size, extent)
        corners = [rng.integers(room + 1) for _ in range(self.recipe.background_tries)]
        spots = self._wanted_spots(sample, whole, rng, defect_share)
        if len(spots):  # a defect may lie wholly under an ignored region
            corners = [np.clip(_pick_spot(spots, rng) - rng.integers(span, size=2), 0, room)]
        crops = [whole.cropped(*corner.tolist(), *extent.tolist()) for corner in corners]
        crop = (max(crops, key=_clutter) if len(crops) > 1 else crops[0]).padded(span)
        return crop if span == self.side else crop.resized(self.side, self.side)

    def _wanted_spots(
        self, sample: Sample, whole: Example | TiledExample, rng: np.random.Generator, defect_share: float
    ) -> Spots:
        """The crop must hold one of these, if there are any."""
        if sample.present and rng.random() < defect_share:
            return whole.spots() if isinstance(whole, TiledExample) else defect_spots(whole.mask)
        spots = self.false_alarms.get(sample.name, _NO_SPOTS)
        share = _FALSE_ALARM_SHARE * min(1, len(spots) / _MANY_FALSE_SPOTS)
        return spots if share and rng.random() < share else _NO_SPOTS


def _clutter(crop: Example) -> float:
    """How much of the background is thin and dark, as cracks are. Blank wall has little to teach."""
    grey = cv2.cvtColor(crop.photo, cv2.COLOR_RGB2GRAY)
    darkness = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)))
    return cv2.norm(darkness * (crop.labels == 0))


def _pick_spot(spots: Spots, rng: np.random.Generator) -> Spots:
    """Class first, so that a hairline gets as many crops as the spall beside it."""
    return rng.choice(spots[spots[:, 0] == rng.choice(np.unique(spots[:, 0]))])[1:]
