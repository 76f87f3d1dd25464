"""A measured mask in three panels, after Fig. 5 of the AM-SOLOv2 paper."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from cbsnet.data.palette import PALETTE
from cbsnet.data.sample import Photo
from cbsnet.files import atomic_path
from cbsnet.inspection.defects import Finding
from measure import Crack, Patch

_PANEL = 1000  # px along the longer side
_CAPTION, _GAP = 36, 8
_LABELLED = 20  # the largest defects; more would hide the picture
_FRACTION_BITS = 4  # OpenCV draws between pixels in fixed point
_WHITE, _RED, _GREEN, _YELLOW = (255, 255, 255), (255, 40, 40), (0, 255, 120), (255, 230, 0)

Colour = Sequence[int]


class _Panel:
    def __init__(self, ground: Photo, zoom: float) -> None:
        self.pixels, self._zoom = ground.copy(), zoom

    def place(self, points: NDArray | tuple[float, float]) -> NDArray:
        return (np.asarray(points) + 0.5) * self._zoom - 0.5

    def _fixed(self, lines: Sequence[NDArray]) -> list[NDArray]:
        return [(self.place(line) * 2**_FRACTION_BITS).round().astype(np.int32) for line in lines]

    def lines(self, lines: Sequence[NDArray], colour: Colour, *, closed: bool = False) -> None:
        cv2.polylines(self.pixels, self._fixed(lines), closed, colour, 1, cv2.LINE_AA, _FRACTION_BITS)

    def fill(self, outline: Sequence[NDArray], colour: Colour) -> None:
        """The outline runs through pixel centres, so its own line makes up the outer half pixel."""
        edges, thickness = self._fixed(outline), max(1, round(self._zoom) - 1)
        cv2.fillPoly(self.pixels, edges, colour, cv2.LINE_8, _FRACTION_BITS)
        cv2.polylines(self.pixels, edges, True, colour, thickness, cv2.LINE_8, _FRACTION_BITS)

    def ring(self, centre: tuple[float, float], colour: Colour) -> None:
        cv2.circle(self.pixels, self.place(centre).round().astype(int).tolist(), 9, colour, 1, cv2.LINE_AA)


def write_picture(
    path: Path, size: tuple[int, ...], findings: Sequence[Finding], photo: Photo | None
) -> None:
    """The masks, the centrelines, and the edges with the sizes. `size` is the mask's height and width."""
    zoom = _PANEL / max(size)
    height, width = (max(1, round(side * zoom)) for side in size)
    black = np.zeros((height, width, 3), np.uint8)
    ground = black if photo is None else cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA)
    masks, centrelines, sizes = (_Panel(np.asarray(each), zoom) for each in (ground, black, ground))
    findings = sorted(findings, key=lambda finding: -finding.shape.area_px)
    for finding in findings:
        shape = finding.shape
        masks.fill(shape.outline, PALETTE[finding.class_id].tolist())
        sizes.lines(shape.outline, _RED, closed=True)
        if isinstance(shape, Crack):
            centrelines.lines(shape.centreline, _WHITE)
            sizes.lines(shape.centreline, _GREEN)
    panels = {
        "a) Mask": Image.fromarray(masks.pixels),
        "b) Centreline": Image.fromarray(centrelines.pixels),
        "c) Edges, sizes and widest places": _with_labels(sizes, findings[:_LABELLED]),
    }
    with atomic_path(path) as partial:
        _sheet(panels).save(partial, format="PNG", compress_level=1)


def _with_labels(panel: _Panel, findings: Sequence[Finding]) -> Image.Image:
    """A label that would cover that of a larger defect shrinks to the defect's number, or is left out."""
    for finding in findings:
        if isinstance(finding.shape, Crack):
            panel.ring(finding.shape.max_width_at, _YELLOW)
    image, font = Image.fromarray(panel.pixels), ImageFont.load_default(15)
    draw, taken = ImageDraw.Draw(image), np.zeros(panel.pixels.shape[:2], bool)
    for finding in findings:
        shape = finding.shape
        x, y = panel.place(shape.max_width_at if isinstance(shape, Crack) else shape.outline[0].mean(axis=0))
        for text in (f"{finding.id}: {_summary(shape)}", str(finding.id)):
            width, height = int(font.getlength(text)) + 8, 20
            left = max(0, int(x + 13 if x + 13 + width < image.width else x - 13 - width))
            top = max(0, min(int(y) - height // 2, image.height - height))
            if not (room := taken[top : top + height, left : left + width]).any():
                room[:] = True
                draw.rectangle((left, top, left + width, top + height - 1), fill="black")
                draw.text((left + 4, top + 1), text, _YELLOW, font)
                break
    return image


def _summary(shape: Crack | Patch) -> str:
    unit = "px" if shape.area_mm2 is None else "mm"

    def size(name: str) -> str:
        value = getattr(shape, f"{name}_{unit}")
        return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"

    if isinstance(shape, Patch):
        return f"{size('diameter')} across"
    return f"{size('length')}, max {size('max_width')}{' (mask)' if shape.note else ''}"


def _sheet(panels: dict[str, Image.Image]) -> Image.Image:
    """Side by side, or one above the other if they are long strips."""
    width, height = next(iter(panels.values())).size
    cell = np.array([max(width, 330) + _GAP, height + _CAPTION])
    step = cell * ((0, 1) if width > 2 * height else (1, 0))
    sheet = Image.new("RGB", tuple((cell + step * (len(panels) - 1) - (_GAP, 0)).tolist()), "white")
    for number, (caption, panel) in enumerate(panels.items()):
        left, top = (number * step).tolist()
        sheet.paste(panel, (left, top))
        ImageDraw.Draw(sheet).text((left + 6, top + height + 6), caption, "black", ImageFont.load_default(20))
    return sheet
