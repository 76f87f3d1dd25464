import numpy as np

from cbsnet.studies.model_card import card_table
from tests.helpers import array_sample


def line(row=None):
    mask = np.zeros((60, 40), np.uint8)
    if row is not None:
        mask[row] = 1
    return mask


def test_counts_lines_and_photos_in_a_worked_case():
    def seen(truth, found):
        return array_sample("wall", line(truth), photo=np.dstack([line(found)] * 3))

    sets = {"beams": [seen(10, 10), seen(10, 15), seen(10, 30), seen(10, None)]}
    sets["walls"] = [seen(None, 5), seen(None, None)]
    table = card_table("", lambda photo: photo[..., 0].copy(), ("background", "crack"), sets, lambda s, _: s)
    beams, walls = table.rows
    assert np.allclose(beams[2:6], [2 / 3, 1 / 2, 4 / 7, 1 / 6])
    assert beams[6:] == ["1 of 4", None]
    assert walls == ["walls", 2, None, None, None, None, None, "1 of 2"]
