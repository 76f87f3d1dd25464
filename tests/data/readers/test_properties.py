"""Seeded properties of every label format."""

import json
import os

import numpy as np
import pytest

from cbsnet.data.palette import write_mask
from cbsnet.data.readers import open_dataset, reading
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.errors import UserError
from tests.data.label_files import (
    HEIGHT,
    WIDTH,
    box,
    damaged,
    painted,
    save_json,
    save_labelme,
    save_photo,
    save_text,
    shape,
)


def random_boxes(rng):
    """One of each class, side by side, as (class, top, left, bottom, right)."""
    corners = rng.integers(((0, 0), (0, 20), (0, 40)), ((20, 9), (20, 29), (20, 49)))
    boxes = np.column_stack([(1, 2, 3), corners, corners + rng.integers(2, (20, 11), (3, 2))])
    return boxes.tolist()


def ring(top, left, bottom, right):
    return [left, top, right, top, right, bottom, left, bottom]


def as_labelme(root, boxes):
    return save_labelme(root / "a.json", [box(DEFAULT_CLASSES[number], *sides) for number, *sides in boxes])


def as_coco(root, boxes):
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "height": HEIGHT, "width": WIDTH}],
        "categories": [{"id": number, "name": DEFAULT_CLASSES[number]} for number in (1, 2, 3)],
        "annotations": [
            {"image_id": 1, "category_id": number, "segmentation": [ring(*sides)]} for number, *sides in boxes
        ],
    }
    return save_json(root / "coco.json", document)


def as_yolo(root, boxes):
    save_text(root / "classes.txt", "\n".join(DEFAULT_CLASSES[1:]))
    centres = [
        (n - 1, ring(top + 0.5, left + 0.5, low - 0.5, right - 0.5)) for n, top, left, low, right in boxes
    ]
    lines = [
        " ".join(map(str, [number, *np.divide(points, (WIDTH, HEIGHT) * 4)])) for number, points in centres
    ]
    return save_text(root / "a.txt", "\n".join(lines))


def as_mask(root, boxes):
    write_mask(file := root / "a_mask.png", painted(*boxes))
    return file


@pytest.mark.parametrize("write", [as_labelme, as_coco, as_yolo, as_mask])
def test_labels_survive_writing_and_reading(tmp_path, write):
    rng = np.random.default_rng(0)
    save_photo(tmp_path / "a.jpg")
    for boxes in (random_boxes(rng) for _ in range(15)):
        write(tmp_path, boxes)
        (sample,) = open_dataset(tmp_path).samples
        assert np.array_equal(sample.mask(), painted(*boxes))


@pytest.mark.parametrize("write", [as_labelme, as_coco, as_yolo, as_mask])
def test_a_damaged_label_file_is_read_or_named(tmp_path, write):
    rng, named = np.random.default_rng(1), 0
    save_photo(tmp_path / "a.jpg")
    for _ in range(120):
        file = write(tmp_path, random_boxes(rng))
        content, place = file.read_bytes(), rng.integers(file.stat().st_size)
        if file.suffix == ".json":
            document = json.loads(content)
            document.get("shapes", []).insert(0, shape("crack", "linestrip", [[1, 1], [9, 30]]))
            file.write_bytes(damaged(document, rng))
        else:
            file.write_bytes(content[:place] + (rng.bytes(1) + content[place + 1 :]) * rng.integers(2))
        try:
            (sample,) = open_dataset(tmp_path).samples
            assert sample.mask().shape == (HEIGHT, WIDTH)
        except UserError as error:
            named += file.name in str(error)
    assert named > 30


@pytest.mark.parametrize("write", [as_labelme, as_coco, as_yolo])
def test_a_label_file_past_the_limit_is_refused_unread(tmp_path, write):
    save_photo(tmp_path / "a.jpg")
    os.truncate(file := write(tmp_path, []), reading.MAX_BYTES + 1)
    with pytest.raises(UserError, match=f"{file.name}: is over the limit of 500 MB"):
        open_dataset(tmp_path)
    file.unlink()
