"""Real files, opened as they lie, against their makers' counts and the tools' own masks."""

import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from cbsnet.data.classes import class_key
from cbsnet.data.readers import open_dataset
from tests.data.label_files import causes, pasted

TUNNEL = ["background", "crack", "leakageB", "leakageW", "leakageG", "lining falling off", "segment damage"]


@pytest.mark.parametrize(
    ("folder", "format", "classes", "parts"),
    [
        ("cfd", "photos with masks", ["crack"], {None: 118}),
        ("crack500", "photos with masks", ["crack"], {"train": 160, "val": 20, "test": 50}),
        ("deepcrack", "photos with masks", ["crack"], {"train": 300, "test": 237}),
        ("cracksight", "photos with masks", ["crack"], {"train": 29, "val": 3, "test": 9}),
        ("phinet", "VOC", ["crack", "spalling"], {"train": 1753, "val": 439}),
        ("mdmcs", "photos with masks", ["crack", "spalling", "rebar", "corrosion"], {None: 27}),
        ("crack_seg", "YOLO", ["crack"], {"train": 200, "val": 30, "test": 50}),
    ],
)
def test_sets_open_as_they_lie(public_data, folder, format, classes, parts):
    dataset = open_dataset(public_data / folder)
    assert (dataset.format, list(dataset.classes[1:]), causes(dataset, "error")) == (format, classes, "")
    assert Counter(sample.part for sample in dataset.samples) == parts


def test_published_counts(public_data):
    mdmcs, crack_seg = (open_dataset(public_data / name).samples for name in ("mdmcs", "crack_seg"))
    assert [sum(number in sample.present for sample in mdmcs) for number in (1, 3)] == [3, 12]
    assert sum(len(sample.instances()) > 1 for sample in crack_seg) == 61
    assert "(19 in all)" in causes(open_dataset(public_data / "deepcrack"), "warning")


def disagreement(dataset, sample, file, names):
    """The share of marked pixels whose class differs from that in a tool's mask."""
    numbers = {class_key(name): number for number, name in enumerate(dataset.classes)}
    table = np.full(256, 255)
    table[: len(names)] = [numbers.get(class_key(name), -1) for name in names]
    expected, mask = table[np.array(Image.open(file))], sample.mask()
    if dataset.format == "COCO":  # which cannot say "ignore"
        expected[expected == 255] = mask[expected == 255]
    return np.count_nonzero(mask != expected) / np.count_nonzero(mask | expected)


@pytest.mark.parametrize(
    ("folder", "masks", "tolerance"),
    [
        ("voc", "SegmentationClass/{}.png", 0),
        ("labelme_recent/semantic_segmentation", "data_dataset_voc/SegmentationClass/{}.png", 2e-5),
        ("labelme_recent/tutorial", "{}/label.png", 2e-5),
        ("labelme_3/semantic_segmentation", "data_dataset_voc/SegmentationClassPNG/{}.png", 0.006),
        ("labelme_3/tutorial", "{}_json/label.png", 0.006),  # an old Pillow drew these two
        ("coco_polygons", "data_dataset_voc/SegmentationClass/{}.png", 0.02),  # COCO's edges are tighter
    ],
)
def test_masks_match_labelmes_own(public_data, folder, masks, tolerance):
    root = public_data / "formats" / folder
    dataset, names = open_dataset(root), next(root.rglob("*_names.txt")).read_text().splitlines()
    for sample in dataset.samples:
        assert disagreement(dataset, sample, root / masks.format(sample.name), names) <= tolerance


@pytest.mark.parametrize("exclude", [[], ["cat_dog.json"]])
@pytest.mark.parametrize("folder", ["multiclass_semantic_segmentation", "instance_segmentation"])
def test_x_anylabeling_and_its_exports_agree(public_data, folder, exclude):
    root = public_data / "formats" / "xanylabeling"
    dataset = open_dataset(root / folder, exclude=exclude)
    file = root / "multiclass_semantic_segmentation" / "masks" / "cat_dog.png"
    assert disagreement(dataset, dataset.samples[0], file, ["background", "dog", "cat"]) < 0.001


def test_tunnel_labels_match_their_authors_masks(public_data):
    root = public_data / "tunnel_labelme"
    dataset = open_dataset(root)
    found = [
        disagreement(dataset, one, root / "masks" / f"{one.name}.png", TUNNEL) for one in dataset.samples
    ]
    assert len(found) == 5
    assert max(found) == 0


def test_run_lengths_match_the_panoptic_maps(public_data):
    root = public_data / "formats" / "coco_rle"
    samples = {sample.name: sample for sample in open_dataset(root).samples}
    for entry in json.loads((root / "panoptic_examples.json").read_text())["annotations"]:
        sample = samples[entry["file_name"].removesuffix(".png")]
        ids = np.array(Image.open(root / "panoptic_examples" / entry["file_name"])) @ [1, 256, 256**2]
        for instance, segment in zip(sample.instances(), entry["segments_info"], strict=True):
            assert np.array_equal(pasted(instance, sample.size), ids == segment["id"])
