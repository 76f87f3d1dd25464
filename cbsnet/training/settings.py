"""The `trainer` and `input` parts of a config. configs/train.yaml explains each setting."""

import math
from dataclasses import dataclass

from cbsnet.errors import UserError
from cbsnet.inference.model_info import ModelInfo


def _require_at_least(section: str, settings: object, **lowest: float) -> None:
    for name, bound in lowest.items():
        if (value := getattr(settings, name)) is not None and not value >= bound:
            raise UserError(f"{section}.{name} must be at least {bound}, not {value}.")


def _require_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise UserError(f"{name} is a share from 0 to 1, not {value}.")


@dataclass
class DeviceSettings:
    accelerator: str
    devices: int | None
    num_nodes: int
    precision: str
    workers: int | None

    def __post_init__(self) -> None:
        _require_at_least("trainer", self, devices=1, num_nodes=1, workers=0)


@dataclass
class TrainerSettings(DeviceSettings):
    max_steps: int | None
    epochs: int
    batch_size: int
    warmup: float
    clip_norm: float | None
    validate_every: int | None
    checkpoint_minutes: float
    start_from: bool | str | None = None  # a run or a model file, or true for the bundled model

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_at_least("trainer", self, max_steps=1, epochs=1, batch_size=1, validate_every=1)
        _require_at_least("trainer", self, clip_norm=0, checkpoint_minutes=0)
        _require_share("trainer.warmup", self.warmup)

    def total_steps(self, epoch_length: int) -> int:
        return self.max_steps or math.ceil(self.epochs * epoch_length / self.batch_size)

    def steps_between_validations(self, epoch_length: int) -> int:
        return self.validate_every or math.ceil(epoch_length / self.batch_size)


@dataclass
class InputSettings:
    mode: str
    size: int
    defect_share: float
    augment: str
    tile: int
    overlap: int
    overview: int | None = None
    sure_lead: float = ModelInfo.sure_lead
    follow_cracks: bool = False
    false_alarms: bool = False  # place crops on those of the model that the run starts from

    def __post_init__(self) -> None:
        if self.mode not in ("crop", "resize"):
            raise UserError(f"input.mode is crop or resize, not '{self.mode}'.")
        _require_at_least("input", self, size=32, overlap=0, tile=max(32, 2 * self.overlap), overview=32)
        if (self.overview or self.false_alarms) and self.mode == "resize":
            raise UserError("input.overview and input.false_alarms need input.mode=crop.")
        _require_share("input.defect_share", self.defect_share)
