"""The printed marker, fixed beside a crack."""

import cv2
import numpy as np
import pytest
from PIL import Image

from cbsnet.inspection.marker_sheet import write_marker_sheet
from cbsnet.inspection.survey.markers import rub_out_markers
from measure import find_marker

SQUARE_ON = np.array([[1, 0, 150], [0, 1, 100], [0, 0, 1.0]])
TILTED = np.array([[0.95, 0.25, 90], [-0.2, 0.95, 170], [1e-4, 5e-5, 1]])
PARTLY_SHOWN = np.array([[1, 0, -60], [0, 1, 100], [0, 0, 1.0]])


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """At 2 px to a millimetre."""
    write_marker_sheet(file := tmp_path_factory.mktemp("marker") / "page.png", 100)
    return np.asarray(Image.open(file).convert("RGB").reduce(5)) * 0.9


def marked_after(paper, place, concrete, side_mm):
    """What is left of a mask of all strong edges, and the crack, which runs on under the paper."""
    photo = np.random.default_rng(0).normal(concrete, 2, (800, 900, 1)).repeat(3, axis=2)
    photo[380:383] = 30
    under = cv2.warpPerspective(np.ones(paper.shape[:2]), place, (900, 800))[..., None]
    photo = (photo * (1 - under) + cv2.warpPerspective(paper, place, (900, 800))).astype(np.uint8)
    mask = (cv2.morphologyEx(photo[..., 0], cv2.MORPH_GRADIENT, np.ones((5, 5))) > 40).view(np.uint8)
    rub_out_markers(mask, photo, side_mm and find_marker(photo, side_mm), side_mm)
    return mask, cv2.dilate(under, np.ones((45, 45)))[381] == 0


@pytest.mark.parametrize("side_mm", [100, None])
@pytest.mark.parametrize("place", [SQUARE_ON, TILTED, PARTLY_SHOWN])
def test_the_text_and_the_edge_of_the_page_are_no_defects(page, place, side_mm):
    mask, is_beside = marked_after(page, place, 150, side_mm)
    assert mask[381, is_beside].all()
    assert not mask[:375].any()
    assert not mask[388:].any()


@pytest.mark.parametrize("concrete", [150, 230])
def test_a_crack_beside_a_marker_that_was_cut_out_stays_even_on_a_white_wall(page, concrete):
    place = np.array([[1, 0, 300], [0, 1, 250], [0, 0, 1.0]])
    mask, is_beside = marked_after(page[90:350, 80:340], place, concrete, 100)
    assert mask[381, is_beside].all()
    assert not mask[:375].any()
