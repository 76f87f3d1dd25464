"""What a model file says of itself. Reading it needs no torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from cbsnet.data.sample import IGNORE
from cbsnet.errors import UserError

FORMAT_VERSION = 1
BEST_MODEL = Path("checkpoints", "best.safetensors")  # within a run folder
METADATA_KEY = "cbsnet"  # under which every format keeps its ModelInfo
_LEAST_SIDE = 32  # as in training
_MOST_RESIZE = 4096  # or a file could have any photo enlarged until memory is full


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    kind: str  # "semantic" or "instance"
    architecture: str  # the network's class, with its module
    arguments: dict[str, Any]  # of its constructor
    classes: tuple[str, ...]  # by class number, background first
    resize: int | None  # the side that photos are squeezed to, or None for full resolution
    tile: int  # the longest side that the network sees at once
    overlap: int  # of neighbouring tiles
    untaught: tuple[str, ...] = ()  # classes that only hold their number: no training photo labelled them
    synthetic: bool = False  # trained on drawn photos alone
    overview: int | None = None  # the longest side of the shrunk copy in which all but cracks are looked for
    sure_lead: float = 4  # in logits, that a defect in that copy must have somewhere
    follow_cracks: bool = False  # with an overview: keep the plain ones, with their faint parts

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str, path: Path) -> Self:
        fields = json.loads(text)
        if fields.pop("format_version") > FORMAT_VERSION:
            raise UserError(f"{path} was saved by a newer cbsnet. Upgrade to open it.")
        info = cls(**fields | {name: tuple(fields.get(name, ())) for name in ("classes", "untaught")})
        if info.kind not in ("semantic", "instance"):
            raise UserError(f"{path} holds a model of an unknown kind, '{info.kind}'.")
        if not info._has_possible_sizes():
            raise ValueError("its tile, overlap, size or overview is impossible")
        if not info._has_possible_classes():
            raise ValueError("its classes are impossible")
        return info

    def _has_possible_sizes(self) -> bool:
        sides = [self.tile, *(side for side in (self.resize, self.overview) if side is not None)]
        return (
            all(isinstance(length, int) for length in (*sides, self.overlap))
            and isinstance(self.sure_lead, int | float)
            and min(sides) >= _LEAST_SIDE
            and 0 <= 2 * self.overlap <= self.tile
            and (self.resize or 0) <= _MOST_RESIZE
        )

    def _has_possible_classes(self) -> bool:
        return (
            0 < len(self.classes) == self.arguments["num_classes"] <= IGNORE
            and all(isinstance(name, str) for name in self.classes)
            and set(self.untaught) <= set(self.classes)
        )


def model_path(path: Path) -> Path:
    """A model file, or the best model of a run folder."""
    if path.is_dir():
        path = path / BEST_MODEL
    if not path.is_file():
        raise UserError(f"There is no trained model at {path}.")
    return path


def is_safetensors(content: bytes) -> bool:
    """The format starts with the length of its JSON header, in eight bytes."""
    return content[4:9] == b"\0\0\0\0{"


def safetensors_info(content: bytes, path: Path) -> ModelInfo:
    with naming_damage(path):
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        return ModelInfo.from_json(header["__metadata__"][METADATA_KEY], path)


def read_info(path: Path) -> ModelInfo:
    """Of a safetensors file, or of the best model of a run folder."""
    path = model_path(path)
    return safetensors_info(path.read_bytes(), path)


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError, MemoryError):
        raise
    except Exception as error:  # each format's parser raises its own kinds
        raise UserError(f"{path} is damaged, or is not a cbsnet model ({gist(error)}).") from error


def gist(error: Exception) -> str:
    """OpenVINO's messages start with lines about its source files, and end with the cause."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1].strip()[:200]
