"""Ways to mend the layer at which a network stops. Each is tried on shapes before it is offered."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from convlens.editing import layers
from convlens.editing.draft import Draft, drop_stray_changes, resized
from convlens.editing.options import options_of
from convlens.editing.weights import Weights, has_weights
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
    if draft.stops_at(index):
        for label, mend in _candidates(draft):
            trial = Draft(scene, run, index)
            with suppress(SceneError):
                mend(trial)
                if not trial.stops_at(index + len(trial.layers) - len(draft.layers)):
                    working[label] = mend
    return working | {f"Remove {draft.names()[index]}": layers.remove}


def apply_fix(draft: Draft, label: str) -> None:
    mend, fault = fixes(draft.scene(), draft.run).get(label), draft.run.network.fault
    if not mend or not fault or fault.layer is None:
        raise SceneError("that fix no longer applies")
    shown, count, draft.selected = draft.selected, len(draft.layers), fault.layer
    mend(draft)
    draft.selected = shown if shown < fault.layer else shown + len(draft.layers) - count


def _candidates(draft: Draft) -> Fixes:
    fields, index, network = draft.layer, draft.selected, draft.run.network
    names, kind = ["input", *draft.names()], fields["type"]
    name, earlier = names[index + 1], names[: index + 1]
    options = options_of(kind)
    source = fields.get("from", earlier[-1:])[0]
    if source in earlier:
        shape = network.shape(earlier.index(source) - 1)
        if has_weights(kind):
            yield from _weight_fixes(Weights.of(draft), name, shape)
        if "padding" in options and len(shape) == 3:
            yield from _window_fixes(draft, shape)
        if per_channel := [
            each for each in options if options[each].form == "per_channel" and each in fields
        ]:
            channels = counted(shape[0], "channel")
            yield f"Resize {name} to {channels}", lambda each: _fit_channels(each, per_channel, shape)
    yield f"Flatten before {name}", _flatten_first
    for given in (each for each in options if each in fields and each != "type"):
        yield f"Reset “{options[given].label}”", partial(_reset, given)
    if not layers.merges(kind) and "from" in fields:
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
        wanted = counted(channels // groups, "channel") + (" per group" if groups > 1 else "")
        yield f"Resize {name} to {wanted}", lambda each: _regroup(each, channels, groups)
    if "bias" in weights.fields and weights.fields["bias"].size != weights.shape[0]:
        yield (
            f"Give it {counted(weights.shape[0], 'bias', 'biases')}",
            lambda each: Weights.of(each).fit_bias(),
        )


def _window_fixes(draft: Draft, shape: Shape) -> Fixes:
    fields = draft.layer
    weighted = has_weights(fields["type"])
    kernel = Weights.of(draft).shape[2:] if weighted else pair(fields.get("kernel", 1))
    fitting = (min(kernel[0], shape[1]), min(kernel[1], shape[2]))

    def shrink(each: Draft) -> None:
        if not weighted:
            each.layer["kernel"] = list(fitting)
            return
        for axis, size in enumerate(fitting, 2):
            Weights.of(each).resize(axis, size)

    yield "Pad it to fit", lambda each: each.layer.update(padding="same")
    if fitting != kernel:
        yield f"Shrink the window to {dims(fitting)}", shrink


def _reset(option: str, draft: Draft) -> None:
    del draft.layer[option]


def _regroup(draft: Draft, channels: int, groups: int) -> None:
    weights = Weights.of(draft)
    values = None if weights.seeded else weights.read()
    draft.layer["groups"] = groups
    if values is not None:
        weights.write(resized(values, (len(values), channels // groups, *values.shape[2:]), repeat=True))


def _drop_changes(draft: Draft, channels: int) -> None:
    weights = Weights.of(draft)
    (outputs, _, *kernel), groups = weights.shape, weights.groups
    planes = (channels, outputs // groups) if weights.by_channel else (outputs, channels // groups)
    drop_stray_changes(draft.layer, (*planes, *kernel))


def _fit_channels(draft: Draft, options: list[str], shape: Shape) -> None:
    for field in options:
        if np.ndim(given := draft.layer[field]):
            draft.layer[field] = resized(np.ravel(np.asarray(given)), shape[:1], repeat=True)


def _flatten_first(draft: Draft) -> None:
    wiring = {"from": draft.layer.pop("from")} if "from" in draft.layer else {}
    layers.insert(draft, draft.selected, [{"type": "flatten", **wiring}])
