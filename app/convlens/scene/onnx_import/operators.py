"""Every ONNX operator that convlens reads on a layer's output, a row each. Any other ends the layers."""

from collections.abc import Callable
from functools import partial

from convlens.scene.onnx_import import arithmetic, layout, norms, resizing, shuffles, windows
from convlens.scene.onnx_import.arithmetic import activation
from convlens.scene.onnx_import.builder import Call
from convlens.scene.onnx_import.flow import Flow

OPERATORS: dict[str, Callable[[Call], Flow]] = {
    "Conv": windows.conv,
    "ConvTranspose": windows.conv_transpose,
    "MaxPool": windows.max_pool,
    "AveragePool": windows.avg_pool,
    "GlobalAveragePool": partial(windows.global_pool, windows.mean_of_map),
    "GlobalMaxPool": partial(windows.global_pool, windows.max_of_map),
    "ReduceMean": partial(windows.reduce, windows.mean_of_map),
    "ReduceMax": partial(windows.reduce, windows.max_of_map),
    "Pad": windows.pad,
    "Resize": resizing.resize,
    "Upsample": resizing.resize,
    "Tile": resizing.tile,
    "Expand": resizing.tile,
    "Relu": activation("relu"),
    "Sigmoid": activation("sigmoid"),
    "Tanh": activation("tanh"),
    "Log": activation("log"),
    "HardSwish": activation("hard_swish"),
    "LeakyRelu": activation("leaky_relu", slope=("alpha", 0.01)),
    "HardSigmoid": activation("hard_sigmoid", slope=("alpha", 0.2), offset=("beta", 0.5)),
    "Elu": activation("elu", alpha=("alpha", 1)),
    "Gelu": arithmetic.gelu,
    "Clip": arithmetic.clip,
    "PRelu": arithmetic.prelu,
    "BatchNormalization": arithmetic.batch_norm,
    "LRN": norms.lrn,
    "InstanceNormalization": norms.instance_norm,
    "GroupNormalization": norms.group_norm,
    "LayerNormalization": norms.layer_norm,
    "Add": arithmetic.add,
    "Sum": arithmetic.add,
    "Sub": arithmetic.subtract,
    "Mul": arithmetic.multiply,
    "Div": arithmetic.divide,
    "Gemm": arithmetic.dense,
    "MatMul": arithmetic.dense,
    "Softmax": arithmetic.softmax,
    "LogSoftmax": arithmetic.log_softmax,
    "Reshape": layout.reshape,
    "Flatten": layout.reshape,
    "Squeeze": layout.reshape,
    "Unsqueeze": layout.reshape,
    "Transpose": layout.transpose,
    "Concat": layout.concat,
    "Split": shuffles.split,
    "Slice": shuffles.sliced,
    "DepthToSpace": shuffles.depth_to_space,
    "SpaceToDepth": shuffles.space_to_depth,
    "Identity": Call.unpadded,
    "Dropout": layout.dropout,
    "Cast": layout.cast,
    # What idioms.py makes of several nodes.
    "LocalResponseNorm": norms.spelt_lrn,
    "GroupNorm": norms.spelt_group_norm,
    "LayerNorm": norms.spelt_layer_norm,
    "Shuffle": shuffles.spelt_shuffle,
    "CircularPad": windows.circular_pad,
}
