from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import maximum_filter
from skimage.filters import apply_hysteresis_threshold

from cbsnet.inference.crack_leads import followed_cracks, leads_of, tiled_leads
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.predictor import SemanticPredictor


def logits_with(lead):
    """Background, spalling and crack."""
    return np.stack([np.full_like(lead, 1), np.full_like(lead, -9), lead + 1]).astype(np.float32)


def runner(network):
    return lambda tiles: ((None, network(tile)[None]) for tile in tiles)


def followed(lead):
    return followed_cracks(leads_of(logits_with(lead), crack=2), crack=2)


def test_a_faint_crack_counts_only_where_it_continues_a_plain_one():
    lead = np.full((300, 100), -8.0)
    lead[5], lead[150], lead[290] = -2, 1, 1
    lead[5, :50], lead[290, 50] = np.linspace(30, -2, 50), 6
    assert (followed(lead)[5] == 2).all()
    assert np.count_nonzero(followed(lead)) == 100


def test_likely_stretches_count_if_they_lead_up_to_a_plain_one():
    lead = np.full((40, 500), -8.0)
    lead[5, :50], lead[5, 80:150], lead[5, 180:250], lead[5, 320:400], lead[20, :50] = 6, 1, 1, 1, -2
    assert np.array_equal(np.argwhere(followed(lead)), np.argwhere(lead[:, :300] > 0))


@pytest.mark.parametrize("seed", range(3))
def test_following_is_scikit_images_hysteresis(seed):
    blocks = np.random.default_rng(seed).choice([-30.0, -2.0, 30.0], (12, 15), p=[0.4, 0.45, 0.15])
    lead = np.kron(blocks, np.ones((7, 7)))
    lead[::7] = -30  # for scikit-image does not join at corners
    rim = (lead < 0) & (maximum_filter(lead, 3) > 0)
    assert np.array_equal(followed(lead) > 0, apply_hysteresis_threshold(lead, -2.4, 5) & ~rim)


def test_following_does_not_widen_a_plain_crack():
    lead = np.tile([[-9.0], [-2], [3], [8], [3], [-2], [-9]], 60)
    assert np.array_equal(followed(lead) > 0, lead > 0)


def test_a_photo_with_nothing_plain_has_no_crack():
    for lead in (-9.0, 0.0):
        assert not followed(np.full((9, 9), lead)).any()


@pytest.mark.parametrize("seed", range(6))
def test_tiles_give_the_leads_of_the_whole_photo(seed):
    rng = np.random.default_rng(seed)
    photo = rng.integers(0, 256, (*rng.integers(1, 300, 2), 3), np.uint8)

    def network(tile):
        return tile.transpose(2, 0, 1) / np.float32(16)

    tiled = tiled_leads(photo, runner(network), 64 + seed, [0, 16, 32][seed % 3], crack=1)
    assert np.array_equal(tiled, leads_of(network(photo), crack=1))


def test_the_edges_of_tiles_have_no_say():
    def wrong_at_the_edge(tile):
        return logits_with(np.pad(np.zeros(np.subtract(tile.shape[:2], 8)), 4, constant_values=9))

    leads = tiled_leads(np.zeros((300, 410, 3), np.uint8), runner(wrong_at_the_edge), 96, 32, crack=2)
    assert np.ptp(leads[4:-4, 4:-4]) == 0


@pytest.mark.parametrize("overview", [50, 200], ids=["in tiles", "whole"])
@pytest.mark.parametrize(
    ("name", "follow", "length"), [("crack", True, 200), ("crack", False, 43), ("leak", True, 0)]
)
def test_a_model_with_an_overview_follows_its_cracks_only_if_it_was_made_to(overview, name, follow, length):
    def run(tiles):
        """A photo's red, green and blue are the logits."""
        logits = (tile.transpose(2, 0, 1)[None].astype(np.float32) for tile in tiles)
        return ((each.argmax(axis=1).astype(np.uint8), each) for each in logits)

    photo = np.full((200, 200, 3), (10, 0, 0), np.uint8)
    photo[100:, :, 1], photo[21, :, 2], photo[21, :43, 2] = 30, 9, [15] * 40 + [13, 12, 11]
    info = ModelInfo(
        kind="semantic",
        architecture="",
        arguments={},
        classes=("background", "spalling", name),
        resize=None,
        tile=64,
        overlap=16,
        overview=overview,
        sure_lead=5,
        follow_cracks=follow,
    )
    expected = np.zeros((200, 200), np.uint8)
    expected[100:], expected[21, :length] = 1, 2
    assert np.array_equal(SemanticPredictor(SimpleNamespace(name="", run=run), info).predict(photo), expected)
