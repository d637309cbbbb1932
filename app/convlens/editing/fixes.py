"""Ways to mend the layer at which a network stops. Each is tried on shapes before it is offered."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from convlens.editing import layers
from convlens.editing.draft import Draft, drop_stray_changes, resized
from convlens.editing.weights import WEIGHTED, Weights
from convlens.engine.geometry import pair
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.scene.schema import Scene
from convlens.scene.tensor import Shape
from convlens.words import counted, dims

Mend = Callable[[Draft], object]
Fixes = Iterator[tuple[str, Mend]]


def fixes(scene: Scene, run: Run) -> dict[str, Mend]:
    """By the words on its button, each edit that gets past the fault, the likeliest first."""
    fault = run.network.fault
    if scene.model or not fault or fault.layer is None:
        return {}
    index = fault.layer
    draft = Draft(scene, run, index)
    working: dict[str, Mend] = {}
    # A layer that fails only when it runs has the right shapes already.
    if _stops_at(draft, index):
        for label, mend in _candidates(draft):
            trial = Draft(scene, run, index)
            with suppress(SceneError):
                mend(trial)
                if not _stops_at(trial, index + len(trial.layers) - len(draft.layers)):
                    working[label] = mend
    return working | {f"Remove {draft.names()[index]}": layers.remove}


def apply_fix(draft: Draft, label: str) -> None:
    mend, fault = fixes(draft.scene(), draft.run).get(label), draft.run.network.fault
    if not mend or not fault or fault.layer is None:
        raise SceneError("that fix no longer applies")
    shown, count, draft.selected = draft.selected, len(draft.layers), fault.layer
    mend(draft)
    draft.selected = shown if shown < fault.layer else shown + len(draft.layers) - count


def _stops_at(draft: Draft, index: int) -> bool:
    return len(draft.plan().layers) <= index


def _candidates(draft: Draft) -> Fixes:
    fields, index, network = draft.layer, draft.selected, draft.run.network
    names, kind = ["input", *draft.names()], fields["type"]
    name, earlier = names[index + 1], names[: index + 1]
    source = fields.get("from", earlier[-1:])[0]
    if source in earlier:
        shape = network.shape(earlier.index(source) - 1)
        if kind in WEIGHTED:
            yield from _weight_fixes(Weights.of(draft), name, shape)
        if kind in ("conv", *layers.POOLS) and len(shape) == 3:
            yield from _window_fixes(draft, shape)
        if kind == "batch_norm":
            yield (
                f"Resize {name} to {counted(shape[0], 'channel')}",
                lambda each: _fit_statistics(each, shape),
            )
    if kind in ("dense", "softmax"):
        yield f"Flatten before {name}", _flatten_first
    if kind == "conv_transpose":
        yield "Drop the output padding", _setting(output_padding=0)
        yield "Drop the padding", _setting(padding=0)
    if kind not in layers.MERGES and "from" in fields:
        yield f"Read {earlier[-1]} instead", lambda each: each.layer.pop("from")
    if name in earlier:
        yield "Drop its name", lambda each: each.layer.pop("name")


def _weight_fixes(weights: Weights, name: str, shape: Shape) -> Fixes:
    channels, groups = shape[0], weights.groups
    if weights.seeded and "changes" in weights.fields:
        yield "Drop the typed weights that no longer fit", lambda each: _drop_changes(each, channels)
    if weights.dense:
        if not weights.seeded and weights.shape[1] != channels:
            yield (
                f"Resize {name} to {counted(channels, 'input')}",
                lambda each: Weights.of(each).resize(1, channels),
            )
    elif channels % groups or weights.shape[0] % groups:
        yield "Use one group", lambda each: _regroup(each, channels, 1)
    elif not weights.seeded and weights.shape[1] != channels // groups:
        wanted = counted(channels // groups, "channel") + " per group" * (groups > 1)
        yield f"Resize {name} to {wanted}", lambda each: _regroup(each, channels, groups)
    if "bias" in weights.fields and weights.fields["bias"].size != weights.shape[0]:
        yield (
            f"Give it {counted(weights.shape[0], 'bias', 'biases')}",
            lambda each: Weights.of(each).fit_bias(),
        )


def _window_fixes(draft: Draft, shape: Shape) -> Fixes:
    fields = draft.layer
    kernel = Weights.of(draft).shape[2:] if fields["type"] == "conv" else pair(fields["kernel"])
    fitting = (min(kernel[0], shape[1]), min(kernel[1], shape[2]))

    def shrink(each: Draft) -> None:
        if fields["type"] != "conv":
            each.layer["kernel"] = list(fitting)
            return
        for axis, size in enumerate(fitting, 2):
            Weights.of(each).resize(axis, size)

    if fields.get("padding_mode", "zeros") != "zeros":
        yield "Pad with zeros", _setting(padding_mode="zeros")
    yield "Pad it to fit", _setting(padding="same")
    if fitting != kernel:
        yield f"Shrink the window to {dims(fitting)}", shrink
    if "dilation" in fields:
        yield "Drop the dilation", _setting(dilation=1)


def _setting(**options: Any) -> Mend:
    return lambda draft: draft.layer.update(options)


def _regroup(draft: Draft, channels: int, groups: int) -> None:
    weights = Weights.of(draft)
    values = None if weights.seeded else weights.read()
    draft.layer["groups"] = groups
    if values is not None:
        weights.write(resized(values, (len(values), channels // groups, *values.shape[2:]), repeat=True))


def _drop_changes(draft: Draft, channels: int) -> None:
    outputs, _, *kernel = Weights.of(draft).shape
    groups = draft.layer.get("groups", 1)
    transposed = draft.layer["type"] == "conv_transpose"
    planes = (channels, outputs // groups) if transposed else (outputs, channels // groups)
    drop_stray_changes(draft.layer, (*planes, *kernel))


def _fit_statistics(draft: Draft, shape: Shape) -> None:
    for field in ("mean", "variance", "scale", "shift"):
        if np.ndim(given := draft.layer.get(field, 0)):
            draft.layer[field] = resized(np.ravel(np.asarray(given)), shape[:1], repeat=True)


def _flatten_first(draft: Draft) -> None:
    wiring = {"from": draft.layer.pop("from")} if "from" in draft.layer else {}
    layers.insert(draft, draft.selected, [{"type": "flatten", **wiring}])
