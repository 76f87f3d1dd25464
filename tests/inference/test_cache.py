import os

import numpy as np
import pytest

import cbsnet
from cbsnet.inference import cache
from cbsnet.inference.openvino_files import Serialised
from tests.model_files import PHOTO, agreement, write_model

CONVERTED = Serialised(b"layers" * 10, bytes(range(256)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CBSNET_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def is_kept(file_hash):
    return cache.cached(file_hash, lambda: Serialised(b"anew" * 15, CONVERTED.weights)) == CONVERTED


def test_a_file_is_known_by_its_content_and_a_hit_gives_the_same_mask(tmp_path, folder):
    file = write_model(tmp_path / "model")
    first, again = (cbsnet.load(file, runtime="openvino").predict(PHOTO) for _ in range(2))
    assert (agreement(first, again), len(list(folder.iterdir()))) == (1, 1)
    write_model(file, seed=1)
    assert agreement(first, cbsnet.load(file, runtime="openvino").predict(PHOTO)) < 0.9


def test_another_converter_converts_anew(monkeypatch):
    cache.cached("a", lambda: CONVERTED)
    assert is_kept("a")
    monkeypatch.setattr(cache, "_converter", lambda: "a later version")
    assert not is_kept("a")


def test_no_damage_changes_what_comes_back(folder):
    cache.cached("b", lambda: Serialised(b"another", b"model"))
    (other,) = folder.iterdir()
    cache.cached("a", lambda: CONVERTED)
    (entry,) = set(folder.iterdir()) - {other}
    whole = entry.read_bytes()
    places = np.random.default_rng(0).integers(len(whole), size=40)
    flipped = [whole[:n] + bytes([whole[n] ^ 4]) + whole[n + 1 :] for n in places]
    for damaged in (b"", whole[:-30], other.read_bytes(), *flipped):
        entry.write_bytes(damaged)
        assert cache.cached("a", lambda: CONVERTED) == CONVERTED
        assert is_kept("a")


def test_works_without_a_folder_to_write_in(folder):
    folder.write_text("a file is in the way")
    assert cache.cached("a", lambda: CONVERTED) == CONVERTED


def test_drops_what_was_used_longest_ago_and_nothing_of_the_users(folder, monkeypatch):
    for name in "ab":
        cache.cached(name, lambda: CONVERTED)
    entries = list(folder.iterdir())
    monkeypatch.setattr(cache, "MOST_BYTES", 2 * entries[0].stat().st_size)
    (folder / "thesis.zip").write_bytes(bytes(10_000))
    for path in folder.iterdir():
        os.utime(path, (1, 1))
    assert is_kept("a")
    cache.cached("c", lambda: CONVERTED)
    assert (len(list(folder.iterdir())), (folder / "thesis.zip").exists()) == (3, True)
    assert [is_kept(name) for name in "acb"] == [True, True, False]
