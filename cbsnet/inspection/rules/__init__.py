"""Rule files: the limits between grades, which users can copy and change."""

import configparser
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from cbsnet.data.classes import class_key
from cbsnet.data.images import BadFile
from cbsnet.data.readers.reading import parsing, read_text
from cbsnet.errors import UserError

DEFAULT_RULES = "aashto-reinforced"
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.ini"))}
SIZES = ("sustained_width", "max_width", "p95_width", "mean_width", "length", "diameter")

_MM_IN_UNIT = {"mm": Decimal(1), "cm": Decimal(10), "in": Decimal("25.4")}
_NUMBER = r"(\d*[.,]?\d+)"
_LIMIT = re.compile(rf"(under|up to) {_NUMBER} ?({'|'.join(_MM_IN_UNIT)})(?:ch|ches)?")
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Limit:
    """The upper end of a grade."""

    mm: float
    included: bool  # whether a size exactly at the limit still has the grade
    text: str  # as the file words it


@dataclass(frozen=True)
class ClassRule:
    size: str  # one of SIZES, or empty if all defects of the class have one grade
    grades: tuple[str, ...]  # from the best
    limits: tuple[Limit, ...]  # between them
    note: str


@dataclass(frozen=True)
class Rules:
    name: str
    note: str
    grades: tuple[str, ...]  # from the best
    classes: Mapping[str, ClassRule]  # by class key

    def for_class(self, name: str) -> ClassRule | None:
        return self.classes.get(class_key(name))


def load_rules(given: str = DEFAULT_RULES) -> Rules:
    """The rules for a built-in name, a file's path, or a crack width such as `0.3mm`."""
    path, text = rules_text(given)
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#", default_section="")
    with parsing(path):
        try:  # without indents, which would join a line to the one above
            parser.read_file((_plain(line) for line in text.splitlines()), path.name)
        except configparser.Error as error:
            raise BadFile(path, _plain(str(error))) from None
        sections = {
            class_key(name): {key: value.strip('"') for key, value in parser.items(name)}
            for name in parser.sections()
        }
        if len(sections) < len(parser.sections()):
            raise ValueError("two sections name the same class")
        return _rules(sections)


def rules_text(given: str) -> tuple[Path, str]:
    """The file that `given` stands for, and its text."""
    if width := re.fullmatch(rf"{_NUMBER} ?(?:mm)?", given.strip().casefold()):
        try:
            _limit(f"up to {width[1]} mm")
        except ValueError as error:
            raise UserError(str(error)) from None
        path = BUILT_IN["width-limit"]
        return path, read_text(path).replace("0.3 mm", f"{width[1]} mm")
    if not (path := BUILT_IN.get(given.casefold(), Path(given))).is_file():
        raise UserError(f"the rules are a file, a width such as 0.3mm, or {', '.join(BUILT_IN)}; not {given}")
    return path, read_text(path)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _rules(sections: dict[str, dict[str, str]]) -> Rules:
    head = sections.pop(class_key("rules"), {})
    if not {"name", "grades"} <= set(head) <= {"name", "grades", "note"}:
        raise ValueError("it needs a section [rules] that holds name, grades, perhaps a note, and no more")
    grades = tuple(filter(None, map(str.strip, re.split("[,;]", head["grades"]))))
    if len({grade.lower() for grade in grades}) < len(grades):
        raise ValueError("[rules] lists a grade twice")
    if not sections:
        raise ValueError("it has no section for a class, such as [crack]")
    classes = {}
    for name, entries in sections.items():
        try:
            classes[name] = _class_rule(entries, grades)
        except ValueError as error:
            raise ValueError(f"in [{name}], {error}") from None
    return Rules(head["name"], head.get("note", ""), grades, classes)


def _class_rule(entries: dict[str, str], all_grades: tuple[str, ...]) -> ClassRule:
    size, note = entries.pop("size", "").lower().replace(" ", "_"), entries.pop("note", "")
    grades = tuple(grade for grade in all_grades if grade.lower() in entries)
    if unknown := set(entries) - {grade.lower() for grade in grades}:
        raise ValueError(f"{min(unknown)} is not size, note or one of the grades ({', '.join(all_grades)})")
    if not grades:
        raise ValueError("no grade is given")
    *bounded, last = (entries[grade.lower()].lower().rstrip(".") for grade in grades)
    if last != ("above" if bounded else "always"):
        raise ValueError("the grades must end in one that reads 'above', or be just one that reads 'always'")
    if (bounded or size) and size not in SIZES:
        raise ValueError(f"size must be one of {', '.join(SIZES)}")
    limits = tuple(map(_limit, bounded))
    if any(lower.mm >= upper.mm for lower, upper in pairwise(limits)):
        raise ValueError("each limit must be greater than that of the grade before it")
    return ClassRule(size if limits else "", grades, limits, note)


def _limit(text: str) -> Limit:
    if not (found := _LIMIT.fullmatch(text)):
        raise ValueError(f"a limit reads like 'under 0.012 in' or 'up to 0.3 mm', not {text!r}")
    side, number, unit = found.groups()
    if _MAY_BE_THOUSANDS.fullmatch(number):
        raise ValueError(
            f"{number} is ambiguous; write {number.replace(',', '')} or {number.replace(',', '.')}"
        )
    if not (mm := float(Decimal(number.replace(",", ".")) * _MM_IN_UNIT[unit])):  # exact, unlike 6 * 25.4
        raise ValueError("a limit must be above 0")
    return Limit(mm, side == "up to", f"{side} {number} {unit}")
