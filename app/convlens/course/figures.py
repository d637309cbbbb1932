"""Fills the {braces} in a lesson's text with figures from the engine.

A name is looked up in a table and nothing is evaluated, so a lesson cannot run code.
"""

import re
from dataclasses import fields
from difflib import get_close_matches
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from convlens.engine.counts import count
from convlens.engine.layer import Cell
from convlens.engine.layers.weighted import Weighted
from convlens.engine.network import INPUT
from convlens.engine.sliding import Sliding
from convlens.errors import SceneError
from convlens.picture.drawing.numbers import printed
from convlens.picture.view import View
from convlens.words import dims

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_FIGURE = re.compile(
    r"(?:(?P<layer>[^\[\]]+)\.)?(?P<name>[a-z_]+)"
    r"(?:\[(?P<indexes>-?\d{1,9}(?:, ?-?\d{1,9})*)\])?(?: ?(?P<offset>[+-] ?\d{1,9}))?(?P<percent> ?%)?"
)


class Figures:
    """The figures of a view's scene, with the cursor on one cell."""

    def __init__(self, view: View, cell: Cell) -> None:
        self._view, self._run, self._cell = view, view.run, cell

    def fill(self, text: str) -> str:
        return _BRACES.sub(self._replace, " ".join(text.split()))

    def _replace(self, braces: re.Match[str]) -> str:
        if braces[0] in ("{{", "}}"):
            return braces[0][0]
        if braces[1] is None:
            raise SceneError(f'has a lone "{braces[0]}"; write it twice to show it')
        asked = _FIGURE.fullmatch(braces[1].strip())
        if not asked:
            raise SceneError(f"has {braces[0][:60]}, which is not a figure such as {{value}} or {{sums[0]}}")
        index = self._layer(asked["layer"])
        value = self._look_up(index, asked["name"])
        if asked["indexes"]:
            try:
                value = np.asarray(value)[tuple(map(int, asked["indexes"].split(",")))]
            except IndexError:
                shape = dims(np.shape(value)) or "one number"
                raise SceneError(f"has {braces[0]}, but {asked['name']} is {shape}, counted from 0") from None
        if isinstance(value, str):
            return value
        if np.size(value) > 16:
            raise SceneError(f"has {braces[0]}, which is {dims(np.shape(value))} numbers; pick one with [ ]")
        offset = int((asked["offset"] or "0").replace(" ", ""))
        numbers = (each + offset for each in np.ravel(value).tolist())
        return ", ".join(self._print(index, each, bool(asked["percent"])) for each in numbers)

    def _print(self, index: int, number: float, as_percent: bool) -> str:
        if as_percent:
            return printed(number * 100, 1).spoken + "%"
        if isinstance(number, int):
            return f"{number:,}".replace("-", "−")
        view = self._view
        return (view.notation if view.cursor.gradient or not view.needs_run else view.notation_of(index))(
            number
        ).spoken

    @cached_property
    def _layers(self) -> dict[str, int]:
        return {"input": INPUT} | {layer.name: layer.index for layer in self._run.network.layers}

    def _layer(self, name: str | None) -> int:
        if name is None:
            return self._view.index
        if name not in self._layers:
            raise SceneError(
                f'names a layer "{name}", but the scene has {", ".join(list(self._layers)[:12])}'
            )
        return self._layers[name]

    def _look_up(self, index: int, name: str) -> Any:
        known = self._of_landing(index) | self._of_output(index) | self._of_layer(index)
        known |= self._view.figures_at(self._cell)
        if name in ("field", "dense_weights") and index != INPUT:
            counts = count(self._run.network).layers[index]
            known |= {"field": dims(counts.receptive_field), "dense_weights": counts.dense_weights}
        if known.get(name) is None:
            near = get_close_matches(name, known, 1)
            hint = f"did you mean {{{near[0]}}}?" if near else f"it has {', '.join(sorted(known))}"
            raise SceneError(f"has {{{name}}}, which is not a figure of this layer; {hint}")
        return known[name]

    def _of_landing(self, index: int) -> dict[str, Any]:
        """The terms of the step under the cursor, in any layer that has the cursor's shape."""
        cell = self._cell
        view = self._view
        if self._run.network.shape(index) != view.shape or view.cursor.gradient or not view.needs_run:
            return {}
        step = self._run.step(index, cell)
        known = {each.name: getattr(step, each.name) for each in fields(step) if each.name != "terms"}
        if len(cell) == 3:
            return known | {"map": cell[0], "row": cell[1], "column": cell[2]}
        return known | {"entry": cell[0], "label": self._label(index, cell[0])}

    def _label(self, index: int, entry: int) -> str:
        return self._run.network.class_name(index, entry) or f"output {entry}"

    def _of_output(self, index: int) -> dict[str, Any]:
        values = self._run.values(index)
        known: dict[str, Any] = {"shape": dims(values.shape), "cells": values.size}
        if self._run.has_values:
            known |= {"output": values, "largest": values.max(), "smallest": values.min()}
            known |= {"winner": self._label(index, int(values.argmax()))} if values.ndim == 1 else {}
        if values.ndim == 1:
            return known
        maps, rows, columns = values.shape
        plane = {"size": dims((rows, columns)), "positions": rows * columns}
        return known | plane | {"maps": maps, "rows": rows, "columns": columns}

    def _of_layer(self, index: int) -> dict[str, Any]:
        layers = self._run.network.layers
        known: dict[str, Any] = {"all_parameters": sum(layer.parameters for layer in layers)}
        known["all_connections"] = sum(layer.connections for layer in layers)
        known["layers"] = len(layers)
        for count_of in ("parameters", "connections"):
            in_convolutions = sum(getattr(layer, count_of) for layer in layers if isinstance(layer, Sliding))
            known[f"conv_share_of_{count_of}"] = in_convolutions / (known[f"all_{count_of}"] or 1)
        if index == INPUT:
            return known
        layer = layers[index]
        known |= {"parameters": layer.parameters, "connections": layer.connections}
        if isinstance(layer, Sliding):
            known |= {
                "kernel": dims(axis.kernel for axis in layer.axes),
                "span": dims(axis.span for axis in layer.axes),
                "taps": layer.taps,
                "stride": layer.axes[1].stride,
                "dilation": layer.axes[1].dilation,
                "padding": layer.axes[1].before,
            }
        if isinstance(layer, Weighted):
            known |= {"weights": prod(layer.weight_shape), "terms": layer.fan_in}
        return known
