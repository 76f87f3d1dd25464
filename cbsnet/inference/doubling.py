"""A faster way for OpenVINO to double the size of logits, with the same result."""

import numpy as np

from cbsnet.inference.quiet_openvino import ov

_FEW_CHANNELS = 8  # with more, its own interpolation fills the processor's vectors
_BILINEAR = {
    "mode": "linear_onnx",
    "coordinate_transformation_mode": "pytorch_half_pixel",
    "shape_calculation_mode": "scales",
}
_WEIGHTS = np.array([1, 3, 3, 1], np.float32) / 4


def speed_up_doubling(model: ov.Model) -> None:
    """Bilinear doubling is a transposed convolution of each channel, once its edges are repeated."""
    from openvino.passes import ConstantFolding, Manager

    folding = Manager()
    folding.register_pass(ConstantFolding())
    folding.run_passes(model)  # so that the scales can be read
    ops = ov.opset13
    for op in filter(_doubles_few_channels, model.get_ordered_ops()):
        channels = op.get_input_partial_shape(0)[1].get_length()
        kernel = np.tile(np.outer(_WEIGHTS, _WEIGHTS), (channels, 1, 1, 1, 1))
        padded = ops.pad(op.input_value(0), [0, 0, 1, 1], [0, 0, 1, 1], "edge")
        doubled = ops.group_convolution_backprop_data(
            padded, kernel, strides=[2, 2], pads_begin=[3, 3], pads_end=[3, 3], dilations=[1, 1]
        )
        op.output(0).replace(doubled.output(0))


def _doubles_few_channels(op: ov.Node) -> bool:
    if op.get_type_name() != "Interpolate" or not _BILINEAR.items() <= op.get_attributes().items():
        return False
    channels, scales = op.get_input_partial_shape(0)[1], op.input_value(1).get_node()
    return (
        channels.is_static
        and channels.get_length() <= _FEW_CHANNELS
        and scales.get_type_name() == "Constant"
        and scales.get_data().tolist() == [2, 2]
    )
