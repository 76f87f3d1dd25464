"""Work and memory grow no faster than the input. They are counted, never timed."""

import json
import sys
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from cbsnet.data.audit import duplicates
from cbsnet.data.readers import file_sample, open_dataset
from cbsnet.inspection.survey.overlap import PixelBudget
from cbsnet.training import run_data
from tests.data.label_files import box, painted, save, save_labelme, save_photo, save_text
from tests.helpers import array_sample, labelled_set
from tests.inspection.outputs import scenes


def calls(work):
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def crack(site):
    """Its length tells the site."""
    return 5, 0, 8, 2 + site % 50


LAYOUTS = {
    "labelme": lambda root, n: save_labelme(root / f"site{n}/1.json", [box("crack", *crack(n))]),
    "masks": lambda root, n: save(root / f"site{n}/masks/1.png", painted((255, *crack(n)))),
    "by class": lambda root, n: save(root / f"site{n}/crack/1_mask.png", painted((255, *crack(n)))),
    "voc": lambda root, n: [
        save(root / f"site{n}/Segmentation{kind}/1.png", painted((1, *crack(n))))
        for kind in ("Class", "Object")
    ],
    "yolo": lambda root, n: save_text(
        root / f"labels/site{n}/1.txt", "0 0 .125 {0} .125 {0} .175 0 .175".format((crack(n)[3] - 1) / 60)
    ),
}


@pytest.mark.parametrize("label", LAYOUTS.values(), ids=LAYOUTS)
def test_sites_whose_photos_have_one_name_are_paired_in_linear_work(tmp_path, label):
    work = {}
    for count in (20, 200):
        root = tmp_path / str(count)
        for n in range(count):
            save_photo(root / f"site{n}/1.jpg")
            label(root, n)
        masks = {sample.name: sample.mask() for sample in open_dataset(root).samples}
        assert all(np.array_equal(masks[f"site{n}/1"], painted((1, *crack(n)))) for n in range(count))
        work[count] = calls(lambda root=root: open_dataset(root))
    assert work[200] < 10.5 * work[20]


def test_a_long_list_of_exclusions_costs_no_more_than_a_short_one(tmp_path):
    for n in range(100):
        save_photo(tmp_path / f"p{n}.jpg")
    names = [f"P{n}" for n in range(50)]
    assert len(open_dataset(tmp_path, defect_free=True, exclude=names).samples) == 50
    short, long = (
        calls(lambda given=given: open_dataset(tmp_path, defect_free=True, exclude=given))
        for given in (names[:1], names)
    )
    assert long < short


def save_coco(path, numbers, corners=3):
    ring = (20 + 15 * np.exp(2j * np.pi * np.arange(corners) / corners) + 20j).view(float).round(1).tolist()
    for n in numbers:
        save_photo(path.with_name(f"p{n:03}.jpg"), n)
    document = {
        "images": [{"id": n, "file_name": f"p{n:03}.jpg"} for n in numbers],
        "annotations": [{"image_id": n, "category_id": 1, "segmentation": [ring]} for n in numbers],
        "categories": [{"id": 1, "name": "crack"}],
    }
    save_text(path, json.dumps(document))


def test_a_coco_files_corners_are_never_all_python_numbers(tmp_path):
    """Those take 32 bytes each."""
    save_coco(tmp_path / "a.json", range(50), corners=1000)
    open_dataset(tmp_path)
    assert peak_bytes(lambda: open_dataset(tmp_path)) < 24 * 50 * 2000


def test_each_coco_file_is_hashed_once_though_their_photos_alternate(tmp_path):
    for site in range(12):
        save_coco(tmp_path / f"site{site}" / "a.json", range(site, 36, 12))
    file_sample._file_hash.cache_clear()
    for sample in open_dataset(tmp_path).samples:
        sample.labels_fingerprint()
    assert file_sample._file_hash.cache_info().misses == 12


def test_duplicates_are_found_across_blocks_in_little_more_memory_than_their_spectra():
    rng = np.random.default_rng(0)
    thumbnails = rng.integers(256, size=(6000, 16, 16), dtype=np.uint8)
    copies = {511: 0, 512: 510, 3000: 1023, 4100: 4099, 4700: 4101, 5999: 2}
    for turns, (copy, original) in enumerate(copies.items()):
        thumbnails[copy] = np.rot90(thumbnails[original].T, turns)

    def find(count):
        starts = [0, 4100] if count > 4100 else [0]
        return duplicates.find_duplicates(thumbnails[:count], starts, lambda _: np.zeros((64, 64), np.uint8))

    assert find(6000) == copies
    assert peak_bytes(lambda: find(6000)) - peak_bytes(lambda: find(2000)) < 4000 * 700


def test_a_run_draws_its_split_once(monkeypatch):
    draws, draw = [], run_data.split_samples
    monkeypatch.setattr(run_data, "split_samples", lambda *a, **k: draws.append(1) or draw(*a, **k))
    samples = [array_sample(f"p{n}", painted((1, *crack(n)))) for n in range(5)]
    data = run_data.RunData({"": run_data.Source(labelled_set(samples))})
    assert data.new_split() == data.new_split()
    assert len(draws) == 1


def test_a_report_does_not_hold_its_defects_in_memory(tmp_path):
    """A defect with its grade and its chart takes 2 kB."""
    one = scenes.inspect(tmp_path, "a.jpg", *scenes.wall(cracks=(2, 4, 6, 8, 10)))

    def report(photos):
        results = (
            replace(one, rows=[dict(row) for row in one.rows * 4], shapes=one.shapes * 4)
            for _ in range(photos)
        )
        scenes.report(tmp_path, results)

    report(1)
    assert peak_bytes(lambda: report(35)) - peak_bytes(lambda: report(10)) < 500 * 800


@pytest.mark.parametrize("has_torch", [False, True])
def test_photos_of_45_megapixels_go_one_at_a_time_beside_pytorch(monkeypatch, has_torch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)  # whether or not another test has imported it
        if not has_torch:
            patch.delitem(sys.modules, "torch")
        budget, has_room = PixelBudget(), threading.Event()

    def second():
        with budget.holding(45_000_000):
            has_room.set()

    with budget.holding(45_000_000):
        threading.Thread(target=second).start()
        assert has_room.wait(0.2 if has_torch else 60) != has_torch
    assert has_room.wait(60)
