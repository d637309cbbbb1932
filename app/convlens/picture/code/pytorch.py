"""A run as a PyTorch module."""

from convlens.engine.cursor import Cursor
from convlens.engine.geometry import Axes, pair
from convlens.engine.layer import Layer
from convlens.engine.layers.conv import Conv, ConvTranspose
from convlens.engine.layers.head import Dense
from convlens.engine.layers.pointwise import BatchNorm
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.picture.code.script import Row, Script, call, cropped, formula, joined, size_of, tempered
from convlens.scene.tensor import Array

_WINDOW_SUMS = """def window_sums(x, kernel, stride, dilation):
    ones = torch.ones(x.shape[1], 1, *kernel)
    return F.conv2d(x, ones, stride=stride, dilation=dilation, groups=x.shape[1])

"""


class TorchScript(Script):
    title = "PyTorch"

    def write(self, cursor: Cursor) -> str:
        self._modules: list[str] = []
        self._state: list[str] = []
        steps = [f"        {step}" for step in self.steps(LAYERS)]
        given, scaled = self.given()
        lines = [
            *(["import numpy as np"] if self.loading else []),
            "import torch",
            "import torch.nn.functional as F",
            "from torch import nn",
            "",
            f"torch.set_default_dtype(torch.{self.dtype})",
            *self.loading,
            "\n",
            *([_WINDOW_SUMS] if any("= window_sums(" in step for step in steps) else []),
            "class Net(nn.Module):",
            "    def __init__(self):",
            "        super().__init__()",
            *self._modules,
            "",
            "    def forward(self, x):",
            *steps,
            f"        return dict({self.outputs})",
            "\n",
            "net = Net().eval()",
            *(["net.load_state_dict({", *self._state, "})"] if self._state else []),
            "",
            f"x = torch.tensor({given}, dtype=torch.{self.dtype})[None]{scaled}",
            *(self._backward() if self.run.backward else ["with torch.no_grad():", "    outputs = net(x)"]),
            f"print({self._chosen(cursor)}.item()){self.expected(cursor)}",
        ]
        return "\n".join(lines) + "\n"

    def _tensor(self, index: int) -> str:
        return "x" if index == INPUT else f'outputs["{self.name(index)}"]'

    def _backward(self) -> list[str]:
        network, target = self.run.network, self.run.network.blueprint.target
        last = self._tensor(len(network.layers) - 1)
        if not isinstance(target, int):
            assert target is not None
            wanted = self.numbers("target", target.reshape(network.shape(len(network.layers) - 1)))
            loss = f'F.mse_loss({last}, torch.tensor({wanted}, dtype=x.dtype)[None], reduction="sum")'
        elif network.layers and network.layers[-1].gives_shares:
            loss = f"F.nll_loss({last}.log(), torch.tensor([{target}]))"
        else:
            loss = f"F.cross_entropy({last}.flatten(1), torch.tensor([{target}]))"
        kept = ["for output in outputs.values():", "    output.retain_grad()"]
        return ["outputs = net(x.requires_grad_())", *kept, f"loss = {loss}", "loss.backward()"]

    def _chosen(self, cursor: Cursor) -> str:
        index, cell, layers = cursor.layer, cursor.cell, self.run.network.layers
        if cursor.gradient in (None, "output", "input"):
            tensor = self._tensor(layers[index].feed.number if cursor.gradient == "input" else index)
            return f"{tensor}{'.grad' if cursor.gradient else ''}{[0, *cell]}"
        if cursor.gradient == "weights" and isinstance(layer := layers[index], Conv):
            cell = layer.kernel_cell(cell)
        return f"net.{self.name(index)}.{'bias' if cursor.gradient == 'bias' else 'weight'}.grad{list(cell)}"

    def module(self, layer: Layer, module: str, **state: Array | None) -> str:
        name = self.name(layer.index)
        self._modules.append(f"        self.{name} = {module}")
        for field, values in state.items():
            if values is not None:
                key = f"{name}.{field}"
                self._state.append(f'    "{key}": torch.tensor({self.numbers(key, values, 4)}),')
        return f"self.{name}"


