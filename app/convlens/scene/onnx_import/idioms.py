"""Layers that exporters spell out in several nodes. Each becomes one node, which `OPERATORS` then reads.

Only the last node is replaced. The others are dropped later, unless something else reads them.
"""

from collections.abc import Callable, Sequence
from math import pi, sqrt
from typing import Any

from onnx import NodeProto, TensorProto, helper

from convlens.scene.onnx_import.patterns import Found, Matcher, Pattern, any_of, op

# An operator, its inputs as the pattern names them, and its attributes. None if the match is not the idiom.
_Fused = tuple[str, list[str], dict[str, Any]] | None
_TO_THE_END = 2**31 - 1
_SHUFFLES = {
    (0, 2, 1, 3, 4): "channel_shuffle",
    (0, 1, 2, 4, 3): "channel_shuffle",
    (0, 1, 4, 2, 5, 3): "pixel_shuffle",
    (0, 1, 3, 5, 2, 4): "pixel_unshuffle",
}


def _gated(curve: Pattern) -> Pattern:
    """x × (1 + curve) × 0.5, in any order."""
    gate = op("Add", curve, 1.0)
    orders = (("x", gate, 0.5), (gate, 0.5, "x"), (0.5, "x", gate))
    return any_of(*(op("Mul", op("Mul", first, second), last) for first, second, last in orders))


def _squared(value: Pattern) -> Pattern:
    return any_of(op("Pow", value, 2.0), op("Mul", value, value))


_ERF = op("Erf", any_of(op("Div", "x", sqrt(2)), op("Mul", "x", sqrt(0.5))))
_HALF, _TAIL = op("Mul", 0.5, "x"), op("Mul", op("Neg", "x"), sqrt(0.5))
_CUBED = any_of(op("Pow", "x", 3.0), op("Mul", "x", _squared("x")))
_TANH = op("Tanh", op("Mul", sqrt(2 / pi), op("Add", "x", op("Mul", 0.044715, _CUBED))))

_POOLED = op("AveragePool", op("Pad", op("Reshape", _squared("x"), "view"), "pads", name="pad"), name="pool")
# PyTorch's older exporter squeezes in a branch, which tests the size that the pool gave.
_SQUEEZED = any_of(
    op("Squeeze", _POOLED), op("If", op("Equal", op("Gather", op("Shape", _POOLED)), 1.0), name="branch")
)
_MEAN_SQUARE = any_of(op("Reshape", _SQUEEZED), _SQUEEZED)
_DAMPING = op("Add", any_of(op("Mul", _MEAN_SQUARE, "alpha"), _MEAN_SQUARE), "k")

_CENTRED = op("Sub", "x", op("ReduceMean", "x", name="mean"))
_DEVIATION = op("Sqrt", op("Add", op("ReduceMean", _squared(_CENTRED), name="variance"), "epsilon"))


def _mean(value: Pattern, name: str) -> Pattern:
    return any_of(op("ReduceMean", value, name=name), op("GlobalAveragePool", value, name=name))


def _keras_layer_norm() -> Pattern:
    """Its variance takes off the square of the centred cells' mean, which is 0 but for rounding.

    tf2onnx leaves reshapes and transposes where it has moved the channels.
    """
    mean = _mean("x", "mean")
    centred = op("Sub", "x", _viewed(mean, "view"))
    nothing = _squared(_mean(centred, "residue"))
    nothing = any_of(nothing, op("Transpose", nothing))
    spread = _viewed(_mean(_squared(centred), "variance"), "spread")
    variance = op("Sub", spread, any_of(nothing, op("Reshape", nothing)))
    inverse = op("Reciprocal", op("Sqrt", op("Add", op("Max", variance, 0.0), "epsilon")))
    factor, again = any_of(op("Mul", inverse, "scale"), inverse), _viewed(mean, "again")
    turned = op("Sub", op("Transpose", "x", name="turn"), op("Reshape", mean, "again"))
    return any_of(
        op("Mul", op("Sub", "x", again), factor), op("Mul", turned, op("Transpose", factor, name="factor"))
    )


def _viewed(value: Pattern, view: str) -> Pattern:
    """Of two reshapes, only the last matters."""
    return any_of(value, op("Reshape", any_of(value, op("Reshape", value)), view))


def _picked(indexes: str) -> Pattern:
    by_position = op("Transpose", "x", name=f"{indexes} turn")
    return op(
        "Transpose", op("GatherND", by_position, indexes, name=f"{indexes} pick"), name=f"{indexes} back"
    )


_BLENDED = op("Add", _picked("left"), op("Mul", op("Sub", _picked("right"), _picked("left")), "shares"))

_BEFORE, _AFTER = op("Slice", "x", name="before"), op("Slice", "x", name="after")


