"""Sizes and scales as the outputs word them."""

from collections.abc import Iterator, Mapping
from typing import Any

from cbsnet.inspection.grades import has_unread_width
from cbsnet.inspection.results import PhotoFacts, Summary
from cbsnet.inspection.rules import ClassRule, Rules

_SCALE_SOURCES = {
    "given": "as given",
    "two points": "from two points a known distance apart",
    "camera": "from the distance and the camera's focal length",
}


def number(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def unit(row: Mapping[str, Any]) -> str:
    return "px" if row["area_mm2"] is None else "mm"


def size(row: Mapping[str, Any], name: str) -> float | None:
    """In the row's unit. None if its class has no such size."""
    return row["area_mm2" if name == "area" and unit(row) == "mm" else f"{name}_{unit(row)}"]


def size_text(row: Mapping[str, Any], name: str) -> str:
    if (value := size(row, name)) is None:
        return ""
    if name == "area":
        return area_text(value) if unit(row) == "mm" else f"{value:,.0f} px²"
    return f"{'≤ ' if 'width' in name and has_unread_width(row) else ''}{number(value)} {unit(row)}"


def area_text(mm2: float) -> str:
    return f"{number(mm2 / 1e6)} m²" if mm2 >= 1e6 else f"{number(mm2 / 100)} cm²"


def grade_ranges(rule: ClassRule) -> dict[str, str]:
    """What each grade takes, with limits in other units given in mm too."""
    ends = [f"{end.text}{'' if end.text.endswith('mm') else f' ({end.mm:g} mm)'}" for end in rule.limits]
    return dict(zip(rule.grades, [*ends, "above that" if ends else "always"], strict=True))


def rules_lines(rules: Rules) -> Iterator[tuple[str, str]]:
    yield "Rules", f"{rules.name}. {rules.note}".strip()
    for name, rule in rules.classes.items():
        ranges = ", ".join(f"{grade} {text}" for grade, text in grade_ranges(rule).items())
        yield f"{name}, by {rule.size}" if rule.size else name, f"{ranges}. {rule.note}".strip()


def scale_text(photo: PhotoFacts) -> str:
    if not photo.scale:
        return f"No scale{photo.why_no_scale and ': '}{photo.why_no_scale}"
    if photo.scale.source == "marker":
        return "Scale from the marker, corrected for perspective"
    return f"{photo.scale.matrix[0, 0]:.4g} mm per pixel, {_SCALE_SOURCES[photo.scale.source]}"


def model_text(summary: Summary) -> str:
    model = summary.model
    name = "cbsnet's bundled model" if model.bundled else f"the model {model.name}"
    facts = f"{model.fingerprint[:12]}, {model.runtime}"
    return f"Defects were found by {name} ({facts}). An engineer must confirm its findings."
