"""Answers a question from its scene and its words alone, rightly and with each mistake, using SciPy.

Each function returns the right answer, and (name, answer) for the mistakes that apply.
"""

import re

import numpy as np
from scipy import ndimage, signal, special


def _parts(question):
    scene = question.worked.scene.model_dump(mode="json", exclude_unset=True)
    return np.array(scene["input"]), *scene["layers"]


def _frame(question):
    """The place among the grids, the row and the column of the first frame in the picture."""
    grids = [given for group in question.givens for given in group]
    return next((at, *(each.start for each in grid.window)) for at, grid in enumerate(grids) if grid.window)


def landing(question):
    image, conv = _parts(question)
    row, column = map(int, re.search(r"row (\d), column (\d)", question.prompt).groups())
    kernel, (bias,), stride = np.array(conv["weights"]), conv["bias"], conv["stride"]
    image, top, left = np.pad(image, conv["padding"]), row * stride, column * stride
    every = signal.correlate2d(image, kernel, "valid") + bias
    window = image[top : top + len(kernel), left : left + len(kernel)]
    near = [(top - 1, left), (top + 1, left), (top, left - 1), (top, left + 1)]
    return every[top, left], [
        ("bias_forgotten", every[top, left] - bias),
        ("kernel_flipped", signal.convolve2d(image, kernel, "valid")[top, left] + bias),
        ("matrix_product", np.einsum("ij,jk->", window, kernel) + bias),
        *(("window_off", every[at]) for at in near if min(at) >= 0 and max(at) < len(every)),
        *[("stride_ignored", every[row, column])] * (stride > 1),
    ]


def channels(question):
    image, conv, _ = _parts(question)
    (kernel,), (bias,), (_, row, column) = np.array(conv["weights"]), conv["bias"], _frame(question)

    def sums(slices, slide=signal.correlate2d):
        return np.array([slide(*each, "valid")[row, column] for each in zip(image, slices, strict=True)])

    own, windows = sums(kernel), image[:, row : row + 2, column : column + 2]
    total = own.sum() + bias
    totals = [
        ("relu_before_sum", own.clip(0).sum() + bias),
        ("one_slice", sums([kernel[0]] * 3).sum() + bias),
        *(("channel_left_out", total - each) for each in own),
        ("channels_averaged", own.mean() + bias),
        ("bias_forgotten", own.sum()),
        ("bias_per_channel", (own + bias).sum()),
        ("kernel_flipped", sums(kernel, signal.convolve2d).sum() + bias),
        ("matrix_product", np.einsum("cij,cjk->", windows, kernel) + bias),
    ]
    if total >= 0:
        return total, [(name, max(value, 0)) for name, value in totals]
    return 0, [totals[0], ("relu_forgotten", total), *(each for each in totals[1:] if each[1] > 0)]


