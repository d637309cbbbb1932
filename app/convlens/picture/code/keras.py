"""A run as a Keras 3 model. Keras puts channels last, so weights and indexes are reordered."""

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.geometry import EMPTY, Axes, Axis
from convlens.engine.layer import Layer
from convlens.engine.layers.conv import Convolution, ConvTranspose
from convlens.engine.layers.head import Dense
from convlens.engine.layers.pointwise import BatchNorm
from convlens.engine.layers.pool import Pool
from convlens.engine.layers.prelu import Prelu
from convlens.engine.layers.rearrange import Rearrange
from convlens.engine.layers.upsample import Upsample
from convlens.engine.network import INPUT
from convlens.picture.code.script import Row, Script, call, cropped, formula, joined, size_of, tempered
from convlens.scene.tensor import Array

_FLOAT64 = """
# Compute in float64. A Keras without this setting stays in float32, and agrees to about 6 digits.
if hasattr(keras.config, "set_x64_mode"):
    keras.config.set_x64_mode("explicit_x64")
    keras.config.set_floatx("float64")
    keras.config.set_dtype_policy("float64")
    if keras.backend.backend() == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)"""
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
    "blended(": """def blended(x, rows, columns):
    # x at these places, where 2.25 is three quarters of cell 2 and a quarter of cell 3.
    for axis, places in ((1, rows), (2, columns)):
        first = ops.take(x, np.floor(places).astype(int), axis=axis)
        second = ops.take(x, np.ceil(places).astype(int), axis=axis)
        share = np.expand_dims(np.mod(places, 1), (0, 3 - axis, 3)).astype(keras.config.floatx())
        x = first * (1 - share) + second * share
    return x
""",
    "damped(": """def damped(x, size, alpha, beta, k):
    # Local response norm, which Keras lacks.
    squares = ops.pad(x * x, [(0, 0), (0, 0), (0, 0), (size // 2, (size - 1) // 2)])
    sums = sum(squares[..., at : at + x.shape[-1]] for at in range(size))
    return x / (k + alpha * sums / size) ** beta
""",
    "windows(": """def windows(x, rows, columns):
    # For each tap of a window, the cells that it visits, stacked along a new last axis.
    return ops.stack([x[:, down, across] for down in rows for across in columns], axis=-1)
""",
}


class KerasScript(Script):
    title = "Keras"

    def write(self, cursor: Cursor) -> str:
        if cursor.gradient:
            # Each backend has its own way to a gradient, so this script stays with the forward pass.
            cursor = Cursor.on(self.run.network, cursor.layer)
        index, cell = cursor.layer, cursor.cell
        network, steps = self.run.network, self.steps(LAYERS)
        given, scaled = self.given()
        moved = ".transpose(1, 2, 0)" if len(network.input_shape) == 3 else ""
        chosen = "given" if index == INPUT else f'outputs["{self.name(index)}"]'
        lines = [
            "import keras",
            "import numpy as np",
            "from keras import layers, ops",
            *([_FLOAT64] if self.dtype == "float64" else []),
            *self.loading,
            *(f"\n\n{code}" for use, code in _HELPERS.items() if any(use in step for step in steps)),
            "",
            "# Keras puts channels last: rows, columns, channels.",
            f"x = keras.Input({(*network.input_shape[1:], network.input_shape[0])})",
            *steps,
            f"model = keras.Model(x, dict({self.outputs or 'x=layers.Identity()(x)'}))",
            "",
            f"given = np.array({given}, keras.config.floatx()){moved}[None]{scaled}",
            "outputs = keras.tree.map_structure(ops.convert_to_numpy, model(given))",
            f"print(float({chosen}{[0, *cell[1:], cell[0]]})){self.expected(cursor)}",
        ]
        return "\n".join(lines) + "\n"

    def loaded(self, layer: Layer, made: str, x: str, *weights: Array | None) -> str:
        name = self.name(layer.index)
        given = (self.numbers(f"{name}.{at}", each, 4) for at, each in enumerate(weights) if each is not None)
        return f"loaded(\n    {made},\n    {x},\n" + "".join(f"    {each},\n" for each in given) + ")"