def _conv(script: TorchScript, layer: Conv, x: str) -> str:
    axes, mode = layer.axes, layer.spec.padding_mode
    is_even = all(axis.before == axis.after for axis in axes)
    if not is_even:
        x = call("F.pad", x, _margins(axes), mode=(mode, "zeros"))
    module = call(
        "nn.Conv2d",
        layer.channels,
        layer.shape[0],
        size_of(axes, "kernel"),
        stride=(size_of(axes, "stride"), 1),
        padding=(size_of(axes, "before") if is_even else 0, 0),
        dilation=(size_of(axes, "dilation"), 1),
        groups=(layer.groups, 1),
        bias=(layer.has_bias, True),
        padding_mode=(mode if is_even else "zeros", "zeros"),
    )
    if layer.spec.flip:
        module += "  # A true convolution: its kernels are given below already flipped."
    return f"{script.module(layer, module, weight=layer.kernels, bias=layer.bias)}({x})"


def _transposed(script: TorchScript, layer: ConvTranspose, x: str) -> str:
    axes, extra = layer.axes, pair(layer.spec.output_padding)
    top, left = (axis.span - 1 - axis.before for axis in axes)
    is_even = all(axis.before + more == axis.after for axis, more in zip(axes, extra, strict=True))
    module = call(
        "nn.ConvTranspose2d",
        layer.channels,
        layer.shape[0],
        size_of(axes, "kernel"),
        stride=(size_of(axes, "spread"), 1),
        padding=((top, left) if is_even else (0, 0), (0, 0)),
        output_padding=(extra, (0, 0)),
        groups=(layer.groups, 1),
        bias=(layer.has_bias, True),
        dilation=(size_of(axes, "dilation"), 1),
    )
    crop = "" if is_even else f"[:, :, {top}:{top + layer.shape[1]}, {left}:{left + layer.shape[2]}]"
    return f"{script.module(layer, module, weight=layer.weights, bias=layer.bias)}({x}){crop}"


def _batch_norm(script: TorchScript, layer: BatchNorm, x: str) -> str:
    mean, variance, scale, shift = layer.statistics()
    kind = "nn.BatchNorm2d" if len(layer.shape) == 3 else "nn.BatchNorm1d"
    module = call(kind, layer.shape[0], eps=(layer.spec.epsilon, 1e-5))
    state = {"running_mean": mean, "running_var": variance, "weight": scale, "bias": shift}
    return f"{script.module(layer, module, **state)}({x})"


def _prelu(script: TorchScript, layer: Layer, x: str) -> str:
    return f"{script.module(layer, call('nn.PReLU', layer.shape[0]), weight=layer.learnable['weights'])}({x})"


def _norm(script: TorchScript, layer: Layer, x: str) -> str:
    """LayerNorm works on the last axis, so the channels go there and back."""
    is_group, own = layer.type == "group_norm", layer.learnable
    kind = ("nn.GroupNorm", layer.spec.groups) if is_group else ("nn.LayerNorm",)
    made = call(*kind, layer.shape[0], eps=(layer.spec.epsilon, 1e-5))
    module = script.module(layer, made, weight=own["weights"], bias=own["bias"])
    return f"{module}({x})" if is_group else f"{module}({x}.movedim(1, -1)).movedim(-1, 1)"


def _margins(axes: Axes, *, overhang: bool = False) -> tuple[int, ...]:
    """In F.pad's order. The overhang is what ceil mode reads past the padding."""
    return tuple(
        side
        for axis in axes[::-1]
        for side in (axis.before, axis.after + (axis.extent - axis.padded if overhang else 0))
    )


