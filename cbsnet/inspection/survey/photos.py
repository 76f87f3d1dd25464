"""The photos among the files that a user gives, such as those of a memory card."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cbsnet.data.images import IMAGE_SUFFIXES, find_files, is_hidden
from cbsnet.data.readers.naming import normal
from cbsnet.inspection.names import unique_names, unique_stems
from cbsnet.inspection.survey.folder import is_survey_output

_RAW = ".3fr .arw .cr2 .cr3 .crw .dng .gpr .iiq .nef .nrw .orf .pef .raf .raw .rw2 .rwl .sr2 .srw .x3f"
_OTHER_PHOTOS = ".avif .jp2 .jxl .psd"
_VIDEOS = ".3gp .avi .lrf .lrv .m4v .mkv .mov .mp4 .mts"
_SIDECARS = ".aae .bin .ctg .dat .db .ini .json .mrk .nav .obs .scr .srt .thm .wav .xml .xmp"
_UNREAD, _CLUTTER = frozenset(f"{_RAW} {_OTHER_PHOTOS}".split()), frozenset(f"{_VIDEOS} {_SIDECARS}".split())

Failure = tuple[str, str]  # a name, and the cause


@dataclass(frozen=True)
class SurveyPhoto:
    path: Path
    name: str  # its path below the folder given
    stem: str  # of its files among the outputs


@dataclass
class Found:
    photos: list[SurveyPhoto] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # what holds no photo, and the RAW twins of photos


def find_photos(paths: Sequence[Path]) -> Found:
    """In a folder, suffixes tell the photos. A file that is named is tried, unless it is known clutter."""
    found, names, named = Found(), dict[Path, str](), set[Path]()
    for given in paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - links keep their names
        if path.is_dir():
            files = list(_files_in(path, found.failures))
            names = {file: file.relative_to(path).as_posix() for file in files} | names
            if not any(file.suffix.lower() in IMAGE_SUFFIXES | _UNREAD for file in files):
                found.passed_over.append(f"{path.name}/")
        elif not path.exists():
            found.failures.append((str(given), "there is no such file or folder"))
        elif not is_hidden(path.name):
            names.setdefault(path, path.name)
            named.add(path)
    shots = {_shot(path) for path in names if path.suffix.lower() in IMAGE_SUFFIXES}
    photos = {}
    for path, name in names.items():
        suffix = path.suffix.lower()
        if suffix in _UNREAD and _shot(path) not in shots:
            found.failures.append((name, f"{suffix} files are not read; export it as JPEG or TIFF"))
        elif suffix in IMAGE_SUFFIXES or (path in named and suffix not in _CLUTTER | _UNREAD):
            photos[path] = name
        else:
            found.passed_over.append(name)
    in_order = sorted(unique_names(photos).items(), key=lambda each: each[1])
    stems = unique_stems([name for _, name in in_order])
    found.photos = [SurveyPhoto(path, name, stem) for (path, name), stem in zip(in_order, stems, strict=True)]
    return found


def _files_in(root: Path, failures: list[Failure]) -> Iterator[Path]:
    @cache
    def is_output(path: Path) -> bool:
        return path != root and (is_output(path.parent) or is_survey_output(path))

    def note(error: OSError) -> None:
        failures.append((os.path.relpath(error.filename, root.parent), f"{error.strerror}"))

    return (file for file in find_files(root, unreadable=note) if not is_output(file))


def _shot(path: Path) -> tuple[Path, str]:
    return path.parent, normal(path.stem)
