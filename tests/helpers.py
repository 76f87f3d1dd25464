"""What tests of several packages share."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from cbsnet.data.drawn import drawn_set
from cbsnet.data.palette import write_mask
from cbsnet.data.sample import DEFAULT_CLASSES, LabelledSet, Sample

TINY_ARGUMENTS = {"encoder": "test_resnet", "reduced_channels": 16, "decoder_channels": [16, 8, 8]}
TINY_RUN = [
    *(f"model.{key}={value}" for key, value in TINY_ARGUMENTS.items()),
    "model.pretrained=false",
    "budget=smoke",
    "trainer.accelerator=cpu",
    "trainer.precision=fp32",
]


@dataclass(frozen=True, kw_only=True)
class ArraySample(Sample):
    pixels: np.ndarray
    classes: np.ndarray
    reads: list = field(default_factory=list)

    def photo(self):
        self.reads.append(self.name)
        return self.pixels.copy()

    def mask(self):
        return self.classes.copy()


def array_sample(name, mask, photo=None):
    """Unless one is given, the photo is grey, at 60 times the class number."""
    return ArraySample(
        name=name,
        source=name,
        size=mask.shape,
        present=frozenset(np.unique(mask).tolist()) - {0, 255},
        pixels=np.repeat(mask[..., None] * np.uint8(60), 3, axis=2) if photo is None else photo,
        classes=mask,
    )


def labelled_set(samples, classes=DEFAULT_CLASSES, labelled=None):
    labelled = frozenset(classes[1:] if labelled is None else labelled)
    return LabelledSet(name="test", format="arrays", classes=classes, labelled=labelled, samples=samples)


def write_drawn_folder(root, count=12, seed=0, keep=(1, 2, 3)):
    """Drawn photos as images/ and masks/, with only the classes in `keep` labelled."""
    (root / "images").mkdir(parents=True)
    for number, sample in enumerate(drawn_set(count=count, size=96, seed=seed).samples):
        Image.fromarray(sample.photo()).save(root / "images" / f"photo{number:02}.png")
        write_mask(root / "masks" / f"photo{number:02}.png", sample.mask() * np.isin(sample.mask(), keep))
    return root
