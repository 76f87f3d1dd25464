"""A study's photos in YOLO's layout, so that an outside model learns from and is scored on the same ones."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import yaml
from PIL import Image
from rich.progress import Progress
from scipy.spatial import KDTree

from cbsnet.data.sample import Instance, Sample
from cbsnet.files import atomic_path, write_text
from cbsnet.studies.comparison.photo_sets import file_stem

_LEARNT = ("train", "val")  # as JPEG, to spare the disk; photos that are scored keep every pixel


def export_photos(
    folder: Path, parts: Mapping[str, Sequence[Sample]], classes: Sequence[str], progress: Progress
) -> None:
    """Each part but train and val gets a YAML that names it as the test part."""
    unfinished = folder.with_name(f".{folder.name}-unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)  # what a stopped export left
    for part, samples in parts.items():
        for sample in progress.track(samples, description=f"Writing {part}"):
            stem, suffix = file_stem(sample.name), "jpg" if part in _LEARNT else "png"
            with atomic_path(unfinished / "images" / part / f"{stem}.{suffix}") as partial:
                Image.fromarray(sample.photo()).save(partial, quality=98, subsampling=0, compress_level=1)
            lines = (_label_line(instance, sample.size) for instance in sample.instances())
            write_text(unfinished / "labels" / part / f"{stem}.txt", "".join(lines))
    for part in parts.keys() - _LEARNT:
        places = {"train": "images/train", "val": "images/val", "test": f"images/{part}"}
        content = {"path": str(folder), **places, "names": dict(enumerate(classes[1:]))}
        write_text(unfinished / f"{part}.yaml", yaml.safe_dump(content, sort_keys=False, allow_unicode=True))
    unfinished.rename(folder)


def _label_line(instance: Instance, size: tuple[int, int]) -> str:
    corners = (_one_ring(instance) + np.array([instance.left, instance.top]) + 0.5) / size[::-1]
    return " ".join([str(instance.class_id - 1), *(f"{share:.6f}" for share in corners.flat)]) + "\n"


def _one_ring(instance: Instance) -> np.ndarray:
    """YOLO has one polygon for an instance, so the cells of a mesh are joined to its outline by seams."""
    contours, _ = cv2.findContours(instance.pixels.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    ring, *others = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    while others:
        tree = KDTree(ring)
        gaps = [tree.query(other) for other in others]
        nearest = int(np.argmin([distances.min() for distances, _ in gaps]))
        other, (distances, places) = others.pop(nearest), gaps[nearest]
        start, at = distances.argmin(), places[distances.argmin()]
        ring = np.concatenate([ring[: at + 1], other[start:], other[: start + 1], ring[at:]])
    return ring if len(ring) > 2 else np.resize(ring, (3, 2))
