import math
import subprocess
import sys
import tracemalloc
from itertools import pairwise

import cv2
import numpy as np
import pytest
import skan
from PIL import Image, ImageDraw
from pytest import approx
from skimage.morphology import skeletonize, thin

from cbsnet.studies.measurement import crowds
from cbsnet.studies.measurement.awkward import FORMS, SHARP_FORMS
from cbsnet.studies.measurement.strokes import single_cracks
from cbsnet.studies.measurement.tables import LENGTH, MEAN_WIDTH, errors
from measure import Scale, crack_type, measure_cracks, measure_patches, thinning


def bar(length, width):
    return np.pad(np.ones((width, length), bool), 30)


def line(degrees):
    step = 80 * np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    ends = (100 + np.array([step, -step])).round().astype(int).tolist()
    return cv2.line(np.zeros((200, 200), np.uint8), *ends, 1, 3) > 0


def drawn(lines, width):
    """The crack that Pillow's pen leaves along these lines, and their length."""
    image = Image.new("1", (400, 400))
    for points in lines:
        ImageDraw.Draw(image).line(points, 1, width, joint="curve")
    (crack,) = measure_cracks(np.asarray(image))
    return crack, sum(math.dist(*step) for points in lines for step in pairwise(points))


def tangle(rng):
    """Specks, blobs or a net of lines."""
    field = cv2.GaussianBlur(rng.normal(size=rng.integers(1, 50, 2)), (0, 0), rng.uniform(0.3, 3))
    field = abs(field) if rng.random() < 0.5 else field
    return field <= np.quantile(field, rng.random())


def test_single_cracks_are_measured_within_the_goals():
    wrong = errors(list(single_cracks(24, np.random.default_rng(11))), "Ours")
    assert (wrong.mean(axis=0) < (0.3, 0.05, 0.15)).all()
    assert wrong[:, LENGTH].max() < 1.5


def test_a_wide_cracks_centreline_does_not_hook_into_a_corner_of_its_end():
    *_, flared = single_cracks(35, np.random.default_rng(101))
    assert errors([flared], "Ours")[0, LENGTH] < 0.7


@pytest.mark.parametrize("form", FORMS)
def test_awkward_forms_keep_their_length_and_width(form):
    rng = np.random.default_rng(12)
    wrong = errors([FORMS[form](rng) for _ in range(4)], "Ours")
    assert wrong[:, LENGTH].max() < 2
    assert wrong[:, MEAN_WIDTH].mean() < 0.15


@pytest.mark.parametrize(
    ("form", "branches"),
    [("Forks of 25° to 120°", 3), ("Crossings of 30° to 90°", 4), ("Meshes", 40), ("Spurs", 1), ("Rings", 1)],
)
def test_spurs_go_branches_stay_and_junctions_are_no_widest_place(form, branches):
    rng = np.random.default_rng(13)
    for case in (FORMS[form](rng) for _ in range(5)):
        (crack,) = measure_cracks(case.mask)
        assert len(crack.branches) == branches
        assert crack.max_width_px == approx(case.max_width, abs=1)


