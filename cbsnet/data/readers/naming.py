"""What the names of files and folders say: photo or mask, of which photo, in which part."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import Literal

from cbsnet.data.sample import Part

Role = Literal["photo", "mask", "derived"]  # derived: a preview or an instance map, made from the labels

_PHOTO = r"(jpeg|png|raw)?(images?|imgs?)|photos?|pictures?|pics?|rgb|sources?|originals?|原图|图片|图像"
_MASK = (
    r"masks?|labels?|lab|gts?|(ground)?truths?|annotations?|annot|anno?s?|segs?|bw|panoptic|标签|掩码|掩膜"
)
_DERIVED = r"viz|vis|(segmentation\w*)?visuali[sz]ations?|overlays?|previews?|segmentationobject(png)?"
_ROLES: dict[Role, str] = {"derived": _DERIVED, "mask": rf"{_MASK}|segmentationclass(png)?", "photo": _PHOTO}
_PARTS: dict[Part, str] = {
    "train": "train(ing)?|训练集?",
    "val": "val(id(ation)?)?|验证集?",
    "test": "test(ing)?|测试集?",
}
_AFTER_PART = rf"(crops?|data(set)?|set|dev|annot|{_PHOTO}|{_MASK})?\d*"

_AFFIX = "masks?|labels?|lab|gt|groundtruth|seg|segmentation|annotation|bw"
_MASK_PREFIX = re.compile(r"^(mask|label|gt)([-_ ]|(?=\d)|$)")
_MASK_STEM = re.compile(rf"[-_. ]({_AFFIX})$|(?<=\d)(mask|label|gt)$|{_MASK_PREFIX.pattern}")
_DERIVED_STEM = re.compile(r"[-_. ](viz|vis|overlay)$")
_NOT_THE_NAME = re.compile(
    rf"\.(jpe?g|png|bmp|tiff?|webp)([-_. ]({_AFFIX}))?$|(^|[-_. ])(image|img)$|{_MASK_STEM.pattern}"
)


def normal(name: str) -> str:
    """A name without the differences of case and accent encoding that copying between systems brings."""
    return unicodedata.normalize("NFC", name).casefold()


def pairing_key(stem: str) -> str:
    """What a photo and its labels share: `a` for `A`, `a_mask`, `mask_a` and `a.jpg`."""
    return _NOT_THE_NAME.sub("", normal(stem))


def photo_keys(key: str, label_stem: str) -> Iterator[str]:
    """The keys that a label file's photo may have: `mask_1` is also for `image_1`."""
    yield key
    if _MASK_PREFIX.match(normal(label_stem)):
        yield from (f"{prefix}{gap}{key}" for prefix in ("image", "img") for gap in ("_", "-", " ", ""))


def stem_role(stem: str, stems: Container[str]) -> Role | None:
    """`a_vis` is a preview if `a` is among the normal `stems`, and otherwise a photo in visible light."""
    stem = normal(stem)
    if (ending := _DERIVED_STEM.search(stem)) and stem[: ending.start()] in stems:
        return "derived"
    return "mask" if _MASK_STEM.search(stem) else None


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", normal(name))


@lru_cache(maxsize=1024)
def folder_role(name: str) -> Role | None:
    """The last word that has a role decides, so that `image_masks` holds masks."""
    return next(filter(None, map(_word_role, reversed(words(name)))), None)


def _word_role(word: str) -> Role | None:
    before = "|".join(_PARTS.values())
    return next(
        (role for role, names in _ROLES.items() if re.fullmatch(rf"({before})?({names})\d*", word)), None
    )


def part_named(names: Iterable[str]) -> Part | None:
    """The part that the last of these folder or file names to mention one stands for."""
    return next(filter(None, map(_part_named, reversed(list(names)))), None)


@lru_cache(maxsize=1024)
def _part_named(name: str) -> Part | None:
    named = {
        part
        for word in words(name)
        for part, names in _PARTS.items()
        if re.fullmatch(rf"({names}){_AFTER_PART}", word)
    }
    return named.pop() if len(named) == 1 else None


@lru_cache(maxsize=1024)
def place(folders: tuple[str, ...]) -> frozenset[str]:
    """The words of a path that a photo shares with its labels: `train` for `train_img` and `masks/train`."""
    return frozenset(word for folder in folders for word in words(folder) if not _word_role(word))
