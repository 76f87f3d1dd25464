"""Which photos of a data set a finished run is scored on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from cbsnet.data.mixing import labelled_numbers, renumbered
from cbsnet.data.sample import BACKGROUND, Part, Sample
from cbsnet.errors import UserError
from cbsnet.training.run_data import SavedSplit, Source


def rebar_counts_as_spalling(source: Source, classes: Sequence[str], untaught: Sequence[str]) -> bool:
    """A bar lies bare only within a spall, so a model that knows no rebar is right to call it spalling."""
    both = {"spalling", "rebar"}
    return both <= source.labelled_set.labelled and both.intersection(classes) - {*untaught} == {"spalling"}


def in_models_classes(source: Source, classes: Sequence[str], untaught: Sequence[str]) -> list[Sample]:
    """Only the classes that the set labels and the model was taught are scored."""
    found = source.labelled_set
    taught = [name for name in classes[1:] if name not in untaught]
    shared = labelled_numbers(found, classes) & {classes.index(name) for name in taught}
    if not shared:
        raise UserError(f"{found.name} labels none of the model's classes ({', '.join(taught)}).")
    if rebar_counts_as_spalling(source, classes, untaught):
        found = replace(
            found, classes=tuple("spalling" if name == "rebar" else name for name in found.classes)
        )
    known = [BACKGROUND if name in untaught else name for name in classes]
    return renumbered(found, known, unlabelled=frozenset(range(1, len(classes))) - shared)


def choose_part(samples: list[Sample], source: Source, part: str) -> list[Sample]:
    """`unseen` starts from the official test part, or else from every photo."""
    if part == "unseen":
        part = "test" if any(sample.part for sample in samples) else "all"
    return samples if part == "all" else source.split(samples)[cast(Part, part)]


def not_learnt_from(samples: Sequence[Sample], split: SavedSplit) -> list[Sample]:
    """Photos are told by their content: sets share names such as 001, and folders get moved and renamed."""
    seen = {photo for part in ("train", "val") for photo, _labels in split[part].values()}
    return [sample for sample in samples if sample.fingerprint() not in seen]