def _pooling(axes: Axes) -> dict[str, tuple[object, object]] | None:
    """Options for PyTorch's own pooling, or None: it has no uneven or wide padding."""
    if not all(axis.before == axis.after <= axis.kernel // 2 for axis in axes):
        return None
    return {
        "stride": (size_of(axes, "stride"), size_of(axes, "kernel")),
        "padding": (size_of(axes, "before"), 0),
        "dilation": (size_of(axes, "dilation"), 1),
    }


def _max_pool(_: Script, layer: Pool, x: str) -> str:
    kernel, stride, dilation = (size_of(layer.axes, field) for field in ("kernel", "stride", "dilation"))
    if options := _pooling(layer.axes):
        return call("F.max_pool2d", x, kernel, **options, ceil_mode=(layer.spec.ceil_mode, False))
    padded = f"F.pad({x}, {_margins(layer.axes, overhang=True)}, value=-torch.inf)"
    return call("F.max_pool2d", padded, kernel, stride=(stride, kernel), dilation=(dilation, 1))


def _avg_pool(_: Script, layer: Pool, x: str) -> str:
    axes, spec = layer.axes, layer.spec
    kernel, stride, dilation = (size_of(axes, field) for field in ("kernel", "stride", "dilation"))
    # PyTorch's average has no dilation.
    if dilation == 1 and (options := _pooling(axes)):
        options |= {"ceil_mode": (spec.ceil_mode, False), "count_include_pad": (spec.count_include_pad, True)}
        return call("F.avg_pool2d", x, kernel, **options)
    margins = _margins(axes, overhang=True)
    counted = f"F.pad(torch.ones_like({x}), {margins})"
    if spec.count_include_pad:
        overhang = (0, axes[1].extent - axes[1].padded, 0, axes[0].extent - axes[0].padded)
        counted = f"F.pad(torch.ones_like(F.pad({x}, {_margins(axes)})), {overhang})"
    return " / ".join(
        call("window_sums", each, pair(kernel), stride, dilation)
        for each in (f"F.pad({x}, {margins})", counted)
    )


def _upsample(_: Script, layer: Layer, x: str) -> str:
    spec = layer.spec
    return call(
        "F.interpolate",
        x,
        size=(spec.size, None),
        scale_factor=(spec.scale, None),
        mode=(spec.mode, "nearest"),
        align_corners=(spec.align_corners, False),
    )


def _clip(_: Script, layer: Layer, x: str) -> str:
    spec = layer.spec
    return x if spec.min is spec.max is None else f"{x}.clamp({spec.min!r}, {spec.max!r})"


def _vector(layer: Layer, x: str) -> str:
    return x if len(layer.feed.shape) == 1 else f"{x}.flatten(1)"


def _flatten(_: Script, layer: Layer, x: str) -> str:
    by_cells = layer.folded and layer.spec.order == "hwc"
    return f"{x}.permute(0, 2, 3, 1).flatten(1)" if by_cells else _vector(layer, x)


def _dense(script: TorchScript, layer: Dense, x: str) -> str:
    module = call("nn.Linear", layer.entries, layer.shape[0], bias=(layer.has_bias, True))
    return f"{script.module(layer, module, weight=layer.weights, bias=layer.bias)}({_vector(layer, x)})"


def _softmax(_: Script, layer: Layer, x: str) -> str:
    return f"F.softmax({tempered(layer, _vector(layer, x))}, dim=1)"


LAYERS: dict[str, Row] = {
    "conv": _conv,
    "conv_transpose": _transposed,
    "max_pool": _max_pool,
    "avg_pool": _avg_pool,
    "global_avg_pool": formula("F.adaptive_avg_pool2d({x}, 1)"),
    "upsample": _upsample,
    "relu": formula("F.relu({x})"),
    "leaky_relu": formula("F.leaky_relu({x}, {spec.slope!r})"),
    "sigmoid": formula("torch.sigmoid({x})"),
    "tanh": formula("torch.tanh({x})"),
    "silu": formula("F.silu({x})"),
    "hard_swish": formula("F.hardswish({x})"),
    "hard_sigmoid": formula("({x} * {spec.slope!r} + {spec.offset!r}).clamp(0, 1)"),
    "gelu": formula('F.gelu({x}, approximate="{spec.approximate}")'),
    "elu": formula("F.elu({x}, {spec.alpha!r})"),
    "prelu": _prelu,
    "log": formula("torch.log({x})"),
    "clip": _clip,
    "batch_norm": _batch_norm,
    "local_response_norm": formula(
        "F.local_response_norm({x}, {spec.size}, {spec.alpha!r}, {spec.beta!r}, {spec.k!r})"
    ),
    "group_norm": _norm,
    "layer_norm": _norm,
    "pixel_shuffle": formula("F.pixel_shuffle({x}, {spec.factor})"),
    "pixel_unshuffle": formula("F.pixel_unshuffle({x}, {spec.factor})"),
    "channel_shuffle": formula("F.channel_shuffle({x}, {spec.groups})"),
    "take_channels": formula("{x}.narrow(1, {spec.first}, {spec.count})"),
    "crop": cropped("{x}[:, :, {kept}]"),
    "add": joined(" + "),
    "multiply": joined(" * "),
    "concat": joined(", ", "torch.cat([{}], dim=1)"),
    "flatten": _flatten,
    "dense": _dense,
    "softmax": _softmax,
}