def pooling(question):
    image, pool = _parts(question)
    side, padding = pool["kernel"], pool["padding"]

    def pooled(reduce, fill, stride=2):
        canvas = np.pad(image.astype(float), padding, constant_values=fill)
        return reduce(canvas, side, origin=-(side // 2))[::stride, ::stride][:2, :2]

    most, mean = ndimage.maximum_filter, ndimage.uniform_filter
    if pool["type"] == "avg_pool":
        return pooled(mean, 0), [
            ("max_for_average", pooled(most, 0)),
            ("sum_for_average", pooled(mean, 0) * side**2),
            ("stride_ignored", pooled(mean, 0, 1)),
        ]
    return pooled(most, -99), [
        ("average_for_max", pooled(mean, 0)),
        ("stride_ignored", pooled(most, -99, 1)),
        *[("zero_padded_max", pooled(most, 0))] * padding,
    ]


def size(question):
    image, conv = _parts(question)
    side, stride, padding, dilation = len(conv["weights"]), conv["stride"], conv["padding"], conv["dilation"]

    def landings(margin=2 * padding, step=stride, gap=dilation):
        return np.array([len(range(0, length + margin - (side - 1) * gap, step)) for length in image.shape])

    return landings(), [
        ("plus_one_dropped", landings() - 1),
        *[("padding_one_side", landings(margin=padding))] * (padding > 0),
        *[("stride_ignored", landings(step=1))] * (stride > 1),
        *[("dilation_ignored", landings(gap=1))] * (dilation > 1),
    ]


def counting(question):
    filters, side, _, _, inputs, length, _ = map(int, re.findall(r"\d+", question.prompt))
    weights = filters * inputs * side**2
    connections = weights * (length - side + 1) ** 2
    if "parameters" not in question.prompt:
        return connections, [
            ("parameters_as_connections", weights),
            ("channels_uncounted", connections // inputs),
            ("one_filter", connections // filters),
        ]
    return weights + filters, [
        ("connections_as_parameters", connections),
        ("channels_uncounted", filters * (side**2 + 1)),
        ("bias_forgotten", weights),
        ("bias_per_channel", weights + filters * inputs),
        ("one_filter", inputs * side**2 + 1),
    ]


def field(question):
    layers = [tuple(map(int, each)) for each in re.findall(r"×(\d) .*? stride (\d)", question.prompt)]
    seen, jump = 1, 1
    for side, stride in layers:
        seen, jump = seen + (side - 1) * jump, jump * stride
    unstrided = 1 + sum(side - 1 for side, _ in layers)
    return seen, [
        ("kernels_added", sum(side for side, _ in layers)),
        ("plus_one_dropped", seen - 1),
        *[("stride_ignored", unstrided)] * (unstrided != seen),
    ]


def _flattened(question, maps):
    """In the order that is asked, in the other one, and with rows and columns swapped."""
    first, last = maps, np.moveaxis(maps, 0, -1)
    if "Keras" in question.prompt:
        return last.ravel(), first.ravel(), last.swapaxes(0, 1).ravel()
    return first.ravel(), last.ravel(), first.swapaxes(1, 2).ravel()


def flatten(question):
    marked = np.zeros_like(_parts(question)[0])
    marked[_frame(question)] = 1
    right, other, swapped = (each.argmax() for each in _flattened(question, marked))
    return right, [("flatten_order", other), ("columns_first", swapped), ("counted_from_one", right + 1)]


def logit(question):
    maps, _, dense = _parts(question)
    unit = int(question.prompt[-2])
    right, other, swapped = (dense["weights"] @ each + dense["bias"] for each in _flattened(question, maps))
    return right[unit], [
        ("flatten_order", other[unit]),
        ("columns_first", swapped[unit]),
        ("bias_forgotten", right[unit] - dense["bias"][unit]),
        ("wrong_output", right[1 - unit]),
        *[("relu_on_logit", 0)] * int(right[unit] < 0),
    ]


def softmax(question):
    logits, layer = _parts(question)
    entry, temperature = _frame(question)[2], layer["temperature"]
    return special.softmax(logits / temperature)[entry], [
        ("logit_ratio", logits[entry] / logits.sum()),
        *[("temperature_ignored", special.softmax(logits)[entry])] * (temperature != 1),
    ]


def _grids(question):
    return [given.values for group in question.givens for given in group]


def weight_gradient(question):
    (image, gradient, _), (_, row, column) = _grids(question), _frame(question)
    every = signal.correlate2d(image, gradient, "valid")
    return every[row, column], [
        ("one_position", image[row, column] * gradient[0, 0]),
        ("positions_averaged", every[row, column] / gradient.size),
        ("kernel_flipped", every[1 - row, 1 - column]),
    ]


def input_gradient(question):
    (kernel, gradient, _), (_, *cell) = _grids(question), _frame(question)
    right = signal.convolve2d(gradient, kernel)[*cell]
    return right, [
        ("kernel_not_flipped", signal.correlate2d(gradient, kernel)[*cell]),
        ("gradient_overwritten", gradient[*cell] * kernel[0, 0]),
        ("positions_averaged", right / 4),
    ]


def routing(question):
    image, gradient = _grids(question)
    routed = np.eye(4)[image.argmax()] * gradient.item()
    spread = [("max_gradient_spread", np.full(4, gradient.item() / each)) for each in (1, 4)]
    return (routed, spread) if image.max() > 0 else (0 * routed, [*spread, ("relu_block_forgotten", routed)])


def update(question):
    given, weight = (each.item() for each in _grids(question))
    error, rate = map(float, re.findall(r"-?\d[\d.]*\d|-?\d", question.prompt.replace("−", "-")))
    is_class = "probability" in question.prompt
    error -= is_class
    return weight - rate * error * given, [
        ("share_reversed" if is_class else "update_reversed", weight + rate * error * given),
        ("rate_left_out", weight - error * given),
        ("input_left_out", weight - rate * error),
    ]
