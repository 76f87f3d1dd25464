"""Where the cells lie, and which of them answer for which instance.

Labels are a map of instance numbers, batch × height × width: 0 is background, and a negative number is
not labelled. Cells are counted grid by grid and row by row.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from solo.layers import resized

Size = tuple[int, int]


class Grids(ABC):
    @abstractmethod
    def sizes(self, photo: Size) -> list[Size]:
        """The rows and columns of each grid."""

    @abstractmethod
    def features(self, levels: Sequence[Tensor]) -> list[Tensor]:
        """From P2 to P5, a map for each grid with a pixel for each cell."""

    @abstractmethod
    def owners(self, numbers: Tensor) -> Tensor:
        """The instance that each cell answers for, or 0. Of two that want a cell, the higher number wins."""

    def least_areas(self, photo: Size) -> Tensor:
        """For each cell, the area in pixels of the mask features that its mask must exceed."""
        return torch.zeros(sum(rows * columns for rows, columns in self.sizes(photo)))

    def labelled(self, numbers: Tensor) -> Tensor:
        """Whether the middle of each cell is labelled."""
        known = (numbers >= 0)[:, None].float()
        sizes = self.sizes((numbers.shape[1], numbers.shape[2]))
        return (
            torch.cat([functional.interpolate(known, s, mode="nearest-exact").flatten(1) for s in sizes], 1)
            > 0
        )


class CentreGrids(Grids):
    """As published: an instance goes to the grids that suit its box, at the cells around its mass centre."""

    sides = (40, 36, 24, 16, 12)
    ranges = ((1, 96), (48, 192), (96, 384), (192, 768), (384, 2048))  # of √(box area)
    areas = (8, 8, 16, 32, 32)
    centre_share = 0.2  # of the box

    def sizes(self, photo: Size) -> list[Size]:
        return [(side, side) for side in self.sides]

    def least_areas(self, photo: Size) -> Tensor:
        return torch.tensor(self.areas).repeat_interleave(torch.tensor(self.sides) ** 2)

    def features(self, levels: Sequence[Tensor]) -> list[Tensor]:
        p2, p3, p4, p5 = levels
        maps = (resized(p2, p3.shape[2:]), p3, p4, p5, resized(p5[..., ::2, ::2], p5.shape[2:]))
        return [resized(level, (side, side)) for level, side in zip(maps, self.sides, strict=True)]

    def owners(self, numbers: Tensor) -> Tensor:
        photo, number, centre, extent = _measure_instances(numbers)
        scale = extent.prod(dim=1).sqrt()
        size = torch.tensor(numbers.shape[1:], device=numbers.device)
        steps = torch.tensor([-1, 0, 1], device=numbers.device)
        around = torch.cartesian_prod(steps, steps)[:, None]
        grids = []
        for side, (least, most) in zip(self.sides, self.ranges, strict=True):
            first, middle, last = (
                ((centre + end * self.centre_share / 2 * extent) * side / size)
                .floor()
                .long()
                .clamp(0, side - 1)
                for end in (-1, 0, 1)
            )
            row, column = (middle + around).clamp(first, last).unbind(dim=2)
            claims = (number * ((least <= scale) & (scale <= most))).expand_as(row)
            cells = (photo * side + row) * side + column
            grid = number.new_zeros(len(numbers) * side**2).scatter_reduce(
                0, cells.ravel(), claims.ravel(), "amax"
            )
            grids.append(grid.view(len(numbers), -1))
        return torch.cat(grids, dim=1)


class CrackGrid(Grids):
    """One grid whose cells keep their size in any photo. A cell answers for the instance that crosses it."""

    cell = 16

    def sizes(self, photo: Size) -> list[Size]:
        return [(photo[0] // self.cell, photo[1] // self.cell)]

    def features(self, levels: Sequence[Tensor]) -> list[Tensor]:
        return [functional.avg_pool2d(levels[1], 2)]

    def owners(self, numbers: Tensor) -> Tensor:
        blocks = numbers.unflatten(2, (-1, self.cell)).unflatten(1, (-1, self.cell))
        return blocks.amax(dim=(2, 4)).flatten(1).clamp(min=0).long()


def _measure_instances(numbers: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each instance: its photo, its number, its mass centre (y, x) and the sides of its box."""
    photo, y, x = (numbers > 0).nonzero(as_tuple=True)
    keys, instance = (numbers[photo, y, x].long() * len(numbers) + photo).unique(return_inverse=True)
    places = torch.stack([y, x], dim=1) + 0.5
    centre, least, most = (
        places.new_zeros(len(keys), 2).scatter_reduce(
            0, instance[:, None].expand(-1, 2), places, how, include_self=False
        )
        for how in ("mean", "amin", "amax")
    )
    return keys % len(numbers), keys // len(numbers), centre, most - least + 1
