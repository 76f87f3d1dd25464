import math

import pytest
import torch
from sklearn.metrics import log_loss

from cbsnet.data.sample import IGNORE
from cbsnet.errors import UserError
from cbsnet.losses import CellDice, CrossEntropy, Dice, Focal, WeightedLosses, fold_into_background

LOSSES = [CrossEntropy(), Focal(), Focal(gamma=0.5), Dice()]

# Three pixels, whose probabilities of being a crack are 0.8, 0.4 and 0.1. The first two are cracks.
LOGITS = torch.tensor([[0.2, 0.6, 0.9], [0.8, 0.4, 0.1]]).log().view(1, 2, 1, 3)
MASK = torch.tensor([[[1, 1, 0]]])


def random_batch(seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(2, 4, 9, 7, generator=generator), torch.randint(4, (2, 9, 7), generator=generator)


def test_cross_entropy_matches_scikit_learn():
    logits, masks = random_batch()
    expected = log_loss(masks.flatten(), logits.double().softmax(1).movedim(1, -1).reshape(-1, 4))
    assert CrossEntropy()(logits, masks) == pytest.approx(expected)


def test_focal_worked_by_hand():
    terms = [-(0.2**2) * math.log(0.8), -(0.6**2) * math.log(0.4), -(0.1**2) * math.log(0.9)]
    assert Focal()(LOGITS, MASK) == pytest.approx(0.25 * sum(terms) / 3)
    assert Focal(alpha=[1, 3])(LOGITS, MASK) == pytest.approx((3 * terms[0] + 3 * terms[1] + terms[2]) / 3)


def test_dice_worked_by_hand():
    crack, background = (2 * 1.2 + 0.001) / (2 + 1.3 + 0.001), (2 * 0.9 + 0.001) / (1 + 1.7 + 0.001)
    assert Dice()(LOGITS, MASK) == pytest.approx(1 - (crack + background) / 2)


def test_cell_dice_worked_by_hand():
    # The two cells hold at most 0.8 and 0.1, and only the first has a crack.
    assert CellDice(cell=2)(LOGITS, MASK) == pytest.approx(1 - (2 * 0.8 + 1) / (0.9 + 1 + 1))


def test_cell_dice_weighs_a_hairline_as_it_does_a_wide_crack():
    masks = torch.zeros(1, 32, 64, dtype=torch.long)
    masks[0, 3], masks[0, 17:23] = 1, 1

    def without(rows):
        found = masks.clone()
        found[0, rows] = 0
        return 40.0 * torch.stack([1 - found, found], dim=1)

    assert CellDice()(without(slice(0, 8)), masks) == pytest.approx(8 / 25)
    assert CellDice()(without(slice(16, 24)), masks) == pytest.approx(8 / 25)


def test_cell_dice_takes_no_notice_of_ignored_pixels():
    assert CellDice()(LOGITS, torch.full_like(MASK, IGNORE)) == 0


def test_dice_sums_over_the_batch_before_it_divides():
    assert Dice()(LOGITS.permute(3, 1, 2, 0), MASK.view(3, 1, 1)) == pytest.approx(Dice()(LOGITS, MASK))


@pytest.mark.parametrize("loss", LOSSES)
def test_ignored_pixels_count_as_if_cut_away(loss):
    logits, masks = random_batch()
    masks[:, 5:] = IGNORE
    assert loss(logits, masks) == pytest.approx(loss(logits[:, :, :5], masks[:, :5]))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("fill", [0, 1, IGNORE])
def test_stays_finite_on_extreme_logits_and_empty_batches(loss, dtype, fill):
    logits = (torch.randn(1, 3, 300, 300).sign() * 6e4).to(dtype).requires_grad_()
    value = loss(logits, torch.full((1, 300, 300), fill))
    value.backward()
    assert value.isfinite() and logits.grad.isfinite().all()


def test_weighted_losses_keep_their_names_and_drop_those_of_weight_zero():
    losses = WeightedLosses(
        {"ce": CrossEntropy(), "dice": Dice(), "focal": Focal()}, {"ce": 2, "dice": 0.5, "focal": 0}
    )
    assert losses(LOGITS, MASK) == {
        "ce": 2 * CrossEntropy()(LOGITS, MASK),
        "dice": 0.5 * Dice()(LOGITS, MASK),
    }


def test_wrong_settings_are_named():
    with pytest.raises(UserError, match="no loss 'dize'"):
        WeightedLosses({"dice": Dice()}, {"dize": 1})
    with pytest.raises(UserError, match="1 value or 2"):
        Focal(alpha=[1, 2, 3])(LOGITS, MASK)


@pytest.mark.parametrize("loss", LOSSES)
def test_an_unlabelled_class_costs_the_same_as_background(loss):
    def cost(probabilities, unlabelled):
        logits = torch.tensor(probabilities).log().view(1, 3, 1, 1)
        return loss(fold_into_background(logits, torch.tensor([unlabelled])), torch.zeros(1, 1, 1).long())

    spalling_unlabelled = [False, False, True]
    assert cost([0.1, 0.2, 0.7], spalling_unlabelled) == pytest.approx(
        cost([0.7, 0.2, 0.1], spalling_unlabelled)
    )
    assert cost([0.1, 0.2, 0.7], [False] * 3) > cost([0.7, 0.2, 0.1], [False] * 3)
