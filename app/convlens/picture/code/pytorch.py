"""A run as a PyTorch module."""

from convlens.engine.geometry import Axes, pair
from convlens.engine.layer import Cell, Layer
from convlens.engine.layers.conv import Conv, ConvTranspose
from convlens.engine.layers.head import Dense
from convlens.engine.layers.pointwise import BatchNorm
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.picture.code.script import Script, call, size_of
from convlens.scene.tensor import Array

_FUNCTIONS = {
    "relu": "F.relu({x})",
    "leaky_relu": "F.leaky_relu({x}, {spec.slope!r})",
    "sigmoid": "torch.sigmoid({x})",
    "tanh": "torch.tanh({x})",
    "silu": "F.silu({x})",
    "hard_swish": "F.hardswish({x})",
    "hard_sigmoid": "({x} * {spec.slope!r} + {spec.offset!r}).clamp(0, 1)",
    "log": "torch.log({x})",
    "global_avg_pool": "F.adaptive_avg_pool2d({x}, 1)",
}
_WINDOW_SUMS = """def window_sums(x, kernel, stride, dilation):
    ones = torch.ones(x.shape[1], 1, *kernel)
    return F.conv2d(x, ones, stride=stride, dilation=dilation, groups=x.shape[1])

"""


class TorchScript(Script):
    title = "PyTorch"

    def write(self, index: int, cell: Cell) -> str:
        self._modules: list[str] = []
        self._state: list[str] = []
        layers = self.run.network.layers
        steps = [
            f"        {self.name(each.index)} = {self._apply(each)}{self.remark(each)}" for each in layers
        ]
        names = ", ".join(f"{self.name(each.index)}={self.name(each.index)}" for each in layers)
        given, scaled = self.given()
        chosen = "x" if index == INPUT else f'outputs["{self.name(index)}"]'
        lines = [
            *["import numpy as np"] * bool(self.loading),
            "import torch",
            "import torch.nn.functional as F",
            "from torch import nn",
            "",
            f"torch.set_default_dtype(torch.{self.dtype})",
            *self.loading,
            "\n",
            *[_WINDOW_SUMS] * any("= window_sums(" in step for step in steps),
            "class Net(nn.Module):",
            "    def __init__(self):",
            "        super().__init__()",
            *self._modules,
            "",
            "    def forward(self, x):",
            *steps,
            f"        return dict({names})",
            "\n",
            "net = Net().eval()",
            *(["net.load_state_dict({", *self._state, "})"] if self._state else []),
            "",
            f"x = torch.tensor({given}, dtype=torch.{self.dtype})[None]{scaled}",
            "with torch.no_grad():",
            "    outputs = net(x)",
            f"print({chosen}{[0, *cell]}.item()){self.expected(index, cell)}",
        ]
        return "\n".join(lines) + "\n"

    def _apply(self, layer: Layer) -> str:
        sources, spec = self.sources(layer), layer.spec
        x = sources[0]
        vector = x if len(layer.feed.shape) == 1 else f"{x}.flatten(1)"
        match layer:
            case _ if layer.type in _FUNCTIONS:
                return _FUNCTIONS[layer.type].format(x=x, spec=spec)
            case Conv():
                return self._conv(layer, x)
            case ConvTranspose():
                return self._transposed(layer, x)
            case Pool():
                return _pool(layer, x)
            case Dense():
                module = call("nn.Linear", layer.entries, layer.shape[0], bias=(layer.has_bias, True))
                return f"{self._module(layer, module, weight=layer.weights, bias=layer.bias)}({vector})"
            case BatchNorm():
                return f"{self._batch_norm(layer)}({x})"
        match layer.type:
            case "clip":
                return x if spec.min is spec.max is None else f"{x}.clamp({spec.min!r}, {spec.max!r})"
            case "flatten":
                return (
                    f"{x}.permute(0, 2, 3, 1).flatten(1)" if layer.folded and spec.order == "hwc" else vector
                )
            case "softmax":
                return f"F.softmax({vector}{f' / {spec.temperature!r}' * (spec.temperature != 1)}, dim=1)"
            case "concat":
                return f"torch.cat([{', '.join(sources)}], dim=1)"
        return {"add": " + ", "multiply": " * "}[layer.type].join(sources)

    def _module(self, layer: Layer, module: str, **state: Array | None) -> str:
        name = self.name(layer.index)
        self._modules.append(f"        self.{name} = {module}")
        for field, values in state.items():
            if values is not None:
                key = f"{name}.{field}"
                self._state.append(f'    "{key}": torch.tensor({self.numbers(key, values, 4)}),')
        return f"self.{name}"

    def _conv(self, layer: Conv, x: str) -> str:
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
        module += "  # A true convolution: its kernels are given below already flipped." * layer.turned
        return f"{self._module(layer, module, weight=layer.kernels, bias=layer.bias)}({x})"

    def _transposed(self, layer: ConvTranspose, x: str) -> str:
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
        return f"{self._module(layer, module, weight=layer.weights, bias=layer.bias)}({x}){crop}"

    def _batch_norm(self, layer: BatchNorm) -> str:
        mean, variance, scale, shift = layer.statistics()
        kind = "nn.BatchNorm2d" if len(layer.shape) == 3 else "nn.BatchNorm1d"
        module = call(kind, layer.shape[0], eps=(layer.spec.epsilon, 1e-5))
        return self._module(layer, module, running_mean=mean, running_var=variance, weight=scale, bias=shift)


def _margins(axes: Axes, *, overhang: bool = False) -> tuple[int, ...]:
    """In F.pad's order. The overhang is what ceil mode reads past the padding."""
    return tuple(
        side
        for axis in axes[::-1]
        for side in (axis.before, axis.after + (axis.extent - axis.padded) * overhang)
    )


def _pool(layer: Pool, x: str) -> str:
    axes, spec, is_max = layer.axes, layer.spec, layer.type == "max_pool"
    kernel, stride, dilation = (size_of(axes, field) for field in ("kernel", "stride", "dilation"))
    is_native = all(axis.before == axis.after <= axis.kernel // 2 for axis in axes)
    if is_native and (is_max or dilation == 1):
        return call(
            f"F.{layer.type}2d",
            x,
            kernel,
            stride=(stride, kernel),
            padding=(size_of(axes, "before"), 0),
            dilation=(dilation, 1),
            ceil_mode=(spec.ceil_mode, False),
            count_include_pad=(is_max or spec.count_include_pad, True),
        )
    # PyTorch's pooling has no uneven or wide padding, and its average has no dilation.
    margins = _margins(axes, overhang=True)
    if is_max:
        padded = f"F.pad({x}, {margins}, value=-torch.inf)"
        return call("F.max_pool2d", padded, kernel, stride=(stride, kernel), dilation=(dilation, 1))
    counted = f"F.pad(torch.ones_like({x}), {margins})"
    if spec.count_include_pad:
        overhang = (0, axes[1].extent - axes[1].padded, 0, axes[0].extent - axes[0].padded)
        counted = f"F.pad(torch.ones_like(F.pad({x}, {_margins(axes)})), {overhang})"
    return " / ".join(
        call("window_sums", each, pair(kernel), stride, dilation)
        for each in (f"F.pad({x}, {margins})", counted)
    )
