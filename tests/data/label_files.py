"""Small photos and label files, made as the tools make them."""

import json

import numpy as np
from PIL import ExifTags, Image

HEIGHT, WIDTH = 40, 60


def texture(seed=0, size=(HEIGHT, WIDTH)):
    """A smooth random photo that survives JPEG, different for each seed."""
    coarse = np.random.default_rng(seed).integers(40, 220, (9, 9, 3), dtype=np.uint8)
    return np.array(Image.fromarray(coarse).resize(size[::-1], Image.Resampling.BICUBIC))


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def save_photo(path, seed=0, size=(HEIGHT, WIDTH), orientation=None):
    """`size` is the stored size, before the orientation is applied."""
    exif = Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    return save(path, texture(seed, size), exif=exif, quality=95)


def save_text(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def save_json(path, document):
    return save_text(path, json.dumps(document, ensure_ascii=False, indent=2))


def box(label, top, left, bottom, right, **fields):
    """A Labelme polygon that covers `mask[top:bottom, left:right]`."""
    corners = [[left, top], [right - 1, top], [right - 1, bottom - 1], [left, bottom - 1]]
    return shape(label, "polygon", corners, **fields)


def shape(label, kind, points, **fields):
    return {"label": label, "points": points, "shape_type": kind, "group_id": None, **fields}


def save_labelme(path, shapes, size=(HEIGHT, WIDTH), **fields):
    document = {"version": "5.5.0", "shapes": shapes, "imagePath": f"{path.stem}.jpg", "imageData": None}
    return save_json(path, document | {"imageHeight": size[0], "imageWidth": size[1]} | fields)


def save_labelled(folder, stem, shapes, seed=0):
    save_photo(folder / f"{stem}.jpg", seed)
    return save_labelme(folder / f"{stem}.json", shapes)


def damaged(document, rng):
    """A JSON file that is cut off, has one wrong byte, or has lost or changed one value."""
    content = json.dumps(document).encode()
    if (chance := rng.random()) < 0.2:
        place = rng.integers(len(content))
        return content[:place] + (bytes([rng.integers(256)]) + content[place + 1 :]) * (chance < 0.1)
    document = json.loads(content)
    places, parents = [], [document]
    for parent in parents:
        keys = list(parent) if isinstance(parent, dict) else range(min(len(parent), 3))
        places += [(parent, key) for key in keys]
        parents += [parent[key] for key in keys if isinstance(parent[key], dict | list)]
    parent, key = places[rng.integers(len(places))]
    values = [None, "", "x", -1, 0, 1.5, 9e5, 1e300, float("nan"), True, [], [[]], [1], {}]
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = values[rng.integers(len(values))]
    return json.dumps(document).encode()


def painted(*boxes, size=(HEIGHT, WIDTH)):
    """A mask of (value, top, left, bottom, right) boxes, later ones on top."""
    mask = np.zeros(size, np.uint8)
    for value, top, left, bottom, right in boxes:
        mask[top:bottom, left:right] = value
    return mask


def pasted(instance, size):
    pixels = np.zeros(size, bool)
    pixels[instance.box] = instance.pixels
    return pixels


def causes(dataset, severity):
    """All of a set's errors or warnings as one text."""
    problems = [problem for problem in dataset.problems if problem.severity == severity]
    return "\n".join(f"{problem.file}: {problem.cause}" for problem in problems)


def masks_by_name(dataset):
    return {sample.name: sample.mask() for sample in dataset.samples}
