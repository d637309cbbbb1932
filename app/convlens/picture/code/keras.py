"""A run as a Keras 3 model. Keras puts channels last, so weights and indexes are reordered."""

import numpy as np

from convlens.engine.geometry import EMPTY, Axes, Axis
from convlens.engine.layer import Cell, Layer
from convlens.engine.layers.conv import Convolution, ConvTranspose
from convlens.engine.layers.head import Dense
from convlens.engine.layers.pointwise import BatchNorm
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.picture.code.script import Script, call, size_of
from convlens.scene.tensor import Array

_FUNCTIONS = {
    "relu": "layers.ReLU()({x})",
    "leaky_relu": "ops.where({x} >= 0, {x}, {x} * {spec.slope!r})",
    "sigmoid": "ops.sigmoid({x})",
    "tanh": "ops.tanh({x})",
    "silu": "ops.silu({x})",
    "hard_swish": "{x} * ops.relu6({x} + 3) / 6",
    "hard_sigmoid": "ops.clip({x} * {spec.slope!r} + {spec.offset!r}, 0, 1)",
    "log": "ops.log({x})",
    "global_avg_pool": "layers.GlobalAveragePooling2D(keepdims=True)({x})",
}
_HELPERS = {
    "loaded(": """def loaded(layer, x, *weights):
    y = layer(x)
    layer.set_weights([np.array(each) for each in weights])
    return y
""",
    "picked(": """def picked(x, rows, columns):
    # These rows and columns of x, with zeros for -1.
    x = ops.pad(x, [(0, 0), (1, 0), (1, 0), (0, 0)])
    return ops.take(ops.take(x, np.add(rows, 1), axis=1), np.add(columns, 1), axis=2)
""",
    "windows(": """def windows(x, rows, columns):
    # For each tap of a window, the cells that it visits, stacked along a new last axis.
    return ops.stack([x[:, down, across] for down in rows for across in columns], axis=-1)
""",
}


class KerasScript(Script):
    title = "Keras"

    def write(self, index: int, cell: Cell) -> str:
        network = self.run.network
        steps = [
            f"{self.name(each.index)} = {self._apply(each)}{self.remark(each)}" for each in network.layers
        ]
        names = ", ".join(f"{self.name(each.index)}={self.name(each.index)}" for each in network.layers)
        given, scaled = self.given()
        moved = ".transpose(1, 2, 0)" * (len(network.input_shape) == 3)
        chosen = "given" if index == INPUT else f'outputs["{self.name(index)}"]'
        lines = [
            "import keras",
            "import numpy as np",
            "from keras import layers, ops",
            "",
            f'keras.config.set_floatx("{self.dtype}")',
            f'keras.config.set_dtype_policy("{self.dtype}")',
            *self.loading,
            *(f"\n\n{code}" for use, code in _HELPERS.items() if any(use in step for step in steps)),
            "",
            "# Keras puts channels last: rows, columns, channels.",
            f"x = keras.Input({(*network.input_shape[1:], network.input_shape[0])})",
            *steps,
            f"model = keras.Model(x, dict({names or 'x=layers.Identity()(x)'}))",
            "",
            f'given = np.array({given}, "{self.dtype}"){moved}[None]{scaled}',
            "outputs = model(given)",
            f"print(float({chosen}{[0, *cell[1:], cell[0]]})){self.expected(index, cell)}",
        ]
        return "\n".join(lines) + "\n"

    def _apply(self, layer: Layer) -> str:
        sources, spec = self.sources(layer), layer.spec
        x = sources[0]
        vector = x if len(layer.feed.shape) == 1 else f"layers.Flatten()({x})"
        match layer:
            case _ if layer.type in _FUNCTIONS:
                return _FUNCTIONS[layer.type].format(x=x, spec=spec)
            case ConvTranspose() if _is_native(layer):
                return self._transposed(layer, x)
            case Convolution():
                return self._conv(layer, x)
            case Pool():
                return _pool(layer, x)
            case Dense():
                dense = call("layers.Dense", layer.shape[0], use_bias=(layer.has_bias, True))
                return self._loaded(layer, dense, vector, layer.weights.T, layer.bias)
            case BatchNorm():
                mean, variance, scale, shift = layer.statistics()
                norm = f"layers.BatchNormalization(epsilon={spec.epsilon!r})"
                return self._loaded(layer, norm, x, scale, shift, mean, variance)
        match layer.type:
            case "clip":
                x = x if spec.min is None else f"ops.maximum({x}, {spec.min!r})"
                return x if spec.max is None else f"ops.minimum({x}, {spec.max!r})"
            case "flatten":
                by_maps = layer.folded and spec.order == "chw"
                return f"layers.Flatten()(layers.Permute((3, 1, 2))({x}))" if by_maps else vector
            case "softmax":
                return f"ops.softmax({vector}{f' / {spec.temperature!r}' * (spec.temperature != 1)})"
            case "concat":
                return f"layers.Concatenate()([{', '.join(sources)}])"
        return {"add": " + ", "multiply": " * "}[layer.type].join(sources)

    def _loaded(self, layer: Layer, made: str, x: str, *weights: Array | None) -> str:
        name = self.name(layer.index)
        given = (self.numbers(f"{name}.{at}", each, 4) for at, each in enumerate(weights) if each is not None)
        return f"loaded(\n    {made},\n    {x},\n" + "".join(f"    {each},\n" for each in given) + ")"

    def _conv(self, layer: Convolution, x: str) -> str:
        """Any convolution, as a plain one over its canvas."""
        axes = layer.axes
        stride, dilation = size_of(axes, "stride"), size_of(axes, "dilation")
        conv = call(
            "layers.Conv2D",
            layer.shape[0],
            size_of(axes, "kernel"),
            # Keras takes a stride or a dilation, but not both.
            strides=(stride if dilation == 1 else 1, 1),
            dilation_rate=(dilation, 1),
            groups=(layer.groups, 1),
            use_bias=(layer.has_bias, True),
        )
        thinned = f"[:, ::{axes[0].stride}, ::{axes[1].stride}]" if stride != 1 != dilation else ""
        kernels = layer.kernels.transpose(2, 3, 1, 0)
        return self._loaded(layer, conv, _canvas(axes, x), kernels, layer.bias) + thinned

    def _transposed(self, layer: ConvTranspose, x: str) -> str:
        axes = layer.axes
        conv = call(
            "layers.Conv2DTranspose",
            layer.shape[0],
            size_of(axes, "kernel"),
            strides=(size_of(axes, "spread"), 1),
            use_bias=(layer.has_bias, True),
        )
        trims = tuple((axis.span - 1 - axis.before, axis.span - 1 - axis.after) for axis in axes)
        applied = self._loaded(layer, conv, x, layer.weights.transpose(2, 3, 1, 0), layer.bias)
        return f"layers.Cropping2D({trims})({applied})" if np.any(trims) else applied


