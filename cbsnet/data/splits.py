"""Dividing samples into training, validation and test parts, by source photo."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from cbsnet.data.sample import PARTS, Part, Sample

_SEVERAL = -1  # the group of sources that show more than one class; 0 is that of sound ones


def split_samples(
    samples: Sequence[Sample], *, seed: int, val: float = 0.1, test: float = 0.1
) -> dict[Part, list[Sample]]:
    """Keep the set's own parts, and draw those that it lacks from its training photos.

    Of a set in two parts the second is the test part, whatever its name.
    """
    parts: dict[Part, list[Sample]] = {part: [] for part in PARTS}
    for sample in sorted(samples, key=lambda sample: sample.name):
        parts[sample.part or "train"].append(sample)
    if not parts["test"]:
        parts["val"], parts["test"] = [], parts["val"]
    if not parts["train"]:
        return parts  # a set published for scoring only
    shares: dict[Part, float] = {"test": test, "val": val}
    drawn = _draw_sources(parts["train"], {part: shares[part] for part in shares if not parts[part]}, seed)
    pool, parts["train"] = parts["train"], []
    for sample in pool:
        parts[drawn.get(sample.source, "train")].append(sample)
    return parts


def _draw_sources(samples: Sequence[Sample], shares: Mapping[Part, float], seed: int) -> dict[str, Part]:
    """Choose each part's sources at even steps along a list that is sorted by group."""
    remaining = _sources_by_group(samples, seed)
    total, drawn = len(remaining), dict[str, Part]()
    wanted = [part for part, share in shares.items() if share > 0]
    for later, part in enumerate(wanted, start=1 - len(wanted)):
        spare = len(remaining) - 1  # training keeps a source, and so does each part still to be drawn
        count = min(max(1, min(round(shares[part] * total), spare + later)), spare)
        drawn |= {remaining[int((step + 0.5) * len(remaining) / count)]: part for step in range(count)}
        remaining = [source for source in remaining if source not in drawn]
    return drawn


def _sources_by_group(samples: Sequence[Sample], seed: int) -> list[str]:
    """Sources that show the same classes stand together, in an order set by the seed and their names."""
    shown: dict[str, set[int]] = defaultdict(set)
    for sample in samples:
        shown[sample.source] |= sample.present

    def place(source: str) -> tuple[int, bytes]:
        group = _SEVERAL if len(shown[source]) > 1 else max(shown[source], default=0)
        return group, hashlib.sha256(f"{seed} {source!a}".encode()).digest()

    return sorted(shown, key=place)
