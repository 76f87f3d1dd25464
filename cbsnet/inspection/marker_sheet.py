"""The page with the marker that users print and fix beside a defect."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Curve

from cbsnet.errors import UserError
from cbsnet.files import atomic_path
from measure import marker_cells

_PAGE_MM = (210, 279)  # fits both A4 and US Letter
_SIDES_MM = (10, 150)
_FORMATS = (".pdf", ".svg", ".png")
_MM_PER_INCH = 25.4
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def write_marker_sheet(path: Path, side_mm: float) -> None:
    if not _SIDES_MM[0] <= side_mm <= _SIDES_MM[1]:
        raise UserError(
            f"a marker of {_SIDES_MM[0]} to {_SIDES_MM[1]} mm fits the page, not one of {side_mm:g}"
        )
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"{path} must end in one of {', '.join(_FORMATS)}")
    width, height = _PAGE_MM
    figure = Figure((width / _MM_PER_INCH, height / _MM_PER_INCH))
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    page.set_axis_off()
    cells, corner = marker_cells(), np.array([width / 2, 110]) - side_mm / 2
    squares = corner + (np.argwhere(~cells)[:, None, ::-1] + _SQUARE) * side_mm / len(cells)
    # One path for all the black cells leaves no seams between them.
    page.add_patch(PathPatch(Curve.make_compound_path(*map(Curve, squares)), facecolor="black", linewidth=0))
    advice = (
        f"Print at 100%, then check that the black square is {side_mm:g} mm wide.\n"
        "Fix it flat on the concrete, close to the defect, with white paper all around it.\n"
        f"Measure with:  --marker-mm {side_mm:g}"
    )
    page.text(width / 2, 225, advice, ha="center", va="top", fontsize=11, linespacing=1.8)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=10 * _MM_PER_INCH)
