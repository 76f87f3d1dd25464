import numpy as np
import pytest
from skimage.transform import radon

from cbsnet.data.joints import with_joints


@pytest.mark.parametrize("seed", range(6))
def test_joints_are_dark_lines_that_run_straight(seed):
    wall = np.full((96, 96, 3), 180, np.uint8)
    darkness = (180 - with_joints(wall, np.random.default_rng(seed))[..., 0].astype(float)).clip(0)
    along_lines = radon(darkness, np.arange(180), circle=False).max(axis=0)
    across_the_best = along_lines[(along_lines.argmax() + 90) % 180]
    assert along_lines.max() > 1.5 * across_the_best > 0
    assert (darkness > 0).mean() < 0.5
    assert (wall == 180).all()
