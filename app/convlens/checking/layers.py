"""Checks one array against one layer of a scene."""

from functools import partial
from typing import Any

import numpy as np

from convlens.checking.calling import NoAnswerError, as_array
from convlens.checking.cases import Case
from convlens.checking.diagnosis import agrees, explanations
from convlens.checking.report import Report, causes, difference
from convlens.checking.slips import FORWARD
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.library.places import LayerKey, layer_index
from convlens.library.scene import Scene, run_of
from convlens.scene.tensor import Array


def check_layer(array: Any, scene: Scene, layer: LayerKey = -1) -> Report:
    """Check an array against a layer's output. Axes of size 1, such as a batch of one, do not matter."""
    if not isinstance(scene, Scene):
        raise SceneError("give your array first and then the scene, as in check_layer(array, scene, layer)")
    right, run = scene.output(layer), run_of(scene)
    index = layer_index(run.network, layer)
    name = run.network.name(index)
    wrong = f'Your array is not the output of "{name}".'
    try:
        given = _shaped_as(as_array(array, "the output"), right)
    except NoAnswerError:
        return Report(False, [wrong, "It is not an array of real numbers, nor even lists of them."])
    if agrees(given, right):
        return Report(True, [f'Your array equals the output of "{name}" in all {right.size:,} cells.'])
    cell, findings = difference("the output", given, right)
    found = _diagnose(run, index, given)
    others = (
        each
        for each in range(INPUT, len(run.outputs))
        if agrees(_shaped_as(given, run.values(each)), run.values(each))
    )
    instead = [f'It equals the output of "{run.network.name(each)}".' for each in others][:1]
    place = cell or (0,) * right.ndim
    return Report(
        False,
        [wrong, *findings, *causes(found), *instead],
        list(dict.fromkeys(mistake for names in found for mistake in names)),
        given=given,
        expected=right,
        cell=cell,
        working=scene.explain(name, place),
        stage=partial(scene.show, name, place),
    )


def _shaped_as(given: Array, right: Array) -> Array:
    if given.squeeze().shape == right.squeeze().shape:
        return given.reshape(right.shape)
    # Of another size, it still needs the layer's axes for a mistake in its size to be named.
    while given.ndim > right.ndim and len(given) == 1:
        given = given[0]
    return given[None] if given.ndim == 2 < right.ndim else given


def _diagnose(run: Run, index: int, given: Array) -> list[tuple[str, ...]]:
    if index == INPUT or (layer := run.network.layers[index]).type not in FORWARD:
        return []
    fields = {
        name: getattr(layer.spec, name) for name in layer.spec.model_fields_set - {"sources", "changes"}
    }
    if layer.parameters:
        fields |= {"bias": np.zeros(layer.shape[0]), **layer.learnable, "seed": None}
    return explanations([(Case(run.inputs(index)[0], fields), given)], Case.output, FORWARD[layer.type])
