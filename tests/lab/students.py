"""Code as students write it, right or with mistakes planted by name."""

import math

import numpy as np


def size(length, kernel, stride, padding, wrong):
    room = length + (1 if "padding_one_side" in wrong else 2) * padding - kernel
    steps = math.ceil(room / stride) if "rounded_up" in wrong else room // stride
    return steps + (0 if "plus_one_dropped" in wrong else 1)


def padded(x, padding, fill=0):
    return np.pad(x, [(0, 0), (padding, padding), (padding, padding)], constant_values=fill)


def conv(*wrong):
    def my_conv(x, weights, bias, stride, padding):
        padding = 0 if "padding_ignored" in wrong else padding
        filters, channels, height, width = weights.shape
        rows, columns = (
            size(n, k, stride, padding, wrong) for n, k in zip(x.shape[1:], (height, width), strict=True)
        )
        out = np.zeros((filters, rows, columns), int if "fractions_dropped" in wrong else float)
        canvas, step = padded(x, padding), 1 if "stride_ignored" in wrong else stride
        for f, row, column in np.ndindex(out.shape):
            total = 0
            for c in range(1 if "channel_left_out" in wrong else channels):
                kernel = weights[0 if "one_filter" in wrong else f, 0 if "one_slice" in wrong else c]
                kernel = np.flip(kernel) if "kernel_flipped" in wrong else kernel
                kernel = kernel.T if "kernel_transposed" in wrong else kernel
                top, left = (at * step - ("window_off" in wrong) for at in (row, column))
                if "matrix_product" in wrong:
                    part = (canvas[c, top : top + height, left : left + width] @ kernel).sum()
                else:
                    taps = (
                        each
                        for each in np.ndindex(height, width)
                        if top + each[0] < canvas.shape[1] and left + each[1] < canvas.shape[2]
                    )
                    part = sum(canvas[c, top + i, left + j] * kernel[i, j] for i, j in taps)
                total = part if "last_channel_only" in wrong else total + part
            total /= channels if "channels_averaged" in wrong else 1
            biases = 0 if "bias_forgotten" in wrong else channels if "bias_per_channel" in wrong else 1
            out[f, row, column] = total + biases * bias[f]
        return out.swapaxes(1, 2) if "sides_swapped" in wrong else out

    return my_conv


def im2col(x, weights, bias, stride, padding):
    windows = np.lib.stride_tricks.sliding_window_view(padded(x, padding), weights.shape[2:], (1, 2))[
        :, ::stride, ::stride
    ]
    matrix = windows.transpose(0, 3, 4, 1, 2).reshape(weights[0].size, -1)
    return (weights.reshape(len(weights), -1) @ matrix + bias[:, None]).reshape(-1, *windows.shape[1:3])


def pool(kind, *wrong):
    takes_max = (kind == "max") != bool({"average_for_max", "max_for_average"} & set(wrong))

    def my_pool(x, kernel, stride, padding):
        padding = 0 if "padding_ignored" in wrong else padding
        stride = kernel if "stride_ignored" in wrong else stride
        x = np.abs(x) if "sign_ignored" in wrong else x
        canvas = padded(x, padding, -np.inf if takes_max and "zero_padded_max" not in wrong else 0)
        out = np.zeros((len(x), *(size(n, kernel, stride, padding, wrong) for n in x.shape[1:])))
        for c, row, column in np.ndindex(out.shape):
            window = canvas[c, row * stride :, column * stride :][:kernel, :kernel]
            if takes_max:
                out[c, row, column] = window.max(initial=0 if "max_from_zero" in wrong else -np.inf)
            else:
                out[c, row, column] = window.sum() if "sum_for_average" in wrong else window.mean()
        return out

    return my_pool


def backward(*wrong):
    def my_backward(x, weights, gradient, stride, padding):
        canvas, (height, width) = padded(x, padding), weights.shape[2:]
        back, dw = np.zeros_like(canvas), np.zeros_like(weights)
        step = 1 if "stride_ignored" in wrong else stride
        kernels = weights[:, :, ::-1, ::-1] if "kernel_not_flipped" in wrong else weights
        for f, row, column in np.ndindex(gradient.shape):
            window = np.s_[:, row * step : row * step + height, column * step : column * step + width]
            slope = gradient[f, row, column]
            dw[f] = canvas[window] * slope + (0 if "one_position" in wrong else dw[f])
            if not (f and "one_filter" in wrong):
                back[window] = kernels[f] * slope + (0 if "gradient_overwritten" in wrong else back[window])
        dw /= gradient[0].size if "positions_averaged" in wrong else 1
        start = 0 if "padding_one_side" in wrong else padding
        dx = back if "padding_left_on" in wrong else back[:, start:, start:][:, : x.shape[1], : x.shape[2]]
        return dx, dw[:, :, ::-1, ::-1] if "kernel_flipped" in wrong else dw, gradient.sum(axis=(1, 2))

    return my_backward
