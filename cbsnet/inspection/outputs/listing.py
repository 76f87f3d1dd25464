"""A survey's defects, graded and worst first, with no geometry kept."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cbsnet.inspection.grades import Grade, grade, has_unread_width
from cbsnet.inspection.outputs import wording
from cbsnet.inspection.outputs.profiles import Profile, width_profile
from cbsnet.inspection.results import PhotoFacts, PhotoResult
from cbsnet.inspection.rules import Rules
from measure import grey

UNSURE, UNGRADED = "Width unsure", "Not graded"

_CLASS_ORDER = {"rebar": 0, "spalling": 1, "crack": 3}  # other classes come before cracks
_UNSETTLED = 0.5  # between the best grade and the next: nothing shows such a defect to be bad, or harmless


@dataclass(frozen=True, slots=True)
class Entry:
    row: Mapping[str, Any]
    grade: Grade
    photo_number: int  # from 1
    profile: Profile | None
    rank: tuple[float, ...]  # the least is the worst

    @property
    def group(self) -> str:
        return self.grade.name or (UNSURE if self.grade.at_worst else UNGRADED)


@dataclass(frozen=True)
class Listing:
    photos: list[tuple[PhotoFacts, list[Entry]]]
    entries: list[Entry]


def list_defects(results: Iterable[PhotoResult], rules: Rules) -> Listing:
    photos = []
    for number, result in enumerate(results, 1):
        entries = []
        for row, shape in zip(result.rows, result.shapes, strict=True):
            found, is_crack = grade(row, rules), row["class"] == "crack"
            profile = width_profile(shape["branches"], result.photo.scale, rules) if is_crack else None
            entries.append(Entry(row, found, number, profile, _rank(row, found, rules)))
        photos.append((result.photo, _worst_first(entries)))
    return Listing(photos, _worst_first(entry for _, entries in photos for entry in entries))


def stated_width(rules: Rules) -> str:
    """The width by which cracks are shown and ranked: the graded one."""
    rule = rules.for_class("crack")
    return rule.size if rule and "width" in rule.size else "sustained_width"


def _worst_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.rank)


def _rank(row: Mapping[str, Any], found: Grade, rules: Rules) -> tuple[float, ...]:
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
