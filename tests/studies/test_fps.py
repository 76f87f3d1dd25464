from itertools import accumulate
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from cbsnet.models.transformer import StandardAttention
from cbsnet.studies import fps

MIB = 2**20


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setattr(fps, "best_device", lambda: torch.device("cpu"))


def test_timing_leaves_out_the_warm_up(monkeypatch):
    passes = [9.0] * 3 + [0.1] * 19 + [0.5, 0.9]
    ticks = accumulate(step for taken in passes for step in (1, taken))
    monkeypatch.setattr(fps, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    timing = fps.time_network(nn.Conv2d(3, 1, 1), size=64, images=21)
    assert (timing.fps, timing.median_ms, timing.p95_ms) == pytest.approx((21 / 3.3, 100, 500))


def test_an_instance_network_is_timed_to_its_masks_and_left_as_it_was():
    seen = []

    class Finder(nn.BatchNorm2d):
        @staticmethod
        def decode(network, photo):
            seen.append((network.training, photo.shape))

    network = Finder(3)
    fps.time_network(network, size=64, images=2)
    assert seen == [(False, (1, 3, 64, 64))] * 5
    assert network.training


def test_flops_include_fused_attention():
    pixels, channels = 16 * 16, 8
    network = nn.Sequential(nn.Conv2d(3, channels, 4, stride=4), StandardAttention(channels, heads=2))
    multiply_adds = pixels * channels * (3 * 4 * 4 + 4 * channels + 2 * pixels)
    assert fps.count_flops(network, 64) == 2 * multiply_adds


class Hoarder(nn.Module):
    def __init__(self, mebibytes):
        super().__init__()
        self.weight, self.mebibytes = nn.Parameter(torch.zeros(MIB // 4)), mebibytes

    def forward(self, _photos):
        for _ in range(3):
            torch.empty(self.mebibytes * MIB, dtype=torch.uint8)


def test_peak_memory_is_each_networks_own_and_counts_what_is_held_at_once():
    assert [fps.peak_bytes(Hoarder(mebibytes), 64) for mebibytes in (40, 2)] == [41 * MIB, 3 * MIB]
