"""The predictor and the decoders, on a network whose outputs are known."""

import cv2
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from cbsnet.inference.instances import InstancePredictor
from cbsnet.inference.model_file import ModelInfo
from measure import measure_cracks
from solo.crack_decoding import CrackDecoder
from solo.decoding import Decoder
from solo.grids import CentreGrids, CrackGrid


class DarkIsCrack(nn.Module):
    """Every cell with a dark pixel draws all dark pixels, as a briefly trained network does."""

    threshold = 0.3

    def __init__(self, grids, decode, stride):
        super().__init__()
        self.grids, self.decode, self.stride = grids, decode, stride
        self.gain = nn.Parameter(torch.tensor(20.0))

    def describe(self, photo):
        dark = self.gain * (0.5 - photo[:, :1])
        grids = [functional.adaptive_max_pool2d(dark, size) for size in self.grids.sizes(photo.shape[2:])]
        return (
            torch.cat([grid.flatten(2).mT for grid in grids], 1),
            grids,
            functional.avg_pool2d(dark, self.stride),
        )

    def kernels(self, grids, wanted):
        return wanted[..., None].float()


def predictor(network=None, resize=None, tile=640, classes=("background", "crack")):
    info = ModelInfo(
        kind="instance", architecture="", arguments={}, classes=classes, resize=resize, tile=tile, overlap=32
    )
    return InstancePredictor(network or DarkIsCrack(CrackGrid(), CrackDecoder(), 1), info)


def photo_of(*lines, size=(211, 333)):
    photo = np.full((*size, 3), 255, np.uint8)
    for start, end, grey in lines:
        cv2.line(photo, start, end, (grey,) * 3)
    return photo


def test_a_large_sure_defect_does_not_crowd_out_a_crack():
    photo = photo_of(((20, 600), (600, 600), 60), size=(640, 640))
    photo[40:340, 40:340] = 0
    assert sorted(each.mask.sum() for each in predictor().instances(photo)) == [581, 300 * 300]


@pytest.mark.parametrize("tile", [96, 640])
def test_hairlines_come_out_whole_apart_typed_and_measurable(tile):
    photo = photo_of(((10, 20), (309, 20), 0), ((50, 60), (50, 199), 90), ((100, 60), (200, 160), 110))
    model = predictor(tile=tile)
    found = model.instances(photo)
    assert [each.crack_type for each in found] == ["longitudinal", "transverse", "oblique"]
    assert [each.mask.sum() for each in found] == [300, 140, 101]
    assert (model.predict(photo) == (photo[..., 0] < 255)).all()
    assert len(model.instances(photo, threshold=0.6)) == 2
    (crack,) = measure_cracks(found[0].mask, mm_per_px=0.1)
    assert crack.length_mm == pytest.approx(30, abs=0.2)


@pytest.mark.parametrize("size", [(1, 1), (20, 700), (100, 100)])
@pytest.mark.parametrize("resize", [None, 50])
def test_a_sound_photo_of_any_size_has_no_instances(size, resize):
    model, photo = predictor(resize=resize), photo_of(size=size)
    assert model.instances(photo) == []
    assert np.array_equal(model.predict(photo), np.zeros(size))


def test_a_squeezed_photo_gives_masks_and_types_at_its_own_size():
    photo = photo_of(size=(64, 256))
    cv2.line(photo, (20, 10), (240, 54), (0, 0, 0), 9)  # 11° here, and 39° once squeezed
    (found,) = predictor(resize=64).instances(photo)
    assert found.crack_type == "longitudinal"
    assert (found.mask == (photo[..., 0] == 0)).mean() > 0.98


@pytest.mark.parametrize(("height", "width", "count"), [(8, 80, 1), (8, 16, 0), (1, 80, 0)])
def test_the_published_decoder_drops_duplicates_small_masks_and_hairlines(height, width, count):
    photo = photo_of(size=(128, 128))
    photo[40 : 40 + height, 16 : 16 + width] = 0
    found = predictor(DarkIsCrack(CentreGrids(), Decoder(), 4)).instances(photo, threshold=0)
    assert [each.mask.sum() for each in found] == pytest.approx([height * width] * count, abs=12)


def test_of_two_equally_sure_cracks_the_sharper_scores_higher():
    blur = [((10, row), (300, row), 135) for row in (99, 101)]
    photo = photo_of(((10, 20), (300, 20), 0), ((10, 100), (300, 100), 0), *blur)
    sharp, blurred = predictor().instances(photo, threshold=0)
    assert (sharp.pixels[0][0], blurred.pixels[0][0]) == (20, 100)
    assert blurred.score < 0.6 * sharp.score


class RebarInSpall(DarkIsCrack):
    """Grey is surely a spall, whose mask takes in the black rebar, of which the network is less sure."""

    def describe(self, photo):
        features = self.gain * torch.cat([0.75 - photo[:, :1], 0.25 - photo[:, :1]], 1)
        grids = [functional.adaptive_max_pool2d(features, size) for size in self.grids.sizes(photo.shape[2:])]
        spall, rebar = torch.cat([grid.flatten(2) for grid in grids], 2)[0]
        self.on_rebar = rebar > 0
        logits = torch.stack([spall.masked_fill(self.on_rebar, -9), rebar.clamp(max=1)], 1)
        return logits[None], grids, functional.avg_pool2d(features, self.stride)

    def kernels(self, grids, wanted):
        return functional.one_hot(self.on_rebar.long(), 2)[None].float()


@pytest.mark.parametrize(
    "parts", [(CrackGrid(), CrackDecoder(), 1), (CentreGrids(), Decoder(most_candidates=4000), 4)]
)
def test_a_spall_does_not_hide_the_rebar_in_it(parts):
    photo = photo_of(size=(128, 128))
    photo[16:112, 16:112], photo[48:64, 24:104] = 128, 0
    mask = predictor(RebarInSpall(*parts), classes=("background", "spalling", "rebar")).predict(photo)
    assert mask[[5, 30, 56], 64].tolist() == [0, 1, 2]
