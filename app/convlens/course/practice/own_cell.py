"""What is this cell? The question about any convolution, with the mistakes that its numbers allow."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from convlens.course.practice.figures import notation_of
from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import Given, Question, Replay, Worked, added, figure
from convlens.course.practice.topics.landings import SHIFTS, mislaid
from convlens.engine.cursor import Cursor
from convlens.engine.geometry import on_canvas
from convlens.engine.layer import Cell
from convlens.engine.layers.conv import Convolution, ConvStep
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.picture.drawing.numbers import decimals_for
from convlens.scene.tensor import Array
from convlens.words import counted, indexes

# What a phone can show, and a student can add up in a minute or two. The other channels come as one number.
_MOST_CHANNELS, _MOST_PRODUCTS, _WIDEST_KERNEL = 3, 27, 11
# A single map up to this size is shown whole, with the window framed.
_WIDEST_MAP = 8
# Products are rounded on the way by whoever works by hand.
_HAND_ROUNDING = 0.005


def cell_question(worked: Worked, layer: int, cell: Cell) -> Question:
    """`layer` is a convolution, or the ReLU that reads one."""
    run = worked.run
    conv, rectified = _convolution(worked, layer)
    if max(conv.weight_shape[2:]) > _WIDEST_KERNEL:
        raise SceneError(f"a kernel more than {_WIDEST_KERNEL} cells across is too large to work out by hand")
    step = cast(ConvStep, run.step(conv.index, cell))
    shown = min(conv.slices, _MOST_CHANNELS, max(1, _MOST_PRODUCTS // conv.taps))
    rest, maps = float(step.sums[shown:].sum()), run.inputs(conv.index)[0]
    whole = _whole_map(conv, maps[step.first_channel, None])

    givens = []
    for at in range(shown):
        name, colour = step.first_channel + at, f"c{at}"
        titles = (f"Channel {name}", f"Slice {name}") if conv.channels > 1 else ("Window", "Kernel")
        under = Given(titles[0], step.windows[at], colour)
        if whole is not None:
            window = conv.axes[0].window(cell[1]), conv.axes[1].window(cell[2])
            under = Given("Input", whole, colour, padding=conv.axes[0].before, window=window)
        pair = [under, Given(titles[1], step.kernels[at], colour, "weights")]
        givens += [pair] if shown > 1 else [pair[:1], pair[1:]]
    extras = {"Other channels": rest} if shown < conv.slices else {}
    extras |= {} if conv.bias is None else {"Bias": step.bias}
    if extras:
        givens.append([Given(title, np.array([[value]]), role="weights") for title, value in extras.items()])

    slips = list(_slips(conv, step, shown, rectified))
    if whole is not None:
        slips += _misplaced(conv, whole, step)
    if rectified:
        slips = [(name, max(total, 0), cause) for name, total, cause in slips]
        slips.insert(0, ("relu_forgotten", step.value, ""))
    answer = run.step(layer, cell).value
    sums = added([*step.sums[:shown], *extras.values()], step.value)
    return Question(
        _prompt(conv, step, shown, rectified),
        givens,
        worked,
        [answer],
        [Mistake(name, float(total), cause, planted=False) for name, total, cause in slips],
        [f"{sums}, and ReLU gives {figure(answer)}." if rectified else sums],
        Replay(Cursor(conv.index, cell)),
        tolerance=_tolerance(step, shown, list(extras.values()), whole),
    )


def _convolution(worked: Worked, index: int) -> tuple[Convolution, bool]:
    network = worked.run.network
    network.check_layer(index)
    rectified = index != INPUT and network.layers[index].spec.type == "relu"
    source = network.layers[index].feeds[0].number if rectified else index
    if source == INPUT or not isinstance(conv := network.layers[source], Convolution):
        raise SceneError("only the cell of a convolution, or of the ReLU after one, can be asked")
    return conv, rectified


def _whole_map(conv: Convolution, maps: Array) -> Array | None:
    margins = {margin for axis in conv.axes for margin in (axis.before, axis.after)}
    plain = all(axis.mode == "zeros" and axis.spread == 1 for axis in conv.axes) and not conv.turned
    small = max(axis.extent for axis in conv.axes) <= _WIDEST_MAP
    return on_canvas(maps, conv.axes)[0] if conv.channels == len(margins) == 1 and plain and small else None


def _prompt(conv: Convolution, step: ConvStep, shown: int, rectified: bool) -> str:
    map_index, row, column = step.cell
    where = f"row {row}, column {column} of {f'map {map_index}' if conv.shape[0] > 1 else 'the feature map'}"
    sentences = [f"What goes in {where}{', after ReLU' if rectified else ''}?"]
    if shown < conv.slices:
        own = indexes("channel", range(step.first_channel, step.first_channel + shown))
        sentences.append(f"Work out {own}. The sum of {counted(conv.slices - shown, 'other')} is given.")
    if conv.turned:
        sentences.append("The kernel is already turned.")
    return " ".join(sentences)


def _slips(
    conv: Convolution, step: ConvStep, shown: int, rectified: bool
) -> Iterator[tuple[str, float, str]]:
    """Each mistake's name, the total that it gives before any ReLU, and its cause if that is particular."""
    windows, kernels, sums, bias = step.windows[:shown], step.kernels[:shown], step.sums[:shown], step.bias
    given = step.value - sums.sum()
    if conv.slices > 1:
        yield "relu_before_sum", sums.clip(0).sum() + max(given - bias, 0) + bias, ""
    if not rectified:
        yield "relu_unasked", max(step.value, 0), ""
    yield "bias_forgotten", step.value - bias, ""
    if conv.slices > 1:
        yield "bias_per_channel", step.value + (conv.slices - 1) * bias, ""
        yield "channels_averaged", (step.value - bias) / conv.slices + bias, ""
        yield "one_slice", (windows * kernels[0]).sum() + given, ""
        for channel, own in enumerate(sums, step.first_channel):
            yield "channel_left_out", step.value - own, f"channel {channel} is left out"
    if shown < conv.slices:
        yield "channel_left_out", sums.sum() + bias, "the other channels are left out"
    for name, total in mislaid(windows, kernels).items():
        yield name, total + given, ""


