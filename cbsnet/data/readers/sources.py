"""Which photo each file was cut or copied from, judged by the names of the whole set."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from cbsnet.errors import UserError

_ROBOFLOW = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?))?\.rf\.[0-9a-z]+$", re.IGNORECASE)
_CHANGE = (
    r"copy|副本|aug(mented)?|[hv]?flip(ped)?(_?(h|v|lr|ud))?|mirror(ed)?"
    r"|rot(ated?)?|noise|noisy|blur(red)?|bright(ness)?|crop(ped)?|tile|patch"
)
_DERIVED = re.compile(rf"(?<=.)([-_ ]+\(?({_CHANGE})([-_ ]?\(?\d+\)?){{0,2}}\)?)+$", re.IGNORECASE)
_BEFORE_NAME = re.compile(rf"^({_CHANGE})( of|[-_]?\d+)?[-_ ]", re.IGNORECASE)
_BOX = re.compile(r"(.+)_(\d+)_(\d+)_(\d+)_(\d+)")
_NUMBERED_COPY = re.compile(r" ?\(\d+\)$")
_TWO_NUMBERS = re.compile(r"(.+)([-_])[xyrc]?(\d{1,5})\2[xyrc]?(\d{1,5})")
_ONE_NUMBER = re.compile(r"(.*\d)[-_](\d+)")
_YEAR = re.compile(r"20[0-4]\d")
_DATE = re.compile(r"(?<!\d)20[0-4]\d(-\d\d-\d\d|_\d\d_\d\d)([-_ ]\d\d){0,3}$")

_SMALLEST_CROP = 16  # pixels; numbers that lie closer together are counts, not offsets
_MOST_CROPS = 99  # of one photo; a number that runs higher counts photos
_FEWEST_PHOTOS = 3  # fewer stems than this before the numbers name a camera or a site, not photos


def find_sources(stems: Collection[str], pattern: str | None = None) -> dict[str, str]:
    """The source photo of each file stem."""
    if pattern is not None:
        return _by_pattern(stems, pattern)
    plain = {stem: _ROBOFLOW.sub("", stem) for stem in stems}
    boxes = [_BOX.fullmatch(name) for name in plain.values()]
    if all(box and _is_box(*map(int, box.groups()[1:])) for box in boxes):
        return {stem: name.rsplit("_", 4)[0] for stem, name in plain.items()}
    originals = _originals(set(plain.values()))
    names = {name for name in originals.values() if not _DATE.search(name)}
    cut = _cut_at_one_number(names) | _cut_at_two_numbers(names)
    return {stem: cut.get(originals[name], originals[name]) for stem, name in plain.items()}


def _by_pattern(stems: Collection[str], pattern: str) -> dict[str, str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise UserError(f"the source pattern {pattern} is not a regular expression: {error}") from None
    if not expression.groups:
        raise UserError(f"the source pattern {pattern} needs a group in brackets around the source photo")
    return {stem: ((match := expression.search(stem)) and match[1]) or stem for stem in stems}


def _is_box(left: int, top: int, right: int, bottom: int) -> bool:
    return min(right - left, bottom - top) >= _SMALLEST_CROP


def _extended_names(names: Collection[str]) -> dict[str, str]:
    """Whatever is added to the names of several photos marks their copies: `a_r90` and `aug_a` beside `a`."""
    found = {}
    for name in names:
        starts = [name[: gap.start()] for gap in re.finditer("[-_ ]", name)]
        bare = [*starts, _BEFORE_NAME.sub("", name)]
        if original := next((other for other in bare if other != name and other in names), None):
            found[name] = original
    return found if len(set(found.values())) >= _FEWEST_PHOTOS else {}


def _originals(names: Collection[str]) -> dict[str, str]:
    """`a (2)` is a copy only if there is an `a`: Windows also numbers a whole batch of photos that way."""
    originals, extended = {}, _extended_names(names)
    for name in names:
        bare = extended.get(name) or _NUMBERED_COPY.sub("", name)
        originals[name] = _DERIVED.sub("", bare if bare in names else name)
    bases = set(originals.values())
    if len(bases) < _FEWEST_PHOTOS and not bases <= set(names):
        return {name: name for name in names}  # `wall_patch_7` counts the patches of unknown photos
    return originals


def _families(names: Iterable[str], pattern: re.Pattern) -> Mapping[str, list[re.Match]]:
    families = defaultdict(list)
    for match in filter(None, map(pattern.fullmatch, names)):
        families[match[1]].append(match)
    return families


def _cut_at_two_numbers(names: Iterable[str]) -> dict[str, str]:
    """`photo_x_y` gives offsets or a row and a column; `wall_12_3` is crop 3 of photo 12."""
    families, sources = _families(names, _TWO_NUMBERS), dict[str, str]()
    for base, family in families.items():
        firsts, seconds = [match[3] for match in family], [match[4] for match in family]
        if all(map(_YEAR.fullmatch, firsts)):
            continue
        is_grid = len(families) >= _FEWEST_PHOTOS and (
            re.search(r"\d", base)
            or max(map(int, firsts + seconds)) < _SMALLEST_CROP
            or min(max(map(int, firsts)), max(map(int, seconds))) > _MOST_CROPS
        )
        if is_grid or (_are_offsets(firsts) and _are_offsets(seconds)):
            sources |= {match[0]: base for match in family}
        elif len(set(firsts)) >= _FEWEST_PHOTOS and max(map(int, seconds)) <= _MOST_CROPS:
            sources |= {match[0]: base + match[2] + match[3] for match in family}
    return sources


def _are_offsets(numbers: Sequence[str]) -> bool:
    return all(after - before >= _SMALLEST_CROP for before, after in pairwise(sorted(set(map(int, numbers)))))


def _cut_at_one_number(names: Collection[str]) -> dict[str, str]:
    """`11125-1` is a crop of `11125`, but `2022_10` and `20160222_081031` are photos."""
    families = {
        base: family
        for base, family in _families(names, _ONE_NUMBER).items()
        if not _YEAR.fullmatch(base) and all(len(match[2]) <= len(str(_MOST_CROPS)) for match in family)
    }
    return {
        match[0]: base
        for base, family in families.items()
        for match in family
        if len(families) >= _FEWEST_PHOTOS or base in names
    }
