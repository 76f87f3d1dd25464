"""A run's data: its sets under one class numbering, in the split that is saved with it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cbsnet.data.crops import Pool
from cbsnet.data.mixing import joint_classes, labelled_numbers, renumbered
from cbsnet.data.sample import PARTS, LabelledSet, Part, Sample
from cbsnet.data.splits import split_samples
from cbsnet.errors import UserError

SavedSplit = dict[str, Any]  # part -> name -> the fingerprints of the photo and of its labels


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
        self.synthetic = all(each.synthetic for each in sets)
        self.name = " + ".join(each.name for each in sets if self._is_scored(each))
        self.classes = joint_classes(sets)
        taught = frozenset().union(
            *(labelled_numbers(each, self.classes) for each in sets if not each.defect_free)
        )
        # These only hold their numbers. They are taught as absent, or they could stand in for background.
        self.untaught = tuple(
            name for number, name in enumerate(self.classes) if number and number not in taught
        )
        self._samples = [
            renumbered(each, self.classes, taught - labelled_numbers(each, self.classes), prefix)
            for prefix, each in zip(sources, sets, strict=True)
        ]

    def _is_scored(self, labelled_set: LabelledSet) -> bool:
        """Beside real photos, drawn ones are for training only."""
        return self.synthetic or not labelled_set.synthetic

    @cached_property
    def fingerprints(self) -> dict[str, list[str]]:
        samples = itertools.chain(*self._samples)
        return {sample.name: [sample.fingerprint(), sample.labels_fingerprint()] for sample in samples}

    def new_split(self) -> SavedSplit:
        return self._new_split

    @cached_property
    def _new_split(self) -> SavedSplit:
        parts: dict[Part, list[Sample]] = {part: [] for part in PARTS}
        for source, samples in zip(self._sources, self._samples, strict=True):
            own = source.split(samples) if self._is_scored(source.labelled_set) else {PARTS[0]: samples}
            for part, chosen in own.items():
                parts[part] += chosen
        self._drop_copies_of_held_out(parts)
        if not (parts["train"] and parts["test"]):
            counts = ", ".join(f"{len(samples)} {part}" for part, samples in parts.items())
            raise UserError(
                f"Training needs photos to train and to test on, but {self.name} gives {counts}. "
                "Crops and copies of one photo count as one."
            )
        parts["val"] = parts["val"] or parts["train"]
        if not any(sample.present for sample in parts["train"]):
            raise UserError(f"No training photo of {self.name} has a labelled defect.")
        return {part: {each.name: self.fingerprints[each.name] for each in parts[part]} for part in PARTS}

    def _drop_copies_of_held_out(self, parts: dict[Part, list[Sample]]) -> None:
        """Two sets may label the same photos, and one set may hold a photo twice."""
        held_out: set[str] = set()
        for part in reversed(PARTS):
            parts[part] = [each for each in parts[part] if self.fingerprints[each.name][0] not in held_out]
            held_out |= {self.fingerprints[each.name][0] for each in parts[part]}

    def require_unchanged(self, split: SavedSplit) -> None:
        saved = {name: marks for part in PARTS for name, marks in split[part].items()}
        if changed := [name for name, marks in saved.items() if self.fingerprints.get(name) != marks]:
            raise UserError(
                f"{len(changed)} of this run's photos or labels are changed or gone, such as {changed[0]}. "
                "Restore them, or choose another run_dir."
            )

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
