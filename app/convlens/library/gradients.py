"""A backward pass, by layers' names."""

from dataclasses import dataclass

import numpy as np

from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.picture.drawing.numbers import printed
from convlens.scene.tensor import Array
from convlens.words import dims


@dataclass(repr=False)
class Gradients:
    """The loss and its gradients, shaped as PyTorch's. `layers` holds those of the layers' outputs."""

    loss: float
    input: Array
    layers: dict[str, Array]
    weights: dict[str, Array]
    bias: dict[str, Array]

    @classmethod
    def of(cls, run: Run) -> "Gradients":
        backward = run.require_backward()
        assert backward.loss
        found = cls(backward.loss.value, backward.of_output(INPUT).copy(), {}, {}, {})
        for layer in run.network.layers:
            found.layers[layer.name] = backward.of_output(layer.index).copy()
            for name, gradient in backward.of_parameters(layer.index).items():
                (found.weights if name == "weights" else found.bias)[layer.name] = gradient.copy()
        return found

    def __repr__(self) -> str:
        """From the loss backwards, with the largest of each gradient."""
        owners = (("output", self.layers), ("weights", self.weights), ("bias", self.bias))
        rows = [
            (f"{name} {of}", each[name])
            for name in reversed(self.layers)
            for of, each in owners
            if name in each
        ]
        rows.append(("input", self.input))
        width = max(len(label) for label, _ in [*rows, ("Gradient of", None)])
        lines = (
            f"{label:{width}}  {dims(each.shape):14}  {printed(each.item(np.abs(each).argmax())).marked}"
            for label, each in rows
        )
        heading = f"{'Gradient of':{width}}  {'Shape':14}  Largest"
        return "\n".join((f"Loss {printed(self.loss).marked}", "", heading, *lines))
