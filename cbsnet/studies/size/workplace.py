"""The folder in which the benchmark runs. It makes each input when that is first needed."""

import tempfile
from pathlib import Path

from cbsnet.studies.process_cost import CBSNET, Cost, cost_of
from cbsnet.studies.size.inputs import draw_labelme_set, draw_photos

SMALL_MEGAPIXELS = 0.2

# The network costs the same for every image, and would hide what does not.
TINY_RUN = (
    *("budget=smoke", "model.encoder=test_resnet", "model.pretrained=false", "model.reduced_channels=16"),
    *("model.decoder_channels=[16,8,8]", "data=folder", "data.val=0.02", "data.test=0.02"),
)


class Workplace:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._trained: dict[int, Cost] = {}

    def new(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    def photos(self, count: int, megapixels: float = SMALL_MEGAPIXELS) -> Path:
        if not (folder := self._folder / f"{count}x{megapixels}MP").exists():
            draw_photos(folder, count, megapixels)
        return folder

    def photo(self, megapixels: float) -> Path:
        return self.photos(1, megapixels)

    def pair(self, megapixels: float) -> Path:
        return self.photos(2, megapixels)

    def labelme_set(self, count: int) -> Path:
        if not (folder := self._folder / f"{count}-labelled").exists():
            draw_labelme_set(folder, count)
        return folder

    def train(self, count: int) -> Cost:
        if count not in self._trained:
            data, run = self.labelme_set(count), self._folder / f"{count}-run"
            self._trained[count] = cost_of(*CBSNET, "train", *TINY_RUN, f"data.root={data}", f"run_dir={run}")
        return self._trained[count]

    def run(self, count: int) -> Path:
        self.train(count)
        return self._folder / f"{count}-run"
