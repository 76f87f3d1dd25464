"""`report.html`, from the template, styles and script in `page/`."""

from collections import Counter
from collections.abc import Sequence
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
    classes = sorted({entry.row["class"] for entry in entries})
    counts = Counter(entry.group for entry in entries)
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
        classes={name: _totals([each for each in entries if each.row["class"] == name]) for name in classes},
    )
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(page)


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _tones(names: Sequence[str]) -> dict[str, str]:
    """The style of each group of defects."""
    tones = dict.fromkeys(names, "middle") | {names[0]: "best", names[-1]: "worst"}
    return {UNSURE: "unsure", UNGRADED: "none"} | tones


def _totals(entries: Sequence[Entry]) -> tuple[Counter[str], str]:
    """How many of a class are in each group, and their length or area. Pixels of two photos do not add up."""
    rows = [entry.row for entry in entries if wording.unit(entry.row) == "mm"]
    if not rows:
        total = ""
    elif rows[0]["length_mm"] is None:
        total = wording.area_text(sum(row["area_mm2"] for row in rows))
    else:
        total = f"{wording.number(sum(row['length_mm'] for row in rows) / 1000)} m"
    return Counter(entry.group for entry in entries), total
