"""A measured defect's grade under some rules, and how sure it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cbsnet.inspection.records import Row
from cbsnet.inspection.rules import ClassRule, Rules
from measure import grey

GRADE_COLUMNS = ("grade", "borderline", "grade_at_best", "grade_at_worst", "grade_note")
_DIGITS = 9  # of a size in mm, so that 3 px of 0.1 mm do not exceed a limit of 0.3 mm


@dataclass(frozen=True)
class Grade:
    name: str = ""  # empty if there is none, or if only the two ends are known
    at_best: str = ""
    at_worst: str = ""
    note: str = ""
    at_widest: str = ""  # the grade of the maximum width, if that is worse than the graded one's

    @property
    def borderline(self) -> bool:
        return self.at_best != self.at_worst


def graded(row: Row, rules: Rules) -> Row:
    """A row of `records.defect_row`, with a value for each of `GRADE_COLUMNS` added."""
    found = grade(row, rules)
    borderline = found.at_worst and ("yes" if found.borderline else "no")
    values = (found.name, borderline, found.at_best, found.at_worst, found.note)
    return row | dict(zip(GRADE_COLUMNS, values, strict=True))


def grade(row: Mapping[str, Any], rules: Rules) -> Grade:
    if row["area_mm2"] is None:
        return Grade(note="No scale.")
    if not (rule := rules.for_class(row["class"])):
        return Grade(note="The rules do not grade this class.")
    if not rule.limits:
        return Grade(rule.grades[0], rule.grades[0], rule.grades[0], rule.note)
    if (size := row[f"{rule.size}_mm"]) is None:
        return Grade(note=f"The rules grade its {rule.size}, which this class does not have.")
    if "width" not in rule.size:
        return Grade(name := _grade_of(size, rule), name, name, rule.note)
    return _width_grade(row, rule, size)


def _width_grade(row: Mapping[str, Any], rule: ClassRule, width: float) -> Grade:
    margin = width_margin(row, rule.size, "mm")
    name, best, worst, widest = (
        _grade_of(each, rule) for each in (width, width - margin, width + margin, row["max_width_mm"])
    )
    if has_unread_width(row):
        best, note = rule.grades[0], f"The width is its mask's, so only an upper bound. {rule.note}"
        return Grade(name if name == best else "", best, name, note.strip())
    if rule.size == "sustained_width":  # a spot that is so much of a short crack may well be no pore
        worst = _grade_of(max(width + margin, row["p95_width_mm"]), rule)
    if widest == name:
        return Grade(name, best, worst, rule.note)
    note = f"{widest} at its widest place, unless that is a pore or a chipped edge. {rule.note}"
    return Grade(name, best, worst, note.strip(), at_widest=widest)


def width_margin(row: Mapping[str, Any], width: str, unit: str) -> float:
    """The ± of one of a row's widths. The row has that of the maximum, and a photo's grows with the width."""
    growth = grey.UNCERTAINTY[1] if row["width_source"] == "photo" else 0
    return row[f"width_uncertainty_{unit}"] - growth * (row[f"max_width_{unit}"] - row[f"{width}_{unit}"])


def has_unread_width(row: Mapping[str, Any]) -> bool:
    """Whether it is a crack with only its mask's width. A mask is several pixels wider than a hairline."""
    return row["class"] == "crack" and row["width_source"] == "mask"


def _grade_of(size_mm: float, rule: ClassRule) -> str:
    size_mm = round(size_mm, _DIGITS)
    return rule.grades[
        sum(size_mm > limit.mm if limit.included else size_mm >= limit.mm for limit in rule.limits)
    ]
