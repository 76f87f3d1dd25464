"""Where a run keeps its config, split, checkpoints, logs and results."""

import itertools
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from cbsnet.errors import UserError
from cbsnet.files import remove_partial_files, write_text
from cbsnet.inference.model_info import BEST_MODEL
from cbsnet.locks import FolderLock

FORMAT_VERSION = 1
STUDY_RECORD = "study.json"
PLACE_KEY = re.compile(r"(data|mix\.\w+)\.root|model\.pretrained|trainer\.start_from")

# These say how a run is computed, not what it computes, so it may carry on with others.
_FREE_TO_CHANGE = {
    "run_dir",
    *(f"trainer.{name}" for name in ("accelerator", "devices", "num_nodes", "precision", "workers")),
    "trainer.checkpoint_minutes",
}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.split = path / "split.json"
        self.labels = path / "labels.json"
        self.history = path / "history.json"
        self.metrics = path / "metrics.json"
        self.best_model = path / BEST_MODEL
        self.last_checkpoint = self.best_model.with_name("last.pt")
        self.logs = path / "tensorboard"
        self.plots = path / "plots"
        self.cache = path / "tile_cache"
        self._lock = FolderLock(path / ".lock", f"Another run is training in {path}.")

    def claim(self, config: Mapping[str, Any]) -> None:
        """Take the folder for this process, unless it is in use or holds anything but this very run."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock.acquire()
        if self.config.exists():
            self._refuse_other_config(config)
        else:
            self._refuse_other_files()
            self._write_config(config)
        remove_partial_files(self.path)

    def release(self) -> None:
        self._lock.release()

    def follow(self, config: Mapping[str, Any]) -> None:
        """Note where the run's photos and weights lie now. The caller has found them to be the same."""
        stored = self.read_config()
        if (moved := _with_values(stored, places(config))) != stored:
            self._write_config(moved)

    def require_same_meaning(self, classes_key: str) -> None:
        """A legend can change what the labels mean while none of their files changes."""
        if not self.labels.exists():
            write_json(self.labels, {"classes_key": classes_key})
        if read_json(self.labels).get("classes_key") != classes_key:
            raise UserError(
                "The classes of this run's labels have changed, by an edited legend such as class_names.txt "
                "or data.yaml, or by a new class. Restore them, or choose another run_dir."
            )

    def _write_config(self, config: Mapping[str, Any]) -> None:
        stored = {"format_version": FORMAT_VERSION, **config}
        write_text(self.config, yaml.safe_dump(stored, sort_keys=False, allow_unicode=True))

    def _refuse_other_config(self, config: Mapping[str, Any]) -> None:
        """Photos may have moved: the split knows them by their content."""
        stored, given = dict(flatten(self.read_config())), dict(flatten(config))
        roots = {key: place for key, place in places(stored).items() if key.endswith(".root")}
        free = _FREE_TO_CHANGE | {key for key, root in roots.items() if not Path(root).exists()}
        changes = [
            f"  {key}: {stored.get(key, 'not set')} there, {given.get(key, 'not set')} now"
            for key in stored | given
            if key not in free and stored.get(key, ...) != given.get(key, ...)
        ]
        if changes:
            heading = f"{self.path} holds a run with a different config. Choose another run_dir."
            raise UserError("\n".join([heading, *changes]))

    def _refuse_other_files(self) -> None:
        ours = (
            self.split,
            self.labels,
            self.history,
            self.metrics,
            self.best_model.parent,
            self.logs,
            self.plots,
            self.cache,
        )
        if taken := [path.name for path in ours if path.exists()]:
            raise UserError(
                f"{self.path} is not a run, but holds {', '.join(taken)}. Choose another run_dir."
            )

    def read_config(self) -> dict[str, Any]:
        if not self.config.is_file():
            if (record := self.path / STUDY_RECORD).is_file():
                raise UserError(f"{self.path} is a study. Give one of its runs, which {record} lists.")
            raise UserError(f"{self.path} is not a run folder: it has no {self.config.name}.")
        return _read_versioned(self.config, yaml.safe_load)

    def drop_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    return _read_versioned(path, json.loads)


def _read_versioned(path: Path, parse: Any) -> dict[str, Any]:
    try:
        content = dict(parse(path.read_bytes()))
        is_newer = content.pop("format_version") > FORMAT_VERSION
    except (yaml.YAMLError, ValueError, TypeError, KeyError):
        raise UserError(f"{path} is damaged, or was not written by cbsnet.") from None
    if is_newer:
        raise UserError(f"{path} was written by a newer cbsnet. Upgrade to open it.")
    return content


def new_folder(parent: Path, name: str) -> Path:
    """Create `name`, or `name-2` and so on if it is taken."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def dated_folder(name: str) -> Path:
    return new_folder(Path("runs").resolve(), f"{datetime.now():%Y%m%d-%H%M%S}-{name}")


def places(config: Mapping[str, Any]) -> dict[str, str]:
    """The paths of a config's photos and weights, by their dotted keys."""
    return {
        key: value for key, value in flatten(config) if PLACE_KEY.fullmatch(key) and isinstance(value, str)
    }


def without_places(config: Mapping[str, Any]) -> dict[str, Any]:
    return _with_values(config, dict.fromkeys(places(config), ""))


def _with_values(nested: Mapping[str, Any], values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    return {
        key: _with_values(value, values, f"{prefix}{key}.")
        if isinstance(value, Mapping)
        else values.get(f"{prefix}{key}", value)
        for key, value in nested.items()
    }


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
