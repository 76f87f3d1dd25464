"""A run's data: its sets under one class numbering, in the split that is saved with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cbsnet.data.crops import Pool
from cbsnet.data.mixing import joint_classes, labelled_numbers, renumbered
from cbsnet.data.sample import PARTS, LabelledSet, Part, Sample
from cbsnet.data.splits import split_samples
from cbsnet.errors import UserError

SavedSplit = dict[str, Any]  # for each part, the fingerprint of each of its photos, by name


@dataclass(frozen=True)
class Source:
    labelled_set: LabelledSet
    weight: float = 1.0
    split_seed: int = 0
    val: float = 0.1
    test: float = 0.1

    def split(self, samples: Sequence[Sample]) -> dict[Part, list[Sample]]:
        return split_samples(samples, seed=self.split_seed, val=self.val, test=self.test)


class RunData:
    """`sources` maps a prefix for the names of a set's samples to the set."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = list(sources.values())
        sets = [source.labelled_set for source in self._sources]
        self.name = " + ".join(each.name for each in sets)
        self.synthetic = any(each.synthetic for each in sets)
        self.classes = joint_classes(sets)
        labelled = [labelled_numbers(each, self.classes) for each in sets]
        # A class that no set labels is taught as absent. Left free, it could stand in for background.
        taught = frozenset().union(*labelled)
        self._samples = [
            renumbered(each, self.classes, taught - its_own, prefix)
            for prefix, each, its_own in zip(sources, sets, labelled, strict=True)
        ]

    def new_split(self) -> SavedSplit:
        splits = [source.split(samples) for source, samples in zip(self._sources, self._samples, strict=True)]
        parts = {part: [sample for split in splits for sample in split[part]] for part in PARTS}
        if not all(parts.values()):
            counts = ", ".join(f"{len(samples)} {part}" for part, samples in parts.items())
            raise UserError(
                f"Training needs photos to train, validate and test on, but {self.name} gives {counts}. "
                "Crops and copies of one photo count as one."
            )
        if not any(sample.present for sample in parts["train"]):
            raise UserError(f"No training photo of {self.name} has a labelled defect.")
        return {
            part: {sample.name: sample.fingerprint() for sample in samples} for part, samples in parts.items()
        }

    def part(self, split: SavedSplit, part: Part) -> list[Sample]:
        by_name = {sample.name: sample for samples in self._samples for sample in samples}
        if gone := [name for name in split[part] if name not in by_name]:
            raise UserError(
                f"{len(gone)} of this run's {part} photos are gone from the data, such as {gone[0]}."
            )
        return [by_name[name] for name in split[part]]

    def pools(self, split: SavedSplit, part: Part) -> list[Pool]:
        names = {sample.name for sample in self.part(split, part)}
        pools = (
            Pool(
                [each for each in samples if each.name in names], source.weight, source.labelled_set.synthetic
            )
            for source, samples in zip(self._sources, self._samples, strict=True)
        )
        return [pool for pool in pools if pool.samples]