def _is_native(layer: ConvTranspose) -> bool:
    return layer.groups == 1 and all(
        axis.dilation == 1 and axis.spread <= axis.kernel and axis.after < axis.span for axis in layer.axes
    )


def _margins(axes: Axes) -> list[tuple[int, int]]:
    return [(0, 0), *((axis.before, axis.extent - axis.before - axis.size) for axis in axes), (0, 0)]


def _canvas(axes: Axes, x: str) -> str:
    if all(np.array_equal(axis.source, np.arange(axis.size)) for axis in axes):
        return x
    if all(axis.mode == "zeros" and axis.spread == 1 and min(axis.before, axis.after) >= 0 for axis in axes):
        return f"layers.ZeroPadding2D({tuple(_margins(axes)[1:3])})({x})"
    return call("picked", x, *(axis.source.tolist() for axis in axes))


def _taps(axis: Axis) -> str:
    reach = (axis.outputs - 1) * axis.stride + 1
    return f"[slice(at, at + {reach}, {axis.stride}) for at in range(0, {axis.span}, {axis.dilation})]"


def _pool(layer: Pool, x: str) -> str:
    axes, is_max = layer.axes, layer.type == "max_pool"
    kernel, stride, dilation = (size_of(axes, field) for field in ("kernel", "stride", "dilation"))
    is_padded = bool(np.any(_margins(axes)))
    if is_padded:
        x = call("ops.pad", x, _margins(axes), *["constant_values=-np.inf"] * is_max)
    if dilation == 1 and (is_max or not is_padded):
        kind = "layers.MaxPooling2D" if is_max else "layers.AveragePooling2D"
        return f"{call(kind, kernel, strides=(stride, kernel))}({x})"
    cells = call("windows", x, *map(_taps, axes))
    if is_max:
        return f"ops.max({cells}, axis=-1)"
    counts = (
        (axis.places() < axis.padded if layer.spec.count_include_pad else axis.reads() != EMPTY)
        .sum(axis=1)
        .tolist()
        for axis in axes
    )
    return f"ops.sum({cells}, axis=-1) / {call('np.outer', *counts)}[None, :, :, None]"
