"""From what a reader found to samples: each upright, named, and with its source and part."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from cbsnet.data.classes import Numbering
from cbsnet.data.readers import naming
from cbsnet.data.readers.file_sample import FileSample
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.parts import OfficialParts
from cbsnet.data.readers.reading import Labelled, Reading
from cbsnet.data.readers.sources import find_sources
from cbsnet.data.sample import IGNORE, PARTS


def make_samples(reading: Reading, numbering: Numbering, source_pattern: str | None) -> list[FileSample]:
    entries = [entry for entry in reading.found if _fits(entry, reading)]
    stems = [_stem(entry.photo.path, reading.folder) for entry in entries]
    files = [reading.folder.relative(entry.photo.path) for entry in entries]
    sources, parts = find_sources(set(stems), source_pattern), OfficialParts(reading)
    # Where each site has just a `1.jpg` and a `2.jpg`, those two names could not fill three parts.
    stems_tell = len(sources) >= len(PARTS) or any(source != stem for stem, source in sources.items())
    in_stored_frame = _labels_ignore_exif(entries)
    kinds: dict[frozenset[int], frozenset[int]] = {}  # so that samples share one copy of each
    samples = []
    for entry, stem, file, name in zip(entries, stems, files, _unique_names(stems, files), strict=True):
        present = frozenset(numbering.numbers[label] for label in entry.marks.labels) - {0, IGNORE}
        size, photo = entry.marks.size, entry.photo
        is_stored = size == photo.stored_size and (in_stored_frame or size != photo.size)
        samples.append(
            FileSample(
                name=name,
                source=sources[stem] if stems_tell else name,
                size=photo.size,
                present=kinds.setdefault(present, present),
                part=parts.of(entry),
                file=file,
                photo_file=photo,
                label_file=entry.label_file,
                marks=entry.marks,
                numbering=numbering,
                turn=photo.orientation if is_stored else 1,
            )
        )
    _warn_of_doubtful_parts(samples, sources, reading)
    return sorted(samples, key=lambda sample: sample.name)


def _fits(entry: Labelled, reading: Reading) -> bool:
    if entry.marks.size in (entry.photo.size, entry.photo.stored_size):
        return True
    (height, width), (photo_height, photo_width) = entry.marks.size, entry.photo.size
    photo = f"{reading.folder.relative(entry.photo.path)} is {photo_width}×{photo_height}"
    reading.report(entry.label_file, f"the labels are {width}×{height} but {photo}")
    return False


def _labels_ignore_exif(entries: Sequence[Labelled]) -> bool:
    """Sizes cannot tell how a square or upside-down photo was labelled, but the set's sideways ones can."""
    sideways = [entry for entry in entries if entry.photo.size != entry.photo.stored_size]
    return bool(sideways) and all(entry.marks.size == entry.photo.stored_size for entry in sideways)


def _stem(photo: Path, folder: Folder) -> str:
    return (photo.stem.lower() in ("img", "image") and folder.home(photo)) or photo.stem


def _unique_names(stems: Sequence[str], files: Sequence[str]) -> list[str]:
    """A photo's stem; where several share that, its path; and where they share that too, with the suffix."""
    paths = [file.replace("../", "") for file in files]
    names = list(stems)
    for longer in (
        [path.rpartition(".")[0] for path in paths],
        paths,
        [f"{path}-{n}" for n, path in enumerate(paths)],
    ):
        uses = Counter(map(naming.normal, names))
        if len(uses) == len(names):
            break
        names = [
            other if uses[naming.normal(name)] > 1 else name
            for name, other in zip(names, longer, strict=True)
        ]
    return names


def _warn_of_doubtful_parts(
    samples: Sequence[FileSample], sources: Mapping[str, str], reading: Reading
) -> None:
    parts = Counter(sample.part for sample in samples)
    if parts[None] and parts["train"]:
        first = next(sample for sample in samples if sample.part is None)
        reading.warn(
            first.photo_file.path, f"is in none of the set's parts; trained on ({parts[None]} in all)"
        )
    # Photos that merely have the same name in two folders are different photos.
    cut = {source for stem, source in sources.items() if source != stem}
    by_source = defaultdict(list)
    for sample in samples:
        if sample.source in cut:
            by_source[sample.source].append(sample)
    leaked = []
    for family in by_source.values():
        first_part = min((sample.part or "train" for sample in family), key=PARTS.index)
        leaked += [sample for sample in family if (sample.part or "train") != first_part]
    if leaked:
        cause = f"the set's own split has its source photo in another part too ({len(leaked)} in all)"
        reading.warn(leaked[0].photo_file.path, cause)
