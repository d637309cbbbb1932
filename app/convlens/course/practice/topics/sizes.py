"""Questions about shapes alone: the size of an output, and how much a layer holds."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from convlens.course.practice.mistakes import Mistake, listed
from convlens.course.practice.question import Given, Question, Replay, blank, square, work_out
from convlens.course.practice.seeded_random import SeededRandom
from convlens.engine.counts import count
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell
from convlens.engine.layers.conv import Conv
from convlens.picture.walk import Narrator
from convlens.words import counted, dims

# Stride, padding and dilation. Stride 1 with padding 1 is missing, because there padding on
# one side and a dropped + 1 always give the same size.
_SLIDES = ((1, 0, 1), (1, 2, 1), (2, 0, 1), (2, 1, 1), (2, 1, 1), (3, 1, 1), (3, 2, 1), (1, 0, 2))
# The stage shows digits up to here.
_LONGEST_CANVAS = 12


def size(rng: SeededRandom) -> Iterator[Question]:
    stride, padding, dilation = rng.pick(_SLIDES)
    while True:
        side = rng.between(max(2, padding + 1), 5 if dilation == 1 else 3)
        span = (side - 1) * dilation + 1
        plane = np.array([rng.between(span + 1, _LONGEST_CANVAS - 2 * padding) for _ in range(2)])
        room = plane + 2 * padding - span
        if room.min() < stride:
            continue
        kernel = rng.table(-1, 1, side, side).tolist()
        conv = {"type": "conv", "weights": kernel, "stride": stride, "padding": padding, "dilation": dilation}
        worked = work_out(rng.table(0, 3, *plane.tolist()), conv)
        _, rows, columns = worked.run.network.shape(0)
        mistakes = [
            Mistake("plus_one_dropped", room // stride),
            Mistake("padding_one_side", (room - padding) // stride + 1, planted=padding > 0),
            Mistake("stride_ignored", room + 1, planted=stride > 1),
            Mistake("dilation_ignored", (room + span - side) // stride + 1, planted=dilation > 1),
            Mistake("padding_ignored", (room - 2 * padding) // stride + 1, planted=False),
            Mistake("rounded_up", -(-room // stride) + 1, planted=False),
            Mistake("sides_swapped", (columns, rows), planted=False),
        ]
        sums = count(worked.run.network).layers[0].working
        lines = [sums[name] for name in ("size", "rows", "columns") if name in sums]
        working = [lines[0].rule, *(f"{line.label}: {line.sum}" for line in lines)]
        dilated = f" with dilation {dilation}" if dilation > 1 else ""
        canvas = blank(*(plane + 2 * padding))
        yield Question(
            f"A {side}×{side} kernel{dilated} slides over an input of "
            f"{plane[0]} rows and {plane[1]} columns, with stride {stride} and "
            f"{f'padding {padding}' if padding else 'no padding'}. How large is the feature map?",
            [[Given(f"Input {dims(plane)}", canvas, "c0", "shape", padding, square(0, 0, side, dilation))]],
            worked,
            listed([rows, columns]),
            mistakes,
            working,
            Replay(Cursor(0, (0, 0, columns - 1)), columns, _counts_landings(stride, rows, columns)),
            "size",
            (("Rows", "Columns"),),
        )


def counting(rng: SeededRandom, most_filters: int = 6) -> Iterator[Question]:
    asks_parameters = rng.between(0, 2) > 0
    while True:
        channels, filters, side = rng.between(2, 4), rng.between(2, most_filters), rng.pick((2, 3, 3))
        length = rng.between(side + 2, 7 if channels < 4 else 5)
        conv = {"type": "conv", "filters": filters, "kernel": side, "seed": rng.between(0, 999)}
        worked = work_out(rng.table(0, 3, channels, length, length), conv)
        layer = cast(Conv, worked.run.network.layers[0])
        taps, outputs, parameters, connections = (
            layer.taps,
            layer.shape[1],
            layer.parameters,
            layer.connections,
        )
        slices = f"{channels} slices × {side}×{side}"
        if asks_parameters:
            prompt = "How many parameters does it have?"
            mistakes = [
                Mistake("connections_as_parameters", connections),
                Mistake(
                    "connections_as_parameters", connections + filters, "connections and biases are counted"
                ),
                Mistake(
                    "connections_as_parameters",
                    connections + filters * outputs**2,
                    "every landing has its own weights and bias",
                ),
                Mistake("channels_uncounted", filters * (taps + 1)),
                Mistake("bias_forgotten", parameters - filters, "the biases are forgotten"),
                Mistake("bias_per_channel", filters * channels * (taps + 1)),
                Mistake("one_filter", parameters / filters),
            ]
            working = [
                f"One filter: {slices} weights + 1 bias = {layer.fan_in + 1}",
                f"{filters} filters × {layer.fan_in + 1} = {parameters:,} parameters",
            ]
        else:
            prompt = "How many connections join input cells to output cells? A bias is not a connection."
            mistakes = [
                Mistake("parameters_as_connections", parameters - filters),
                Mistake("parameters_as_connections", parameters, "the parameters are counted"),
                Mistake("channels_uncounted", connections / channels),
                Mistake("one_filter", connections / filters),
                Mistake("plus_one_dropped", filters * (outputs - 1) ** 2 * layer.fan_in, planted=False),
                Mistake("biases_as_connections", connections + filters * outputs**2, planted=False),
                Mistake("biases_as_connections", connections + filters, planted=False),
            ]
            working = [
                f"Output cells: {filters} maps × {outputs}×{outputs} = {filters * outputs**2}",
                f"Each reads {slices} = {layer.fan_in} input cells.",
                f"{filters * outputs**2} × {layer.fan_in} = {connections:,} connections",
            ]
        given, made = dims(layer.feed.shape), dims(layer.shape)
        yield Question(
            f"A layer has {filters} filters of {side}×{side}, with biases, stride 1 and no padding. "
            f"It reads {channels} channels of {length}×{length}. {prompt}",
            [
                [
                    Given(
                        f"Input {given}",
                        blank(length, length),
                        "c0",
                        "shape",
                        0,
                        square(0, 0, side),
                        channels,
                    )
                ],
                [Given(f"Output {made}", blank(outputs, outputs), "", "shape", 0, square(0, 0), filters)],
            ],
            worked,
            [parameters if asks_parameters else connections],
            mistakes,
            working,
            Replay(Cursor(0, (0, 0, 0)), narrator=_counts_weights(layer, asks_parameters)),
            "count",
        )


def _counts_landings(stride: int, rows: int, columns: int) -> Narrator:
    def narrate(cell: Cell, says: list[str]) -> list[str]:
        landing = cell[2] + 1
        moved = f"{counted(stride, 'column')} further on is landing {landing}."
        first = "The first landing needs no step. That is the + 1." if landing == 1 else moved
        end = f"No further step fits: {columns} landings across and, in the same way, {rows} down."
        return [first] * (len(says) - 1) + [end if landing == columns else first]

    return narrate


def _counts_weights(layer: Conv, asks_parameters: bool) -> Narrator:
    filters, rows, columns = layer.shape
    noun = "weights" if asks_parameters else "connections"
    lanes = [
        f"Slice {at} has {layer.taps} {noun}, which makes {(at + 1) * layer.taps} so far."
        for at in range(layer.slices)
    ]
    total = (
        f"A bias makes {layer.fan_in + 1}, for all landings. {filters} filters have {layer.parameters}."
        if asks_parameters
        else f"{filters} maps of {rows}×{columns} such cells have {layer.connections:,} connections."
    )
    return lambda _cell, _says: ["One filter, at one landing, makes one output cell.", *lanes, total]
