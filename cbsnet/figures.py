"""Saving matplotlib figures that show users' file names and labels."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text

from cbsnet.files import atomic_path

_CHINESE_FONTS = {
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
}


def save_figure(path: Path, figure: Figure) -> None:
    """Text stays text: a $ starts no formula, and Chinese is drawn if the system has a font for it."""
    fonts = ["DejaVu Sans", *sorted(_CHINESE_FONTS.intersection(get_font_names()))]
    for text in figure.findobj(Text):
        text.set(parse_math=False, fontfamily=fonts)
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(partial, dpi=120)
