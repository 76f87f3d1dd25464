"""Timing the cases, keeping each figure as it comes, and the table of them all."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple
from importlib.metadata import version
from pathlib import Path

from cbsnet import BUNDLED_MODEL
from cbsnet.studies.comparison.keys import files_key, key_of
from cbsnet.studies.inspect_speed import warm_up
from cbsnet.studies.process_cost import Cost
from cbsnet.studies.size.cases import Case
from cbsnet.studies.size.workplace import Workplace
from cbsnet.studies.tables import Cell, Column, Table
from cbsnet.training.run_folder import read_json, write_json

_COLUMNS = (
    *(Column("Case"), Column("Size"), Column("Seconds", 1), Column("At 10×", 1), Column("Growth", 1)),
    *(Column("CPU seconds", 1), Column("CPU at 10×", 1), Column("Peak MB", 0), Column("MB at 10×", 0)),
)
_METHOD = "Each figure is of one process from start to exit, with all cores, on drawn (synthetic) inputs."


class SizeBenchmark:
    """Figures in `folder` count only if they are of this machine, version and bundled model."""

    def __init__(self, cases: Mapping[str, Case], folder: Path, machine: str) -> None:
        self._cases, self._machine = cases, machine
        self._kept = folder / "cases" / key_of(machine, version("cbsnet"), files_key([BUNDLED_MODEL]))

    def time(self, names: Sequence[str], announce: Callable[[str], None]) -> None:
        """Those of these cases that have no figures yet."""
        due = [(name, size) for name in names for size in self._cases[name].sizes]
        due = [each for each in dict.fromkeys(due) if not self._file(*each).exists()]
        with tempfile.TemporaryDirectory(prefix="cbsnet-size-") as scratch:
            place = Workplace(Path(scratch))
            if any(self._cases[name].needs_model for name, _ in due):
                warm_up(place.new(), None)
            for number, (name, size) in enumerate(due, start=1):
                case = self._cases[name]
                announce(f"[{number}/{len(due)}] {name} {_sizes([size], case.unit)}".strip())
                write_json(self._file(name, size), asdict(case.cost(place, size)))

    def table(self) -> Table:
        rows = [
            _row(name, case, [Cost(**read_json(file)) for file in files])
            for name, case in self._cases.items()
            if all(map(Path.exists, files := [self._file(name, size) for size in case.sizes]))
        ]
        return Table("Time and memory by size", _COLUMNS, rows, [_METHOD, f"Machine: {self._machine}."])

    def _file(self, name: str, size: int) -> Path:
        return self._kept / f"{name}-{size}.json"


def _row(name: str, case: Case, costs: Sequence[Cost]) -> list[Cell]:
    seconds, cpu_seconds, megabytes = ([*each, None][:2] for each in zip(*map(astuple, costs), strict=True))
    growth = costs[1].seconds / costs[0].seconds if len(costs) > 1 else None
    return [name, _sizes(case.sizes, case.unit), *seconds, growth, *cpu_seconds, *megabytes]


def _sizes(sizes: Sequence[int], unit: str) -> str:
    return unit and f"{' and '.join(f'{size:,}' for size in sizes)} {unit}"
