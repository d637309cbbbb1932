"""What the scripts for both frameworks share: names, numbers and the last line."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.geometry import Axes
from convlens.engine.layer import Layer
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.scene.tensor import Array, to_lists

NUMBERS_FILE = "convlens-numbers.npz"
# More than this is no use on a clipboard, and slow for Python to read as source.
_MOST_INLINE = 60_000
_LONGEST_LINE = 72


def needs_numbers_file(run: Run) -> bool:
    return run.input.size + sum(layer.parameters for layer in run.network.layers) > _MOST_INLINE


# A row of a framework's table. It takes the script, a layer and the names of the layer's sources,
# and gives the expression for the layer's output.
Row = Callable[..., str]


def formula(template: str) -> Row:
    """A row that needs only its source, {x}, and options such as {spec.slope}."""
    return lambda _, layer, x: template.format(x=x, spec=layer.spec)


def cropped(template: str) -> Row:
    """The template has a place for the source, {x}, and one for its slices, {kept}."""
    return lambda _, layer, x: template.format(
        x=x, kept=", ".join(f"{each.start}:{each.stop}" for each in layer.kept)
    )


def joined(between: str, around: str = "{}") -> Row:
    return lambda _, __, *sources: around.format(between.join(sources))


class Script(ABC):
    """Variables are named after types and indexes. A user's own words appear only in comments, by repr."""

    title: str

    def __init__(self, run: Run, cursor: Cursor) -> None:
        self.run, self.dtype = run, run.input.dtype.name
        self._filed: dict[str, Array] | None = {} if needs_numbers_file(run) else None
        self.text = self.write(cursor)

    @abstractmethod
    def write(self, cursor: Cursor) -> str: ...

    def numbers_file(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **(self._filed or {}))
        return file.getvalue()

    @property
    def loading(self) -> list[str]:
        return [] if self._filed is None else [f'numbers = np.load("{NUMBERS_FILE}")']

    def name(self, index: int) -> str:
        return "x" if index == INPUT else f"{self.run.network.layers[index].type}_{index}"

    def steps(self, rows: dict[str, Row]) -> list[str]:
        """A line for each layer, from the row for its type."""
        lines = []
        for layer in self.run.network.layers:
            output = rows[layer.type](self, layer, *(self.name(feed.number) for feed in layer.feeds))
            remark = f"  # {layer.name!r}" if layer.spec.name else ""
            lines.append(f"{self.name(layer.index)} = {output}{remark}")
        return lines

    @property
    def outputs(self) -> str:
        """Every layer's variable, as the arguments of a dict."""
        return ", ".join(
            f"{self.name(each.index)}={self.name(each.index)}" for each in self.run.network.layers
        )

    def numbers(self, key: str, values: Array, indent: int = 0) -> str:
        """An expression for an array: nested lists, or an entry of the numbers file."""
        if self._filed is not None:
            self._filed[key] = values
            return f'numbers["{key}"]'
        # A float32's shortest spelling reads back as the same float32.
        short = values.astype(str).astype(float) if values.dtype == np.float32 else values
        return _nested(to_lists(short), indent)

    def given(self) -> tuple[str, str]:
        """The input's numbers, and what to write after them: a photo is spelt in bytes."""
        pixels, values = self.run.network.blueprint.pixels, self.run.input
        if pixels is not None and np.array_equal(pixels / 255, values):
            return self.numbers("input", pixels), " / 255"
        return self.numbers("input", values), ""

    def expected(self, cursor: Cursor) -> str:
        value = self.run.values_at(cursor).item(cursor.cell) + 0.0
        return f"  # {value:.{12 if self.dtype == 'float64' else 5}g}"


def call(function: str, *arguments: object, **options: tuple[object, object]) -> str:
    """A call that leaves out each option, given as (value, default), that is at its default."""
    named = (f"{name}={_spelt(value)}" for name, (value, default) in options.items() if value != default)
    return f"{function}({', '.join((*map(str, arguments), *named))})"


def tempered(layer: Layer, scores: str) -> str:
    return scores if layer.spec.temperature == 1 else f"{scores} / {layer.spec.temperature!r}"


def size_of(axes: Axes, field: str) -> Any:
    """One number if both directions agree, and otherwise a pair."""
    rows, columns = (getattr(axis, field) for axis in axes)
    return rows if rows == columns else (rows, columns)


def _spelt(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _nested(lists: Any, indent: int) -> str:
    flat = repr(lists)
    if len(flat) + indent <= _LONGEST_LINE or not isinstance(lists[0], list):
        return flat
    inner = " " * (indent + 4)
    return "[\n" + "".join(f"{inner}{_nested(each, indent + 4)},\n" for each in lists) + " " * indent + "]"
