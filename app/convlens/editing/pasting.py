"""Where pasted numbers go. Each way returns the words for what it did, and none drops a number unasked."""

from dataclasses import dataclass

import numpy as np

from convlens.editing import inputs, weights
from convlens.editing.draft import Draft, along, require_cell, resized
from convlens.editing.weights import Weights
from convlens.errors import SceneError
from convlens.scene.pasted.channels_last import channels_first
from convlens.scene.tensor import Array, Shape
from convlens.words import counted, dims


class QuestionError(SceneError):
    """A paste that could mean two things. It is sent again with `field` set to one of the `answers`."""

    def __init__(self, question: str, field: str, answers: dict[str, bool]) -> None:
        super().__init__(question)
        self.field, self.answers = field, answers


@dataclass
class Paste:
    draft: Draft
    # The cell that was open, if one was.
    index: Shape | None
    # That cell was on one of a dense layer's weights drawn as maps.
    on_map: bool = False
    # The answers so far.
    channels_last: bool | None = None
    cut: bool | None = None

    def into_input(self, values: Array) -> str:
        now = self.draft.run.input
        if values.ndim == 4 and len(values) == 1:
            values = values[0]
        if values.ndim == 4:
            raise SceneError(f"an input is H×W or C×H×W, and these numbers are {dims(values.shape)}")
        if now.ndim == 1 and _is_vector(values):
            (first,) = self._cell(now.shape) if self.index else (0,)
            size = max(first + values.size, now.size if self.index else 0)
            whole = resized(now, (size,)).astype(np.float64)
            whole[first:][: values.size] = values.ravel()
            words = f"{counted(values.size, 'entry', 'entries')} of the input{_starting('entry', first)}"
        elif self.index and values.ndim == 2 and now.ndim == 3:
            whole, where = self._lay(now, values, "channel")
            words = f"{dims(values.shape)} numbers into channel {self.index[0]} of the input{where}"
        else:
            whole = values.reshape(-1, *values.shape[-2:])
            *sides, last = whole.shape
            if values.ndim == 3 and (last == len(now) or (last in (1, 3) and min(sides) > 3)):
                whole = self._ordered(whole, channels_first(whole), "channel")
            words = f"{_stack(whole, 'channel')} as the input"
        inputs.replace(self.draft, whole)
        return words

    def into_bias(self, values: Array) -> str:
        if not _is_vector(values):
            raise SceneError(f"biases are one row or one column, and these are {dims(values.shape)}")
        first = self.index or (0,)
        weights.set_bias(self.draft, first, values)
        noun = "output" if Weights.of(self.draft).dense else "filter"
        return f"the {'bias' if values.size == 1 else 'biases'} of {_run(noun, first[0], values.size)}"

    def into_weights(self, values: Array, on_stage: int) -> str:
        """`on_stage` is the filter or dense output that the stage shows."""
        layer = Weights.of(self.draft)
        # Generated weights that nothing reaches yet have no numbers to keep.
        now = layer.read() if layer.built or not layer.seeded else np.zeros(layer.shape)
        first = self._cell(now.shape)[0] if self.index else min(on_stage, len(now) - 1)
        whole, words = (self._dense if layer.dense else self._kernels)(layer, now, first, values)
        layer.write(whole)
        return words

    def _kernels(self, layer: Weights, now: Array, first: int, values: Array) -> tuple[Array, str]:
        slices = now.shape[1]
        if values.ndim == 4:
            whole, keras = layer.regrouped(values), layer.regrouped(channels_first(values))
            if slices == 1 and keras.shape[1] == layer.groups:
                # Keras keeps a depthwise layer's filters by channel.
                keras = keras.swapaxes(0, 1).reshape(-1, 1, *keras.shape[2:])
            if keras.shape[1] == slices:
                whole = self._ordered(whole, keras, "filter")
            return whole, f"{_stack(whole, 'filter')} as all of this layer's weights"

        # What is put on a drawn kernel lands as it is drawn.
        turn = layer.as_drawn if self.index else np.asarray
        drawn = "" if not layer.turned else ", as drawn" if self.index else ", which the stage draws flipped"
        if self.index and values.ndim == 2:
            whole, where = self._lay(turn(now), values, "kernel")
            owner = f"filter {first}" if slices == 1 else f"slice {self.index[1]} of filter {first}"
            return turn(whole), f"{dims(values.shape)} weights into {owner}{drawn}{where}"

        if values.ndim == 3 and values.shape[2] == slices:
            values = self._ordered(values, channels_first(values), "slice")
        if values.ndim == 2:
            filters = np.tile(values, (1, slices, 1, 1))
            words = f"{dims(values.shape)} weights into {'every slice of ' if slices > 1 else ''}"
        elif slices == 1:
            filters, words = values[:, None], f"{_stack(values, 'kernel')} into "
        elif len(values) == slices or len(now) == 1:
            filters, words = values[None], f"{_stack(values, 'slice')} into "
        else:
            raise SceneError(
                f"each filter here has {slices} slices, and these numbers are {_stack(values, 'slice')}"
            )
        chosen = np.s_[first : first + len(filters)]
        size = self._new_size(turn(now), chosen, filters.shape[2:], "kernel")
        whole = resized(turn(now), (max(len(now), chosen.stop), filters.shape[1], *size)).astype(np.float64)
        whole[chosen] = resized(filters, (*filters.shape[:2], *size))
        words += _run("filter", first, len(filters))
        return turn(whole), words + drawn + _now_sized(now, whole, "kernel")

    def _dense(self, layer: Weights, now: Array, unit: int, values: Array) -> tuple[Array, str]:
        now, entries, maps = now.astype(np.float64), now.shape[1], layer.entries_as_maps()
        entry = self.index[1] if self.index else 0
        words = f"{counted(values.size, 'weight')} of output {unit}"
        if values.ndim == 3 and maps is not None:
            if channels_first(values).shape == maps.shape:
                values = self._ordered(values, channels_first(values), "map")
            if values.shape != maps.shape:
                raise SceneError(
                    f"an output's maps are {dims(maps.shape)}, and these are {dims(values.shape)}"
                )
            now[unit, maps] = values
        elif values.ndim != 2:
            raise SceneError(f"dense weights have a row for each output, and these are {dims(values.shape)}")
        elif self.on_map and maps is not None:
            number, row, column = np.argwhere(maps == entry)[0].tolist()
            block = maps[number, row:, column:][: len(values), : values.shape[1]]
            if block.shape != values.shape:
                raise SceneError(
                    f"{dims(values.shape)} weights do not fit from row {row}, column {column} "
                    f"of a map of {dims(maps.shape[1:])}"
                )
            now[unit, block] = values
            words += f", on map {number}"
        elif _is_vector(values) and (self.index or values.size == entries):
            if entry + values.size > entries:
                raise SceneError(
                    f"{values.size:,} weights do not fit from input {entry}: an output has {entries:,}"
                )
            now[unit, entry:][: values.size] = values.ravel()
            words += _starting("input", entry)
        else:
            return self._dense_rows(now, unit, entry, values)
        return now, words

    def _dense_rows(self, now: Array, unit: int, entry: int, values: Array) -> tuple[Array, str]:
        entries = now.shape[1]
        if len(values) == entries:
            values = self._ordered(values, values.T, "output")
        if not self.index:
            return (
                values,
                f"{counted(values.shape[1], 'weight')} for each of {counted(len(values), 'output')}",
            )
        if entry or values.shape[1] != entries:
            raise SceneError(
                f"{dims(values.shape)} weights do not fit here: rows of {entries:,}, one for each output, "
                "go at an output's first weight"
            )
        whole = resized(now, along(now.shape, 0, max(len(now), unit + len(values))))
        whole[unit:][: len(values)] = values
        return whole, f"{counted(entries, 'weight')} for each of {_run('output', unit, len(values))}"

    def _cell(self, shape: Shape) -> Shape:
        index = self.index or ()
        require_cell(index, shape)
        return index

    def _lay(self, planes: Array, block: Array, noun: str) -> tuple[Array, str]:
        """Lay a block over the last two axes from the open cell on, growing them as a spreadsheet would.

        A whole matrix at the top left corner replaces its plane.
        """
        index = self._cell(planes.shape)
        plane, (row, column) = index[:-2], index[-2:]
        size: Shape = (row + block.shape[0], column + block.shape[1])
        replaces = (row, column) == (0, 0) and not _is_vector(block)
        size = self._new_size(planes, plane, size, noun) if replaces else _larger(size, planes.shape[-2:])
        whole = resized(planes, (*planes.shape[:-2], *size)).astype(np.float64)
        if replaces:
            whole[plane] = 0
        whole[plane][row:, column:][: block.shape[0], : block.shape[1]] = block
        start = f", from row {row}, column {column}" if row or column else ""
        return whole, start + _now_sized(planes, whole, noun)

    def _new_size(self, planes: Array, replaced: Shape | slice, size: Shape, noun: str) -> Shape:
        """All planes share one size, so a smaller one may cost the others some numbers."""
        lost = planes != 0
        lost[replaced] = lost[..., : size[0], : size[1]] = False
        kept = _larger(size, planes.shape[-2:])
        if lost.any() and self.cut is None:
            raise QuestionError(
                f"These numbers are {dims(size)}, and the other {noun}s are {dims(planes.shape[-2:])}. "
                "All must be the same size.",
                "cut",
                {f"Fill up to {dims(kept)} with zeros": False, f"Cut every {noun} to {dims(size)}": True},
            )
        return kept if lost.any() and not self.cut else size

    def _ordered(self, given: Array, reordered: Array, noun: str) -> Array:
        """For numbers that fit when they are read channels last."""
        if self.channels_last is None and not np.array_equal(given, reordered):
            first, last = ("A row", "A column") if given.ndim == 2 else ("Channels first", "Channels last")
            each = " for each output" if given.ndim == 2 else ""
            raise QuestionError(
                "These numbers can be read in PyTorch's order, or in that of Keras and most image libraries.",
                "channels_last",
                {
                    f"{first}{each}: {_stack(given, noun)}": False,
                    f"{last}{each}: {_stack(reordered, noun)}": True,
                },
            )
        return reordered if self.channels_last else given


def _is_vector(values: Array) -> bool:
    return values.ndim == 2 and min(values.shape) == 1


def _larger(one: Shape, other: Shape) -> Shape:
    return tuple(map(max, one, other))


def _stack(values: Array, noun: str) -> str:
    return f"{counted(len(values), noun)} of {dims(values.shape[1:])}"


def _run(noun: str, first: int, count: int) -> str:
    return f"{noun} {first}" if count == 1 else f"{noun}s {first} to {first + count - 1}"


def _starting(noun: str, first: int) -> str:
    return f", from {noun} {first}" if first else ""


def _now_sized(before: Array, after: Array, noun: str) -> str:
    size = after.shape[-2:]
    shared = size != before.shape[-2:] and after.size > size[0] * size[1]
    return f". Every {noun} is now {dims(size)}" if shared else ""