def _conv(script: KerasScript, layer: Convolution, x: str) -> str:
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
    return script.loaded(layer, conv, _canvas(axes, x), kernels, layer.bias) + thinned


def _transposed(script: KerasScript, layer: ConvTranspose, x: str) -> str:
    axes = layer.axes
    if layer.groups > 1 or any(
        axis.dilation > 1 or axis.spread > axis.kernel or axis.after >= axis.span for axis in axes
    ):
        return _conv(script, layer, x)
    conv = call(
        "layers.Conv2DTranspose",
        layer.shape[0],
        size_of(axes, "kernel"),
        strides=(size_of(axes, "spread"), 1),
        use_bias=(layer.has_bias, True),
    )
    trims = tuple((axis.span - 1 - axis.before, axis.span - 1 - axis.after) for axis in axes)
    applied = script.loaded(layer, conv, x, layer.weights.transpose(2, 3, 1, 0), layer.bias)
    return f"layers.Cropping2D({trims})({applied})" if np.any(trims) else applied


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


def _max_pool(_: Script, layer: Pool, x: str) -> str:
    axes = layer.axes
    if np.any(_margins(axes)):
        x = call("ops.pad", x, _margins(axes), "constant_values=-np.inf")
    if size_of(axes, "dilation") == 1:
        return _own_pool("layers.MaxPooling2D", axes, x)
    return f"ops.max({call('windows', x, *map(_taps, axes))}, axis=-1)"


def _avg_pool(_: Script, layer: Pool, x: str) -> str:
    axes = layer.axes
    if np.any(_margins(axes)):
        x = call("ops.pad", x, _margins(axes))
    elif size_of(axes, "dilation") == 1:
        return _own_pool("layers.AveragePooling2D", axes, x)
    counts = (
        (axis.places() < axis.padded if layer.spec.count_include_pad else axis.reads() != EMPTY)
        .sum(axis=1)
        .tolist()
        for axis in axes
    )
    cells = call("windows", x, *map(_taps, axes))
    return f"ops.sum({cells}, axis=-1) / {call('np.outer', *counts)}[None, :, :, None]"


def _own_pool(kind: str, axes: Axes, x: str) -> str:
    kernel = size_of(axes, "kernel")
    return f"{call(kind, kernel, strides=(size_of(axes, 'stride'), kernel))}({x})"


