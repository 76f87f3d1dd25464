import cv2
import numpy as np
import pytest
from pytest import approx

from cbsnet.studies.measurement.profiles import read_profiles
from cbsnet.studies.measurement.strokes import hairlines, texture
from cbsnet.studies.measurement.tables import MEAN_WIDTH, errors
from measure import grey, measure_cracks

ROWS = np.arange(80)[:, None] - 40 + np.zeros(300)


def scene(width, darkness=0.85, blur=0.8, concrete=160):
    coverage = np.clip(width / 2 + 0.5 - abs(ROWS), 0, min(width, 1))
    grain = 4 * texture(1, np.random.default_rng(0))[:80, :300]
    return cv2.GaussianBlur(concrete * (1 - darkness * coverage), (0, 0), blur) + grain


def measured(photo, mask_width=7):
    (crack,) = measure_cracks(abs(ROWS) <= mask_width / 2, photo)
    return crack


def test_hairlines_are_measured_within_the_goals():
    wrong = errors(list(hairlines(12, np.random.default_rng(21))), "Ours")[:, MEAN_WIDTH]
    assert wrong.mean() < 0.1
    assert wrong.max() < 0.3


def test_real_widths_are_met_and_lie_within_their_uncertainty(public_data):
    cases = [profile.case() for profile in read_profiles(public_data / "crack_widths" / "profiles.csv")]
    cracks = [measure_cracks(case.mask, case.photo)[0] for case in cases]
    wrong = abs(np.array([crack.mean_width_px for crack in cracks]) - [case.mean_width for case in cases])
    assert wrong.mean() < 0.25
    assert 0.95 < np.mean(wrong <= [crack.width_uncertainty_px for crack in cracks]) < 0.99


@pytest.mark.parametrize("mask_width", [1, 5, 15])
@pytest.mark.parametrize(("width", "blur"), [(0.5, 0.8), (2, 0.6), (2, 2), (11, 1)])
def test_the_mask_only_says_where_the_crack_is(width, blur, mask_width):
    crack = measured(scene(width, blur=blur), mask_width)
    assert crack.mean_width_px == approx(width, rel=0.05, abs=0.1)
    assert (crack.width_source, crack.note) == ("photo", "")


def test_a_wide_crack_filled_with_dust_has_its_whole_width():
    assert measured(scene(13, darkness=0.35), 17).mean_width_px == approx(13, rel=0.08)


def test_a_smudge_on_a_hairline_is_no_wide_crack():
    photo = scene(0.5)
    photo[:, 100:140] = scene(11, darkness=0.15)[:, 100:140]
    assert measured(photo, 13).max_width_px < 3


@pytest.mark.parametrize("edge", [0, -5])
def test_the_edge_of_a_shadow_adds_no_width(edge):
    crack = measured(scene(1, concrete=np.where(edge > ROWS, 110, 170)), 11)
    assert crack.mean_width_px == approx(1, abs=0.2)


@pytest.mark.parametrize(("darkness", "note"), [(0, grey.TOO_FAINT), (-0.4, grey.LIGHTER)])
def test_a_crack_that_is_not_dark_says_so_and_keeps_its_masks_width(darkness, note):
    crack = measured(scene(3, darkness))
    assert (crack.note, crack.width_source, crack.mean_width_px) == (note, "mask", approx(7))
    assert crack.max_width_px - crack.width_uncertainty_px == approx(0)


def test_a_mask_as_wide_as_a_wall_says_so():
    (crack,) = measure_cracks(np.ones((250, 400)), np.ones((250, 400)))
    assert crack.note == grey.TOO_WIDE


def test_exposure_and_pixel_type_do_not_matter():
    photo = scene(1.5).round()
    forms = [
        photo.astype(np.uint8),
        photo / 255,
        (photo * 200).astype(np.uint16),
        *(np.dstack([photo] * n) for n in (1, 3, 4)),
    ]
    assert [measured(form).mean_width_px for form in forms] == approx(
        [measured(photo).mean_width_px] * len(forms), abs=1e-3
    )
