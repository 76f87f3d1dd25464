"""Opening a folder of labelled photos, whatever its format."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from cbsnet.data.classes import (
    OTHER_LABELS,
    Numbering,
    check_classes,
    class_key,
    class_name,
    number_classes,
)
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.formats import UNLABELLED, read_folder
from cbsnet.data.readers.reading import Reading, Settings
from cbsnet.data.readers.samples import make_samples
from cbsnet.data.sample import BACKGROUND, DEFAULT_CLASSES, IGNORE, LabelledSet, Problem
from cbsnet.errors import UserError

_WIDEST_LINE = 1000  # pixels


class NothingUsable(UserError):
    """A folder in which no photo has usable labels. It keeps every problem, and names the first few."""

    def __init__(self, summary: str, problems: Sequence[Problem]) -> None:
        super().__init__(summary, problems)
        self.summary, self.problems = summary, problems

    def __str__(self) -> str:
        lines = [f"  {problem.file}: {problem.cause}" for problem in self.problems[:5]]
        return "\n".join(
            [self.summary, *lines, *["  `cbsnet check` lists the rest."] * (len(self.problems) > 5)]
        )


def open_dataset(
    root: Path,
    *,
    name: str | None = None,
    classes: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    labelled: Sequence[str] | None = None,
    defect_free: bool = False,
    line_width: float = 3,
    exclude: Sequence[str] = (),
    source_pattern: str | None = None,
) -> LabelledSet:
    """Read every label file and photo header once, and collect what is wrong with them.

    Args:
        root: A folder, or a single photo or label file.
        classes: The defect classes, numbered from 1. Any other label is then an error.
        label_map: Labels, mask values or colours, each with a class name, "background" or "ignore".
        labelled: The classes that the set's makers marked; by default those that occur in it.
        defect_free: Photos without labels show no defects.
        line_width: In pixels, for defects that are drawn as lines.
        exclude: Names or glob patterns of the files and folders to leave out.
        source_pattern: A regular expression whose first group is the source photo in a file's stem.
    """
    if not 0 < line_width <= _WIDEST_LINE:
        raise UserError(f"the line width must be above 0 and at most {_WIDEST_LINE} pixels, not {line_width}")
    settings = Settings(
        classes=None if classes is None else check_classes(classes)[1:],
        label_map={class_key(str(label)): str(target) for label, target in (label_map or {}).items()},
        line_width=line_width,
    )
    folder = Folder(Path(root), exclude)
    reading = read_folder(folder, settings, defect_free)
    if not Path(root).is_dir():
        _narrow(reading, Path(os.path.abspath(root)))  # noqa: PTH100 - as the folder spells it
    for pattern in folder.idle_patterns:
        reading.warn(folder.root, f"nothing is named {pattern}, which was to be excluded")
    numbering = _number_labels(reading, settings)
    samples = make_samples(reading, numbering, source_pattern)
    problems = sorted(
        set(reading.problems), key=lambda problem: (problem.severity, problem.file, problem.cause)
    )
    if not samples:
        raise NothingUsable(_why_empty(root, reading), problems)
    if labelled is None:
        shown = frozenset().union(*(sample.present for sample in samples))
        shown |= {numbering.numbers[name] for name in reading.marked & numbering.numbers.keys()} - {0, IGNORE}
        labelled = [numbering.classes[number] for number in shown] or settings.classes or DEFAULT_CLASSES[1:]
    spellings = {class_key(name): name for name in numbering.classes}
    return LabelledSet(
        name=name or folder.root.name,
        format=reading.format,
        classes=numbering.classes,
        labelled=frozenset(spellings.get(class_key(name), class_name(name)) for name in labelled),
        samples=samples,
        problems=problems,
    )


def _narrow(reading: Reading, file: Path) -> None:
    """Keep what concerns one photo or label file. A `data.yaml` stands for its whole set."""
    if file.suffix.lower() in (".yaml", ".yml"):
        return
    reading.found = [entry for entry in reading.found if file in (entry.label_file, entry.photo.path)]
    keys = {reading.folder.key(path) for path in (file, *(entry.photo.path for entry in reading.found))}
    reading.problems = [
        problem
        for problem in reading.problems
        if problem.file == "." or reading.folder.key(reading.folder.root / problem.file) in keys
    ]


def _number_labels(reading: Reading, settings: Settings) -> Numbering:
    """Number the classes, and say what became of every label that is not one of the expected ones."""
    uses = Counter(label for entry in reading.found for label in entry.marks.labels)
    keys, root = {class_key(label) for label in uses}, reading.folder.root
    no_defects = (keys & reading.no_defects) - {*map(class_key, settings.classes or ()), *settings.label_map}
    label_map = {**dict.fromkeys(no_defects, BACKGROUND), **settings.label_map}
    numbering = number_classes({*uses, *reading.marked}, settings.classes, label_map)
    if no_defects:
        names = ", ".join(sorted(label for label in uses if class_key(label) in no_defects))
        reading.warn(root, f"read as background, unless named among the classes: {names}")
    for key in settings.label_map.keys() - keys - {OTHER_LABELS}:
        reading.warn(root, f"the label map has {key!r}, which no label or mask value matches")
    if settings.classes:
        _drop_unknown(reading, numbering)
        return numbering
    for label, number in numbering.numbers.items():
        if len(DEFAULT_CLASSES) <= number < IGNORE and class_key(label) not in label_map and uses[label]:
            first = next(entry.label_file for entry in reading.found if label in entry.marks.labels)
            cause = f"{_spoken(label)} is no default class; it is class {number} ({uses[label]} in all)"
            reading.warn(first, cause)
    return numbering


def _drop_unknown(reading: Reading, numbering: Numbering) -> None:
    for entry in reading.found:
        for label in entry.marks.labels - numbering.numbers.keys():
            reading.report(
                entry.label_file,
                f"{_spoken(label)} is not among the classes ({', '.join(numbering.classes[1:])}); "
                "add it to them, or map it to one of them, to background or to ignore (--map or label_map)",
            )
    reading.found = [entry for entry in reading.found if entry.marks.labels <= numbering.numbers.keys()]


def _spoken(label: str) -> str:
    if label.isdecimal():
        return f"the value {label}"
    return f"the colour {label}" if label.startswith("#") else f"the label {label!r}"


def _why_empty(root: Path, reading: Reading) -> str:
    if not reading.folder.photos_by_key and not reading.claimed:
        return f"{root} holds no photos"
    if reading.format == UNLABELLED and all(problem.severity == "warning" for problem in reading.problems):
        return f"found no labels for {root}; if it shows no defects, say so with --defect-free or defect_free"
    return f"nothing in {root} is usable"
