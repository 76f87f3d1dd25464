"""The centreline of the AM-SOLOv2 paper (Eq. 11 and 14): a skeleton, walked from pixel to pixel."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from measure.groups import Groups, Ints
from measure.lines import Strips, as_points
from measure.paths import chain, pixel_steps
from measure.regions import Regions


def skeleton_branches(regions: Regions) -> tuple[Strips, Ints]:
    """The branches, and the region of each. Nothing is pruned or smoothed.

    The paper has no local width: here it is twice the clearance.
    """
    origins, (widths, heights) = regions.boxes[:, :2] - 1, regions.boxes[:, 2:].T + 2
    rows, skeletons, clearances = Groups.sized(heights), np.zeros((heights.sum(), widths.max()), bool), []
    for region, panel, origin, width in zip(regions, rows.split(skeletons), origins, widths, strict=True):
        region.paint(pixels := np.zeros((len(panel), width), bool), 1, origin)
        panel[:, :width] = skeleton = skeletonize(pixels)
        clearances.append(distance_transform_edt(pixels)[skeleton])
    x, y, steps = pixel_steps(skeletons)
    panels, diameters = rows.owners[y], 2 * np.concatenate(clearances)
    points, paths = as_points(origins)[panels] + x + 1j * rows.places[y], chain(steps, panels)
    walked = Strips(paths.owners, points[paths.pixels], diameters[paths.pixels])
    # One pixel counts as one step, so that area ÷ length has a value.
    lone = np.flatnonzero(np.bincount(panels)[panels] == 1)
    sides = np.add.outer(points[lone], (-0.5, 0.5)).ravel()
    branches = walked.then(Strips(np.arange(len(sides)) // 2, sides, diameters[lone].repeat(2)))
    owners = panels[np.append(paths.ends[:, 0], lone)]
    order = owners.argsort(kind="stable")
    return branches.renumbered(order), owners[order]
