"""The folder that a survey writes to: what in it is the survey's, and who may write there."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cbsnet.data.images import BadFile, find_files
from cbsnet.data.readers.naming import normal
from cbsnet.data.readers.reading import parsing, read_text
from cbsnet.data.readers.stamp import file_digest
from cbsnet.errors import UserError
from cbsnet.files import remove_partial_files, write_text
from cbsnet.inspection.outputs import places
from cbsnet.inspection.survey.keys import key_of
from cbsnet.locks import FolderLock

FORMAT = 1
TABLE, MASKS, LABELME, _STATE = "defects.csv", "masks", "labelme", ".survey"
_WRITTEN = (*places.WRITTEN, TABLE, MASKS, LABELME, _STATE)
_BEGUN = ".begun"


def is_survey_output(path: Path) -> bool:
    """Also in a survey that was copied without its hidden folder."""
    if path.name not in _WRITTEN:
        return False
    beside = path.parent
    return (beside / _STATE).is_dir() or all((beside / name).exists() for name in (places.REPORT, LABELME))


class SurveyFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.table, self.labelme = path, path / TABLE, path / LABELME
        self.predictions = path / _STATE / "predictions"
        self._format_file = path / _STATE / "survey.json"
        self._begun = path / _STATE / "begun"  # a file for each photo that may have outputs

    def mask_file(self, stem: str) -> Path:
        return self.path / MASKS / f"{stem}.png"

    def label_file(self, stem: str) -> Path:
        return self.labelme / f"{stem}.json"

    @contextmanager
    def claimed(self, inputs: Iterable[Path]) -> Iterator[None]:
        """Hold the folder, unless a survey there could overwrite an input or other files of the user's."""
        written = [(self.path / name).resolve() for name in _WRITTEN]
        for given in inputs:
            if any(map(given.resolve().is_relative_to, written)):
                raise UserError(f"{given} lies where the survey writes; choose another --out")
        self._refuse_others_files()
        self._format_file.parent.mkdir(parents=True, exist_ok=True)
        with FolderLock(self._format_file.with_name("lock"), f"another survey is writing to {self.path}"):
            write_text(self._format_file, json.dumps({"format": FORMAT}))
            for left_by_a_kill in list(self.path.glob(".partial-*")):
                left_by_a_kill.unlink()
            for folder in filter(Path.is_dir, written):
                remove_partial_files(folder)
            yield

    def _refuse_others_files(self) -> None:
        if self._format_file.exists():
            with parsing(self._format_file):
                if json.loads(read_text(self._format_file))["format"] > FORMAT:
                    raise UserError(f"a newer cbsnet wrote {self.path}; upgrade, or choose another --out")
        elif taken := [name for name in _WRITTEN if name != _STATE and self._is_taken(self.path / name)]:
            raise UserError(
                f"{self.path} is no survey's folder, but holds {', '.join(taken)}; choose another --out"
            )

    def _is_taken(self, place: Path) -> bool:
        """Labelme files that the user brings are safe: they count as corrections."""
        files = (file for file in (find_files(place) if place.is_dir() else [place]) if file.exists())
        return any(place != self.labelme or not file.with_suffix(".json").exists() for file in files)

    def begin(self, stem: str) -> None:
        """Call before a photo's files change. The report goes, as it would no longer agree with them."""
        for name in (places.REPORT, places.WORKBOOK, TABLE):
            (self.path / name).unlink(missing_ok=True)
        self._mark(stem).parent.mkdir(parents=True, exist_ok=True)
        self._mark(stem).write_bytes(b"")

    def finish(self, stem: str, key: str) -> None:
        """Call once all of a photo's files are written. `key` stands for what they were made from."""
        self._mark(stem).write_bytes(self._seal(stem, key))

    def is_finished(self, stem: str, key: str) -> bool:
        """Not if its result or its mask has been changed since, as the two must agree."""
        with suppress(BadFile, FileNotFoundError):
            return self._mark(stem).read_bytes() == self._seal(stem, key)
        return False

    def _seal(self, stem: str, key: str) -> bytes:
        files = self.path / places.result_file(stem), self.mask_file(stem)
        return key_of(key, *map(file_digest, files)).encode()

    def forget(self, stem: str) -> None:
        self._mark(stem).unlink()

    def stems_other_than(self, stems: Iterable[str]) -> list[str]:
        """Those that may have files here. On some disks, a photo renamed from A to a has the same ones."""
        kept = set(stems)
        twins = {normal(stem): self._mark(stem) for stem in kept}
        others = []
        for mark in self._begun.rglob(f"*{_BEGUN}"):
            stem = mark.relative_to(self._begun).as_posix().removesuffix(_BEGUN)
            twin = twins.get(normal(stem))
            if stem not in kept and not (twin and twin.exists() and twin.samefile(mark)):
                others.append(stem)
        return others

    def _mark(self, stem: str) -> Path:
        return self._begun / f"{stem}{_BEGUN}"
