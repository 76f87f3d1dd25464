"""Several data sets under one class numbering."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cbsnet.data.classes import class_key
from cbsnet.data.sample import BACKGROUND, IGNORE, Derived, Instance, LabelledSet, Mask, Sample


@dataclass(frozen=True, kw_only=True)
class _Renumbered(Derived):
    numbers: Mask  # the new number of each old one

    def mask(self) -> Mask:
        return self.numbers[self.original.mask()]

    def instances(self) -> list[Instance]:
        found = (
            replace(each, class_id=int(self.numbers[each.class_id])) for each in self.original.instances()
        )
        return [instance for instance in found if instance.class_id]


def joint_classes(sets: Iterable[LabelledSet]) -> tuple[str, ...]:
    """The classes of the first set in its order, then those that the others add."""
    names: dict[str, str] = {}
    for labelled_set in sets:
        for name in labelled_set.classes:
            names.setdefault(class_key(name), name)
    return tuple(names.values())


def labelled_numbers(labelled_set: LabelledSet, classes: Sequence[str]) -> frozenset[int]:
    """Which of `classes` the set labels. Sound walls are known to be free of them all."""
    if labelled_set.defect_free:
        return frozenset(range(1, len(classes)))
    keys = {class_key(name) for name in labelled_set.labelled}
    return frozenset(number for number, name in enumerate(classes) if class_key(name) in keys)


def renumbered(
    labelled_set: LabelledSet, classes: Sequence[str], unlabelled: frozenset[int], prefix: str = ""
) -> list[Sample]:
    """The set's samples numbered by `classes`. Its other classes become background."""
    new_numbers = {class_key(name): number for number, name in enumerate(classes) if name != BACKGROUND}
    numbers = np.full(IGNORE + 1, IGNORE, np.uint8)
    numbers[: len(labelled_set.classes)] = [
        new_numbers.get(class_key(name), 0) for name in labelled_set.classes
    ]
    return [
        _Renumbered.of(
            sample,
            name=prefix + sample.name,
            present=frozenset(int(numbers[old]) for old in sample.present) - {0},
            unlabelled=unlabelled,
            numbers=numbers,
        )
        for sample in labelled_set.samples
    ]
