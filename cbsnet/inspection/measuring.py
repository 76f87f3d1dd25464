"""Measuring one mask file after another, as `cbsnet measure` does."""

from dataclasses import dataclass
from pathlib import Path

from cbsnet.data.readers.folder import Folder
from cbsnet.inspection.defects import measure_defects
from cbsnet.inspection.mask_set import MaskFile, MaskSet, read_pair
from cbsnet.inspection.picture import write_picture
from cbsnet.inspection.records import Row, defect_row, write_shapes
from cbsnet.inspection.scale_table import ScaleTable, hint_for
from cbsnet.inspection.scales import ScaleHint


@dataclass(frozen=True, kw_only=True)
class Measuring:
    masks: MaskSet
    photos: Folder | None
    hint: ScaleHint  # for the photos that the table leaves out
    table: ScaleTable | None
    axis_degrees: float
    method: str
    pictures: Path

    def measure(self, file: MaskFile) -> tuple[list[Row], str]:
        """Write a mask's picture and shapes. Gives its rows, and why it lacks the scale asked for."""
        mask, photo, photo_file = read_pair(self.masks, file, self.photos)
        try:
            hint = hint_for(file.name, self.table, self.hint)
            scale, trouble = hint.scale(mask.shape, photo_file, photo), ""
        except ValueError as error:
            scale, trouble = None, str(error)
        classes = self.masks.numbering.classes
        findings = measure_defects(
            mask, classes, photo, scale, axis_degrees=self.axis_degrees, method=self.method
        )
        stem = file.name.removesuffix(".png")  # other suffixes stay, so that a.png and a.bmp do not collide
        write_picture(self.pictures / f"{stem}.png", mask.shape, findings, photo)
        write_shapes(self.pictures / f"{stem}.json", findings)
        return [defect_row(file.name, finding, scale) for finding in findings], trouble
