"""From floats to 8-bit integers, with NNCF."""

import logging
from collections.abc import Sequence
from typing import Any

from cbsnet.data.sample import Photo
from cbsnet.inference.quiet_openvino import ov

_DOUBLING = ["GroupConvolutionBackpropData"]  # of the logits, which always stay in floats
_ATTENTION_AND_NORMS = [
    "MatMul",
    "Multiply",
    "Divide",
    "Subtract",
    "MVN",
    "ReduceMean",
    "ReduceL2",
    "Softmax",
]


def quantised(model: ov.Model, photos: Sequence[Photo], *, cautious: bool = False) -> ov.Model:
    """The ranges are those that `photos` reach.

    If `cautious`, the first and last convolutions, attention and normalisation stay in floats.
    """
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # NNCF makes it look for CUDA
    import nncf  # only now that quiet_openvino has stopped its telemetry
    from openvino._offline_transformations import apply_moc_transformations

    nncf.set_log_level(logging.ERROR)
    model = model.clone()
    apply_moc_transformations(model, cf=True)  # folds batch normalisation into convolutions, as NNCF expects
    settings: dict[str, Any] = {"ignored_scope": nncf.Scope(types=_DOUBLING, validate=False)}
    if cautious:
        first, *_, last = (
            op.friendly_name for op in model.get_ordered_ops() if op.get_type_name() == "Convolution"
        )
        settings = {
            "preset": nncf.QuantizationPreset.MIXED,
            "ignored_scope": nncf.Scope(
                names=[first, last], types=_DOUBLING + _ATTENTION_AND_NORMS, validate=False
            ),
        }
    batches = nncf.Dataset([photo[None].copy() for photo in photos])
    return nncf.quantize(model, batches, subset_size=len(photos), **settings)
