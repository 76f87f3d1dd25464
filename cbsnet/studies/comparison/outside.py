"""The predictions of a model that runs elsewhere: a folder of masks, or COCO JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from cbsnet.data.classes import class_key, number_classes
from cbsnet.data.examples import Example
from cbsnet.data.images import IMAGE_SUFFIXES, BadFile, find_files
from cbsnet.data.readers.coco import read_shapes
from cbsnet.data.readers.drawing import Drawing
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.mask_files import scan_mask
from cbsnet.data.readers.masks import MaskLabels, Raster
from cbsnet.data.readers.naming import pairing_key
from cbsnet.data.readers.reading import Settings, parsing, read_text
from cbsnet.data.readers.shapes import Shape
from cbsnet.data.resizing import resize_labels
from cbsnet.data.sample import IGNORE, Mask, Sample
from cbsnet.inference.instances import Detection, type_of
from cbsnet.studies.comparison.photo_sets import PhotoSet, file_stem
from cbsnet.training.instance_evaluator import Prediction

Predict = Callable[[Example], Mask | Prediction]


def prediction_files(path: Path) -> list[Path]:
    if not path.exists():
        raise BadFile(path, "there is no such file or folder")
    return find_files(path) if path.is_dir() else [path]


def open_predictions(path: Path, photos: PhotoSet, classes: Sequence[str], threshold: float) -> Predict:
    if path.is_dir():
        return _open_masks(path, photos, classes)
    with parsing(path, "as COCO JSON: "):
        shapes = _read_coco(path, photos, classes)
    sizes, numbering = _sizes(photos), number_classes(classes, classes, {})

    def predict(example: Example) -> Prediction:
        detections = []
        for score, drawn in shapes[example.name]:
            mask = _fitted(Drawing(sizes[example.name], drawn).mask(numbering), example)
            if mask.any():
                detections.append(detection(np.nonzero(mask), int(mask.max()), score, classes, mask.shape))
        return Prediction(sorted(detections, key=lambda found: found.score), threshold)  # the best on top

    return predict


def detection(
    pixels: tuple[Any, ...], class_id: int, score: float, classes: Sequence[str], size: tuple[int, ...]
) -> Detection:
    kind = type_of(pixels) if classes[class_id] == "crack" else None
    return Detection(class_id=class_id, score=score, crack_type=kind, pixels=pixels, size=(size[0], size[1]))


class _Names:
    """Finds the photo that a file name or an image_id stands for."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        pairs = {(key, sample.name) for sample in samples for key in self._keys(sample.name)}
        uses = Counter(key for key, _ in pairs)
        self._names = {key: name for key, name in pairs if uses[key] == 1}
        self._spellings: dict[str, object] = {}

    def find(self, given: object) -> str | None:
        name = next((self._names[key] for key in self._keys(str(given)) if key in self._names), None)
        if name and (earlier := self._spellings.setdefault(name, given)) != given:
            raise ValueError(f"both {earlier} and {given} stand for the photo {name}")
        return name

    @staticmethod
    def _keys(name: str) -> list[str]:
        """From the whole path down to a bare number: YOLO writes 7 for the photo 007."""
        if (suffix := PureWindowsPath(name).suffix).lower() in IMAGE_SUFFIXES:
            name = name.removesuffix(suffix)
        last = pairing_key(PureWindowsPath(name).name)
        return [pairing_key(file_stem(name)), last, *([f"#{int(last)}"] if last.isdecimal() else [])]


def _open_masks(folder: Path, photos: PhotoSet, classes: Sequence[str]) -> Predict:
    names, files = _Names(photos.samples), dict[str, Path]()
    for file in (each for each in find_files(folder) if each.suffix.lower() in IMAGE_SUFFIXES):
        with parsing(folder):
            if name := names.find(file.relative_to(folder).as_posix()):
                files[name] = file
    _require_all(folder, photos, files)
    scans, sizes = {name: scan_mask(file) for name, file in files.items()}, _sizes(photos)
    labels = MaskLabels(list(scans.values()), Settings(classes[1:], {}, line_width=0))
    listing, rasters = Folder(folder, exclude=()), {}
    for name, scan in scans.items():
        with parsing(files[name]):
            _require_size("the mask", scan.size, sizes[name])
            rasters[name] = Raster(files[name], scan, labels.of(files[name], scan, listing), None)
    numbering = number_classes(set().union(*(raster.labels for raster in rasters.values())), classes, {})
    for raster in rasters.values():
        if unknown := sorted(raster.labels - numbering.numbers.keys()):
            raise BadFile(raster.file, f"holds {unknown[0]}, but the classes are {_listed(classes)}")

    def predict(example: Example) -> Mask:
        mask = rasters[example.name].mask(numbering)
        return _fitted(mask * (mask != IGNORE), example)

    return predict


