import math

import pytest
import torch

from solo.nms import distinct, matrix_nms


def plain_matrix_nms(masks, categories, scores):
    """Eq. 4 of the SOLOv2 paper, one pair at a time."""
    pixels = [set(mask.nonzero().ravel().tolist()) for mask in masks]

    def iou(i, j):
        return (
            len(pixels[i] & pixels[j]) / max(1, len(pixels[i] | pixels[j]))
            if categories[i] == categories[j]
            else 0
        )

    def penalty(overlap):
        return math.exp(-2 * overlap**2)

    suppressed = [min((penalty(iou(k, i)) for k in range(i)), default=1) for i in range(len(masks))]
    return [
        float(score) * min((penalty(iou(i, j)) / suppressed[i] for i in range(j)), default=1)
        for j, score in enumerate(scores)
    ]


@pytest.mark.parametrize("count", [0, 1, 2, 7, 30])
def test_agrees_with_the_plain_version_even_in_half_precision(count):
    torch.manual_seed(count)
    masks = (torch.rand(3, 2000) < 0.3)[torch.randint(3, (count,))] & (
        torch.rand(count, 2000) < 2 * torch.rand(count, 1)
    )
    categories, scores = torch.randint(2, (count,)), torch.rand(count).sort(descending=True).values
    with torch.autocast("cpu", torch.bfloat16):
        decayed = matrix_nms(masks, categories, scores)
    assert decayed.tolist() == pytest.approx(plain_matrix_nms(masks, categories, scores), abs=1e-6)


def test_a_halo_repeats_its_crack_but_rebar_does_not_repeat_its_spalling():
    places = torch.arange(100)
    crack, halo, other_type = places < 10, places < 30, places < 11
    spalling, rebar = places >= 50, places >= 90
    masks = torch.stack([crack, halo, other_type, rebar, spalling])
    assert distinct(masks, torch.tensor([0, 0, 1, 2, 3])).tolist() == [True, False, False, True, True]
