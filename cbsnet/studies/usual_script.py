"""What people write in place of `cbsnet inspect`: smp's U-Net on tiles, a skeleton and an overlay.

It is spared what would slow it: its tiles do not overlap, and it measures no widths.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener
from skimage.morphology import skeletonize
from torch.nn import functional

from cbsnet.inference.model_file import load_model

_TILE, _STRIDE = 512, 32


@torch.inference_mode()
def predict(network: torch.nn.Module, photo: np.ndarray, device: torch.device) -> np.ndarray:
    mask = np.zeros(photo.shape[:2], np.uint8)
    for top, left in product(range(0, len(mask), _TILE), range(0, photo.shape[1], _TILE)):
        window = np.s_[top : top + _TILE, left : left + _TILE]
        tile = torch.from_numpy(photo[window]).to(device).permute(2, 0, 1)[None] / 255
        height, width = tile.shape[-2:]
        logits = network(functional.pad(tile, (0, -width % _STRIDE, 0, -height % _STRIDE)))
        mask[window] = logits[0, :, :height, :width].argmax(0).cpu().numpy()
    return mask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--run", type=Path, help="A trained run of model=unet.")
    parser.add_argument("--masks", type=Path, nargs="+", help="Thinned in place of an untrained network's.")
    given = parser.parse_args()
    register_heif_opener()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = load_model(given.run)[0] if given.run else smp.Unet("resnet18", encoder_weights=None, classes=2)
    network.eval().to(device)
    given.out.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(given.photos):
        with Image.open(path) as image:
            photo = np.array(ImageOps.exif_transpose(image).convert("RGB"))
        cracks = predict(network, photo, device) == 1
        if given.masks:  # thinning an untrained network's blobs would take unfairly long
            with Image.open(given.masks[number]) as mask:
                cracks = np.asarray(mask) == 1
        print(path.name, "crack length in px:", np.count_nonzero(skeletonize(cracks)))
        photo[cracks] = (255, 0, 0)
        Image.fromarray(photo).save(given.out / f"{number}.jpg")


if __name__ == "__main__":
    main()
