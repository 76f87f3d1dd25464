"""What the files that users give are called in results."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from cbsnet.data.readers.naming import normal


def unique_names(names: Mapping[Path, str]) -> Mapping[Path, str]:
    """If two folders given hold the same name, all names start from the folder above both."""
    if len(set(names.values())) == len(names):
        return names
    if len({path.anchor for path in names}) > 1:  # two memory cards, on Windows
        return {path: path.as_posix().replace(":", "").lstrip("/") for path in names}
    root = os.path.commonpath(list(names))
    return {path: path.relative_to(root).as_posix() for path in names}


def unique_stems(names: Sequence[str]) -> list[str]:
    """Names without their suffixes, except where two would be one on a disk that ignores letter case."""
    stems = [name.removesuffix(Path(name).suffix) for name in names]
    uses = Counter(map(normal, stems))
    taken = {stem for stem, number in uses.items() if number == 1}
    for index, name in enumerate(names):
        if uses[normal(stems[index])] > 1:
            choices = (name if number == 1 else f"{name}-{number}" for number in count(1))
            stems[index] = next(choice for choice in choices if normal(choice) not in taken)
            taken.add(normal(stems[index]))
    return stems
