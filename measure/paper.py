"""The centreline of the AM-SOLOv2 paper (Eq. 11 and 14): a skeleton, walked from pixel to pixel."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from measure.regions import Region
from measure.results import Branch
from measure.skeleton import chain, pixel_steps


def skeleton_branches(region: Region) -> list[Branch]:
    """Nothing is pruned or smoothed. The paper has no local width: here it is twice the clearance."""
    left, top, width, height = region.box
    origin = np.array([left - 1, top - 1])
    pixels = np.zeros((height + 2, width + 2), bool)
    pixels[tuple((region.xy - origin).T[::-1])] = True
    skeleton = skeletonize(pixels)
    points, steps = pixel_steps(skeleton)
    widths = 2 * distance_transform_edt(pixels)[skeleton]
    if not len(steps):  # one pixel counts as one step, so that area ÷ length has a value
        return [Branch(points[0] + origin + np.array([[-0.5, 0], [0.5, 0]]), widths[[0, 0]])]
    return [Branch(points[path] + origin, widths[path]) for path in chain(steps.tolist())]
