import cv2
import numpy as np
import pytest
import torch
from torch.profiler import profile

from solo.grids import CentreGrids, CrackGrid
from solo.losses import assign, solo_losses
from solo.network import Outputs

CELLS = sum(side**2 for side in CentreGrids.sides)


def random_numbers(seed, count, size=(256, 320)):
    rng, numbers = np.random.default_rng(seed), np.zeros(size, np.int32)
    for number in range(1, count + 1):
        start = rng.integers(0, 256, 2)
        end = start + rng.integers(-200, 200, 2) // rng.integers(1, 8)
        cv2.line(numbers, start.tolist(), end.tolist(), number, int(rng.integers(1, 9)))
    return torch.from_numpy(numbers)


def targets_of(grids, numbers, labelled=(True, True)):
    categories = (torch.arange(numbers.max() + 1) % 2).expand(len(numbers), -1)
    return assign(grids, numbers, categories, torch.tensor([labelled] * len(numbers)))


def random_outputs(count, cells, size):
    torch.manual_seed(0)
    shapes = (count, cells, 2), (count, cells, 4), (count, 4, *size)
    return Outputs(*(torch.randn(shape, requires_grad=True) for shape in shapes))


def plain_owners(numbers):
    grids = [np.zeros((side, side), int) for side in CentreGrids.sides]
    for number in np.unique(numbers)[1:]:
        places = np.argwhere(numbers == number) + 0.5
        centre, extent = places.mean(axis=0), np.ptp(places, axis=0) + 1
        for grid, (least, most) in zip(grids, CentreGrids.ranges, strict=True):
            if least <= extent.prod() ** 0.5 <= most:
                first, middle, last = (
                    (centre + r * extent) / numbers.shape * len(grid) // 1 for r in (-0.1, 0, 0.1)
                )
                top, left = np.maximum(first, middle - 1).clip(min=0).astype(int)
                bottom, right = np.minimum(last, middle + 1).astype(int)
                grid[top : bottom + 1, left : right + 1] = number
    return np.concatenate([grid.ravel() for grid in grids])


def test_published_assignment_agrees_with_a_loop():
    numbers = torch.stack([random_numbers(seed, count) for seed, count in enumerate([12, 0, 5])])
    assert CentreGrids().owners(numbers).tolist() == [plain_owners(each.numpy()).tolist() for each in numbers]


def test_the_crack_grid_puts_positives_on_a_curved_crack_and_not_at_its_centre():
    ring = cv2.circle(np.zeros((96, 96), np.int32), (48, 48), 40, 1)
    owners = CrackGrid().owners(torch.from_numpy(ring)[None]).view(6, 6)
    assert set(map(tuple, owners.nonzero().tolist())) == set(map(tuple, (np.argwhere(ring) // 16).tolist()))
    assert not owners[2:4, 2:4].any()


def test_losses_agree_with_a_loop():
    numbers = torch.stack([random_numbers(seed, count) for seed, count in enumerate([4, 0, 2])])
    targets, outputs = targets_of(CentreGrids(), numbers), random_outputs(3, CELLS, (64, 80))
    dice, truth = [], torch.zeros(3, CELLS, 2)
    for photo, cell in targets.owners.nonzero():
        owner = targets.owners[photo, cell]
        truth[photo, cell, owner % 2] = 1
        mask = torch.from_numpy(
            cv2.resize((numbers[photo] == owner).numpy().astype(np.float32), (80, 64)) >= 0.5
        )
        drawn = torch.conv2d(outputs.features[photo], outputs.kernels[photo, cell].view(1, 4, 1, 1)).sigmoid()
        dice.append(1 - 2 * (drawn * mask).sum() / (drawn.square().sum() + mask.sum() + 0.002))
    right = torch.where(truth > 0, outputs.logits, -outputs.logits).sigmoid()
    focal = -torch.where(truth > 0, 0.25, 0.75) * (1 - right) ** 2 * right.log()
    expected = {"focal": focal.sum() / (len(dice) + 1), "dice": 3 * sum(dice) / len(dice)}
    torch.testing.assert_close(solo_losses(outputs, targets, most_masks=128), expected)
    assert solo_losses(outputs, targets, most_masks=8)["dice"].item() == pytest.approx(
        expected["dice"].item(), rel=0.02
    )


def test_a_batch_without_cracks_teaches_background_and_reaches_every_output():
    outputs = random_outputs(2, CELLS, (16, 16))
    losses = solo_losses(outputs, targets_of(CentreGrids(), torch.zeros(2, 64, 64, dtype=torch.int32)), 8)
    logits, kernels, features = torch.autograd.grad(sum(losses.values()), outputs)
    assert losses["dice"] == 0 and (logits > 0).all() and not kernels.any() and not features.any()


def test_nothing_is_taught_about_unlabelled_pixels_and_classes():
    numbers = torch.zeros(1, 64, 64, dtype=torch.int32)
    numbers[0, 5, :32], numbers[0, :, 32:] = 2, -1
    outputs, targets = (
        random_outputs(1, 16, (64, 64)),
        targets_of(CrackGrid(), numbers, labelled=(True, False)),
    )
    logits, _, features = torch.autograd.grad(sum(solo_losses(outputs, targets, 8).values()), outputs)
    logits = logits.view(4, 4, 2)
    assert logits[:, :2, 0].all() and not logits[:, 2:].any() and not logits[:, :, 1].any()
    assert features[..., :32].any() and not features[..., 32:].any()


@pytest.mark.parametrize(
    ("grids", "cells", "size"), [(CentreGrids(), CELLS, (64, 80)), (CrackGrid(), 320, (256, 320))]
)
def test_200_instances_take_no_more_operations_or_memory_than_20(grids, cells, size):
    def cost(count):
        numbers, outputs = random_numbers(0, count)[None], random_outputs(1, cells, size)
        with profile(profile_memory=True) as profiled:
            solo_losses(outputs, targets_of(grids, numbers), most_masks=16)
        calls = [
            event for event in profiled.events() if not event.cpu_parent and event.name.startswith("aten")
        ]
        return len(calls), max(event.cpu_memory_usage for event in calls)

    (few_calls, few_bytes), (many_calls, many_bytes) = cost(20), cost(200)
    assert many_calls == few_calls
    assert many_bytes <= max(few_bytes, 24 * 256 * 320)  # or the list of marked pixels, at its longest
