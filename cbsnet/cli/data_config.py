"""The `data` part of a config to a checked data set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cbsnet.cli.config import checked
from cbsnet.cli.console import console
from cbsnet.data.drawn import drawn_set
from cbsnet.data.narrowing import with_narrow_cracks
from cbsnet.data.readers import open_dataset
from cbsnet.data.sample import LabelledSet, Problem
from cbsnet.errors import UserError
from cbsnet.training.run_data import RunData, Source

_MOST_PROBLEMS_SHOWN = 10


@dataclass
class _SetSettings:
    name: str | None = None
    weight: float = 1.0
    split_seed: int = 0
    val: float = 0.1
    test: float = 0.1


@dataclass
class _DrawnSettings(_SetSettings):
    count: int = 0
    size: int = 0
    seed: int = 0

    def open(self, section: str) -> LabelledSet:
        return drawn_set(count=self.count, size=self.size, seed=self.seed)


@dataclass
class _FolderSettings(_SetSettings):
    root: str | None = None
    classes: list[str] | None = None
    label_map: dict[str, str] = field(default_factory=dict)
    labelled: list[str] | None = None
    defect_free: bool = False
    line_width: float = 3
    exclude: list[str] = field(default_factory=list)
    source_pattern: str | None = None
    narrow_cracks: bool = False

    def open(self, section: str) -> LabelledSet:
        if self.root is None:
            raise UserError(f"Say where the photos are, with {section}.root=DIR.")
        if not Path(self.root).exists():
            raise UserError(f"There is no {self.root}. Say where the photos are, with {section}.root=DIR.")
        found = open_dataset(
            Path(self.root),
            name=self.name,
            classes=self.classes,
            label_map=self.label_map,
            labelled=self.labelled,
            defect_free=self.defect_free,
            line_width=self.line_width,
            exclude=self.exclude,
            source_pattern=self.source_pattern,
        )
        return with_narrow_cracks(found) if self.narrow_cracks else found


def open_run_data(config: Mapping[str, Any]) -> RunData:
    """The `data` of a run's config, with the sets of its `mix`."""
    sources = {"": open_source(config["data"], "data")}
    for key, values in config["mix"].items():
        if not isinstance(values, Mapping):
            raise UserError(f"Add a set to the mix with +data@mix.{key}=folder mix.{key}.root=DIR.")
        sources[f"{key}:"] = open_source(values, f"mix.{key}")
    return RunData(sources)


def open_source(values: Mapping[str, Any], section: str) -> Source:
    """Open a set, say what it is and what was left out, and stop if any of its labels would mislead."""
    settings: _FolderSettings | _DrawnSettings
    if "root" in values:
        settings = checked(_FolderSettings, {**values, "root": None}, section)
        settings.root = values["root"]  # OmegaConf would take a ${ in a path for an interpolation
    else:
        settings = checked(_DrawnSettings, values, section)
    if not (
        settings.weight > 0 and settings.val > 0 and settings.test > 0 and settings.val + settings.test < 1
    ):
        raise UserError(f"{section}.weight, .val and .test must be above 0, and .val + .test below 1.")

    found = settings.open(section)
    origin = "built in, synthetic" if found.synthetic else found.format
    labelled = ", ".join(name for name in found.classes if name in found.labelled)
    shows = "free of defects" if found.defect_free else f"labelled for {labelled}"
    console.print(f"Data: {found.name} ({origin}), {len(found.samples)} photos, {shows}")
    if warnings := [problem for problem in found.problems if problem.severity == "warning"]:
        console.print(_listed(warnings), style="yellow")
    if errors := [problem for problem in found.problems if problem.severity == "error"]:
        raise UserError(
            f"Mend these first, or leave them out with {section}.exclude=[NAME,...]:\n{_listed(errors)}"
        )
    return Source(found, settings.weight, settings.split_seed, settings.val, settings.test)


def _listed(problems: list[Problem]) -> str:
    lines = [f"  {problem.file}: {problem.cause}" for problem in problems[:_MOST_PROBLEMS_SHOWN]]
    if len(problems) > len(lines):
        lines.append(f"  and {len(problems) - len(lines)} more, which `cbsnet check` lists")
    return "\n".join(lines)
