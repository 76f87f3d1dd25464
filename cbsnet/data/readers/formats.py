"""Telling a folder's format, and settling which labels belong to which photo."""

from collections import defaultdict
from pathlib import Path

from cbsnet.data.readers.coco import read_coco
from cbsnet.data.readers.drawing import Drawing
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.labelme import read_labelme
from cbsnet.data.readers.masks import read_masks
from cbsnet.data.readers.reading import Labelled, Reading, Settings
from cbsnet.data.readers.yolo import read_yolo

READERS = (read_labelme, read_coco, read_yolo, read_masks)  # the later ones are often exports of the earlier
UNLABELLED = "photos free of defects"


def read_folder(folder: Folder, settings: Settings, defect_free: bool) -> Reading:
    reading = _best_reading(folder, settings, defect_free)
    _keep_one_per_photo(reading)
    for key, photos in folder.photos_by_key.items():
        for path in photos:
            if path in reading.claimed or key in folder.excluded_keys:
                continue
            if not defect_free:
                reading.warn(path, "a photo without labels; left out")
                continue
            with reading.noting_errors():
                photo = reading.claim(path)
                reading.found.append(Labelled(path, photo, Drawing(photo.size)))
    return reading


def _best_reading(folder: Folder, settings: Settings, defect_free: bool) -> Reading:
    """The first format that labels half of the photos, or else the one that labels most."""
    readings = []
    for reader in READERS:
        readings.append(reading := reader(folder, settings))
        if reading.found and 2 * len(reading.found) >= len(folder.photos_by_key):
            break
    best = max(
        readings, key=lambda reading: (len(reading.found), len(reading.claimed), len(reading.problems))
    )
    if not best.claimed and not best.problems:
        return Reading(folder, UNLABELLED)
    for other in readings:
        if other is not best and other.claimed:
            best.warn(folder.root, f"its {other.format} labels are not read, as more photos have others")
    if defect_free:  # a photo whose labels are not read is not sound
        readings += [reader(folder, settings) for reader in READERS[len(readings) :]]
        for path in set().union(*(other.claimed for other in readings)) - best.claimed:
            best.claimed.add(path)
            best.warn(path, f"has labels in another format than {best.format}; left out")
    if len(readings) < len(READERS) and (
        unread := [mask for mask in folder.masks if mask not in best.claimed]
    ):
        best.warn(unread[0], f"masks are not read ({len(unread)} in all), as there are {best.format} labels")
    return best


def _keep_one_per_photo(reading: Reading) -> None:
    """Of several label files for one photo, one that gives its part counts first, and then the nearest."""
    folder, by_photo = reading.folder, defaultdict[Path, list[Labelled]](list)
    for entry in reading.found:
        by_photo[entry.photo.path].append(entry)

    def rank(entry: Labelled) -> tuple:
        return entry.part is None, folder.distance(entry.photo.path, entry.label_file)

    reading.found = []
    for path, entries in by_photo.items():
        best, *others = sorted(entries, key=rank) if len(entries) > 1 else entries
        if others and (rank(others[0]) == rank(best) or reading.format == "photos with masks"):
            files = " and ".join(folder.relative(entry.label_file) for entry in entries)
            reading.report(path, f"is labelled more than once, in {files}; remove or exclude all but one")
            continue
        reading.found.append(best)
        for other in others:
            reading.warn(other.label_file, f"repeats photos of {folder.relative(best.label_file)}; left out")
