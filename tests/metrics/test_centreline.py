import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from cbsnet.data.drawn import drawn_set
from cbsnet.metrics.centreline import centreline_counts, centreline_scores


def line(row, start, stop):
    mask = np.zeros((40, 120), bool)
    mask[row, start:stop] = True
    return mask


def scores(truth, predicted, tolerance):
    return list(centreline_scores(centreline_counts(truth, predicted, tolerance)).values())


def test_a_shifted_crack_counts_up_to_the_tolerance():
    assert scores(line(10, 0, 100), line(13, 0, 100), 3) == [1, 1, 1]
    assert scores(line(10, 0, 100), line(14, 0, 100), 3) == [0, 0, 0]


def test_worked_case_with_a_half_found_crack_and_a_false_one():
    # 48 px found, which vouch for 2 more at their end; 12 px are false.
    found = scores(line(10, 0, 100), line(10, 0, 48) | line(30, 0, 12), 2)
    assert found == pytest.approx([0.8, 0.5, 2 * 0.8 * 0.5 / 1.3])


def test_no_crack_in_either_is_not_a_score():
    assert scores(line(0, 0, 0), line(0, 0, 0), 3) == [None] * 3


def test_matches_a_plain_skeleton_and_distance_transform():
    cracked = [sample for sample in drawn_set(count=12, size=128).samples if 1 in sample.present]
    truth, predicted = (sample.mask() == 1 for sample in cracked[:2])
    near = [
        distance_transform_edt(~b)[skeletonize(a)] <= 6 for a, b in ((predicted, truth), (truth, predicted))
    ]
    assert centreline_counts(truth, predicted, 6).tolist() == [[each.sum(), len(each)] for each in near]


def test_a_huge_blob_keeps_about_the_length_of_its_skeleton():
    blob = np.ones((600, 3000), bool)
    assert centreline_counts(~blob, blob, 6)[0].tolist() == [0, pytest.approx(2400, rel=0.02)]
