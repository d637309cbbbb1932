"""One update, weight − rate × gradient, and the scene that holds what a network has learned."""

import numpy as np

from convlens.engine.backward import Backward
from convlens.engine.network import Network
from convlens.engine.run import Run, require_finite
from convlens.scene.schema import Scene


def descend(network: Network, backward: Backward, rate: float) -> None:
    """Changes the network, so give it a copy of one that anything else holds."""
    for layer in network.layers:
        if layer.parameters:
            gradients = backward.of_parameters(layer.index)
            layer.learn({name: each - rate * gradients[name] for name, each in layer.learnable.items()})


def updated(run: Run) -> Network:
    """A copy of the network after one update at its scene's rate."""
    network = run.network.copy()
    with np.errstate(all="ignore"):
        descend(network, run.require_backward(), network.blueprint.rate)
    for layer in network.layers:
        for values in layer.learnable.values():
            require_finite(values, "the update overflows at this rate")
    return network


def learned_scene(scene: Scene, run: Run, network: Network) -> Scene:
    """The scene of a run, with the weights that a copy of its network has now.

    A model is spelt out as layers, and its picture as the numbers that reached it.
    """
    fields = {name: getattr(scene, name) for name in scene.model_fields_set if name in Scene.model_fields}
    fields["layers"] = [layer.learned_spec() for layer in network.layers]
    if scene.model:
        dropped = ("model", "softmax", "preprocess", "changes")
        fields = {name: each for name, each in fields.items() if name not in dropped} | {"input": run.input}
    return Scene.model_construct(**fields)
