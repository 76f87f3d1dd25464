"""A class mask, and perhaps its photo, as measured defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask, Photo
from measure import DEFAULT_AXIS, Crack, Patch, Scale, measure_cracks, measure_patches

_WIDEST_CUT = 60  # px, of a crack across which a spall is one


@dataclass(frozen=True)
class Finding:
    id: int  # from 1 in each image
    class_id: int
    class_name: str
    shape: Crack | Patch


def measure_defects(
    mask: Mask,
    classes: Sequence[str],
    photo: Photo | None = None,
    scale: Scale | None = None,
    *,
    axis_degrees: float = DEFAULT_AXIS,
    method: str = "normals",
    whole_spalls: bool = False,
) -> list[Finding]:
    """Cracks and rebar are measured as lines, and all else as patches. `classes` begins with background.

    With `whole_spalls`, the bars and cracks in a spall do not cut it into smaller ones.
    """
    findings: list[Finding] = []
    for class_id, name in enumerate(classes[1 : int(mask.max()) + 1], start=1):
        pixels, shapes = mask == class_id, list[Crack | Patch]()
        if name == "crack":
            shapes += measure_cracks(pixels, photo, scale, axis_degrees=axis_degrees, method=method)
        elif name == "rebar":  # steel is no dark gap, so the photo cannot give its width
            shapes += [replace(bar, type="") for bar in measure_cracks(pixels, None, scale, method=method)]
        elif name == "spalling" and whole_spalls and pixels.any():
            shapes += measure_patches(pixels, scale, inlay=_within_spalls(pixels, mask, classes))
        else:
            shapes += measure_patches(pixels, scale)
        findings += [
            Finding(number, class_id, name, shape) for number, shape in enumerate(shapes, len(findings) + 1)
        ]
    return findings


def _within_spalls(spalls: NDArray[np.bool_], mask: Mask, classes: Sequence[str]) -> NDArray[np.bool_]:
    """All rebar, and cracks only where they have spalling on both sides, as they run on far beyond it."""
    inlay = mask == classes.index("rebar") if "rebar" in classes else np.zeros_like(spalls)
    if "crack" in classes:
        left, top, width, height = cv2.boundingRect(spalls.view(np.uint8))
        box, reach = np.s_[top : top + height, left : left + width], _WIDEST_CUT // 2
        padded, square = np.pad(spalls[box].view(np.uint8), reach), np.ones((2 * reach + 1,) * 2, np.uint8)
        closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, square)[reach:-reach, reach:-reach]
        inlay[box] |= (closed > 0) & (mask[box] == classes.index("crack"))
    return inlay