@pytest.mark.parametrize(
    ("length", "width"), [(1, 1), (6, 1), (100, 1), (100, 2), (100, 7), (30, 20), (200, 30)]
)
def test_a_rectangle_has_its_own_sizes_even_if_it_fills_the_mask(length, width):
    for mask, leaves in ((bar(length, width), False), (np.ones((width, length)), True)):
        (crack,) = measure_cracks(mask, mm_per_px=0.5)
        assert (crack.length_px, crack.mean_width_px, crack.max_width_px) == approx(
            (length, width, width), abs=0.05
        )
        assert (crack.length_mm, crack.p95_width_mm) == approx((length / 2, width / 2), abs=0.05)
        assert (crack.area_px, crack.area_mm2) == approx((length * width, length * width / 4))
        assert crack.leaves_photo == leaves


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(("run", "rise"), [(10, 6), (20, 10), (40, 40)])
def test_a_zigzag_keeps_its_corners(run, rise, width):
    crack, length = drawn([[(20 + run * step, 99 + step % 2 * rise) for step in range(360 // run)]], width)
    assert crack.length_px == approx(length, rel=0.02)


def test_very_ragged_edges_make_no_corners():
    rng, rows = np.random.default_rng(19), np.arange(60)[:, None] - 30
    fields = [cv2.GaussianBlur(rng.normal(size=(60, 400)), (0, 0), 2) for _ in range(8)]
    cracks = [measure_cracks(abs(rows) <= 10 + 2 * field / field.std()) for field in fields]
    assert np.mean([max(crack.length_px for crack in found) for found in cracks]) < 400 * 1.01


@pytest.mark.parametrize("width", [6, 12])
def test_a_corner_is_no_widest_place(width):
    crack, _ = drawn([[(20 + 40 * step, 99 + step % 2 * 80) for step in range(9)]], width)
    assert crack.max_width_px == approx(crack.mean_width_px, abs=0.5)


@pytest.mark.parametrize("width", [6, 12])
def test_a_crossing_of_ten_degrees_counts_both_cracks(width):
    crack, length = drawn([[(20, 200), (380, 200)], [(23, 169), (377, 231)]], width)
    assert crack.length_px == approx(length, rel=0.02)


def test_the_middle_of_a_sharp_crossing_is_not_counted_again():
    rng = np.random.default_rng(22)
    cases = [SHARP_FORMS["Crossings of 10° to 15°"](rng) for _ in range(12)]
    assert max(measure_cracks(case.mask)[0].length_px / case.length for case in cases) == approx(1, abs=0.005)


def test_short_branches_of_a_wide_crack_stay():
    wide = [(20, 200), (380, 200)]
    assert len(drawn([wide, [(200, 170), (200, 230)]], 12)[0].branches) == 4
    hairline = bar(300, 20)
    hairline[10:30, 150:152] = True
    assert len(measure_cracks(hairline)[0].branches) == 3


def test_probabilities_count_from_a_half():
    (crack,) = measure_cracks(np.where(bar(100, 5), 0.9, 0.01))
    assert crack.area_px == 500


def test_without_a_scale_there_are_no_millimetres():
    (crack,) = measure_cracks(bar(50, 3))
    assert {value for name, value in vars(crack).items() if "_mm" in name} == {None}


def test_an_empty_mask_has_no_defects():
    assert measure_cracks(np.zeros((9, 9))) == measure_patches(np.zeros((9, 9))) == []


def test_a_short_wide_gap_is_the_widest_place():
    mask = bar(400, 4)
    mask[27:37, 300:316] = True
    (crack,) = measure_cracks(mask)
    assert crack.max_width_px == approx(10, abs=0.3)
    assert crack.max_width_at == approx((307.5, 31.5), abs=6)
    assert crack.p95_width_px < 7


def test_shifts_flips_and_quarter_turns_change_nothing():
    def sizes(mask):
        rows = [(crack.length_px, crack.mean_width_px, crack.max_width_px) for crack in measure_cracks(mask)]
        return np.sort(rows, axis=0)

    rng = np.random.default_rng(14)
    for mask in (tangle(rng) for _ in range(15)):
        for moved in (mask.T, mask[::-1], np.rot90(mask)):
            assert sizes(moved) == approx(sizes(mask))
        assert sizes(np.pad(mask, (2, 9))) == approx(sizes(np.pad(mask, (7, 4))))


@pytest.mark.parametrize("method", ["normals", "paper"])
def test_a_crack_in_a_crowd_measures_exactly_as_it_does_alone(method):
    def sizes(crack):
        lines = [(branch.points.tolist(), branch.widths_mm.tolist()) for branch in crack.branches]
        return vars(crack) | {"branches": lines, "outline": [edge.tolist() for edge in crack.outline]}

    rng = np.random.default_rng(20)
    for mask in (*(tangle(rng) for _ in range(12)), crowds.many_cracks(9, rng)):
        photo, labels = rng.integers(0, 256, mask.shape), cv2.connectedComponents(mask.view(np.uint8))[1]
        for crack in measure_cracks(mask, photo, 0.3, method=method)[:8]:
            own = labels == labels[tuple(crack.outline[0][0, ::-1])]
            (alone,) = measure_cracks(own, photo, 0.3, method=method)
            assert sizes(crack) == sizes(alone)


def test_cracks_come_in_reading_order_whatever_their_sizes():
    mask = np.zeros((400, 1500), bool)
    lengths = np.random.default_rng(21).integers(50, 1500, 50)
    for number, length in enumerate(lengths):
        mask[8 * number : 8 * number + 5, :length] = True
    assert [crack.length_px for crack in measure_cracks(mask)] == approx(lengths, abs=0.05)


def test_only_a_crack_beyond_the_horizon_lacks_millimetres():
    mask, scale = np.vstack([bar(50, 3)] * 2), Scale(np.array([[1, 0, 0], [0, 1, 0], [0, 0.02, -1]]), "test")
    assert [crack.length_mm is None for crack in measure_cracks(mask, None, scale)] == [True, False]
    assert [patch.area_mm2 is None for patch in measure_patches(mask, scale)] == [True, False]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["normals", "paper"])
def test_any_mask_gives_one_finite_crack_for_each_region(method):
    rng, tilted = np.random.default_rng(15), Scale(np.array([[1, 0.1, 0], [0, 1, 0], [1e-3, 0, 1]]), "test")
    for mask in (tangle(rng) for _ in range(60)):
        cracks = measure_cracks(mask, rng.integers(0, 256, mask.shape), tilted, method=method)
        assert len(cracks) == cv2.connectedComponents(mask.view(np.uint8))[0] - 1
        assert sum(crack.area_px for crack in cracks) == mask.sum()
        for crack in cracks:
            assert 0 < crack.length_mm < np.inf
            assert 0 <= crack.p95_width_mm <= crack.max_width_mm < np.inf


def test_thinning_agrees_with_scikit_image():
    rng = np.random.default_rng(16)
    for mask in (np.pad(tangle(rng), 1) for _ in range(30)):
        inner = cv2.erode(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0
        assert (thinning.thin(mask.view(np.uint8), np.flatnonzero(mask & ~inner)) == thin(mask)).all()


def test_the_papers_method_sums_the_skeletons_steps_as_skan_does():
    for case in single_cracks(4, np.random.default_rng(17)):
        length = skan.Skeleton(skeletonize(case.mask)).path_lengths().sum()
        (crack,) = measure_cracks(case.mask, mm_per_px=0.1, method="paper")
        assert crack.length_px == approx(length, rel=0.005)
        assert crack.mean_width_mm == approx(0.1 * case.mask.sum() / crack.length_px)


@pytest.mark.parametrize(
    ("degrees", "axis", "kind"),
    [
        (10, 0, "longitudinal"),
        (165, 0, "longitudinal"),
        (30, 0, "oblique"),
        (110, 0, "transverse"),
        (30, 120, "transverse"),
    ],
)
def test_the_type_follows_from_the_direction_and_the_axis(degrees, axis, kind):
    (crack,) = measure_cracks(line(degrees), axis_degrees=axis)
    assert crack.direction_degrees == approx(degrees, abs=1)
    assert crack.type == crack_type(line(degrees), axis) == kind


def test_cells_make_a_mesh_but_pinholes_and_one_small_eye_do_not():
    rng, eyed = np.random.default_rng(18), bar(900, 3).view(np.uint8)
    cv2.circle(eyed, (400, 25), 6, 1, 2)
    assert crack_type(FORMS["Meshes"](rng).mask) == "mesh"
    assert crack_type(FORMS["Pinholes"](rng).mask) != "mesh"
    assert crack_type(eyed) == "longitudinal"


def test_a_disc_has_its_area_diameter_and_outline():
    distances = np.hypot(*(np.indices((140, 140)) - 70.3))
    (patch,) = measure_patches(distances <= 50, mm_per_px=2)
    assert (patch.area_mm2, patch.diameter_mm) == approx((np.pi * 100**2, 200), rel=0.01)
    assert distances[tuple(patch.outline[0].T)] == approx(49.5, abs=0.6)


@pytest.mark.parametrize(
    "wrong", [{"mask": np.ones((4, 4, 3))}, {"photo": np.ones((5, 4))}, {"mm_per_px": 0}, {"method": "other"}]
)
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(ValueError, match=r"shape|scale|method"):
        measure_cracks(**{"mask": np.ones((4, 4))} | wrong)


def test_the_package_needs_neither_torch_nor_cbsnet():
    subprocess.run(
        [sys.executable, "-c", "import sys; sys.modules.update(torch=None, cbsnet=None); import measure"],
        check=True,
    )


@pytest.mark.parametrize("form", ["a blob on a long line", "all marked"])
def test_a_huge_region_takes_few_bytes_for_each_pixel_of_its_box(form):
    mask = np.full((700, 6000), form == "all marked", np.uint8)
    cv2.circle(mask, (350, 350), 300, 1, -1)
    cv2.line(mask, (350, 350), (5999, 300), 1, 3)
    tracemalloc.start()
    (crack,) = measure_cracks(mask)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert crack.length_px == approx(6000, rel=0.03)
    assert peak < 12 * mask.size
