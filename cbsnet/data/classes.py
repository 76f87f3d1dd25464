"""Class names: when two are the same, and which number each gets."""

import re
import unicodedata

from cbsnet.data.sample import BACKGROUND

IGNORED = "ignore"

_OTHER_NAMES = {
    BACKGROUND: "bg 背景",
    IGNORED: "ignored void",
    "crack": "cracks cracking acrack alligatorcrack 裂缝 裂縫 裂纹 裂紋",
    "spalling": "spall spalls spallings spallation spalled 剥落 剝落",
    "rebar": "rebars exposedrebar exposedrebars rebarexposure exposedbar exposedbars exposedreinforcement "
    "露筋 钢筋外露 钢筋裸露",
}
_KNOWN = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others.split())}


def class_key(name: str) -> str:
    """What all spellings of a class share. For a known class it is the usual name."""
    key = re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", name)).casefold()
    return _KNOWN.get(key, key)