def _read_coco(
    file: Path, photos: PhotoSet, classes: Sequence[str]
) -> dict[str, list[tuple[float, tuple[Shape, ...]]]]:
    """For each photo, the score and the shapes of each instance."""
    document, names, sizes = json.loads(read_text(file)), _Names(photos.samples), _sizes(photos)
    if isinstance(document, list):
        annotations, labels = document, _numbered_labels(document, classes)
        owners = _owners_of_results(document, names, photos)
    else:
        annotations, labels = document["annotations"], _named_labels(document["categories"], classes)
        by_id = {str(image["id"]): names.find(image["file_name"]) for image in document["images"]}
        _require_all(file, photos, dict.fromkeys(filter(None, by_id.values())))
        for image in document["images"]:
            if (name := by_id[str(image["id"])]) and image.get("height"):
                _require_size(image["file_name"], (int(image["height"]), int(image["width"])), sizes[name])
        owners = [by_id[str(annotation["image_id"])] for annotation in annotations]
    shapes = defaultdict(list)
    for name, annotation in zip(owners, annotations, strict=True):
        if name:
            if (label := labels.get(category := _category(annotation))) is None:
                raise ValueError(f"category {category} is none of the classes, which are {_listed(classes)}")
            drawn = [
                each for each in read_shapes(label, annotation, 0, sizes[name]) if isinstance(each, Shape)
            ]
            shapes[name].append((float(annotation["score"]), tuple(drawn)))
    return shapes


def _owners_of_results(results: list[dict[str, Any]], names: _Names, photos: PhotoSet) -> list[str | None]:
    """If a number names no photo, the ids are another file's, and those that fit only seem to."""
    ids = [result.get("file_name", result["image_id"]) for result in results]
    owners, passed_over = list(map(names.find, ids)), _Names(photos.passed_over)
    for given, owner in zip(ids, owners, strict=True):
        if not owner and not passed_over.find(given) and (str(given).isdecimal() or not any(owners)):
            example = file_stem(photos.samples[0].name)
            raise ValueError(f"image_id {given} names none of the {photos.description}, such as {example}")
    return owners


def _category(annotation: dict[str, Any]) -> str:
    return str(annotation["category_id"]).removesuffix(".0")  # YOLO keeps classes in tensors of floats


def _numbered_labels(results: list[dict[str, Any]], classes: Sequence[str]) -> dict[str, str | None]:
    """Classes count from 1. Where a 0 occurs they count from 0, as in older versions of YOLO."""
    first = 0 if any(_category(result) == "0" for result in results) else 1
    return {str(number): name for number, name in enumerate(classes[1:], start=first)}


def _named_labels(categories: list[dict[str, Any]], classes: Sequence[str]) -> dict[str, str | None]:
    spellings = {class_key(name): name for name in classes[1:]}
    return {str(category["id"]): spellings.get(class_key(category["name"])) for category in categories}


def _require_all(path: Path, photos: PhotoSet, found: Mapping[str, object]) -> None:
    if lacking := [sample.name for sample in photos.samples if sample.name not in found]:
        raise BadFile(path, f"lacks {len(lacking)} of the {photos.description}, such as {lacking[0]}")


def _require_size(what: str, size: tuple[int, int], wanted: tuple[int, int]) -> None:
    if size != wanted:
        raise ValueError(f"{what} is {size[1]}×{size[0]}, but the upright photo is {wanted[1]}×{wanted[0]}")


def _sizes(photos: PhotoSet) -> dict[str, tuple[int, int]]:
    return {sample.name: sample.size for sample in photos.samples}


def _listed(classes: Sequence[str]) -> str:
    return ", ".join(f"{number} {name}" for number, name in enumerate(classes) if number)


def _fitted(mask: Mask, example: Example) -> Mask:
    """A budget that squeezes photos scores them squeezed."""
    height, width = example.labels.shape
    return mask if mask.shape == (height, width) else resize_labels(mask, (height, width))
