"""One update, weight − rate × gradient, and the scene that holds what a network has learned."""

import numpy as np

from convlens.engine.backward import Backward
from convlens.engine.layer import Cell
from convlens.engine.network import Network
from convlens.engine.run import Run, require_finite
from convlens.errors import SceneError
from convlens.scene.schema import Scene

_LOSS_AFTER = "loss after an update"


def descend(network: Network, backward: Backward, rate: float) -> None:
    """Changes the network, so give it a copy of one that anything else holds."""
    for layer in network.layers:
        if layer.learns:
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


def loss_after_update(run: Run) -> float | None:
    """None if the numbers overflow. Every frame of an update's picture asks, so it is kept."""
    if _LOSS_AFTER not in run.derived:
        try:
            run.derived[_LOSS_AFTER] = _loss_with(run, updated(run))
        except SceneError:
            run.derived[_LOSS_AFTER] = None
    loss: float | None = run.derived[_LOSS_AFTER]
    return loss


def nudged_loss(run: Run, index: int, name: str, cell: Cell, nudge: float) -> float | None:
    """The loss once one of a layer's weights or biases has moved. None if the network then fails."""
    network = run.network.copy()
    layer = network.layers[index]
    moved = layer.learnable[name].copy()
    moved[cell] += nudge
    layer.learn(layer.learnable | {name: moved})
    return _loss_with(run, network)


def _loss_with(run: Run, network: Network) -> float | None:
    again, target = Run(network, run.input), network.blueprint.target
    if network.fault or target is None:
        return None
    with np.errstate(all="ignore"):
        value = again.loss(target).value
    return value if np.isfinite(value) else None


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
