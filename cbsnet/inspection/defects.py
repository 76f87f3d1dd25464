"""A class mask, and perhaps its photo, as measured defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cbsnet.data.sample import Mask, Photo
from measure import DEFAULT_AXIS, Crack, Patch, Scale, measure_cracks, measure_patches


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

    With `whole_spalls`, rebar does not cut the spall that bares it into smaller ones.
    """
    findings: list[Finding] = []
    for class_id, name in enumerate(classes[1 : int(mask.max()) + 1], start=1):
        pixels, shapes = mask == class_id, list[Crack | Patch]()
        if name == "crack":
            shapes += measure_cracks(pixels, photo, scale, axis_degrees=axis_degrees, method=method)
        elif name == "rebar":  # steel is no dark gap, so the photo cannot give its width
            shapes += [replace(bar, type="") for bar in measure_cracks(pixels, None, scale, method=method)]
        elif name == "spalling" and whole_spalls and "rebar" in classes:
            shapes += measure_patches(pixels, scale, inlay=mask == classes.index("rebar"))
        else:
            shapes += measure_patches(pixels, scale)
        findings += [
            Finding(number, class_id, name, shape) for number, shape in enumerate(shapes, len(findings) + 1)
        ]
    return findings
