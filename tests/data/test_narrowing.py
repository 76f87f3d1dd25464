import cv2
import numpy as np
import pytest

from cbsnet.data.drawn import drawn_set
from cbsnet.data.narrowing import narrowed, with_narrow_cracks
from cbsnet.data.sample import IGNORE
from tests.helpers import array_sample, labelled_set


def banded(line_width, band_width, seed=0):
    """A dark line over the left half of a noisy wall, under a band that crosses the whole of it."""
    line, band = np.zeros((2, 160, 240), np.uint8)
    line[80 : 80 + line_width, :120] = 1
    band[80 - band_width // 2 : 80 + band_width // 2] = 1
    grey = 170 - 90 * line + np.random.default_rng(seed).normal(0, 1, line.shape)
    return cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2RGB), band, line > 0


@pytest.mark.parametrize(("line_width", "band_width"), [(2, 10), (3, 16), (12, 50)])
def test_a_band_shrinks_to_the_dark_line_within_it(line_width, band_width):
    photo, band, line = banded(line_width, band_width)
    mask = narrowed(photo, band, crack=1)
    assert np.array_equal(mask[:, :115] == 1, line[:, :115])
    assert not mask[76, :115].any()


def test_where_no_line_shows_the_band_is_ignored():
    photo, band, _ = banded(3, 16)
    faint = narrowed(photo, band, crack=1)[74:86, 150:]
    assert (faint == IGNORE).all()


def test_other_classes_and_dark_lines_outside_the_bands_stay():
    photo, band, _ = banded(3, 16)
    photo[20:23], band[120:140] = 40, 2
    assert np.array_equal(narrowed(photo, band, crack=1)[band != 1], band[band != 1])


def test_a_narrowed_set_keeps_its_names_and_fingerprints():
    wide = drawn_set(count=4, size=64)
    for before, after in zip(wide.samples, with_narrow_cracks(wide).samples, strict=True):
        assert (after.name, after.fingerprint()) == (before.name, before.fingerprint())
        assert np.array_equal(after.mask(), narrowed(before.photo(), before.mask(), crack=1))


def test_a_crack_whose_line_breaks_off_stays_one_instance():
    photo, band, line = banded(3, 16)
    photo[:, 50:70], line[:, 50:70] = 170, False
    band[10:20], band[130:140] = 1, 2  # a band with no line, and a spall
    (sample,) = with_narrow_cracks(labelled_set([array_sample("wall", band, photo)])).samples
    crack, spall = sample.instances()
    assert np.mean(crack.pixels == line[crack.box]) > 0.99
    assert (spall.class_id, spall.pixels.sum()) == (2, 2400)
