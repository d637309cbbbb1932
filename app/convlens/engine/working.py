"""The sum behind each count, in words and with its numbers filled in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

from convlens.engine.extent import Extent, Extents, reads_everything
from convlens.engine.geometry import Axis, pair
from convlens.engine.layer import Layer, Sliding
from convlens.engine.layers.conv import Convolution, ConvTranspose
from convlens.engine.layers.head import Dense
from convlens.words import dims

_MOST_LISTED = 8


@dataclass(frozen=True)
class Working:
    """As in: Parameters, "filters × (weights of one + bias)", "2 × (1·3·3 + 1)", "20"."""

    label: str
    rule: str
    numbers: str
    result: str

    @property
    def sum(self) -> str:
        """The numbers with their result, or the result alone where there is nothing to work out."""
        return self.result if self.numbers in ("", self.result) else f"{self.numbers} = {self.result}"

    def __str__(self) -> str:
        return f"{self.label}: {self.sum} ({self.rule})"


_Lines = Iterator[tuple[str, Working]]


def working(layer: Layer, seen_before: Extents, seen: Extents) -> dict[str, Working]:
    lines = (*_sizes(layer), *_units(layer), *_costs(layer), *_rivals(layer))
    return dict(lines) | {"receptive_field": _field(layer, seen_before, seen)}


def unread_words(rows: Sequence[int], columns: Sequence[int]) -> str:
    """As in "No window reads row 5 or column 5." Empty if every row and column is read."""
    parts = [_listed(noun, lines) for noun, lines in (("row", rows), ("column", columns)) if lines]
    return f"No window reads {(', or ' if len(rows) > 1 else ' or ').join(parts)}." if parts else ""


def _listed(noun: str, lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"{noun} {lines[0]}"
    if len(lines) > _MOST_LISTED:
        return f"{len(lines):,} {noun}s ({lines[0]}, {lines[1]}, {lines[2]} … {lines[-1]})"
    return f"{noun}s {', '.join(map(str, lines[:-1]))} and {lines[-1]}"


def _times(factors: Iterable[int], sign: str = " × ") -> str:
    return sign.join(f"{factor:,}" for factor in factors)


def _product(label: str, rule: str, *factors: int) -> Working:
    return Working(label, rule, _times(factors), f"{prod(factors):,}")


def _sizes(layer: Layer) -> _Lines:
    if not isinstance(layer, Sliding) or reads_everything(layer):
        return
    rows, columns = (_size(layer, direction) for direction in (0, 1))
    if rows == columns:
        yield "size", Working("Output size", *rows)
    else:
        yield "rows", Working("Output rows", *rows)
        yield "columns", Working("Output columns", *columns)


def _span(axis: Axis) -> tuple[str, str]:
    if axis.dilation == 1:
        return "kernel", f"{axis.kernel}"
    return "(dilation × (kernel − 1) + 1)", f"({axis.dilation} × ({axis.kernel} − 1) + 1)"


def _padding(before: int, after: int, sign: str) -> tuple[str, str]:
    if before == after:
        return f"{sign} 2 × padding", f"{sign} 2 × {before}"
    return f"{sign} padding before {sign} after", f"{sign} {before} {sign} {after}"


def _size(layer: Sliding, direction: int) -> tuple[str, str, str]:
    axis = layer.axes[direction]
    span = _span(axis)
    if isinstance(layer, ConvTranspose):
        extra = pair(layer.spec.output_padding)[direction]
        trim = _padding(axis.span - 1 - axis.before, axis.span - 1 - axis.after + extra, "−")
        rule = f"(input − 1) × stride + {span[0]} {trim[0]}" + " + output padding" * bool(extra)
        numbers = f"({axis.size} − 1) × {axis.spread} + {span[1]} {trim[1]}" + f" + {extra}" * bool(extra)
        return rule, numbers, str(axis.outputs)
    padding, room = _padding(axis.before, axis.after, "+"), axis.padded - axis.span
    rounds_up = getattr(layer.spec, "ceil_mode", False)
    left, right = "⌈⌉" if rounds_up else "⌊⌋"
    rule = f"{left}(input {padding[0]} − {span[0]}) ÷ stride{right} + 1"
    numbers = f"{left}({axis.size} {padding[1]} − {span[1]}) ÷ {axis.stride}{right} + 1"
    if rounds_up and axis.outputs == -(-room // axis.stride):
        rule, numbers = f"{rule}, less a last window that would start in the padding", f"{numbers} − 1"
    return rule, numbers, str(axis.outputs)


def _units(layer: Layer) -> _Lines:
    shapes = [feed.shape for feed in layer.feeds]
    if len(shapes) == 1:
        rule = "channels × rows × columns" if len(shapes[0]) == 3 else "entries"
        yield "input_units", _product("Input units", rule, *shapes[0])
    else:
        sizes = [prod(shape) for shape in shapes]
        yield (
            "input_units",
            Working("Input units", "of every branch", _times(sizes, " + "), f"{sum(sizes):,}"),
        )
    rule = "maps × rows × columns" if len(layer.shape) == 3 else "entries"
    yield "units", _product("Hidden units", rule, *layer.shape)


def _costs(layer: Layer) -> _Lines:
    parameters = f"{layer.parameters:,}"
    if isinstance(layer, Convolution | Dense):
        if isinstance(layer, Convolution):
            kernel = layer.weight_shape[2:]
            channels = "channels" if layer.groups == 1 else "channels per group"
            each, owners, terms = (layer.slices, *kernel), "filters", f"{channels} × kernel"
        else:
            each, owners, terms = (layer.entries,), "outputs", "inputs"
        rule, numbers = f"{owners} × {terms}, with no bias", _times((layer.shape[0], *each))
        if layer.has_bias:
            rule, numbers = f"{owners} × ({terms} + bias)", f"{layer.shape[0]:,} × ({_times(each)} + 1)"
        yield "parameters", Working("Parameters", rule, numbers, parameters)
        if isinstance(layer, ConvTranspose):
            rule = f"input units × filters{' per group' * (layer.groups > 1)} × kernel"
            factors = (prod(layer.feed.shape), *layer.weight_shape[1:])
        else:
            rule, factors = f"hidden units × {terms}", (prod(layer.shape), *each)
        yield "connections", _product("Connections", rule, *factors)
    elif layer.parameters:
        rule = "a scale and a shift for each channel"
        yield "parameters", Working("Parameters", rule, _times((2, layer.shape[0])), parameters)


def _rivals(layer: Layer) -> _Lines:
    if isinstance(layer, Convolution):
        given, units = prod(layer.feed.shape), prod(layer.shape)
        shared = _product("Convolution", "one kernel serves every place", *layer.weight_shape)
        local = _product("Locally connected", "a weight for each connection", layer.connections)
        yield "shared_weights", shared
        yield "locally_connected_weights", local
        yield "dense_weights", _product("Dense", "input units × hidden units", given, units)


def _field(layer: Layer, before: Extents, seen: Extents) -> Working:
    rule, numbers = "as in the layer that it reads", ""
    if reads_everything(layer):
        rule = "every part of the input that is read at all"
    elif layer.merges:
        rule = "what its branches see together"
    elif isinstance(layer, Sliding):
        sums = [_grown(*each) for each in zip(layer.axes, before, seen, strict=True)]
        if all(sums):
            span = _span(layer.axes[0] if layer.axes[0].dilation > 1 else layer.axes[1])[0]
            reach = "(kernel − 1)" if span == "kernel" else "dilation × (kernel − 1)"
            rule, numbers = f"field before + {reach} × earlier strides", " by ".join(dict.fromkeys(sums))
        else:
            rule = "the most that any one cell sees"
    if any(each.size > each.input_size for each in seen):
        rule += "; larger than the input, since it takes in padding"
    return Working("Receptive field", rule, numbers, dims(each.size for each in seen))


def _grown(axis: Axis, before: Extent, after: Extent) -> str:
    """Empty where the textbook sum does not hold, as after a transposed convolution."""
    jump = int(before.shift)
    if before.period * axis.spread > 1 or not jump or after.size != before.size + (axis.span - 1) * jump:
        return ""
    return f"{before.size} + {f'{axis.dilation} × ' * (axis.dilation > 1)}({axis.kernel} − 1) × {jump}"
