"""A network that learns: its own copy of a scene's layers, and one step of gradient descent."""

from dataclasses import replace
from math import isfinite, prod
from typing import Any

import numpy as np

from convlens.engine.backward import Backward
from convlens.engine.layer import Learnable
from convlens.engine.layers.weighted import Weighted
from convlens.engine.learning import descend, learned_scene
from convlens.engine.loss import Loss, check_target
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.engine.seeded import shuffled, starting_weights
from convlens.errors import SceneError
from convlens.scene.changes import with_changes
from convlens.scene.plan import Plan
from convlens.scene.schema import Scene
from convlens.scene.tensor import is_vector
from convlens.training.data import Dataset, Example, dataset
from convlens.words import dims

# By layer. No array in it is ever changed, so keeping one costs no copy.
Parameters = dict[int, Learnable]


class Overflow(Exception):
    """The weights have left the range in which the network can run."""


def misfit(network: Network, data: Dataset) -> str | None:
    """Why a network cannot learn from this data."""
    last, classes = network.shape(len(network.layers) - 1), len(data.labels)
    if network.input_shape != data.shape:
        return f"the {data.name} are {dims(data.shape)}, but the input is {dims(network.input_shape)}"
    if not is_vector(last) or prod(last) != classes:
        return f"the {data.name} have {classes} classes, but the last layer gives {dims(last)}"
    return None


class Learner:
    def __init__(self, source: Network, plan: Plan) -> None:
        """It checks the scene from its shapes, and does no work before `start`."""
        source.require_whole()
        self._plan, self._target, self.rate = plan, source.blueprint.target, source.blueprint.rate
        self.network = network = Network(replace(source.blueprint, target=None))
        network.trim_to_limits()
        network.require_whole()
        self._layers = list(network.layers)
        self.learning = [layer for layer in network.layers if layer.learns]
        if not self.learning:
            raise SceneError(
                "this scene has no weights to learn; add a conv or a dense layer that is not frozen"
            )
        self.data = dataset(plan.data) if plan.data else None
        if self.data and (reason := misfit(network, self.data)):
            raise SceneError(reason)
        if not self.data:
            if self._target is None:
                raise SceneError('training needs the scene\'s "target", or "data": "digits"')
            check_target(self._target, network.layers[-1].shape)
        self.step = 0
        self._order = -1, np.empty(0, int)

    def start(self) -> None:
        if self.data:
            for layer in self.learning:
                if isinstance(layer, Weighted) and layer.spec.weights is None:
                    layer.learn(self._drawn(layer))
        elif self._target is not None:
            self._only = Example(self._whole(Run(self.network)).input, self._target)

    def _drawn(self, layer: Weighted) -> Learnable:
        weights = starting_weights(layer.weight_shape, self._plan.seed, layer.fan_in, layer.index)
        bias = np.zeros(layer.shape[0]) if layer.spec.bias is None else layer.learnable["bias"]
        return {"weights": with_changes(weights, layer.spec.changes), "bias": bias}

    @property
    def example(self) -> Example:
        """The one that the next step learns from."""
        if not self.data:
            return self._only
        epoch, place = divmod(self.step, len(self.data.taught))
        if self._order[0] != epoch:
            self._order = epoch, shuffled(len(self.data.taught), self._plan.seed, epoch)
        return self.data.taught[self._order[1].item(place)]

    def run(self, example: Example) -> Run:
        return self._whole(Run(self.network, example.input.astype(self.network.blueprint.dtype, copy=False)))

    def _whole(self, run: Run) -> Run:
        if fault := self.network.fault:
            self.network.layers[:], self.network.fault = self._layers, None
            raise Overflow(str(fault))
        return run

    def loss(self) -> Loss:
        """On the next example. `gradients` and `descend` carry on from it."""
        example = self.example
        self._run = self.run(example)
        self._loss = self._run.loss(example.target)
        if not isfinite(self._loss.value):
            raise Overflow("the loss overflows")
        return self._loss

    def _backward(self) -> Backward:
        return Backward.of_loss(self.network, self._run.tensors, self._loss, down_to=self.learning[0].index)

    def gradients(self) -> Parameters:
        backward = self._backward()
        return {layer.index: backward.of_parameters(layer.index) for layer in self.learning}

    def descend(self) -> None:
        descend(self.network, self._backward(), self.rate)
        self.step += 1

    def saved(self) -> Parameters:
        return {layer.index: layer.learnable for layer in self.learning}

    def restore(self, step: int, parameters: Parameters) -> None:
        self.step = step
        for layer in self.learning:
            layer.learn(parameters[layer.index])

    def scene(self, source: Scene, example: Example | None = None) -> Scene:
        """`source` with these weights and, if one is given, that example of the data."""
        bare = Run(Network(replace(self.network.blueprint, layers=[])))
        fields: dict[str, Any] = {}
        if self.data:
            fields["labels"] = source.labels or self.data.labels
            fields["training"] = Plan.over(source.training, data=self._plan.data, seed=self._plan.seed)
        if self.data and example:
            fields |= example._asdict() | {"changes": None, "preprocess": None}
        return learned_scene(source, bare, self.network).model_copy(update=fields)
