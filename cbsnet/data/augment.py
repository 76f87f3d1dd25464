"""The augmentation recipes. No other module imports albumentations."""

import os
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cbsnet.data.examples import Example
from cbsnet.data.joints import with_joints
from cbsnet.data.sample import Photo
from cbsnet.errors import UserError

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or the import asks the network for a newer version
import albumentations as alb

_PAPER_AUGMENTED_SHARE = 685 / 2050  # the rest of the paper's photos are the originals


@dataclass(frozen=True)
class Recipe:
    transforms: alb.Compose
    most_zoom: float = 1.0  # crops are cut up to this much larger or smaller, and then resized
    transplant_share: float = 0.0  # of the crops, whose defects are moved onto another crop
    background_tries: int = 1  # a crop that may fall anywhere is the most cluttered of this many

    def zoom(self, rng: np.random.Generator) -> float:
        return self.most_zoom ** rng.uniform(-1, 1) if rng.random() < 0.5 else 1.0

    def apply(self, example: Example, rng: np.random.Generator) -> Example:
        self.transforms.set_random_seed(int(rng.integers(2**32)))
        changed = self.transforms(image=example.photo, mask=example.labels)
        return replace(example, photo=changed["image"], labels=changed["mask"])


class _QuarterTurn(alb.RandomRotate90):
    """One, two or three quarter turns, never none."""

    def get_params(self) -> dict[str, int]:
        return {"factor": self.py_random.randint(1, 3)}


class _Joints(alb.ImageOnlyTransform):
    def apply(self, img: Photo, **_params: object) -> Photo:
        return with_joints(img, self.random_generator)


def _paper() -> Recipe:
    changes = [
        alb.GaussNoise(std_range=(0.01, 0.05), p=1),
        alb.MultiplicativeNoise(multiplier=(0.35, 0.9), p=1),
        _QuarterTurn(p=1),
    ]
    two_or_three = [alb.SomeOf(changes, n=count, p=1) for count in (2, 3)]
    return Recipe(alb.Compose([alb.OneOf(two_or_three, p=_PAPER_AUGMENTED_SHARE)]))


def _strong_changes() -> list[alb.BasicTransform]:
    return [
        alb.SquareSymmetry(p=1),
        alb.ColorJitter(brightness=(0.6, 1.3), contrast=(0.6, 1.4), saturation=(0.6, 1.4), hue=0.03, p=0.8),
        alb.RandomGamma(gamma_limit=(70, 140), p=0.3),
        alb.GaussianBlur(sigma_limit=(0.3, 1.2), p=0.2),
        alb.GaussNoise(std_range=(0.005, 0.03), p=0.2),
        alb.ImageCompression(quality_range=(50, 95), p=0.15),
    ]


def _field() -> Recipe:
    """For a model that must work on bridges and cameras unlike those it learnt from."""
    changes = [
        alb.Rotate(limit=45, border_mode=cv2.BORDER_REFLECT_101, p=0.25),
        _Joints(p=0.17),
        alb.CLAHE(clip_limit=(1, 3), tile_grid_size=(2, 2), p=0.08),
        alb.Sharpen(alpha=(0.1, 0.5), lightness=(1, 1), p=0.1),
        alb.ToGray(p=0.05),
        alb.ChannelShuffle(p=0.08),
        alb.MultiplicativeNoise(multiplier=(0.7, 1.2), per_channel=True, p=0.2),  # paint, or tinted light
        *_strong_changes(),
    ]
    return Recipe(alb.Compose(changes), most_zoom=2.0, transplant_share=0.3, background_tries=3)


_RECIPES = {
    "paper": _paper,
    "strong": lambda: Recipe(alb.Compose(_strong_changes()), most_zoom=1.5),
    "field": _field,
    "none": lambda: Recipe(alb.Compose([])),
}


def recipe(name: str) -> Recipe:
    if name not in _RECIPES:
        raise UserError(f"input.augment is one of {', '.join(_RECIPES)}, not '{name}'.")
    return _RECIPES[name]()
