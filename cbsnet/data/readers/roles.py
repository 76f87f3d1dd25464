"""Which images are photos and which are masks: by their names, and where those do not tell, by content."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from cbsnet.data.images import BadFile, open_image
from cbsnet.data.readers import naming


class Shelf(NamedTuple):
    """Images of one type in one folder that are named alike. They are of a kind, so a few stand for all."""

    folders: tuple[str, ...]
    suffix: str
    stem_role: naming.Role | None

    def named_role(self) -> naming.Role:
        by_folder = next(filter(None, map(naming.folder_role, reversed(self.folders))), None)
        return by_folder if by_folder == "derived" else self.stem_role or by_folder or "photo"


def shelf_roles(
    shelves: dict[Shelf, list[Path]], namesakes: set[frozenset[Shelf]]
) -> dict[Shelf, naming.Role]:
    """`namesakes` has, for each name that images share, the shelves on which they lie."""
    named = {shelf: shelf.named_role() for shelf in shelves}
    roles, likeness = dict(named), dict[Shelf, int]()
    for group in namesakes:
        by_role = defaultdict(list)
        for shelf in group:
            by_role[named[shelf]].append(shelf)
        if len(rivals := by_role["photo"] or by_role["mask"]) < 2:
            continue
        likeness |= {shelf: _mask_likeness(shelves[shelf]) for shelf in rivals if shelf not in likeness}
        least, most = (extreme(likeness[shelf] for shelf in rivals) for extreme in (min, max))
        if least < most and (by_role["photo"] or least == 0):
            roles |= {shelf: "photo" if likeness[shelf] == least else "mask" for shelf in rivals}
    return roles


def _mask_likeness(files: Sequence[Path]) -> int:
    """0 for photos, 1 for JPEGs that look like masks, 2 for such files that are saved without loss."""
    found = sorted(map(_likeness, files[:: len(files) // 3 + 1]))
    return found[len(found) // 2]


def _likeness(path: Path) -> int:
    try:
        with open_image(path) as image:
            counts = image.resize((128, 128), Image.Resampling.NEAREST).convert("L").histogram()
            if image.format == "JPEG":
                return int(sum(counts[:8] + counts[-8:]) > 0.9 * sum(counts))
            return 2 * (sum(sorted(counts)[-8:]) > 0.9 * sum(counts))
    except BadFile:
        return 0  # reported when it is read
