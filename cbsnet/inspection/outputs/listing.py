"""A survey's defects, graded and worst first. They wait in a file, as there may be any number."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from cbsnet.inspection.grades import Grade, grade, has_unread_width
from cbsnet.inspection.outputs import wording
from cbsnet.inspection.outputs.profiles import Profile, width_profile
from cbsnet.inspection.outputs.spool import Spool
from cbsnet.inspection.results import PhotoFacts, PhotoResult
from cbsnet.inspection.rules import Rules
from measure import grey

UNSURE, UNGRADED = "Width unsure", "Not graded"

_CLASS_ORDER = {"rebar": 0, "spalling": 1, "crack": 3}  # other classes come before cracks
_RANK_KEYS = 5
_UNSETTLED = 0.5  # between the best grade and the next: nothing shows such a defect to be bad, or harmless


@dataclass(frozen=True, slots=True)
class Entry:
    row: Mapping[str, Any]
    grade: Grade
    photo_number: int  # from 1
    profile: Profile | None

    @property
    def group(self) -> str:
        return self.grade.name or (UNSURE if self.grade.at_worst else UNGRADED)


@dataclass(frozen=True)
class Listing:
    photos: list[tuple[PhotoFacts, Sequence[Entry]]]
    entries: Sequence[Entry]


def list_defects(results: Iterable[PhotoResult], rules: Rules, scratch: IO[bytes]) -> Listing:
    """The listing can be read for as long as `scratch` is open."""
    photos: list[tuple[PhotoFacts, Sequence[Entry]]] = []
    places, ranks = array("q"), array("d")
    for number, result in enumerate(results, 1):
        ranked = []
        for row, shape in zip(result.rows, result.shapes, strict=True):
            found, is_crack = grade(row, rules), row["class"] == "crack"
            profile = width_profile(shape["branches"], result.photo.scale, rules) if is_crack else None
            ranked.append((_rank(row, found, rules), Entry(row, found, number, profile)))
        ranked.sort(key=lambda pair: pair[0])
        own = Spool.of((entry for _, entry in ranked), scratch)
        photos.append((result.photo, own))
        places.extend(own.places)
        ranks.extend(key for rank, _ in ranked for key in rank)
    worst_first = np.lexsort(np.reshape(ranks, (-1, _RANK_KEYS)).T[::-1])
    return Listing(photos, Spool(scratch, array("q", (places[index] for index in worst_first))))


def stated_width(rules: Rules) -> str:
    """The width by which cracks are shown and ranked: the graded one."""
    rule = rules.for_class("crack")
    return rule.size if rule and "width" in rule.size else "sustained_width"


def _rank(row: Mapping[str, Any], found: Grade, rules: Rules) -> tuple[float, ...]:
    """The least is the worst."""
    # A mask's width says nothing of a faint crack, but one too wide for the photo to be read is no hairline.
    gaping = row["note"] == grey.TOO_WIDE
    faint = has_unread_width(row) and not gaping
    name = found.at_worst if gaping else found.name
    if row["class"] == "crack" and not faint:
        size = wording.size(row, stated_width(rules))
    else:
        size = wording.size(row, "length") or wording.size(row, "diameter")
    level = rules.grades.index(name) if name else _UNSETTLED
    return -level, _CLASS_ORDER.get(row["class"], 2), faint, wording.unit(row) == "px", -(size or 0)
