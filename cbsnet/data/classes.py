"""Class names: when two are the same, and which number each gets."""

import re
import string
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from cbsnet.data.sample import BACKGROUND, DEFAULT_CLASSES, IGNORE
from cbsnet.errors import UserError

IGNORED = "ignore"
OTHER_LABELS = "*"  # in a label map, every label that is no class

_OTHER_NAMES = {
    BACKGROUND: "bg 背景",
    IGNORED: "ignored void",
    "crack": "cracks cracking acrack alligatorcrack 裂缝 裂縫 裂纹 裂紋",
    "spalling": "spall spalls spallings spallation spalled 剥落 剝落",
    "rebar": "rebars exposedrebar exposedrebars rebarexposure exposedbar exposedbars exposedreinforcement "
    "露筋 钢筋外露 钢筋裸露",
}
_KNOWN = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others.split())}


@cache
def class_key(name: str) -> str:
    """What all spellings of a class share. For a known class it is the usual name."""
    key = re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", name)).casefold()
    return _KNOWN.get(key, key)


def class_name(name: str) -> str:
    """The usual name of a known class; any other as it was written."""
    key = class_key(name)
    return key if key in _OTHER_NAMES else " ".join(name.split())


@dataclass(frozen=True)
class Numbering:
    """The classes of a set, and what becomes of each of its labels."""

    classes: tuple[str, ...]  # by class number, background first
    numbers: Mapping[str, int]  # by label as written; a label that is no class is missing
    dropped: frozenset[str]  # the labels that the user mapped to background or ignore


def number_classes(
    labels: Collection[str], classes: Sequence[str] | None, label_map: Mapping[str, str]
) -> Numbering:
    """Number the given classes from 1, or else the default ones and then the further labels."""
    given = DEFAULT_CLASSES if classes is None else check_classes(classes)
    names = {label: _target(label, given, label_map) for label in sorted(labels)}
    numbers = {class_key(name): number for number, name in enumerate(given)} | {IGNORED: IGNORE}
    if classes is None:
        further = {class_key(name): name for name in names.values() if class_key(name) not in numbers}
        if len(given) + len(further) > IGNORE:
            raise UserError(f"{len(further)} different labels are more than the {IGNORE - 1} classes allowed")
        for key in sorted(further, key=lambda key: re.sub(r"\d+", lambda digits: digits[0].zfill(9), key)):
            numbers[key] = len(given)
            given += (further[key],)
    found = {label: numbers[class_key(name)] for label, name in names.items() if class_key(name) in numbers}
    highest = max(set(found.values()) - {IGNORE}, default=0)
    return Numbering(
        classes=given[: highest + 1] if classes is None else given,
        numbers=found,
        dropped=frozenset(
            label
            for label, name in names.items()
            if name in (BACKGROUND, IGNORED) and name != class_key(label)
        ),
    )


def check_classes(classes: Sequence[str]) -> tuple[str, ...]:
    """The user's defect classes under their usual names, with background before them."""
    names = [class_name(str(name)) for name in classes]
    names = names if names[:1] == [BACKGROUND] else [BACKGROUND, *names]
    keys = [class_key(name) for name in names]
    if not 1 < len(names) <= IGNORE or "" in keys or IGNORED in keys:
        raise UserError(f"classes must be 1 to {IGNORE - 1} names of defects, not {list(classes)}")
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise UserError(f"the classes {list(classes)} name {twice[0]!r} twice")
    return tuple(names)


def _target(label: str, classes: Sequence[str], label_map: Mapping[str, str]) -> str:
    """The name that a label stands for. The keys of `label_map` are class keys."""
    key, keys = class_key(label), {*map(class_key, classes)}
    unnumbered = class_key(key.rstrip(string.digits))  # `crack-2` is the second crack in its photo
    if key not in keys and key not in label_map and unnumbered in keys - {BACKGROUND}:
        key, label = unnumbered, unnumbered
    is_class = key == IGNORED or key in keys
    return class_name(label_map.get(key, label if is_class else label_map.get(OTHER_LABELS, label)))
