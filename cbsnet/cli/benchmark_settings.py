"""The overrides of `cbsnet benchmark-fps`."""

from collections.abc import Sequence
from dataclasses import dataclass

from cbsnet.cli.config import checked, load_config
from cbsnet.data.drawn import SMALLEST_SIZE
from cbsnet.data.images import MAX_PIXELS
from cbsnet.errors import UserError
from solo.network import SIDE_MULTIPLE

_CHOICES = {
    "runtimes": ("pytorch", "cuda_graphs", "openvino"),
    "precisions": ("fp32", "bf16", "fp16", "int8"),
}


@dataclass
class Settings:
    models: list[str]
    peers: list[str]
    runtimes: list[str]
    precisions: list[str]
    size: int
    images: int
    megapixels: float
    scored: int | None
    run_dir: str | None
    runs: str | None

    def __post_init__(self) -> None:
        if self.size < SMALLEST_SIZE or self.size % SIDE_MULTIPLE:
            raise UserError(f"size is a multiple of {SIDE_MULTIPLE} from {SMALLEST_SIZE}, not {self.size}.")
        for name, count in (("images", self.images), ("scored", self.scored)):
            if count is not None and count < 1:
                raise UserError(f"{name} must be at least 1, not {count}.")
        if not 0 <= self.megapixels <= MAX_PIXELS / 1e6:
            raise UserError(f"megapixels is from 0 to {MAX_PIXELS / 1e6:.0f}, not {self.megapixels}.")
        if not self.models:
            raise UserError("Name at least one model, as in 'models=[cbsnet,hrnet]'.")
        for name, choices in _CHOICES.items():
            if unknown := [each for each in getattr(self, name) if each not in choices]:
                raise UserError(f"{name} are among {', '.join(choices)}, and '{unknown[0]}' is not.")

    @property
    def compares_runtimes(self) -> bool:
        return bool(self.runtimes or self.precisions or self.peers or self.megapixels)

    def setups(self) -> list[tuple[str, str]]:
        """Each runtime in each precision. A list that is not given stands for all."""
        runtimes, precisions = (getattr(self, name) or choices for name, choices in _CHOICES.items())
        return [(runtime, precision) for runtime in runtimes for precision in precisions]


def read_settings(overrides: Sequence[str]) -> Settings:
    config = load_config("benchmark_fps", overrides)
    for name in ("models", "peers", *_CHOICES):
        if isinstance(config[name], str):
            config[name] = [config[name]]
    return checked(Settings, config, "benchmark_fps")