def _misplaced(conv: Convolution, canvas: Array, step: ConvStep) -> Iterator[tuple[str, float, str]]:
    (down, across), (_, row, column) = conv.axes, step.cell
    top, left = row * down.stride, column * across.stride
    shifted = [("window_off", f"the window is one place {words}", shift) for words, shift in SHIFTS.items()]
    for name, cause, (below, beside) in [*shifted, ("stride_ignored", "", (row - top, column - left))]:
        y, x = top + below, left + beside
        if 0 <= y <= down.extent - down.span and 0 <= x <= across.extent - across.span:
            window = canvas[y : y + down.span : down.dilation, x : x + across.span : across.dilation]
            yield name, np.vdot(window, step.kernels) + step.bias, cause
    undilated = canvas[top : top + down.kernel, left : left + across.kernel]
    yield "dilation_ignored", np.vdot(undilated, step.kernels) + step.bias, ""


def _tolerance(step: ConvStep, shown: int, extras: list[float], whole: Array | None) -> float | None:
    """Wide enough for a sum of the numbers as they are printed. None if all of that is exact."""
    products = [
        _as_printed(window, whole) * _as_printed(kernel)
        for window, kernel in zip(step.windows[:shown], step.kernels[:shown], strict=True)
    ]
    terms = np.concatenate(
        [*(each.ravel() for each in products), *(_as_printed(np.array([each])) for each in extras)]
    )
    drift = abs(float(terms.sum()) - step.value)
    if drift < 1e-9 and np.array_equal(terms.round(2), terms.round(9)):
        return None
    # One in the last place that the largest term is printed to.
    last_place = 10.0 ** -decimals_for(float(np.abs(terms).max()))
    return drift + last_place + _HAND_ROUNDING * float(np.linalg.norm(terms))


def _as_printed(values: Array, grid: Array | None = None) -> Array:
    notation = notation_of(values if grid is None else grid)
    read = [float(notation(each).text.replace("−", "-")) for each in values.ravel().tolist()]
    return np.reshape(read, values.shape)
