"""Which photos of a data set a finished run is scored on."""

from collections.abc import Sequence
from typing import cast

from cbsnet.data.mixing import labelled_numbers, renumbered
from cbsnet.data.sample import PARTS, Part, Sample
from cbsnet.errors import UserError
from cbsnet.training.run_data import SavedSplit, Source


def in_models_classes(source: Source, classes: Sequence[str]) -> list[Sample]:
    found = source.labelled_set
    shared = labelled_numbers(found, classes)
    if not shared:
        raise UserError(f"{found.name} labels none of the model's classes ({', '.join(classes[1:])}).")
    return renumbered(found, classes, unlabelled=frozenset(range(1, len(classes))) - shared)


def choose_part(samples: list[Sample], source: Source, part: str) -> list[Sample]:
    """`unseen` starts from the official test part, or else from every photo."""
    if part not in ("unseen", "all", *PARTS):
        raise UserError(f"part is unseen, all, train, val or test, not '{part}'.")
    if part == "unseen":
        part = "test" if any(sample.part for sample in samples) else "all"
    return samples if part == "all" else source.split(samples)[cast(Part, part)]


def not_learnt_from(samples: Sequence[Sample], split: SavedSplit) -> list[Sample]:
    """Photos are told by their content: sets share names such as 001, and folders get moved and renamed."""
    seen = {*split["train"].values(), *split["val"].values()}
    return [sample for sample in samples if sample.fingerprint() not in seen]