def _upsample(_: Script, layer: Upsample, x: str) -> str:
    """Keras's own resizing places cells by other rules than PyTorch's, or computes in float32."""
    places = [(each.table[0] + each.table[2]).tolist() for each in layer.samplings]
    if layer.spec.mode == "bilinear":
        return call("blended", x, *places)
    repeats = tuple(each.outputs // each.size for each in layer.samplings)
    if places == [
        np.arange(size).repeat(count).tolist() for size, count in zip(layer.plane, repeats, strict=True)
    ]:
        return f"layers.UpSampling2D({repeats})({x})"
    return call("picked", x, *(each.table[0].tolist() for each in layer.samplings))


def _clip(_: Script, layer: Layer, x: str) -> str:
    spec = layer.spec
    x = x if spec.min is None else f"ops.maximum({x}, {spec.min!r})"
    return x if spec.max is None else f"ops.minimum({x}, {spec.max!r})"


def _batch_norm(script: KerasScript, layer: BatchNorm, x: str) -> str:
    mean, variance, scale, shift = layer.statistics()
    norm = f"layers.BatchNormalization(epsilon={layer.spec.epsilon!r})"
    return script.loaded(layer, norm, x, scale, shift, mean, variance)


def _prelu(script: KerasScript, layer: Prelu, x: str) -> str:
    shared = "shared_axes=[1, 2]" if len(layer.shape) == 3 else ""
    return script.loaded(layer, f"layers.PReLU({shared})", x, layer.leaks.T)


def _gelu(_: Script, layer: Layer, x: str) -> str:
    """TensorFlow's exact GELU keeps its √2 in float32."""
    is_exact = layer.spec.approximate == "none"
    return f"{x} * (1 + ops.erf({x} / 2**0.5)) / 2" if is_exact else f"ops.gelu({x}, approximate=True)"


def _norm(script: KerasScript, layer: Layer, x: str) -> str:
    kind = (
        f"GroupNormalization({layer.spec.groups}, " if layer.type == "group_norm" else "LayerNormalization("
    )
    return script.loaded(layer, f"layers.{kind}epsilon={layer.spec.epsilon!r})", x, *layer.learnable.values())


def _rearranged(_: Script, layer: Rearrange, x: str) -> str:
    """Keras's depth_to_space orders channels another way, so the axes are parted and turned by hand."""
    turns = [
        "layers.Permute((3, 1, 2))",
        f"layers.Reshape({layer.parts})",
        f"layers.Permute({tuple(axis + 1 for axis in layer.order)})",
        f"layers.Reshape({layer.shape})",
        "layers.Permute((2, 3, 1))",
    ]
    return "keras.Sequential([\n" + "".join(f"    {each},\n" for each in turns) + f"])({x})"


def _vector(layer: Layer, x: str) -> str:
    return x if len(layer.feed.shape) == 1 else f"layers.Flatten()({x})"


def _flatten(_: Script, layer: Layer, x: str) -> str:
    by_maps = layer.folded and layer.spec.order == "chw"
    return _vector(layer, f"layers.Permute((3, 1, 2))({x})" if by_maps else x)


def _dense(script: KerasScript, layer: Dense, x: str) -> str:
    dense = call("layers.Dense", layer.shape[0], use_bias=(layer.has_bias, True))
    return script.loaded(layer, dense, _vector(layer, x), layer.weights.T, layer.bias)


def _softmax(_: Script, layer: Layer, x: str) -> str:
    return f"ops.softmax({tempered(layer, _vector(layer, x))})"


LAYERS: dict[str, Row] = {
    "conv": _conv,
    "conv_transpose": _transposed,
    "max_pool": _max_pool,
    "avg_pool": _avg_pool,
    "global_avg_pool": formula("layers.GlobalAveragePooling2D(keepdims=True)({x})"),
    "upsample": _upsample,
    "relu": formula("layers.ReLU()({x})"),
    "leaky_relu": formula("ops.where({x} >= 0, {x}, {x} * {spec.slope!r})"),
    "sigmoid": formula("ops.sigmoid({x})"),
    "tanh": formula("ops.tanh({x})"),
    "silu": formula("ops.silu({x})"),
    "hard_swish": formula("{x} * ops.relu6({x} + 3) / 6"),
    "hard_sigmoid": formula("ops.clip({x} * {spec.slope!r} + {spec.offset!r}, 0, 1)"),
    "gelu": _gelu,
    "elu": formula("ops.elu({x}, {spec.alpha!r})"),
    "prelu": _prelu,
    "log": formula("ops.log({x})"),
    "clip": _clip,
    "batch_norm": _batch_norm,
    "local_response_norm": formula("damped({x}, {spec.size}, {spec.alpha!r}, {spec.beta!r}, {spec.k!r})"),
    "group_norm": _norm,
    "layer_norm": _norm,
    "pixel_shuffle": _rearranged,
    "pixel_unshuffle": _rearranged,
    "channel_shuffle": _rearranged,
    "take_channels": formula("{x}[..., {spec.first} : {spec.first} + {spec.count}]"),
    "crop": cropped("{x}[:, {kept}]"),
    "add": joined(" + "),
    "multiply": joined(" * "),
    "concat": joined(", ", "layers.Concatenate()([{}])"),
    "flatten": _flatten,
    "dense": _dense,
    "softmax": _softmax,
}
