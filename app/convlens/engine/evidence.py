"""Where in the input the evidence for a class lay. Every method explains the class's logit."""

from collections.abc import Iterator
from itertools import product
from numbers import Integral
from typing import Literal

import numpy as np

from convlens.engine.backward import Backward
from convlens.engine.layer import Step
from convlens.engine.network import INPUT, Network
from convlens.engine.run import Run, require_finite
from convlens.engine.scores import last_maps, logit_layer
from convlens.engine.terms import Terms
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.tensor import Array
from convlens.words import counted

Method = Literal["grad_cam", "gradient", "occlusion"]
Patch = tuple[slice, slice]

OCCLUSION: Method = "occlusion"
# The patch moves in this many steps along a side, and is two steps wide.
_STEPS_ALONG = 8
_GREY = 128
_ON_THE_WAY, _LATEST = "occlusion so far", "latest heat map"


def checked_class(run: Run, answer: int | None) -> int:
    """By default the likeliest."""
    logits = run.values(logit_layer(run.network))
    if answer is None:
        return int(logits.argmax())
    if not isinstance(answer, Integral):
        raise SceneError(f"a class is a whole number from 0; got {answer!r}")
    if not 0 <= answer < logits.size:
        raise SceneError(
            f"there is no class {answer}: the scene has {counted(logits.size, 'class', 'classes')}"
        )
    return answer


def logit_gradient(run: Run, answer: int, layer: int) -> Array:
    """Of a layer's output. The latest is kept, since each batch of a picture's frames asks for it."""
    if (kept := run.derived.get(_LATEST)) and kept[0] == (answer, layer):
        return np.asarray(kept[1])
    start = logit_layer(run.network)
    chosen = np.zeros_like(run.values(start))
    chosen.flat[answer] = 1
    with np.errstate(all="ignore"):
        gradient = Backward(run.network, run.tensors, start, chosen, down_to=layer, learns=False).of_output(
            layer
        )
    run.derived[_LATEST] = (answer, layer), require_finite(gradient, "a gradient overflows")
    return gradient


class GradCam:
    """Each map weighs as much as its mean gradient. The heat is the ReLU of the maps' weighted sum."""

    def __init__(self, run: Run, answer: int, layer: int) -> None:
        run.network.check_layer(layer)
        self.layer, self.maps = layer, run.values(layer)
        if self.maps.ndim != 3:
            raise SceneError(f"this picture needs a layer of maps, but layer {layer} gives a vector")
        self.weights: Array = logit_gradient(run, answer, layer).mean(axis=(1, 2), dtype=np.float64)
        with np.errstate(all="ignore"):
            self.sums: Array = require_finite(np.tensordot(self.weights, self.maps, 1), "the heat overflows")
        self.values: Array = np.maximum(self.sums, 0)

    def step(self, row: int, column: int) -> Step:
        """The sum at one place, before ReLU."""
        positions = np.ravel_multi_index((np.arange(len(self.maps)), row, column), self.maps.shape)
        terms = Terms(
            "sum", self.maps[:, row, column].astype(np.float64), self.layer, positions, self.weights
        )
        return Step((0, row, column), self.sums.item(row, column), terms)


def saliency(run: Run, answer: int) -> Array:
    """The size of each pixel's gradient, in the channel where it is largest."""
    return np.asarray(np.abs(logit_gradient(run, answer, INPUT)).max(axis=0))


def patch_size(network: Network) -> tuple[int, int]:
    rows, columns = (
        1 if side <= _STEPS_ALONG else 2 * -(-side // _STEPS_ALONG) for side in network.input_shape[1:]
    )
    return rows, columns


def patches(network: Network) -> list[Patch]:
    """They overlap by half, and the last ones end at the edge."""
    lines = (
        [slice(at, at + size) for at in (*range(0, side - size, max(1, size // 2)), side - size)]
        for side, size in zip(network.input_shape[1:], patch_size(network), strict=True)
    )
    return [(rows, columns) for rows, columns in product(*lines)]


def covered(run: Run, patch: Patch) -> Run:
    """With a patch of a picture mid grey, or of other numbers 0."""
    blueprint, given = run.network.blueprint, run.input.copy()
    grey = np.full((len(given), 1, 1), 0 if blueprint.pixels is None else _GREY)
    given[:, patch[0], patch[1]] = blueprint.preprocess.values(grey) if blueprint.preprocess else grey / 255
    again = Run(run.network.copy(), given)
    again.network.require_whole()
    return again


def cover_in_turn(run: Run) -> Iterator[None]:
    """One run for each patch, which serves every class. It carries on from wherever it was left."""
    if OCCLUSION in run.derived:
        return
    scores, every = logit_layer(run.network), patches(run.network)
    LIMITS.require("occlusion_work", len(every) * run.network.work, "occlusion would take {} multiply-adds")
    found: dict[int, Array] = run.derived.setdefault(_ON_THE_WAY, {})
    for number, patch in enumerate(every):
        if number not in found:
            found[number] = covered(run, patch).values(scores).ravel()
            yield
    run.derived[OCCLUSION] = np.array([found[number] for number in range(len(every))], np.float64)


def share_covered(run: Run) -> float:
    return len(run.derived.get(_ON_THE_WAY, ())) / len(patches(run.network))


def occlusion(run: Run, answer: int) -> Array:
    """For each pixel, how far the logit falls on average under the patches that cover it."""
    for _ in cover_in_turn(run):
        pass
    falls = run.values(logit_layer(run.network)).item(answer) - run.derived[OCCLUSION][:, answer]
    totals, counts = np.zeros((2, *run.input.shape[1:]))
    for patch, fall in zip(patches(run.network), falls, strict=True):
        totals[patch] += fall
        counts[patch] += 1
    return np.asarray(totals / counts)


def heat_map(run: Run, method: Method, answer: int | None = None, layer: int | None = None) -> Array:
    """Rows × columns, not rescaled."""
    answer = checked_class(run, answer)
    if method == "grad_cam":
        return GradCam(run, answer, last_maps(run.network) if layer is None else layer).values
    if method not in ("gradient", OCCLUSION):
        raise SceneError("the method of a heat map is grad_cam, gradient or occlusion")
    if layer is not None:
        raise SceneError(f'only grad_cam takes a "layer"; {method} works on the input')
    return saliency(run, answer) if method == "gradient" else occlusion(run, answer)