def _local_response(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    pad, pool = found["pad"], found["pool"]
    taken = graph.setting(found["branch"], "then_branch") if "branch" in found else None
    if {each.op_type for each in getattr(taken, "node", ())} - {"Constant", "Squeeze"}:
        return None
    match [graph.numbers(found[name]) if name in found else [1.0] for name in ("alpha", "beta", "k")]:
        case [[alpha], [beta], [k]]:
            fill = graph.setting(pad, "value", 2) if any(pad.input[2:]) else [0]
            is_plain = fill == [0] and graph.setting(pad, "mode") in (None, b"constant")
            steps = {*(graph.setting(pool, "strides") or ()), *(graph.setting(pool, "dilations") or ())}
            match graph.setting(pool, "kernel_shape"):
                case [size, 1, 1] if is_plain and steps <= {1} and not any(graph.setting(pool, "pads") or ()):
                    options = {"size": size, "alpha": alpha, "beta": beta, "bias": k}
                    return "LocalResponseNorm", ["x", "view", "pads"], options
    return None


def _layer_norm(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    means = [found[name] for name in ("mean", "variance", "residue") if name in found]
    ways = [(each.op_type, graph.setting(each, "axes", 1)) for each in means]
    (operator, axes), epsilon = ways[0], graph.numbers(found["epsilon"]) or []
    is_alike = ways.count(ways[0]) == len(ways) and 0 not in (
        graph.setting(each, "keepdims") for each in means
    )
    if not (is_alike and (axes or operator == "GlobalAveragePool") and len(epsilon) == 1):
        return None
    order, other = (
        graph.setting(found[name], "perm") if name in found else None for name in ("turn", "factor")
    )
    if order != other or ("turn" in found and not order):
        return None
    options = {"axes": axes, "epsilon": epsilon[0], "perm": order}
    return "LayerNorm", ["x", "scale", "view", "spread", "again"], options


def _turned_gelu(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    """tf2onnx moves a transpose as far as Erfc, which it does not know."""
    order, other = (graph.setting(found[name], "perm") for name in ("half", "tail"))
    return ("TurnedGelu", ["x"], {"perm": order}) if order and order == other else None


def _group_norm(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    epsilon = graph.setting(found["norm"], "epsilon")
    return "GroupNorm", ["x", "view", "scale", "shift", "back"], {"epsilon": epsilon}


def _shuffle(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    order = graph.setting(found["turn"], "perm")
    kind = isinstance(order, list) and _SHUFFLES.get(tuple(order))
    return ("Shuffle", ["x", "view", "back"], {"kind": kind, "perm": order}) if kind else None


def _blend(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    is_along = all(
        graph.setting(found[f"{side} turn"], "perm") == [2, 0, 1]
        and graph.setting(found[f"{side} back"], "perm") == [1, 2, 0]
        and not graph.setting(found[f"{side} pick"], "batch_dims")
        for side in ("left", "right")
    )
    return ("LinearResize", ["x", "left", "right", "shares"], {}) if is_along else None


def _wrap(graph: Matcher, found: Found, last: NodeProto) -> _Fused:
    """The end of each row or column goes before it, and its start after it."""
    axis, amounts = graph.setting(last, "axis"), {"before": 0, "after": 0}
    for side in amounts.keys() & found.keys():
        names = enumerate(("starts", "ends", "axes", "steps"), 1)
        match side, *(graph.setting(found[side], name, at) for at, name in names):
            case "before", [int(start)], [int(end)], [along], None | [1] if start < 0 and end >= _TO_THE_END:
                amounts[side] = -start * (along == axis)
            case "after", [0], [int(end)], [along], None | [1] if 0 < end < _TO_THE_END:
                amounts[side] = end * (along == axis)
    is_whole = (
        len(last.input) == 1 + len(amounts.keys() & found.keys()) == 1 + sum(map(bool, amounts.values()))
    )
    return ("CircularPad", ["x"], {"axis": axis, **amounts}) if is_whole and axis in (2, 3, -1, -2) else None


_IDIOMS: list[tuple[Pattern, Callable[[Matcher, Found, NodeProto], _Fused]]] = [
    (_gated(_ERF), lambda *_: ("Gelu", ["x"], {})),
    (op("Mul", _HALF, op("Erfc", _TAIL)), lambda *_: ("Gelu", ["x"], {})),
    (
        op("Mul", op("Transpose", _HALF, name="half"), op("Erfc", op("Transpose", _TAIL, name="tail"))),
        _turned_gelu,
    ),
    (_gated(_TANH), lambda *_: ("Gelu", ["x"], {"approximate": "tanh"})),
    (
        op("Add", op("Relu", "x"), op("Mul", op("Relu", op("Neg", "x")), "slopes")),
        lambda *_: ("PRelu", ["x", "slopes"], {"negated": 1}),
    ),
    (op("Div", "x", op("Pow", _DAMPING, "beta")), _local_response),
    (op("Div", _CENTRED, _DEVIATION), _layer_norm),
    (_keras_layer_norm(), _layer_norm),
    (_BLENDED, _blend),
    (
        op(
            "Reshape",
            op("InstanceNormalization", op("Reshape", "x", "view"), "scale", "shift", name="norm"),
            "back",
        ),
        _group_norm,
    ),
    (op("Reshape", op("Transpose", op("Reshape", "x", "view"), name="turn"), "back"), _shuffle),
    (
        any_of(op("Concat", _BEFORE, "x", _AFTER), op("Concat", _BEFORE, "x"), op("Concat", "x", _AFTER)),
        _wrap,
    ),
]
_ENDS = {"Add", "Concat", "Div", "Mul", "Reshape"}


def fused(nodes: Sequence[NodeProto], initializers: Sequence[TensorProto]) -> dict[int, NodeProto]:
    """By its place, what each node that ends an idiom becomes."""
    graph, made = Matcher(nodes, initializers), {}
    for at, last in enumerate(nodes):
        for pattern, fuse in _IDIOMS if last.op_type in _ENDS else ():
            try:
                if (found := graph.find(pattern, last)) and (parts := fuse(graph, found, last)):
                    inputs = [found.get(name, "") for name in parts[1]]
                    made[at] = helper.make_node(parts[0], inputs, last.output, last.name, **parts[2])
                    made[at].metadata_props.extend(last.metadata_props)
            # A damaged node is no idiom, and is reported when it is read as itself.
            except (ValueError, TypeError):
                continue
    return made
