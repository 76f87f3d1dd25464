"""The folder that a study writes its tables and figures to."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Self

from cbsnet.errors import UserError
from cbsnet.locks import FolderLock
from cbsnet.studies.comparison.figures import write_figures
from cbsnet.studies.comparison.report import Report
from cbsnet.studies.tables import Table
from cbsnet.training.run_data import SavedSplit
from cbsnet.training.run_folder import STUDY_RECORD, RunFolder, read_json, write_json


class StudyFolder:
    """As a context, it is held against other studies."""

    def __init__(self, path: Path, study: str, overrides: Sequence[str]) -> None:
        self.path, self._record = path, path / STUDY_RECORD
        self._about = {"study": study, "overrides": list(overrides)}
        self._lock = FolderLock(path / ".lock", f"Another study is running in {path}.")

    def __enter__(self) -> Self:
        self._refuse_other_files()
        self._lock.acquire()
        if not self._record.exists():
            write_json(self._record, self._about)
        for left_by_a_kill in self.path.glob(".partial-*"):
            left_by_a_kill.unlink()
        return self

    def __exit__(self, *raised: object) -> None:
        self._lock.release()

    def _refuse_other_files(self) -> None:
        """Those that this study would overwrite and did not write."""
        path = self.path
        if not self._record.exists():
            patterns = ("table*.*", "figure-*", "split.json", "photos")
            if taken := sorted(file.name for pattern in patterns for file in path.glob(pattern)):
                raise UserError(f"{path} is not a study, but holds {taken[0]}. Choose another run_dir.")
        elif (held := read_json(self._record).get("study")) != self._about["study"]:
            raise UserError(
                f"{path} holds the study {held}. Choose another run_dir, and add runs=DIR to share runs."
            )

    def write_split(self, split: SavedSplit) -> None:
        write_json(self.path / "split.json", split)

    def write(self, report: Report) -> tuple[list[Table], list[str]]:
        """Returns the tables, and the titles of the figures for which there was nothing to draw."""
        tables = {name: report.table(spec) for name, spec in report.study.all_tables.items()}
        for name, table in tables.items():
            table.write(self.path, name)
        earlier = read_json(self._record).get("figures", [])
        figures = list(write_figures(report, self.path))
        drawn = [path.name for _, path in figures if path]
        for path in self.path.glob("figure-*"):
            if path.name in earlier and path.name not in drawn:
                path.unlink()  # it would pass for a figure of these results
        runs = {
            result.key: [str(trial.run.path) for trial in result.trials if trial.run]
            for result in report.scored
        }
        write_json(self._record, self._about | {"runs": runs, "figures": drawn})
        return list(tables.values()), [title for title, path in figures if not path]


def runs_at(root: Path) -> list[RunFolder]:
    """A study's runs, wherever it keeps them; or else every run at or below `root`."""
    if (record := root / STUDY_RECORD).is_file():
        return [_run_of(root, run) for row in read_json(record).get("runs", {}).values() for run in row]
    return [RunFolder(path.parent) for path in sorted(root.rglob("config.yaml"))]


def _run_of(study: Path, recorded: str) -> RunFolder:
    """The study may have been moved with its runs, from Windows too. A run's name is its key."""
    within = study / "runs" / PureWindowsPath(recorded).name
    return RunFolder(within if within.is_dir() else Path(recorded))
