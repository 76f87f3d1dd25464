"""Opening a folder of labelled photos, whatever its format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbsnet.data.images import find_images, open_image, photo_size, read_photo
from cbsnet.data.sample import LabelledSet, Mask, Photo, Sample
from cbsnet.errors import UserError


@dataclass(frozen=True, kw_only=True)
class _MaskSample(Sample):
    photo_file: Path
    mask_file: Path

    def photo(self) -> Photo:
        return read_photo(self.photo_file)

    def mask(self) -> Mask:
        with open_image(self.mask_file) as image:
            return (np.asarray(image.convert("L")) > 0).view(np.uint8)


def open_dataset(
    root: Path,
    *,
    name: str | None = None,
    classes: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    labelled: Sequence[str] | None = None,
    defect_free: bool = False,
    line_width: float = 3,
    exclude: Sequence[str] = (),
    source_pattern: str | None = None,
) -> LabelledSet:
    """JPEG photos with binary PNG masks of cracks."""
    files = find_images(root)
    masks = {path.stem: path for path in files if path.suffix == ".png"}
    samples = [
        _MaskSample(
            name=path.relative_to(root).with_suffix("").as_posix(),
            source=re.sub(r"-\d$", "", path.stem),
            size=photo_size(path),
            present=frozenset({1}),
            part="test" if "test" in str(path.relative_to(root)) else "train",
            photo_file=path,
            mask_file=masks[path.stem],
        )
        for path in files
        if path.suffix == ".jpg" and path.stem in masks
    ]
    if not samples:
        raise UserError(f"{root} holds no labelled photos")
    return LabelledSet(
        name=name or root.name,
        format="photos with masks",
        classes=("background", "crack"),
        labelled=frozenset({"crack"}),
        samples=samples,
    )
