"""Weights and biases, given or generated, for convolutions and dense layers."""

from functools import cached_property
from math import prod
from typing import Any

from convlens.engine.formula import Formula, Formulas, joined
from convlens.engine.layer import Layer, Learnable, check_per_channel
from convlens.engine.seeded import seeded_bias, seeded_weights
from convlens.errors import SceneError
from convlens.scene.changes import check_changes, with_changes
from convlens.scene.tensor import Array, Shape


class Weighted(Layer):
    """Generates nothing until the weights are first read."""

    weight_shape: Shape

    def count_parameters(self, noun: str) -> None:
        """Call once `shape` and `weight_shape` are known."""
        if self.spec.weights is not None and self.spec.seed is not None:
            raise SceneError("has both weights and a seed; a seed only generates missing weights")
        check_changes(self.spec.changes, self.weight_shape)
        check_per_channel(self.spec.bias, self.shape[0], "bias", noun)
        generated = self.spec.weights is None and getattr(self.spec, "seeded_bias", True)
        self.has_bias = self.spec.bias is not None or generated
        self.parameters = prod(self.weight_shape) + self.shape[0] * self.has_bias

    @property
    def fan_in(self) -> int:
        """The number of products in one cell's sum."""
        return prod(self.weight_shape) // self.shape[0]

    @cached_property
    def weights(self) -> Array:
        """In the contract's full shape, whatever shorthand was used."""
        given: Array | None = self.spec.weights
        if given is None:
            given = seeded_weights(self.weight_shape, self.spec.seed or 0, self.fan_in)
        return with_changes(given.reshape(self.weight_shape), self.spec.changes).astype(
            self.dtype, copy=False
        )

    @cached_property
    def bias(self) -> Array | None:
        if not self.has_bias:
            return None
        given: Array | None = self.spec.bias
        if given is None:
            given = seeded_bias(self.shape[0], self.spec.seed or 0)
        return given.reshape(-1).astype(self.dtype, copy=False)

    @property
    def learnable(self) -> Learnable:
        return {"weights": self.weights} | ({} if self.bias is None else {"bias": self.bias})

    @property
    def learnable_shapes(self) -> dict[str, Shape]:
        """With nothing generated, since an address may ask about a layer that is too large to run."""
        return {"weights": self.weight_shape} | ({"bias": self.shape[:1]} if self.has_bias else {})

    def learn(self, values: Learnable) -> None:
        self.weights, self.bias = values["weights"], values.get("bias")

    def learned_spec(self) -> Any:
        return self.spec.model_copy(update=self.learnable | {"seed": None, "changes": None})

    def with_bias(self, of_weights: Array, gradient: Array) -> Learnable:
        """A bias is added to every cell of its map, so its gradient is that map's sum."""
        of_bias = {"bias": gradient.reshape(self.shape[0], -1).sum(axis=1)} if self.has_bias else {}
        return {"weights": of_weights} | of_bias

    def bias_of(self, output: int) -> float | None:
        return None if self.bias is None else float(self.bias[output])

    def weight_costs(self, owners: str, terms: str, each: Shape) -> Formulas:
        """For `owners`, such as filters, that each hold these weights, which `terms` puts in words."""
        rule, numbers = f"{owners} × {terms}, with no bias", joined((self.shape[0], *each))
        if self.has_bias:
            rule, numbers = f"{owners} × ({terms} + bias)", f"{self.shape[0]:,} × ({joined(each)} + 1)"
        return {
            "parameters": Formula("Parameters", rule, numbers, self.parameters),
            "connections": Formula.product("Connections", f"hidden units × {terms}", prod(self.shape), *each),
        }
