"""A photo's defects as a DXF drawing in millimetres."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import ezdxf
import numpy as np
from ezdxf import zoom
from ezdxf.colors import RGB, rgb2int
from ezdxf.document import Drawing
from numpy.typing import NDArray

from cbsnet.files import atomic_path
from cbsnet.inspection.defects import Finding
from cbsnet.inspection.outputs.pictures import class_colour, simplified
from cbsnet.inspection.outputs.wording import scale_text, size_text
from cbsnet.inspection.records import Row
from cbsnet.inspection.results import PhotoFacts
from cbsnet.text import printable
from measure import Crack, Scale

_TOLERANCE_PX = 0.25
_LETTERS_ACROSS = 110  # the drawing's longer side, in heights of its text
_LOOKALIKES = str.maketrans("%^\\", "\uff05\uff3e\uff3c")  # these begin control codes in DXF text


def write_crack_map(
    path: Path, photo: PhotoFacts, scale: Scale, findings: Sequence[Finding], rows: Sequence[Row]
) -> None:
    """Centrelines of cracks and bars, and outlines of the rest, on a layer for each class."""
    defects = [(found, row) for found, row in zip(findings, rows, strict=True) if row["area_mm2"] is not None]
    height, width = photo.size
    frame = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    framed = scale.covers(frame)  # not if the surface's horizon is in the photo
    outlines = [found.shape.outline[0] for found, _ in defects]
    shown = frame if framed else np.vstack([np.zeros((0, 2)), *outlines])
    drawing = ezdxf.new("R2010", units=ezdxf.units.MM)
    if len(shown):
        to_map = _upright(scale, shown)
        extent = to_map(shown).max(axis=0)
        space, letter = drawing.modelspace(), max(extent) / _LETTERS_ACROSS or 1
        ground = {"layer": drawing.layers.add("PHOTO", color=8).dxf.name}
        if framed:
            space.add_lwpolyline(to_map(frame).tolist(), close=True, dxfattribs=ground)
        title = printable(f"{photo.name}. {scale_text(photo)}.").replace("\n", " ").translate(_LOOKALIKES)
        space.add_text(title, height=letter, dxfattribs=ground | {"insert": (0, -2 * letter)})
        for finding, row in defects:
            _draw(drawing, finding, row, to_map, letter)
        zoom.window(space, (-3 * letter, -4 * letter), (extent + 3 * letter).tolist())
    with atomic_path(path) as partial:
        drawing.saveas(partial)


def _upright(scale: Scale, shown: NDArray) -> Callable[[NDArray], NDArray]:
    """From pixels to the map: 0 at the bottom left, and the photo's way up however a marker was fixed."""
    middle = shown.mean(axis=0)
    ((x, y),) = np.diff(scale.to_surface(np.array([middle, middle + np.array([1, 0])])), axis=0)
    cos, sin = (np.sign(x), 0) if abs(x) >= abs(y) else (0, np.sign(y))
    turn = np.array([[cos, sin], [sin, -cos]])
    origin = (scale.to_surface(shown) @ turn).min(axis=0)
    return lambda points: scale.to_surface(points) @ turn - origin


def _draw(
    drawing: Drawing, finding: Finding, row: Row, to_map: Callable[[NDArray], NDArray], letter: float
) -> None:
    shape, space = finding.shape, drawing.modelspace()
    lines: Sequence[NDArray]
    if isinstance(shape, Crack):
        lines, place = shape.centreline, np.array(shape.max_width_at)
        label = f"L {size_text(row, 'length')}"
        label += f", W {size_text(row, 'sustained_width').replace('≤', '<=')}" * (
            finding.class_name == "crack"
        )
    else:
        lines, place, label = shape.outline, shape.outline[0].mean(axis=0), f"D {size_text(row, 'diameter')}"
    layer, closed = _layer(drawing, finding.class_name, "DEFECT"), not isinstance(shape, Crack)
    for line in lines:
        points = to_map(simplified(line, _TOLERANCE_PX, closed=closed)).round(4).tolist()
        space.add_lwpolyline(points * (2 if len(points) == 1 else 1), close=closed, dxfattribs=layer)
    beside = {"insert": (to_map(place[None])[0] + letter / 2).tolist()}
    labels = _layer(drawing, finding.class_name, "LABEL")
    space.add_text(f"{finding.id}: {label}", height=letter, dxfattribs=labels | beside)


def _layer(drawing: Drawing, class_name: str, kind: str) -> dict[str, str]:
    name = kind + "-" + re.sub(r"\W", "_", class_name.upper())[:100]
    if name not in drawing.layers:
        drawing.layers.add(name, true_color=rgb2int(RGB(*class_colour(class_name))))
    return {"layer": name}
