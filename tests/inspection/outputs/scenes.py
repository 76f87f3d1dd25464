"""Walls with defects of known size, taken through to a survey's outputs."""

from datetime import datetime

import cv2
import numpy as np

from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.inspection.defects import measure_defects
from cbsnet.inspection.outputs.photo import write_photo_outputs
from cbsnet.inspection.outputs.survey import write_survey_outputs
from cbsnet.inspection.results import ModelFacts, PhotoFacts, Summary
from cbsnet.inspection.rules import load_rules
from measure import Scale

TENTH = Scale.uniform(0.1)
AWKWARD_NAMES = [
    "north pier/#1 100%?.jpg",
    "桥墩/裂缝 a&b.jpg",
    '=HYPERLINK("x")&"<img src=x onerror=alert(1)>".jpg',
    "{{7*7}} %%d ^J \\P <\\script> _x000D_.jpg",
]


def wall(cracks=(), faint=(), spall=0, size=(300, 400)):
    """Level cracks of these widths, 50 px apart, from x = 20 to 220. Faint ones are only in the mask."""
    photo, mask = np.full((*size, 3), 180, np.uint8), np.zeros(size, np.uint8)
    for index, width in enumerate((*cracks, *faint)):
        top = 30 + 50 * index
        mask[top : top + width, 20:220] = 1
        if index < len(cracks):
            photo[top : top + width, 20:220] = 27
    if spall:
        cv2.circle(mask, (310, 200), spall // 2, 2, -1)
    return photo, mask


def inspect(out, name, photo, mask, scale=TENTH, classes=DEFAULT_CLASSES, **facts):
    stem = facts.pop("stem", name.removesuffix(".jpg"))
    known = PhotoFacts(name=name, stem=stem, size=mask.shape, scale=scale, **facts)
    return write_photo_outputs(out, known, photo, measure_defects(mask, classes, photo, scale))


def report(out, results, rules="aashto-reinforced", **facts):
    model = ModelFacts(name="tiny", fingerprint="0123456789abcdef", runtime="PyTorch", bundled=False)
    facts = {"title": "Bridge", "date": datetime(2026, 5, 31, 14, 7)} | facts
    write_survey_outputs(out, Summary(model=model, rules=load_rules(rules), **facts), results)
