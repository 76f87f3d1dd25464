"""`report.html`, from the template, styles and script in `page/`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cbsnet.files import atomic_path
from cbsnet.inspection import grades
from cbsnet.inspection.outputs import marks, places, profiles, wording
from cbsnet.inspection.outputs.listing import UNGRADED, UNSURE, Entry, Listing, stated_width
from cbsnet.inspection.outputs.pictures import class_colour
from cbsnet.inspection.results import Summary
from cbsnet.text import printable


@dataclass
class _Total:
    """The defects of one class. Their sizes are those in mm, as pixels of two photos do not add up."""

    groups: Counter[str] = field(default_factory=Counter)
    borderline: int = 0
    has_areas: bool = False
    sizes: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, entry: Entry) -> None:
        self.groups[entry.group] += 1
        self.borderline += bool(entry.grade.name and entry.grade.borderline)
        self.has_areas |= bool(entry.row["diameter_px"])
        if wording.unit(entry.row) == "mm":
            column = "area_mm2" if entry.row["length_mm"] is None else "length_mm"
            self.sizes[column] += entry.row[column]

    @property
    def size(self) -> str:
        if "length_mm" in self.sizes:
            return f"{wording.number(self.sizes['length_mm'] / 1000)} m"
        return wording.area_text(self.sizes["area_mm2"]) if self.sizes else ""


def write_report(path: Path, summary: Summary, listing: Listing) -> None:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    rules, entries = summary.rules, listing.entries
    totals = defaultdict[str, _Total](_Total)
    for entry in entries:
        totals[entry.row["class"]].add(entry)
    counts = sum((total.groups for total in totals.values()), Counter[str]())
    graded = list(rules.grades[::-1]) if any(photo.scale for photo, _ in listing.photos) else []
    pages.globals |= {
        "grades": grades,
        "marks": marks,
        "places": places,
        "profiles": profiles,
        "say": wording,
    }
    pages.globals |= {"class_colour": class_colour, "UNSURE": UNSURE}
    pages.globals |= {
        "summary": summary,
        "rules": rules,
        "width": stated_width(rules),
        "graded": bool(graded),
    }
    pages.globals["tones"] = _tones(rules.grades)
    page = pages.get_template("report.html").generate(
        photos=listing.photos,
        entries=entries,
        counts=counts,
        groups=graded + [group for group in (UNSURE, UNGRADED) if graded and counts[group]],
        classes=dict(sorted(totals.items())),
    )
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(page)


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _tones(names: Sequence[str]) -> dict[str, str]:
    """The style of each group of defects."""
    tones = dict.fromkeys(names, "middle") | {names[0]: "best", names[-1]: "worst"}
    return {UNSURE: "unsure", UNGRADED: "none"} | tones
