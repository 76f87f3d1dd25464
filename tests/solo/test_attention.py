import torch

from solo.attention import DualAttention, PyramidSplitAttention


def test_the_split_weighs_its_four_scales_against_each_other():
    torch.manual_seed(0)
    split, features = PyramidSplitAttention(16), torch.randn(2, 16, 5, 7)
    assert [scale.kernel_size[0] for scale in split.scales] == [3, 5, 7, 9]
    parts = [scale(features[:, 4 * n : 4 * n + 4]) for n, scale in enumerate(split.scales)]
    weights = [split.excite(part.mean((2, 3))).exp() for part in parts]
    expected = [
        part * (weight / sum(weights))[..., None, None] for part, weight in zip(parts, weights, strict=True)
    ]
    torch.testing.assert_close(split(features), torch.cat(expected, dim=1))


def test_channel_and_position_attention_start_off_and_follow_the_equations():
    torch.manual_seed(0)
    attention, features = DualAttention(16), 5 * torch.randn(2, 16, 5, 7)
    torch.testing.assert_close(attention(features), 2 * attention.split(features))

    attention.channel_gain.data += 0.3
    attention.position_gain.data += 0.7
    split = attention.split(features).flatten(2)
    queries, keys, values = (layer(split.mT) for layer in (attention.query, attention.key, attention.value))
    by_channel = torch.einsum("bji,bin->bjn", torch.einsum("bjn,bin->bji", split, split).softmax(2), split)
    by_position = torch.einsum("bji,bic->bcj", torch.einsum("bjc,bic->bji", queries, keys).softmax(2), values)
    torch.testing.assert_close(
        attention(features).flatten(2), 2 * split + 0.3 * by_channel + 0.7 * by_position
    )
