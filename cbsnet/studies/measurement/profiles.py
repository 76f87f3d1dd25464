"""Grey-level profiles across real cracks whose widths were gauged on site."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbsnet.errors import UserError
from cbsnet.studies.measurement.strokes import Case
from measure.curves import Floats

_ROWS = 48
_MASK_EXCESS = 4  # px


@dataclass(frozen=True)
class Profile:
    site: str
    width_mm: float
    width_px: float
    levels: Floats

    @property
    def group(self) -> str:
        """Rows do not name their spot, but those of one spot share a site and a gauged width."""
        return f"{self.site} {self.width_mm}"

    def case(self) -> Case:
        """The profile repeated into a photo, with a mask that is too wide."""
        offsets = np.arange(len(self.levels)) - len(self.levels) // 2
        mask = np.tile(abs(offsets) <= (self.width_px + _MASK_EXCESS) / 2, (_ROWS, 1))
        photo = np.tile(self.levels.round().astype(np.uint8), (_ROWS, 1))
        return Case(mask, _ROWS, self.width_px, self.width_px, photo)


def read_profiles(path: Path) -> list[Profile]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            profiles = [
                Profile(
                    row["site"],
                    float(row["width_mm"]),
                    float(row["width_px"]),
                    np.array(row["grey_levels"].split(), float),
                )
                for row in csv.DictReader(file)
            ]
    except (KeyError, ValueError, TypeError, AttributeError):
        profiles = []
    if len({profile.site for profile in profiles}) < 2:
        raise UserError(
            f"{path} needs rows of site, width_mm, width_px and grey_levels, from two sites or more"
        )
    return profiles


def held_out(measured: Floats, true: Floats, bounds: Floats, groups: list[str]) -> tuple[Floats, Floats]:
    """Each group's errors and bounds, with the darkness and the bounds' size refitted on the other groups."""
    errors, refitted = np.empty_like(true), np.empty_like(true)
    factors = np.linspace(0.5, 1.5, 201)[:, None]
    for group in set(groups):
        own = np.array(groups) == group
        trials = abs(factors * measured - true)
        best = trials[trials[:, ~own].mean(axis=1).argmin()]
        errors[own] = best[own]
        refitted[own] = bounds[own] * np.quantile((best / bounds)[~own], 0.95)
    return errors, refitted
