"""Cameras use the same names in every folder. This spares comparing each label file with all such photos."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

MANY = 8  # a word that at most one in so many namesakes has in its folders tells a site


class Namesakes:
    def __init__(self, images: Sequence[Path], place_of: Callable[[Path], frozenset[str]]) -> None:
        self._images, by_word = images, defaultdict[str, list[Path]](list)
        for image in images:
            for word in place_of(image):
                by_word[word].append(image)
        self._by_site = {word: own for word, own in by_word.items() if MANY * len(own) <= len(images)}

    def near(self, place: frozenset[str]) -> Sequence[Path]:
        """Those of the sites that a place mentions, or all if it mentions none."""
        return list({image for word in place for image in self._by_site.get(word, ())}) or self._images
