"""An audit in words and figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from cbsnet.data.audit.survey import Audit
from cbsnet.data.sample import IGNORE, PARTS, LabelledSet, Problem


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def describe_set(dataset: LabelledSet, audit: Audit) -> Iterator[str]:
    samples = audit.usable
    sources = counted(len({sample.source for sample in samples}), "source photo")
    sizes = sorted({sample.size for sample in samples}, key=lambda size: (size[0] * size[1], size))
    extremes = " to ".join(f"{width}×{height}" for height, width in dict.fromkeys([sizes[0], sizes[-1]]))
    parts = Counter(sample.part or "train" for sample in samples)
    split = ", ".join(f"{parts[part]:,} {part}" for part in PARTS if parts[part])
    yield f"Format:  {dataset.format}"
    yield f"Photos:  {len(samples):,} usable, from {sources}; {extremes} px"
    yield f"Split:   {'none given; training draws one' if parts.keys() == {'train'} else split}"
    if audit.crack_widths:
        thin, median, wide = audit.crack_widths
        yield (
            f"Cracks:  median width {median:.1f} px, 90% between {thin:.1f} and {wide:.1f} px "
            f"(in {counted(audit.width_photos, 'photo')})"
        )
    yield ""
    yield from _class_table(dataset, audit)


def _class_table(dataset: LabelledSet, audit: Audit) -> Iterator[str]:
    photos = Counter(number for sample in audit.usable for number in sample.present)
    names = dict(enumerate(dataset.classes)) | ({IGNORE: "ignore"} if audit.pixels[IGNORE] else {})
    width = max(map(cell_len, names.values()))
    yield f"     {'class':<{width}} {'photos':>8} {'pixels':>16} {'share':>8}"
    for number, name in names.items():
        pixels, shown = audit.pixels[number], "" if number in (0, IGNORE) else f"{photos[number]:,}"
        padding = " " * (width - cell_len(name))
        yield f"{number:>3}  {name}{padding} {shown:>8} {pixels:>16,} {pixels / audit.pixels.total():>8.2%}"
    if sound := sum(not sample.present for sample in audit.usable):
        yield f"     {counted(sound, 'photo')} without defects"


def describe_problems(problems: Sequence[Problem], severity: str) -> Iterator[str]:
    """Files that have the same cause stand under it."""
    by_cause = defaultdict(list)
    for problem in problems:
        if problem.severity == severity:
            by_cause[problem.cause].append(problem.file)
    for cause, files in by_cause.items():
        if len(files) == 1:
            yield f"{severity}: {cause}" if files == ["."] else f"{severity}: {files[0]}: {cause}"
        else:
            yield f"{severity}: {cause} ({len(files):,} files)"
            yield from (f"    {file}" for file in files)


def verdict(problems: Sequence[Problem]) -> str:
    errors = sum(problem.severity == "error" for problem in problems)
    tally = f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}"
    return f"{tally}. Mend or exclude the files with errors before training." if errors else f"{tally}."
